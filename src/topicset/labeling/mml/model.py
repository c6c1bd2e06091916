"""Train a Maximal Margin Labeling model, and label with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from topicset import limits
from topicset.errors import InputError
from topicset.files.model_file import Contents, require
from topicset.labeling.evidence import linear_evidence
from topicset.labeling.mml.decoding import decode
from topicset.labeling.mml.embedding import Similarity, independent_topics, neighbours_of, size_vectors, width_of
from topicset.labeling.mml.solver import Convergence, Problem, State, solve
from topicset.labeling.weights import Sparsity, Weights, sparse_zeros, topic_totals
from topicset.rows import Doubles, Floats, Rows, squared_lengths
from topicset.topic_sets import TopicSets

Loss = Literal["hinge", "squared_hinge"]

_SHORTLIST = 256  # constraints of a document, in a compact model with several times as many topics
_DENSE_WEIGHTS = 30_000_000  # fewer topics get sparse weights too, when dense ones would number more than this


@dataclass(frozen=True, kw_only=True)
class Settings:
    C: float = 1.0
    similarity: Similarity | None = "dice"  # None treats the topics as independent: one SVM for each
    loss: Loss = "hinge"
    balance: float = 0.0  # missing a topic costs (its negatives / its positives) to this power
    tolerance: float  # of the duality gap, as a share of the objective
    rank_tolerance: float = 0.0  # of the mean error in similarity
    max_epochs: int
    compact: bool = False  # whether a large problem may give up exactness to save memory


class MarginModel(NamedTuple):
    weights: Weights  # W: features x embedding coordinates
    size_vectors: Floats  # h(n): set sizes from 0 x components

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's best set, best topic first, and its score for every topic."""
        starts, topics, scores = decode(*rows, *self)
        return TopicSets(starts, topics), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        own, sizes = rows.take(sets.documents), np.repeat(sets.sizes, sets.sizes)
        n_topics, total = len(self.size_vectors) - 1, np.zeros_like(own.values)
        for component, factors in enumerate(self.size_vectors[sizes].T * np.sqrt(sizes)):
            terms = linear_evidence(own, sets.topics + component * n_topics, self.weights).values
            total += terms * np.repeat(factors, np.diff(own.starts))
        return own._replace(values=total)

    def store(self, contents: Contents) -> None:
        self.weights.store(contents, "mml")
        contents.arrays["mml.size_vectors"] = self.size_vectors

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "MarginModel":
        n_features, n_topics = shape
        vectors = contents.array("mml.size_vectors", np.float32, n_topics + 1, None)
        require(vectors.size, "mml.size_vectors is empty")
        return cls(Weights.restore(contents, "mml", n_features, width_of(n_topics, vectors.shape[1])), vectors)


def train(
    rows: Rows,
    sets: TopicSets,
    shape: tuple[int, int],
    settings: Settings,
    *,
    sample_weight: Doubles,
    random: np.random.Generator,
    progress: Callable[[float], None] = lambda done: None,
    kernel_diagonal: Doubles | None = None,
    sparsity: Sparsity | None = None,
) -> tuple[MarginModel, Convergence]:
    """Fit a model of `shape` (features, topics). Given `kernel_diagonal`, `rows` is a kernel matrix."""
    n_features, n_topics = shape
    if settings.similarity is None:
        vectors, neighbours = np.ones((n_topics + 1, 1), np.float32), independent_topics(n_topics)
    else:
        vectors = size_vectors(settings.similarity, sets.sizes[sample_weight > 0], n_topics, settings.rank_tolerance)
        neighbours = neighbours_of(vectors)
    positives = np.bincount(sets.topics, sample_weight[sets.documents], n_topics)
    odds = np.maximum(sample_weight.sum() - positives, 1) / np.maximum(positives, 1)
    problem = Problem(
        read=rows,
        write=rows if kernel_diagonal is None else _identity(rows.n_rows),
        self_similarity=squared_lengths(rows) if kernel_diagonal is None else kernel_diagonal,
        sets=sets,
        costs=settings.C * sample_weight,
        removal_weights=(odds**settings.balance).astype(np.float32),
        squared=settings.loss == "squared_hinge",
        neighbours=neighbours,
    )
    rank, shortlisted = vectors.shape[1], settings.compact and n_topics >= 4 * _SHORTLIST
    if sparsity is None and (shortlisted or (settings.compact and n_features * n_topics * rank > _DENSE_WEIGHTS)):
        pairs, _ = topic_totals(rows, sets, sample_weight > 0, n_features, n_topics)
        sparsity = Sparsity.of(pairs, n_topics)
    state = _zero_state(problem, n_features, rank, _SHORTLIST if shortlisted else 0, sparsity)
    convergence = solve(
        problem, state, tolerance=settings.tolerance, max_epochs=settings.max_epochs, random=random, progress=progress
    )
    return MarginModel(state.weights, vectors), convergence


def _zero_state(problem: Problem, n_features: int, rank: int, shortlist: int, sparsity: Sparsity | None) -> State:
    n_documents, n_topics = len(problem.costs), len(problem.removal_weights)
    width = width_of(n_topics, rank)
    n_weights = n_features * width if sparsity is None else 2 * rank * len(sparsity.pairs.values)
    if (needed := 4 * (n_weights + n_documents * (2 * shortlist or n_topics))) > limits.SOLVER_BYTES:
        raise InputError(
            f"{n_topics:,} topics with {n_features:,} features and {n_documents:,} documents need "
            f"{needed / 1e9:.0f} GB to train; the limit is {limits.SOLVER_BYTES / 1e9:.0f} GB."
        )
    return State(
        weights=Weights.zeros(np.ones(n_features, np.bool_), width)
        if sparsity is None
        else sparse_zeros(sparsity.pairs, sparsity.is_dense, n_topics, rank, width),
        additions=np.zeros((n_documents, shortlist or n_topics), np.float32),
        shortlists=np.zeros((n_documents, shortlist), np.uint32),
        removals=np.zeros(len(problem.sets.topics), np.float32),
    )


def _identity(size: int) -> Rows:
    return Rows(np.arange(size + 1), np.arange(size, dtype=np.uint32), np.ones(size, np.float32))
