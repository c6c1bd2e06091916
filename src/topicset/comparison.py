"""Run the methods side by side on the same folds."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from topicset.core.progress import Progress, silent
from topicset.core.rows import Integers
from topicset.core.run import Run
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets, checked_sets
from topicset.errors import InputError
from topicset.features.documents import Documents, as_documents, take
from topicset.features.fitting import fit_plain
from topicset.metrics import Quality, evaluate
from topicset.tagging.folds import assign_folds
from topicset.tagging.methods.catalogue import METHODS, PAPER_METHODS, Fit, Parameters
from topicset.tagging.tagger import Tagger
from topicset.tagging.targets import tagged_documents

Predictor = Callable[[Documents], list[list[str]]]

CURVE_SHARES = 0.125, 0.25, 0.5, 0.75  # of the training documents, as in the paper's figure 2
_LARGEST_SIZE = 5
_SUBFOLDS = 5  # in each fold, so that a fifth of the training documents can validate


class TaggedDocuments(NamedTuple):
    """Documents with their true topic sets."""

    documents: Documents
    sets: list[Collection[str]]

    def take(self, positions: Integers) -> "TaggedDocuments":
        """The documents at these positions."""
        return TaggedDocuments(
            take(self.documents, positions), [self.sets[position] for position in positions.tolist()]
        )


@dataclass(frozen=True)
class Comparison:
    """One method's results. Each list has an entry for each fold."""

    settings: list[Parameters]
    qualities: list[Quality]
    train_seconds: list[float]  # of one fit, on one thread
    documents_per_second: list[float]
    curve: list[dict[int, Quality]]  # by the number of training documents
    by_size: dict[str, Quality]  # over all folds, by the size of the true set
    by_familiarity: dict[str, Quality]  # by whether training had that set

    def mean_curve(self, measure: str = "example_f1") -> dict[int, float]:
        """The mean learning curve, by the first fold's numbers of training documents; the others' differ by a few."""
        scores = [[getattr(quality, measure) for quality in curve.values()] for curve in self.curve]
        means = [float(np.mean(at_one_size)) for at_one_size in zip(*scores, strict=False)]
        return dict(zip(self.curve[0], means, strict=False))

    def spread(self, measure: str) -> tuple[float, float]:
        """A measure's mean over the folds, and its standard deviation."""
        values = [getattr(quality, measure) for quality in self.qualities]
        return float(np.mean(values)), float(np.std(values, ddof=min(1, len(values) - 1)))


class _FoldResult(NamedTuple):
    settings: Parameters
    quality: Quality
    train_seconds: float
    documents_per_second: float
    curve: dict[int, Quality]
    predicted: list[list[str]]


class Fold(NamedTuple):
    """One division of the data. Settings are picked by training on `fit` and measuring on `validation`."""

    fit: TaggedDocuments
    validation: TaggedDocuments
    train: TaggedDocuments
    test: TaggedDocuments


def compare(
    texts: Any,
    topics: Iterable[Collection[str] | None],
    methods: Sequence[str] = METHODS,
    *,
    n_folds: int = 5,
    curves: bool = False,
    n_jobs: int | None = None,
    random_state: int = 0,
    progress: Progress = silent,
) -> dict[str, Comparison]:
    """Cross-validate each method on stratified folds, with its settings picked inside each training part."""
    if unknown := set(methods) - set(METHODS):
        raise InputError(f"There is no method {min(unknown)!r}. Choose from {', '.join(METHODS)}.")
    documents, numbered, names, *_ = tagged_documents(as_documents(texts), topics)
    sets: list[Collection[str]] = [*numbered.named(names)]
    whole = TaggedDocuments(documents, sets)
    run = Run.of(random_state, n_jobs, progress)
    rows = fit_plain(documents, "tf", n_jobs=n_jobs)[1]
    subfolds = assign_folds(rows, numbered, _SUBFOLDS * n_folds, run.random)
    if n_folds < 2 or len(np.unique(subfolds)) < _SUBFOLDS * n_folds:
        raise InputError(f"A comparison needs at least 2 folds, and {_SUBFOLDS} different tagged documents for each.")

    folds = []
    for number in range(n_folds):
        is_test = subfolds % n_folds == number
        is_validation = subfolds // n_folds == number % _SUBFOLDS
        fold = Fold(
            fit=whole.take(np.flatnonzero(~is_test & ~is_validation)),
            validation=whole.take(np.flatnonzero(~is_test & is_validation)),
            train=whole.take(np.flatnonzero(~is_test)),
            test=whole.take(np.flatnonzero(is_test)),
        )
        folds.append(fold)
    return compare_on_folds(folds, list(dict.fromkeys(methods)), run, curves=curves)


def compare_on_folds(
    folds: Sequence[Fold],
    methods: Sequence[str],
    run: Run,
    *,
    curves: bool = False,
    topics: Sequence[str] | None = None,
) -> dict[str, Comparison]:
    """Compare methods on given folds. Macro F1 averages over `topics`; by default, those in each test part."""
    seed = int(run.random.integers(2**31))
    Tagger().fit(["a b", "c d"], [["x"], ["y"]]).predict(["a"])  # so that loading kernels is not timed
    jobs = [(method, fold) for method in methods for fold in folds]
    finished = thread_map(lambda job: _run_fold(*job, seed, curves, topics), jobs, run.n_jobs)
    results: dict[str, list[_FoldResult]] = {method: [] for method in methods}
    for n_done, ((method, _), result) in enumerate(zip(jobs, finished, strict=True), 1):
        results[method].append(result)
        run.progress("Comparing", n_done / len(jobs))
    return {method: _combined(folds, fold_results) for method, fold_results in results.items()}


def _run_fold(method: str, fold: Fold, seed: int, curves: bool, topics: Sequence[str] | None) -> _FoldResult:
    settings = _best_settings(method, fold, seed)
    start = time.thread_time()
    predict = _trainer(method, fold.train, seed)(settings)
    trained = time.thread_time()
    predicted = predict(fold.test.documents)
    documents_per_second = len(predicted) / max(time.thread_time() - trained, 1e-6)
    quality = evaluate(fold.test.sets, predicted, topics)

    n_train = len(fold.train.sets)
    curve = {}
    if curves:
        order = np.random.default_rng(seed).permutation(n_train)
        for share in CURVE_SHARES:
            size = max(2, int(share * n_train))
            predict = _trainer(method, fold.train.take(order[:size]), seed)(settings)
            curve[size] = evaluate(fold.test.sets, predict(fold.test.documents), topics)
    curve[n_train] = quality
    return _FoldResult(settings, quality, trained - start, documents_per_second, curve, predicted)


def _best_settings(method: str, fold: Fold, seed: int) -> Parameters:
    candidates = PAPER_METHODS[method].candidates() if method in PAPER_METHODS else [{}]
    if len(candidates) == 1:
        return candidates[0]
    train = _trainer(method, fold.fit, seed)
    scores = []
    for settings in candidates:
        predicted = train(settings)(fold.validation.documents)
        scores.append(evaluate(fold.validation.sets, predicted).example_f1)
    return candidates[int(np.argmax(scores))]


def _trainer(method: str, part: TaggedDocuments, seed: int) -> Callable[[Parameters], Predictor]:
    """A function that trains on `part` with given settings.

    The papers' methods are fitted bare, since their sets do not depend on the calibration that `Tagger` adds.
    """
    if method not in PAPER_METHODS:
        return lambda settings: Tagger(method, n_jobs=1, random_state=seed).fit(*part).predict
    sets, names = checked_sets(part.sets, "topics")
    if not names:
        raise InputError("Too few documents have a topic for a comparison.")
    numbered = TopicSets.from_names(sets, names)
    memo = dict[str, Any]()
    features = cache(partial(fit_plain, part.documents, n_jobs=1))

    def train(settings: Parameters) -> Predictor:
        featurizer, rows = features(settings["weights"])
        weights = np.ones(len(sets))
        random = np.random.default_rng(seed)
        shape = featurizer.n_features, len(names)
        fit = Fit(rows, numbered, shape, settings, weights, random, lambda done: None, memo, to_tolerance=True)
        scorer = PAPER_METHODS[method].fit(fit)

        def predict(documents: Documents) -> list[list[str]]:
            predicted = []
            for batch in featurizer.batches(documents):
                batch_sets, _ = scorer.label(featurizer.transform(batch))
                predicted += batch_sets.named(names)
            return predicted

        return predict

    return train


def _combined(folds: Sequence[Fold], results: list[_FoldResult]) -> Comparison:
    truth = list(chain.from_iterable(fold.test.sets for fold in folds))
    predicted = list(chain.from_iterable(result.predicted for result in results))
    sizes = [len(set(topics)) for topics in truth]
    size_names = [str(size) if size < _LARGEST_SIZE else f"{_LARGEST_SIZE}+" for size in sizes]
    familiarities = []
    for fold in folds:
        seen_sets = set(map(frozenset, fold.train.sets))
        familiarities += ["seen" if frozenset(topics) in seen_sets else "unseen" for topics in fold.test.sets]
    return Comparison(
        settings=[result.settings for result in results],
        qualities=[result.quality for result in results],
        train_seconds=[result.train_seconds for result in results],
        documents_per_second=[result.documents_per_second for result in results],
        curve=[result.curve for result in results],
        by_size=_quality_by(size_names, truth, predicted),
        by_familiarity=_quality_by(familiarities, truth, predicted),
    )


def _quality_by(categories: list[str], truth: list[Collection[str]], predicted: list[list[str]]) -> dict[str, Quality]:
    """The quality among the documents of each category."""
    qualities = {}
    for wanted in sorted(set(categories)):
        rows = [row for row, category in enumerate(categories) if category == wanted]
        qualities[wanted] = evaluate([truth[row] for row in rows], [predicted[row] for row in rows])
    return qualities
