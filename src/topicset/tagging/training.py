"""The methods that `Tagger` offers: the features each learns from, its settings, and how it is trained and restored."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.rows import Flags, Rows, fingerprints, stack_rows, starts_of
from topicset.core.run import Run
from topicset.core.shards import Sharded, Shards, sharded
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.errors import InputError
from topicset.features.embeddings import EmbeddingFeatures
from topicset.features.encoder import Encoder
from topicset.features.featurizer import Featurizer, matrix_width, suitable_options
from topicset.features.text.tokenizer import DERIVED, Hashes
from topicset.features.weighting import Scheme
from topicset.files.model_file import Contents
from topicset.tagging.blend.model import Blend, train_blend
from topicset.tagging.blend.scorers import Shape
from topicset.tagging.labeler import HeldOut, Labeler
from topicset.tagging.linear.model import LinearModel
from topicset.tagging.methods import boostexter, pmm, svm
from topicset.tagging.methods.calibrated import Calibrated, Scorer, train_calibrated
from topicset.tagging.methods.knn import NearestNeighbours
from topicset.tagging.methods.mml import training as mml
from topicset.tagging.methods.mml.model import MarginModel
from topicset.tagging.methods.mml.rounds import Stop

_SOLVER = mml.SolverSettings(stop=Stop(0.1, 15), compact=True)
_SMALL = 100_000  # documents times topics; up to here, a nearly exact embedding of sets costs no time worth saving

Parameters = Mapping[str, Any]


class Task(NamedTuple):
    documents: Shards[Any]  # columns of texts, or `Matrix`es
    sets: Shards[TopicSets]
    names: list[str]
    goal: int
    encoder: Encoder | None
    run: Run


class Trained(NamedTuple):
    featurizer: Featurizer
    seen: Hashes  # the lowest fingerprints of the documents' words
    labeler: Labeler
    held_out: HeldOut


class Fit(NamedTuple):
    """One fit of a paper's method, on the `chosen` rows."""

    rows: Sharded[Rows]
    sets: Sharded[TopicSets]
    shape: tuple[int, int]
    settings: Parameters
    chosen: Sharded[Flags]
    random: np.random.Generator
    progress: Callable[[float], None]
    memo: dict[str, Any] | None = None  # shared by fits of the same rows with other settings

    def examples(self) -> mml.Examples:
        return mml.Examples(self.rows, self.sets, sharded(self.chosen).map(np.asarray, np.float64))

    def subset(self) -> tuple[Rows, TopicSets]:
        """For a method that needs all its rows in one shard."""
        [positions] = sharded(self.chosen).gather(np.flatnonzero)
        return sharded(self.rows).values()[0].take(positions), sharded(self.sets).values()[0].take(positions)


class PaperMethod(NamedTuple):
    fit: Callable[[Fit], Scorer]
    restore: Callable[[Contents, tuple[int, int]], Scorer]
    defaults: Parameters
    grid: Mapping[str, tuple[Any, ...]]  # the paper's table 3
    text_weights: Scheme | None = None  # those that suit raw text better, if any

    def candidates(self) -> list[Parameters]:
        return [
            {**self.defaults, **dict(zip(self.grid, values, strict=True))} for values in product(*self.grid.values())
        ]


def _fit_mml(fit: Fit) -> Scorer:
    small = sharded(fit.chosen).total(len) * fit.shape[1] <= _SMALL
    settings = replace(_SOLVER, C=fit.settings["C"], gap_on_shards=0.01, rank_tolerance=1e-5 if small else 3e-3)
    return mml.train(fit.examples(), fit.shape, settings, fit.random, fit.progress).model


def _fit_svm(fit: Fit) -> Scorer:
    settings = replace(_SOLVER, C=fit.settings["C"], balance=1.0, stop=Stop(0.1, 100))
    return svm.train(fit.examples(), fit.shape, settings, fit.random, fit.progress)[0]


def _fit_pmm(biased: bool, fit: Fit) -> Scorer:
    return pmm.train(*fit.subset(), pmm.uniform_start(fit.shape, biased), progress=fit.progress)[0]


def _fit_boostexter(fit: Fit) -> Scorer:
    """Fewer rounds are the start of more, so a search of the grid boosts only once."""
    memo = {} if fit.memo is None else fit.memo
    n_rounds = fit.settings["rounds"]
    if "rounds" not in memo or len(memo["rounds"].words) < n_rounds:
        memo["rounds"] = boostexter.train(*fit.subset(), fit.shape, n_rounds, fit.progress)
    return memo["rounds"].model(fit.shape[0], n_rounds)


def _fit_knn(fit: Fit) -> Scorer:
    return NearestNeighbours.of(*fit.subset(), fit.shape, fit.settings["k"])


_MARGINS = {"weights": ("tf", "tfidf"), "C": (0.1, 1.0, 10.0)}
_ROUNDS = {"rounds": (10_000, 8000, 6000, 4000, 2000)}
PAPER_METHODS = {
    "mml": PaperMethod(_fit_mml, MarginModel.restore, {"weights": "tfidf", "C": 1.0}, _MARGINS, "log-tfidf"),
    "pmm1": PaperMethod(partial(_fit_pmm, False), pmm.Mixture.restore, {"weights": "counts"}, {}),
    "pmm2": PaperMethod(partial(_fit_pmm, True), pmm.Mixture.restore, {"weights": "counts"}, {}),
    "boostexter": PaperMethod(_fit_boostexter, LinearModel.restore, {"weights": "presence", "rounds": 2000}, _ROUNDS),
    "svm": PaperMethod(_fit_svm, LinearModel.restore, {"weights": "tfidf", "C": 1.0}, _MARGINS),
    "knn": PaperMethod(
        _fit_knn,
        NearestNeighbours.restore,
        {"weights": "tfidf", "k": 1},
        {"weights": ("tf", "tfidf"), "k": (1, 3, 5, 7)},
    ),
}
METHODS = ("auto", *PAPER_METHODS)
ON_SHARDS = ("auto", "mml", "svm")  # the others need all their rows in one process


def train(method: str, task: Task) -> Trained:
    has_texts = matrix_width(task.documents) is None
    if task.encoder is not None and (method != "auto" or not has_texts):
        raise InputError("Embeddings need texts, and the method auto.")
    if method == "auto":
        return _train_auto(task, has_texts)
    paper = PAPER_METHODS[method]
    scheme = (has_texts and paper.text_weights) or paper.defaults["weights"]
    featurizer, rows = Featurizer.fit_shards(task.documents, scheme, task.run)
    seen = _seen(rows)
    rows = rows.regrouped(stack_rows)
    sets = task.sets.regrouped(stack_sets)
    fit = partial(Fit, rows, sets, (featurizer.n_features, len(task.names)), paper.defaults)
    return Trained(featurizer, seen, *train_calibrated(lambda *run: paper.fit(fit(*run)), rows, sets, task.run))


def restore(method: str, contents: Contents, shape: tuple[int, int]) -> Labeler:
    if method == "auto":
        return Blend.restore(contents, shape)
    return Calibrated.restore(contents, PAPER_METHODS[method].restore(contents, shape))


def _train_auto(task: Task, has_texts: bool) -> Trained:
    """The topics' names are read along with the texts, so that a text is known to mention one."""
    options = suitable_options(task.documents) if has_texts else 0
    extra = task.names * 2  # twice, since tokens seen once may be dropped
    featurizer, rows = Featurizer.fit_shards(task.documents, "log-tf", task.run, options, extra)
    seen = _seen(rows)
    if task.encoder is not None:
        embedding, vectors = EmbeddingFeatures.fit(task.encoder, task.documents, task.run)
        featurizer = featurizer._replace(embedding=embedding)
        rows = rows.map(
            lambda own, by, *rest: by.append(own, *rest), rows.each([embedding]), vectors, featurizer.n_words
        )
    rows = rows.regrouped(stack_rows)
    sets = task.sets.regrouped(stack_sets)
    shape = Shape(featurizer.n_words, featurizer.n_features, len(task.names))
    return Trained(
        featurizer, seen, *train_blend(rows, sets, _name_shares(featurizer, task.names), shape, task.goal, task.run)
    )


def _name_shares(featurizer: Featurizer, topics: list[str]) -> Rows:
    """For each feature, the share that it is of each name's words; or, past the topics, of its stems and pairs."""
    columns = np.empty(0, np.uint32)
    outputs = np.empty(0, np.int64)
    if (vocabulary := featurizer.vocabulary) is not None:
        starts, columns, _ = vocabulary.count(topics)
        outputs = np.repeat(np.arange(len(topics)), np.diff(starts)) + len(topics) * (
            vocabulary.hashes[columns] >= DERIVED
        )
    outputs = outputs[np.argsort(columns, kind="stable")]
    starts = starts_of(np.bincount(columns, minlength=featurizer.n_features))
    return Rows(starts, outputs.astype(np.uint32), (1 / np.bincount(outputs)[outputs]).astype(np.float32))


def _seen(rows: Shards[Rows]) -> Hashes:
    [hashes] = rows.map(lambda own: _lowest([fingerprints(own)])).merged(_lowest).values()
    if len(hashes) < 2:
        raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")
    return hashes


def _lowest(parts: list[Hashes]) -> Hashes:
    hashes = np.sort(np.concatenate(parts))
    return np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])[: limits.REMEMBERED]
