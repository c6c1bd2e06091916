"""The Python API."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import topicset
from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import CASES, FEW, LARGE, LONG, PLAIN, SMALL, WIDE, Bench, Feature, Part, seconds, timed
from topicset.comparison import compare


class Method(NamedTuple):
    yardstick: str
    peer: Callable[[Bench], tuple[Any, float]]
    smaller: dict[str, int]


SVM = "scikit-learn's linear SVM"
METHODS = {
    "auto": Method(SVM, yardsticks.linear_svm, {}),
    "mml": Method(SVM, yardsticks.linear_svm, {}),
    "svm": Method(SVM, yardsticks.linear_svm, {}),
    "pmm1": Method("naive Bayes in SciPy (a floor)", yardsticks.naive_bayes, {}),
    "pmm2": Method("naive Bayes in SciPy (a floor)", yardsticks.naive_bayes, {}),
    "knn": Method("scikit-learn's NearestNeighbors", yardsticks.nearest, {LARGE: 10_000}),
    "boostexter": Method(SVM, yardsticks.boosting, {LARGE: 10_000, WIDE: 300, LONG: 100}),
}


def trained(bench: Bench, method: str = "auto") -> tuple[topicset.Tagger, float]:
    tagger = topicset.Tagger(method, n_jobs=1)
    return bench.once(("tagger", method), lambda: timed(lambda: tagger.fit(bench.train.texts, bench.train.topics)))


def saved(bench: Bench, method: str = "auto") -> Path:
    path = bench.folder / f"{method}.topicset"
    if not path.exists():
        trained(bench, method)[0].save(path)
    return path


def peer_seconds(bench: Bench, call: str, method: str = "auto") -> float:
    peer = _peer(bench, method)[0]
    return bench.once((id(peer), call), lambda: seconds(partial(getattr(peer, call), bench.test.texts)))


def _fit(method: str, bench: Bench) -> tuple[float, float]:
    return trained(bench, method)[1], _peer(bench, method)[1]


def _peer(bench: Bench, method: str) -> tuple[Any, float]:
    fit = METHODS[method].peer
    return bench.once(fit, lambda: fit(bench))


def _batch(call: str, method: str, bench: Bench) -> tuple[float, float]:
    work = partial(getattr(trained(bench, method)[0], call), bench.test.texts)
    return seconds(work), peer_seconds(bench, call, method)


def _explain(method: str, bench: Bench) -> tuple[float, float]:
    tagger = trained(bench, method)[0]
    peer = _peer(bench, method)[0]
    texts = bench.test.texts[:FEW]
    theirs = bench.once((id(peer), "one"), lambda: seconds(lambda: [peer.explain([text]) for text in texts]))
    return seconds(lambda: list(map(tagger.explain, texts))), theirs


def _save(method: str, bench: Bench) -> tuple[float, float]:
    tagger = trained(bench, method)[0]
    peer = _peer(bench, method)[0]
    return seconds(lambda: tagger.save(bench.folder / f"{method}.topicset")), _pickled(bench, peer)[0]


def _load(method: str, bench: Bench) -> tuple[float, float]:
    return seconds(partial(topicset.Tagger.load, saved(bench, method))), _pickled(bench, _peer(bench, method)[0])[1]


def _pickled(bench: Bench, peer: Any) -> tuple[float, float]:
    def both(path: Path) -> tuple[float, float]:
        saving = seconds(lambda: path.write_bytes(pickle.dumps(peer, 5)))
        return saving, seconds(lambda: pickle.loads(path.read_bytes()))

    return bench.once((id(peer), "pickled"), lambda: both(bench.folder / "peer.pickle"))


def _method_features(method: str) -> Iterator[Feature]:
    yardstick, _, smaller = METHODS[method]
    feature = partial(Feature, cases=tuple(CASES) if method == "auto" else PLAIN, smaller=smaller)
    fitting = "one sparse product a round, in SciPy" if method == "boostexter" else yardstick
    yield feature(f"{method} fit", fitting, partial(_fit, method))
    for call in "predict", "predict_proba":
        yield feature(f"{method} {call}", yardstick, partial(_batch, call, method))
    yield feature(f"{method} explain", yardstick, partial(_explain, method))
    for name, measure in ("save", _save), ("load", _load):
        yield feature(
            f"{method} {name}", f"pickle of {yardstick}", partial(measure, method), cases=(SMALL, LARGE, WIDE)
        )


def peer_measures(bench: Bench) -> float:
    def measures() -> list[float]:
        both = MultiLabelBinarizer(sparse_output=True).fit_transform(bench.test.topics + bench.train.topics)
        pair = both[: len(bench.test.topics)], both[len(bench.test.topics) :]
        f1s = [f1_score(*pair, average=average, zero_division=0) for average in ("samples", "micro", "macro")]
        return [*f1s, accuracy_score(*pair)]

    return bench.once("measures", lambda: seconds(measures))


def _evaluate(bench: Bench) -> tuple[float, float]:
    return seconds(partial(topicset.evaluate, bench.test.topics, bench.train.topics)), peer_measures(bench)


def peer_comparison(bench: Bench) -> float:
    """Two folds, each with a fit for six settings on four fifths of its half, and a last one on the whole half."""

    def fit_and_predict(share: float, held: float, C: float) -> float:
        part = Part(*(column[: int(share * len(column))] for column in bench.train))
        model, fitting = yardsticks.fit_svm(bench, part, C)
        return fitting + seconds(lambda: model.predict(bench.test.texts[: int(held * len(bench.test.texts))]))

    return bench.once(
        "comparison",
        lambda: 2 * (2 * sum(fit_and_predict(0.4, 0.1, C) for C in (0.1, 1, 10)) + fit_and_predict(0.5, 0.5, 1)),
    )


def _compare(bench: Bench) -> tuple[float, float]:
    texts = bench.train.texts
    topics = bench.train.topics
    return seconds(lambda: compare(texts, topics, ["svm"], n_folds=2, n_jobs=1)), peer_comparison(bench)


def peer_clusters(bench: Bench, with_reference: bool = False) -> float:
    texts = bench.test.texts + bench.train.texts if with_reference else bench.test.texts
    return bench.once(("clusters", with_reference), lambda: seconds(lambda: yardsticks.clusters(bench, texts)))


def _discover(with_reference: bool, bench: Bench) -> tuple[float, float]:
    known = (bench.train.texts, bench.train.topics) if with_reference else ()
    return seconds(lambda: topicset.discover(bench.test.texts, *known, n_jobs=1)), peer_clusters(bench, with_reference)


def _discover_numbers(bench: Bench) -> tuple[float, float]:
    table = np.random.default_rng(0).normal(size=(bench.recipe.n_documents, 10))
    table[: len(table) // 30] = 2 + 0.3 * table[: len(table) // 30]
    forest = IsolationForest(random_state=0)
    return seconds(lambda: topicset.discover(table, n_jobs=1)), seconds(lambda: forest.fit(table).score_samples(table))


K_MEANS = "scikit-learn's TF-IDF and k-means"
FEATURES = [
    *(feature for method in METHODS for feature in _method_features(method)),
    Feature("evaluate", "scikit-learn's measures", _evaluate, (SMALL, LARGE, "5 topics", WIDE)),
    Feature("compare (svm, 2 folds)", f"the same grid for {SVM}", _compare, smaller={LARGE: 10_000, WIDE: 1_000}),
    Feature("discover", K_MEANS, partial(_discover, False), tuple(CASES)),
    Feature("discover, with a reference", K_MEANS, partial(_discover, True), smaller={LARGE: 10_000}),
    Feature("discover, 10 numeric columns", "scikit-learn's IsolationForest", _discover_numbers, (SMALL, LARGE)),
]
