"""The methods that `Tagger` offers: the features each learns from, its settings, and how it is trained and restored."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from topicset.errors import InputError
from topicset.files.model_file import Contents
from topicset.labeling import boostexter, pmm, svm
from topicset.labeling.blend.model import Blend, train_blend
from topicset.labeling.blend.scorers import Shape
from topicset.labeling.calibrated import Calibrated, Scorer, train_calibrated
from topicset.labeling.labeler import HeldOut, Labeler
from topicset.labeling.linear import LinearModel
from topicset.labeling.mml import model as mml
from topicset.labeling.neighbours import Neighbours
from topicset.rows import Flags, Rows, fingerprints, starts_of
from topicset.run import Run
from topicset.text.documents import Documents, Matrix
from topicset.text.embedding_features import EmbeddingFeatures
from topicset.text.encoder import Encoder
from topicset.text.featurizer import Featurizer, suitable_options
from topicset.text.tokenizer import DERIVED
from topicset.text.weighting import Scheme
from topicset.topic_sets import TopicSets

_SOLVER = mml.Settings(tolerance=0.1, max_epochs=15, compact=True)
_SMALL = 100_000  # documents times topics; up to here, a nearly exact embedding of sets costs no time worth saving

Settings = Mapping[str, Any]


class Task(NamedTuple):
    documents: Documents
    sets: TopicSets
    names: list[str]
    goal: int
    encoder: Encoder | None
    run: Run


class Trained(NamedTuple):
    featurizer: Featurizer
    rows: Rows  # without embeddings
    labeler: Labeler
    held_out: HeldOut


class Fit(NamedTuple):
    """One fit of a paper's method, on the `chosen` rows."""

    rows: Rows
    sets: TopicSets
    shape: tuple[int, int]
    settings: Settings
    chosen: Flags
    random: np.random.Generator
    progress: Callable[[float], None]
    memo: dict[str, Any] | None = None  # shared by fits of the same rows with other settings

    def subset(self) -> tuple[Rows, TopicSets]:
        positions = np.flatnonzero(self.chosen)
        return self.rows.take(positions), self.sets.take(positions)


class PaperMethod(NamedTuple):
    fit: Callable[[Fit], Scorer]
    restore: Callable[[Contents, tuple[int, int]], Scorer]
    defaults: Settings
    grid: Mapping[str, tuple[Any, ...]]  # the paper's table 3

    def candidates(self) -> list[Settings]:
        return [
            {**self.defaults, **dict(zip(self.grid, values, strict=True))} for values in product(*self.grid.values())
        ]


def _fit_mml(fit: Fit) -> Scorer:
    small = fit.rows.n_rows * fit.shape[1] <= _SMALL
    settings = replace(_SOLVER, C=fit.settings["C"], rank_tolerance=1e-5 if small else 3e-3)
    weights = fit.chosen.astype(np.float64)
    return mml.train(
        fit.rows, fit.sets, fit.shape, settings, sample_weight=weights, random=fit.random, progress=fit.progress
    )[0]


def _fit_svm(fit: Fit) -> Scorer:
    settings = replace(_SOLVER, C=fit.settings["C"], similarity=None, balance=1.0, max_epochs=100)
    return svm.train(fit.rows, fit.sets, fit.shape, settings, fit.chosen.astype(np.float64), fit.random, fit.progress)[
        0
    ]


def _fit_pmm(biased: bool, fit: Fit) -> Scorer:
    return pmm.train(*fit.subset(), pmm.uniform_start(fit.shape, biased), progress=fit.progress)[0]


def _fit_boostexter(fit: Fit) -> Scorer:
    """Fewer rounds are the start of more, so a search of the grid boosts only once."""
    memo, n_rounds = {} if fit.memo is None else fit.memo, fit.settings["rounds"]
    if "rounds" not in memo or len(memo["rounds"].words) < n_rounds:
        memo["rounds"] = boostexter.train(*fit.subset(), fit.shape, n_rounds, fit.progress)
    return memo["rounds"].model(fit.shape[0], n_rounds)


def _fit_knn(fit: Fit) -> Scorer:
    return Neighbours.of(*fit.subset(), fit.shape, fit.settings["k"])


_MARGINS = {"weights": ("tf", "tfidf"), "C": (0.1, 1.0, 10.0)}
_ROUNDS = {"rounds": (10_000, 8000, 6000, 4000, 2000)}
PAPER_METHODS = {
    "mml": PaperMethod(_fit_mml, mml.MarginModel.restore, {"weights": "tfidf", "C": 1.0}, _MARGINS),
    "pmm1": PaperMethod(partial(_fit_pmm, False), pmm.Mixture.restore, {"weights": "counts"}, {}),
    "pmm2": PaperMethod(partial(_fit_pmm, True), pmm.Mixture.restore, {"weights": "counts"}, {}),
    "boostexter": PaperMethod(_fit_boostexter, LinearModel.restore, {"weights": "presence", "rounds": 2000}, _ROUNDS),
    "svm": PaperMethod(_fit_svm, LinearModel.restore, {"weights": "tfidf", "C": 1.0}, _MARGINS),
    "knn": PaperMethod(
        _fit_knn, Neighbours.restore, {"weights": "tfidf", "k": 1}, {"weights": ("tf", "tfidf"), "k": (1, 3, 5, 7)}
    ),
}
METHODS = ("auto", *PAPER_METHODS)


def train(method: str, task: Task) -> Trained:
    if method == "auto":
        return _train_auto(task)
    paper = PAPER_METHODS[method]
    scheme = paper.defaults["weights"]
    featurizer, rows = _features(task, "log-tfidf" if method == "mml" and isinstance(task.documents, list) else scheme)
    fit = partial(Fit, rows, task.sets, (featurizer.n_features, len(task.names)), paper.defaults)
    calibrated = train_calibrated(lambda *run: paper.fit(fit(*run)), rows, task.sets, task.run)
    return Trained(featurizer, rows, *calibrated)


def restore(method: str, contents: Contents, shape: tuple[int, int]) -> Labeler:
    if method == "auto":
        return Blend.restore(contents, shape)
    return Calibrated.restore(contents, PAPER_METHODS[method].restore(contents, shape))


def _train_auto(task: Task) -> Trained:
    """The topics' names are read along with the texts, so that a text is known to mention one."""
    documents, n_documents, n_topics = task.documents, len(task.sets.sizes), len(task.names)
    names = [] if isinstance(documents, Matrix) else task.names * 2  # twice, since tokens seen once may be dropped
    featurizer, rows = _features(task, "log-tf", suitable_options(documents), names)
    name_rows, rows = rows.part(slice(n_documents, n_documents + n_topics)), rows.part(slice(0, n_documents))
    extended = rows
    if task.encoder is not None and isinstance(documents, list):
        embedding, vectors = EmbeddingFeatures.fit(task.encoder, documents, task.run.n_jobs, task.run.progress)
        featurizer, extended = (
            featurizer._replace(embedding=embedding),
            embedding.append(rows, vectors, featurizer.n_words),
        )
    shape = Shape(featurizer.n_words, featurizer.n_features, n_topics)
    blend, held_out = train_blend(extended, task.sets, _name_shares(featurizer, name_rows), shape, task.goal, task.run)
    return Trained(featurizer, rows, blend, held_out)


def _name_shares(featurizer: Featurizer, names: Rows) -> Rows:
    """For each feature, the share that it is of each name's words; or, past the topics, of its stems and pairs."""
    outputs = np.repeat(np.arange(names.n_rows), np.diff(names.starts))
    if featurizer.vocabulary is not None:
        outputs += names.n_rows * (featurizer.vocabulary.hashes[names.columns] >= DERIVED)
    outputs = outputs[np.argsort(names.columns, kind="stable")]
    starts = starts_of(np.bincount(names.columns, minlength=featurizer.n_features))
    return Rows(starts, outputs.astype(np.uint32), (1 / np.bincount(outputs)[outputs]).astype(np.float32))


def _features(task: Task, scheme: Scheme, options: int = 0, extra: list[str] | None = None) -> tuple[Featurizer, Rows]:
    documents = task.documents + extra if extra and isinstance(task.documents, list) else task.documents
    featurizer, rows = Featurizer.fit(documents, scheme, options, n_jobs=task.run.n_jobs, progress=task.run.progress)
    own = rows.part(slice(0, len(task.sets.sizes)))
    hashes = fingerprints(own)
    if not own.values.any() or (hashes == hashes[0]).all():
        raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")
    return featurizer, rows
