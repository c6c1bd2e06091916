"""What a user of scikit-learn would write instead. Each model is cut down to arrays, its quickest form."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.sweep.bench import Bench, Part, seconds, timed
from benchmarks.sweep.emails import stripped
from benchmarks.timing import BATCH

_TOPICS_FITTED = 50
_BOOSTING_ROUNDS = 2_000


class Linear(NamedTuple):
    vectorizer: Any
    names: np.ndarray
    weights: np.ndarray  # words x topics
    biases: np.ndarray

    def scores(self, texts: list[str]) -> np.ndarray:
        return self.vectorizer.transform(texts) @ self.weights + self.biases

    def predict(self, texts: list[str]) -> list[list[str]]:
        batches = (self.scores(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH))
        return [self.names[chosen].tolist() for scores in batches for chosen in _chosen(scores)]

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return expit(self.scores(texts))

    def explain(self, texts: list[str]) -> list[list[list[int]]]:
        """The five features that add most to each tag. It does not find them in the text."""
        rows = self.vectorizer.transform(texts)
        found = []
        for row, chosen in enumerate(_chosen(rows @ self.weights + self.biases)):
            span = slice(*rows.indptr[row : row + 2])
            evidence = rows.data[span, None] * self.weights[np.ix_(rows.indices[span], chosen)]
            found.append(rows.indices[span][np.argsort(-evidence, axis=0)[:5]].T.tolist())
        return found


class Nearest(NamedTuple):
    vectorizer: Any
    names: np.ndarray
    index: NearestNeighbors
    truth: Any

    def votes(self, texts: list[str]) -> Any:
        return self.truth[self.index.kneighbors(self.vectorizer.transform(texts), return_distance=False)[:, 0]]

    def predict(self, texts: list[str]) -> list[list[str]]:
        return [self.names[topics].tolist() for topics in self.votes(texts).tolil().rows]

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return self.votes(texts).astype(np.float32).toarray()

    def explain(self, texts: list[str]) -> list[list[str]]:
        return self.predict(texts)


def linear_svm(bench: Bench) -> tuple[Linear, float]:
    return bench.once("svm", lambda: fit_svm(bench, bench.train))


def fit_svm(bench: Bench, part: Part, C: float = 1.0) -> tuple[Linear, float]:
    """With many topics it fits an even sample. Their weights stand in for the rest, and their time is scaled up."""
    (vectorizer, names, rows, truth), reading = timed(lambda: _matrices(bench, part, TfidfVectorizer))
    sample = np.argsort(truth.getnnz(axis=0))[:: -(-len(names) // _TOPICS_FITTED)]
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        models = [LinearSVC(C=C, dual=True).fit(rows, column) for column in truth[:, sample].toarray().T]
    solving = (time.process_time() - start) * len(names) / len(sample)
    weights = np.zeros((rows.shape[1], len(names)), np.float32)
    biases = np.full(len(names), -1, np.float32)
    weights.fill(1e-6)  # untouched pages would all be one page of zeros, which stays in the cache
    for topic, model in zip(sample, models, strict=True):
        weights[:, topic] = model.coef_[0]
        biases[topic] = model.intercept_[0]
    return Linear(vectorizer, names, weights, biases), reading + solving


def naive_bayes(bench: Bench) -> tuple[Linear, float]:
    """One pass of counting, and one topic for each document: the least that a mixture model could do."""

    def fit() -> Linear:
        vectorizer, names, rows, truth = _matrices(bench, bench.train, CountVectorizer)
        counts = (rows.T @ truth.astype(np.float32)).toarray(order="C") + 1
        return Linear(vectorizer, names, np.log(counts / counts.sum(axis=0)), np.zeros(len(names), np.float32))

    return bench.once("bayes", lambda: timed(fit))


def nearest(bench: Bench) -> tuple[Nearest, float]:
    def fit() -> Nearest:
        vectorizer, names, rows, truth = _matrices(bench, bench.train, TfidfVectorizer)
        return Nearest(vectorizer, names, NearestNeighbors(n_neighbors=1, metric="cosine").fit(rows), truth)

    return bench.once("nearest", lambda: timed(fit))


def boosting(bench: Bench) -> tuple[Linear, float]:
    """A plain round sums the documents' weights for every word. A boosted model is linear, so the SVM stands in."""
    _, names, rows, _ = _matrices(bench, bench.train, CountVectorizer)
    having = rows.T.tocsr()
    weights = np.ones((rows.shape[0], 2 * len(names)), np.float32)
    return linear_svm(bench)[0], _BOOSTING_ROUNDS * seconds(lambda: having @ weights)


def clusters(bench: Bench, texts: list[str]) -> np.ndarray:
    return KMeans(20, n_init=1, max_iter=10, random_state=0).fit_predict(
        vectorizer_for(bench, TfidfVectorizer).fit_transform(texts)
    )


def vectorizer_for(bench: Bench, kind: type) -> Any:
    """A vectorizer of this class that suits the corpus."""
    unspaced = {"analyzer": "char", "ngram_range": (1, 2)} if bench.recipe.script == "chinese" else {}
    return kind(dtype=np.float32, preprocessor=stripped if bench.has_emails else None, **unspaced)


def _matrices(bench: Bench, part: Part, kind: type) -> tuple[Any, np.ndarray, Any, Any]:
    vectorizer = vectorizer_for(bench, kind)
    binarizer = MultiLabelBinarizer(sparse_output=True)
    rows = vectorizer.fit_transform(part.texts)
    truth = binarizer.fit_transform(part.topics)
    return vectorizer, binarizer.classes_, rows, truth


def _chosen(scores: np.ndarray) -> list[np.ndarray]:
    """The topics that score above 0, or else the best."""
    return list(map(np.flatnonzero, (scores > 0) | (np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None])))
