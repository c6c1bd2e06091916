"""Train a Maximal Margin Labeling model, and label with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from topicset import limits
from topicset.errors import InputError
from topicset.files.model_file import Contents, require
from topicset.labeling.mml.decoding import decode
from topicset.labeling.mml.embedding import Similarity, neighbours_of, size_vectors, width_of
from topicset.labeling.mml.solver import Convergence, Problem, State, solve
from topicset.rows import Doubles, Floats, Indices, Rows, aligned_zeros, squared_lengths
from topicset.topic_sets import TopicSets

Loss = Literal["hinge", "squared_hinge"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    C: float = 1.0
    similarity: Similarity = "dice"
    loss: Loss = "hinge"
    tolerance: float  # of the duality gap, as a share of the objective
    rank_tolerance: float  # of the mean error in similarity
    max_epochs: int


class MarginModel(NamedTuple):
    weights: Floats  # W: features x embedding coordinates
    size_vectors: Floats  # h(n): set sizes from 0 x components

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's best set, best topic first, and its score for every topic."""
        starts, topics, scores = decode(*rows, *self)
        return TopicSets(starts, topics), scores

    def evidence(self, row: Rows, topics: Indices) -> Floats:
        """What each feature of one row adds to the score of each topic of its set: features x topics."""
        n_topics, vector = len(self.size_vectors) - 1, self.size_vectors[len(topics)]
        coordinates = topics[:, None] + n_topics * np.arange(len(vector))
        per_unit = self.weights[row.columns[:, None, None], coordinates] @ vector
        return np.asarray(row.values[:, None] * per_unit * np.sqrt(len(topics)), np.float32)

    def store(self, contents: Contents) -> None:
        contents.arrays |= {"mml.weights": self.weights, "mml.size_vectors": self.size_vectors}

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "MarginModel":
        n_features, n_topics = shape
        vectors = contents.array("mml.size_vectors", np.float32, n_topics + 1, None)
        require(vectors.size, "mml.size_vectors is empty")
        return cls(contents.array("mml.weights", np.float32, n_features, width_of(n_topics, vectors.shape[1])), vectors)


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
) -> tuple[MarginModel, Convergence]:
    """Fit a model of `shape` (features, topics). Given `kernel_diagonal`, `rows` is a kernel matrix."""
    n_features, n_topics = shape
    vectors = size_vectors(settings.similarity, sets.sizes[sample_weight > 0], n_topics, settings.rank_tolerance)
    width = width_of(n_topics, vectors.shape[1])
    needed = 4 * (n_features * width + rows.n_rows * n_topics)
    if needed > limits.SOLVER_BYTES:
        raise InputError(
            f"{n_topics:,} topics with {n_features:,} features and {rows.n_rows:,} documents need "
            f"{needed / 1e9:.0f} GB to train; the limit is {limits.SOLVER_BYTES / 1e9:.0f} GB."
        )
    problem = Problem(
        read=rows,
        write=rows if kernel_diagonal is None else _identity(rows.n_rows),
        self_similarity=squared_lengths(rows) if kernel_diagonal is None else kernel_diagonal,
        sets=sets,
        costs=settings.C * sample_weight,
        squared=settings.loss == "squared_hinge",
        neighbours=neighbours_of(vectors),
    )
    state = State(
        weights=aligned_zeros(n_features, width),
        additions=np.zeros((rows.n_rows, n_topics), np.float32),
        removals=np.zeros(len(sets.topics), np.float32),
    )
    convergence = solve(
        problem, state, tolerance=settings.tolerance, max_epochs=settings.max_epochs, random=random, progress=progress
    )
    return MarginModel(state.weights, vectors), convergence


def _identity(size: int) -> Rows:
    return Rows(np.arange(size + 1), np.arange(size, dtype=np.uint32), np.ones(size, np.float32))
