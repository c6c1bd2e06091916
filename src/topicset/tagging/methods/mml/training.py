"""Set up Maximal Margin Labeling's problem on each shard, and solve it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.rows import Doubles, Floats, Integers, Rows, squared_lengths
from topicset.core.shards import Sharded, Shards, sharded
from topicset.core.topic_sets import TopicSets
from topicset.core.vectors import padded
from topicset.errors import InputError
from topicset.tagging.linear.sparsity import Sparsity, topic_totals
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.averaging import feature_damping
from topicset.tagging.methods.mml.embedding import (
    SetNeighbours,
    Similarity,
    independent_topics,
    neighbours_of,
    size_vectors,
    width_of,
)
from topicset.tagging.methods.mml.model import MarginModel
from topicset.tagging.methods.mml.rounds import Convergence, Stop, solve
from topicset.tagging.methods.mml.solver import DualProblem, DualState

Loss = Literal["hinge", "squared_hinge"]

_LARGE_TOPIC = 1000  # documents; if the average topic has fewer, a cluster needs more rounds than one machine
_MOST_REPEATS = 3  # times as many
_SHORTLIST = 256  # constraints of a document, in a compact model with several times as many topics


@dataclass(frozen=True, kw_only=True)
class SolverSettings:
    """The objective, and how exactly to solve it."""

    C: float = 1.0
    similarity: Similarity | None = "dice"  # None treats the topics as independent: one SVM for each
    loss: Loss = "hinge"
    balance: float = 0.0  # missing a topic costs (its negatives / its positives) to this power
    bias: float = 0.0  # a constant feature that every document has
    stop: Stop
    step: float = 1.0  # the share of its best step that a document takes; less makes a few passes steadier
    rank_tolerance: float = 0.0  # of the mean error in similarity
    compact: bool = False  # whether a large problem may give up exactness to save memory
    most_dense_weights: int = 30_000_000  # with more, a compact model has sparse ones, however few its topics


class Examples(NamedTuple):
    """Training documents, whole or in shards."""

    rows: Sharded[Rows]
    sets: Sharded[TopicSets]
    weights: Sharded[Doubles]  # a document with weight 0 is left out
    frequencies: Doubles | None = None  # how many of the others have each feature, if that has been counted


class View(NamedTuple):
    """The rows as the solver is to see them: each feature times its scale, then each row shrunk to unit length."""

    scales: Floats
    inverse_lengths: Shards[Doubles]

    @classmethod
    def of(cls, rows: Shards[Rows], scales: Floats) -> "View":
        return cls(scales, rows.map(_inverse_lengths, rows.each([scales])))


class Solution(NamedTuple):
    """What `train` gives."""

    model: MarginModel  # a view's scales are part of its weights
    biases: Floats  # of each coordinate
    convergence: Convergence


class _Plan(NamedTuple):
    """What every shard's problem has in common."""

    settings: SolverSettings
    scales: Floats
    damping: Floats  # of each feature; see `averaging`
    n_shards: int
    removal_weights: Floats
    neighbours: SetNeighbours
    sparsity: Sparsity | None
    shortlist: int


def train(
    examples: Examples,
    shape: tuple[int, int],
    settings: SolverSettings,
    random: np.random.Generator,
    progress: Callable[[float], None] = lambda done: None,
    *,
    view: View | None = None,
    sparsity: Sparsity | None = None,
    kernel_diagonal: Doubles | None = None,
) -> Solution:
    """Fit a model of `shape` (features, topics). Given `kernel_diagonal`, the rows are a kernel matrix."""
    n_features, n_topics = shape
    rows = sharded(examples.rows)
    sets = sharded(examples.sets)
    weights = sharded(examples.weights)
    if settings.similarity is None:
        vectors = np.ones((n_topics + 1, 1), np.float32)
        neighbours = independent_topics(n_topics)
    else:
        sizes = sets.total(_size_counts, weights, n_topics)
        vectors = size_vectors(settings.similarity, sizes, n_topics, settings.rank_tolerance)
        neighbours = neighbours_of(vectors)
    positives = sets.total(topic_uses, weights, n_topics)
    odds = np.maximum(weights.total(np.sum) - positives, 1) / np.maximum(positives, 1)
    shortlist = _SHORTLIST if settings.compact and n_topics >= 4 * _SHORTLIST else 0
    too_large = settings.compact and n_features * n_topics * vectors.shape[1] > settings.most_dense_weights
    if sparsity is None and (shortlist or too_large):
        sparsity = Sparsity.of(topic_totals(rows, sets, weights, shape)[0], n_topics)

    scales = np.ones(n_features, np.float32) if view is None else view.scales
    removal_weights = (odds**settings.balance).astype(np.float32)
    if min(len(rows), rows.n_workers) > 1:
        settings = _for_cluster(settings, positives)
    damping = feature_damping(rows, n_features, examples.frequencies)
    plan = rows.each([_Plan(settings, scales, damping, len(rows), removal_weights, neighbours, sparsity, shortlist)])
    problems = rows.map(_problem, sets, weights, plan, view and view.inverse_lengths, kernel_diagonal)
    (solved, biases), convergence = solve(
        problems, problems.map(_zero_state, plan), damping, settings.stop, random, progress
    )
    return Solution(MarginModel(solved, vectors), biases, convergence)


def topic_uses(sets: TopicSets, weights: Doubles, n_topics: int) -> Doubles:
    """The total weight of each topic's documents."""
    return np.bincount(sets.topics, weights[sets.documents], n_topics).astype(np.float64)


def _for_cluster(settings: SolverSettings, topic_sizes: Doubles) -> SolverSettings:
    """With more rounds if the topics are small, since a shard learns little from a few documents of each.

    The rounds do not depend on how many shards there are. A fixed number of them takes steps that are as much shorter,
    so that it gets as far as one machine would.
    """
    repeats = min(math.ceil(_LARGE_TOPIC / max(topic_sizes.mean(), 1)), _MOST_REPEATS)
    tolerance, max_rounds = settings.stop
    step = settings.step if tolerance else settings.step / repeats
    return replace(settings, stop=Stop(tolerance, repeats * max_rounds), step=step)


def _size_counts(sets: TopicSets, weights: Doubles, n_topics: int) -> Integers:
    return np.bincount(sets.sizes[weights > 0], minlength=n_topics + 1)


def _inverse_lengths(rows: Rows, scales: Floats) -> Doubles:
    lengths = np.sqrt(squared_lengths(rows, scales))
    return np.divide(1, lengths, out=lengths, where=lengths > 0)


def _problem(
    rows: Rows,
    sets: TopicSets,
    weights: Doubles,
    plan: _Plan,
    inverse_lengths: Doubles | None,
    diagonal: Doubles | None,
) -> DualProblem:
    if inverse_lengths is not None:
        squares = np.sign(inverse_lengths)
    else:
        squares = squared_lengths(rows, plan.scales) if diagonal is None else diagonal
        inverse_lengths = np.ones(rows.n_rows)
    bias_gain = plan.n_shards * plan.settings.bias**2
    self_similarity = (squares + plan.settings.bias**2) / plan.settings.step
    if plan.n_shards > 1:
        damped_squares = squared_lengths(rows, plan.scales * np.sqrt(plan.damping)) * inverse_lengths**2
        self_similarity = np.maximum(self_similarity, damped_squares + bias_gain)
    return DualProblem(
        read=rows,
        write=rows if diagonal is None else _identity(rows.n_rows),
        inverse_lengths=inverse_lengths.astype(np.float32),
        gains=plan.damping * plan.scales**2,
        bias_gain=bias_gain,
        self_similarity=self_similarity,
        sets=sets,
        costs=plan.settings.C * weights.astype(np.float64),
        removal_weights=plan.removal_weights,
        squared=plan.settings.loss == "squared_hinge",
        neighbours=plan.neighbours,
    )


def _zero_state(problem: DualProblem, plan: _Plan) -> DualState:
    n_documents = len(problem.costs)
    n_features = len(plan.scales)
    n_topics = len(plan.removal_weights)
    sparsity = plan.sparsity
    shortlist = plan.shortlist
    rank = plan.neighbours.flipped.shape[2]
    width = width_of(n_topics, rank)
    n_weights = n_features * width if sparsity is None else 2 * rank * len(sparsity.pairs.values)
    needed = 4 * (n_weights + n_documents * (2 * shortlist or n_topics))
    if needed > limits.SOLVER_BYTES:
        raise InputError(
            f"{n_topics:,} topics with {n_features:,} features and {n_documents:,} documents need "
            f"{needed / 1e9:.0f} GB to train; the limit is {limits.SOLVER_BYTES / 1e9:.0f} GB."
        )
    if sparsity is None:
        weights = Weights.zeros(np.ones(n_features, np.bool_), width)
    else:
        weights = sparsity.zeros(n_topics, rank, width)
    return DualState(
        weights=weights,
        biases=np.zeros(width, np.float32),
        additions=np.zeros((n_documents, shortlist or padded(n_topics)), np.float32),
        shortlists=np.zeros((n_documents, shortlist), np.uint32),
        removals=np.zeros(len(problem.sets.topics), np.float32),
        duals=np.zeros(n_documents),
        gaps=np.zeros(n_documents),
    )


def _identity(size: int) -> Rows:
    return Rows(np.arange(size + 1), np.arange(size, dtype=np.uint32), np.ones(size, np.float32))
