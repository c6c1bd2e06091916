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
from topicset.features.documents import Documents, as_documents, tagged_documents, take
from topicset.features.featurizer import Featurizer
from topicset.metrics import Quality, evaluate
from topicset.tagging.folds import assign_folds
from topicset.tagging.methods.catalogue import METHODS, PAPER_METHODS, Fit, Parameters
from topicset.tagging.tagger import Tagger

Predictor = Callable[[Documents], list[list[str]]]

CURVE_SHARES = 0.125, 0.25, 0.5, 0.75  # of the training documents, as in the paper's figure 2
_LARGEST_SIZE = 5


class Sample(NamedTuple):
    documents: Documents
    sets: list[Collection[str]]

    def take(self, positions: Integers) -> "Sample":
        return Sample(take(self.documents, positions), [self.sets[position] for position in positions.tolist()])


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
        """By the first fold's numbers of training documents; the other folds' differ by a few."""
        points = zip(*(curve.values() for curve in self.curve), strict=False)
        return {
            size: float(np.mean([getattr(own, measure) for own in point]))
            for size, point in zip(self.curve[0], points, strict=False)
        }

    def spread(self, measure: str) -> tuple[float, float]:
        """The mean over the folds, and the standard deviation."""
        values = [getattr(quality, measure) for quality in self.qualities]
        return float(np.mean(values)), float(np.std(values, ddof=min(1, len(values) - 1)))


class _Outcome(NamedTuple):
    settings: Parameters
    quality: Quality
    train_seconds: float
    documents_per_second: float
    curve: dict[int, Quality]
    predicted: list[list[str]]


class Fold(NamedTuple):
    """One division of the data. Settings are picked by training on `fit` and measuring on `validation`."""

    fit: Sample
    validation: Sample
    train: Sample
    test: Sample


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
    documents, sets, names, _ = tagged_documents(as_documents(texts), topics)
    whole = Sample(documents, sets)
    run = Run.of(random_state, n_jobs, progress)
    numbered = TopicSets.from_names(sets, names)
    rows = Featurizer.fit(documents, "tf", n_jobs=n_jobs)[1]
    fine = assign_folds(rows, numbered, 5 * n_folds, run.random)  # five in each fold, so that a fifth can validate
    if n_folds < 2 or len(np.unique(fine)) < 5 * n_folds:
        raise InputError("A comparison needs at least 2 folds, and 5 different tagged documents for each.")

    def trial(fold: int) -> Fold:
        is_test = fine % n_folds == fold
        validates = fine // n_folds == fold % 5
        masks = ~is_test & ~validates, ~is_test & validates, ~is_test, is_test
        return Fold(*(whole.take(np.flatnonzero(mask)) for mask in masks))

    return run_trials(list(map(trial, range(n_folds))), list(dict.fromkeys(methods)), run, curves=curves)


def run_trials(
    trials: Sequence[Fold],
    methods: Sequence[str],
    run: Run,
    *,
    curves: bool = False,
    topics: Sequence[str] | None = None,
) -> dict[str, Comparison]:
    """`topics` are those that macro-F1 averages over; by default, those in each test part."""
    seed = int(run.random.integers(2**31))

    def job(method: str, trial: Fold) -> _Outcome:
        settings = _best_settings(method, trial, seed)
        start = time.thread_time()
        predict = _trainer(method, trial.train, seed)(settings)
        trained = time.thread_time()
        predicted = predict(trial.test.documents)
        rate = len(predicted) / max(time.thread_time() - trained, 1e-6)
        quality = evaluate(trial.test.sets, predicted, topics)
        n_train = len(trial.train.sets)
        curve = {}
        order = np.random.default_rng(seed).permutation(n_train)
        for size in (max(2, int(share * n_train)) for share in CURVE_SHARES if curves):
            smaller = _trainer(method, trial.train.take(order[:size]), seed)(settings)
            curve[size] = evaluate(trial.test.sets, smaller(trial.test.documents), topics)
        return _Outcome(settings, quality, trained - start, rate, curve | {n_train: quality}, predicted)

    Tagger().fit(["a b", "c d"], [["x"], ["y"]]).predict(["a"])  # so that loading kernels is not timed
    pairs = [(method, trial) for method in methods for trial in trials]
    outcomes = list[_Outcome]()
    for outcome in thread_map(lambda pair: job(*pair), pairs, run.n_jobs):
        outcomes.append(outcome)
        run.progress("Comparing", len(outcomes) / len(pairs))
    results = {}
    for number, method in enumerate(methods):
        settings, qualities, seconds, rates, curve, predicted = map(
            list, zip(*outcomes[number * len(trials) :][: len(trials)], strict=True)
        )
        results[method] = Comparison(
            settings, qualities, seconds, rates, curve, *_breakdowns(trials, list(chain.from_iterable(predicted)))
        )
    return results


def _best_settings(method: str, trial: Fold, seed: int) -> Parameters:
    candidates = PAPER_METHODS[method].candidates() if method in PAPER_METHODS else [{}]
    if len(candidates) == 1:
        return candidates[0]
    train = _trainer(method, trial.fit, seed)
    scores = [evaluate(trial.validation.sets, train(one)(trial.validation.documents)).example_f1 for one in candidates]
    return candidates[int(np.argmax(scores))]


def _trainer(method: str, part: Sample, seed: int) -> Callable[[Parameters], Predictor]:
    """The papers' methods are fitted bare, since their sets do not depend on the calibration that `Tagger` adds."""
    if method not in PAPER_METHODS:
        return lambda settings: Tagger(method, n_jobs=1, random_state=seed).fit(*part).predict
    sets, names = checked_sets(part.sets, "topics")
    if not names:
        raise InputError("Too few documents have a topic for a comparison.")
    numbered = TopicSets.from_names(sets, names)
    memo = dict[str, Any]()
    features = cache(partial(Featurizer.fit, part.documents, n_jobs=1))

    def train(settings: Parameters) -> Predictor:
        featurizer, rows = features(settings["weights"])
        everything = np.ones(len(sets))
        random = np.random.default_rng(seed)
        fit = Fit(
            rows, numbered, (featurizer.n_features, len(names)), settings, everything, random, lambda done: None, memo
        )
        scorer = PAPER_METHODS[method].fit(fit)
        return lambda documents: [
            own
            for batch in featurizer.batches(documents)
            for own in scorer.label(featurizer.transform(batch))[0].named(names)
        ]

    return train


def _breakdowns(trials: Sequence[Fold], predicted: list[list[str]]) -> tuple[dict[str, Quality], dict[str, Quality]]:
    truth = list(chain.from_iterable(trial.test.sets for trial in trials))
    seen = []
    for trial in trials:
        known = set(map(frozenset, trial.train.sets))
        seen += ["seen" if frozenset(own) in known else "unseen" for own in trial.test.sets]
    sizes = [str(size) if (size := len(set(own))) < _LARGEST_SIZE else f"{_LARGEST_SIZE}+" for own in truth]

    def by(kinds: list[str]) -> dict[str, Quality]:
        rows = {kind: [row for row, own in enumerate(kinds) if own == kind] for kind in sorted(set(kinds))}
        return {
            kind: evaluate([truth[row] for row in own], [predicted[row] for row in own]) for kind, own in rows.items()
        }

    return by(sizes), by(seen)
