"""The labeling paper's methods: the features that each learns from, its parameters, and how it is fitted."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from topicset.core.progress import Report
from topicset.core.rows import Doubles, Rows
from topicset.core.shards import Sharded, sharded
from topicset.core.topic_sets import TopicSets
from topicset.features.weighting import Scheme
from topicset.files.model_file import Contents
from topicset.tagging.linear.model import LinearModel
from topicset.tagging.methods import boostexter, pmm, svm
from topicset.tagging.methods.calibrated import Classifier
from topicset.tagging.methods.knn import NearestNeighbours
from topicset.tagging.methods.mml import training as mml
from topicset.tagging.methods.mml.model import MarginModel
from topicset.tagging.methods.mml.rounds import Stop

Parameters = Mapping[str, Any]

_SOLVER = mml.SolverSettings(stop=Stop(0.1, 15), compact=True)
# On words, a few passes of short steps tag better than the optimum does. On a table's few columns they are not enough.
_FEW_PASSES = mml.SolverSettings(stop=Stop(0, 2), step=1 / 3, compact=True, most_dense_weights=10_000_000)
_SPARSE = 0.02  # the share of the features that a row of words has, at most
_SMALL = 100_000  # documents times topics; up to here, a more exact solution costs no time worth saving


class Fit(NamedTuple):
    """The arguments of one fit of a paper's method."""

    rows: Sharded[Rows]
    sets: Sharded[TopicSets]
    shape: tuple[int, int]  # features, topics
    parameters: Parameters
    weights: Sharded[Doubles]  # a document with weight 0 is left out
    random: np.random.Generator
    report: Report
    cache: dict[str, Any] | None = None  # shared by fits of the same rows with other parameters
    to_tolerance: bool = False  # whether to solve as the paper does, even where a few passes tag as well

    def examples(self) -> mml.Examples:
        return mml.Examples(self.rows, self.sets, self.weights)

    def subset(self) -> tuple[Rows, TopicSets]:
        """The documents that have weight, for a method that needs them all in one shard."""
        [positions] = sharded(self.weights).gather(np.flatnonzero)
        [rows] = sharded(self.rows).values()
        [sets] = sharded(self.sets).values()
        return rows.take(positions), sets.take(positions)


class PaperMethod(NamedTuple):
    """One entry of `PAPER_METHODS`."""

    fit: Callable[[Fit], Classifier]
    restore: Callable[[Contents, tuple[int, int]], Classifier]
    defaults: Parameters
    grid: Mapping[str, tuple[Any, ...]]  # the paper's table 3
    text_weights: Scheme | None = None  # those that suit raw text better, if any

    def candidates(self) -> list[Parameters]:
        """Every point of the grid."""
        points = product(*self.grid.values())
        return [{**self.defaults, **dict(zip(self.grid, point, strict=True))} for point in points]


def _fit_mml(fit: Fit) -> Classifier:
    n_features, n_topics = fit.shape
    n_documents = sharded(fit.weights).total(len)
    is_small = n_documents * n_topics <= _SMALL
    is_sparse = sharded(fit.rows).total(lambda rows: len(rows.values)) <= _SPARSE * n_documents * n_features
    settings = _SOLVER
    if is_sparse and not fit.to_tolerance:
        settings = replace(_FEW_PASSES, stop=Stop(0, 4)) if is_small else _FEW_PASSES
    settings = replace(settings, C=fit.parameters["C"], rank_tolerance=1e-5 if is_small else 3e-3)
    return mml.train(fit.examples(), fit.shape, settings, fit.random, fit.report).model


def _fit_svm(fit: Fit) -> Classifier:
    settings = replace(_SOLVER, C=fit.parameters["C"], balance=1.0, stop=Stop(0.1, 100))
    return svm.train(fit.examples(), fit.shape, settings, fit.random, fit.report)[0]


def _fit_pmm(biased: bool, fit: Fit) -> Classifier:
    return pmm.train(*fit.subset(), pmm.uniform_start(fit.shape, biased), progress=fit.report)[0]


def _fit_boostexter(fit: Fit) -> Classifier:
    """Fewer rounds are the start of more, so a search of the grid boosts only once."""
    cache = {} if fit.cache is None else fit.cache
    n_rounds = fit.parameters["rounds"]
    if "rounds" not in cache or len(cache["rounds"].words) < n_rounds:
        cache["rounds"] = boostexter.train(*fit.subset(), fit.shape, n_rounds, fit.report)
    return cache["rounds"].model(fit.shape[0], n_rounds)


def _fit_knn(fit: Fit) -> Classifier:
    return NearestNeighbours.of(*fit.subset(), fit.shape, fit.parameters["k"])


_MARGINS = {"weights": ("tf", "tfidf"), "C": (0.1, 1.0, 10.0)}
_ROUNDS = {"rounds": (10_000, 8000, 6000, 4000, 2000)}
_NEIGHBOURS = {"weights": ("tf", "tfidf"), "k": (1, 3, 5, 7)}
PAPER_METHODS = {
    "mml": PaperMethod(_fit_mml, MarginModel.restore, {"weights": "tfidf", "C": 1.0}, _MARGINS, "log-tfidf"),
    "pmm1": PaperMethod(partial(_fit_pmm, False), pmm.Mixture.restore, {"weights": "counts"}, {}),
    "pmm2": PaperMethod(partial(_fit_pmm, True), pmm.Mixture.restore, {"weights": "counts"}, {}),
    "boostexter": PaperMethod(_fit_boostexter, LinearModel.restore, {"weights": "presence", "rounds": 2000}, _ROUNDS),
    "svm": PaperMethod(_fit_svm, LinearModel.restore, {"weights": "tfidf", "C": 1.0}, _MARGINS),
    "knn": PaperMethod(_fit_knn, NearestNeighbours.restore, {"weights": "tfidf", "k": 1}, _NEIGHBOURS),
}
METHODS = ("auto", *PAPER_METHODS)
WEIGHTED = ("auto", "mml", "svm")  # those that take sample weights
ON_SHARDS = ("auto", "mml", "svm")  # the others need all their rows in one process
