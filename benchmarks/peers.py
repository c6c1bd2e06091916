"""The competing taggers: how each makes features, fits a scorer and is tuned. Runs in the peers' environments."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.ridge_peer import ridge
from benchmarks.zeroed_memory import zeroed_memory

TOP_K = 20
Transform = Callable[[list[str]], Any]  # texts -> features
Scorer = Callable[[Any], np.ndarray]  # features -> documents x topics


class Training(NamedTuple):
    """What a peer learns from."""

    texts: list[str]
    y: csr_matrix  # documents x topics
    topics: np.ndarray  # the names of y's columns
    language: str
    scratch: Path  # an empty folder


def _dense(rankings: Iterable[Iterable[tuple[int, float]]], shape: tuple[int, int]) -> np.ndarray:
    scores = np.zeros(shape, np.float32)
    for row, ranking in zip(scores, rankings, strict=True):
        for topic, score in ranking:
            row[topic] = score
    return scores


def _pairs(x: csr_matrix) -> Iterator[list[tuple[int, float]]]:
    for a, b in pairwise(x.indptr):
        yield sorted(zip(x.indices[a:b].tolist(), x.data[a:b].tolist(), strict=True))


def _topic_ids(y: csr_matrix) -> list[list[int]]:
    return [[topic for topic, _ in row] for row in _pairs(y)]


def word_tfidf(training: Training, **options: Any) -> tuple[Any, Transform]:
    """The training texts' features, and the function that makes those of other texts."""
    vectorizer = TfidfVectorizer(**options)
    return vectorizer.fit_transform(training.texts), vectorizer.transform


def character_tfidf(training: Training, lengths: dict[str, tuple[int, int]], **options: Any) -> tuple[Any, Transform]:
    """TF-IDF of character n-grams, with the shortest and longest n that `lengths` gives for the language."""
    ngram_range = lengths[training.language]
    return word_tfidf(training, analyzer="char_wb", ngram_range=ngram_range, sublinear_tf=True, min_df=2, **options)


def lower_case_words(training: Training) -> tuple[Any, Transform]:
    """For the peers that read words themselves."""

    def transform(texts: list[str]) -> list[str]:
        return [" ".join(re.findall(r"\w+", text.lower())) for text in texts]

    return transform(training.texts), transform


def annif_suggestions(training: Training) -> tuple[Any, Transform]:
    """The features of Annif's ensemble are the suggestions of its sources."""
    from benchmarks.annif_peer import trained_sources

    return None, trained_sources(*training)


def annif_ensemble(x: None, y: csr_matrix, scratch: Path, weights: tuple[float, ...]) -> Scorer:
    """The weighted mean that Annif's `ensemble` takes, done here so that all weights share one run of the sources."""
    shares = np.float32(weights) / np.float32(sum(weights))
    return lambda suggestions: suggestions @ shares


def ridge_regression(x: Any, y: csr_matrix, scratch: Path, alpha: float) -> Scorer:
    return ridge(x, y, alpha)


def sklearn_svm(x: Any, y: csr_matrix, scratch: Path, c: float, **options: Any) -> Scorer:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    return OneVsRestClassifier(LinearSVC(C=c, random_state=0, **options)).fit(x, y).decision_function


def libmultilabel(x: Any, y: csr_matrix, scratch: Path, c: float, method: str) -> Scorer:
    from libmultilabel import linear

    np.random.seed(0)  # noqa: NPY002  it draws from the global generator
    model = getattr(linear, f"train_{method}")(y.astype(float), x, options=f"-s 1 -B 1 -m 1 -c {c}", verbose=False)
    return lambda x: np.asarray(model.predict_values(x))


def napkinxc(x: Any, y: csr_matrix, scratch: Path, c: float) -> Scorer:
    from napkinxc.models import PLT

    model = PLT(tempfile.mkdtemp(dir=scratch), liblinear_c=c, threads=1, seed=0)
    model.fit(x, _topic_ids(y))
    model.load()
    return lambda x: _dense(model.predict_proba(x, top_k=TOP_K), (x.shape[0], y.shape[1]))


def omikuji(x: Any, y: csr_matrix, scratch: Path, c: float) -> Scorer:
    from omikuji import Model

    settings = Model.default_hyper_param()
    settings.linear_c = c
    with tempfile.NamedTemporaryFile("w") as file:  # it trains only from a file
        print(np.count_nonzero(np.diff(y.indptr)), x.shape[1], y.shape[1], file=file)
        for ids, row in zip(_topic_ids(y), _pairs(x), strict=True):
            if ids:
                print(",".join(map(str, ids)), *(f"{i}:{v:.5f}" for i, v in row), file=file)
        file.flush()
        model = Model.train_on_data(file.name, settings, n_threads=1)
    return lambda x: _dense((model.predict(row, top_k=TOP_K) for row in _pairs(x)), (x.shape[0], y.shape[1]))


def fasttext(x: Any, y: csr_matrix, scratch: Path, rate: float, **options: int) -> Scorer:
    from fasttext import train_supervised

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:  # it trains only from a file
        ids = _topic_ids(y)
        for i in np.random.default_rng(0).permutation(len(x)):
            print(*(f"__label__{topic}" for topic in ids[i]), x[i], file=file)
        file.flush()
        with zeroed_memory():
            model = train_supervised(file.name, loss="ova", lr=rate, dim=50, thread=1, verbose=0, **options)

    def score(x: list[str]) -> np.ndarray:
        answers = zip(*model.predict(x, k=TOP_K), strict=True)
        rankings = (zip((int(label[9:]) for label in labels), chances, strict=True) for labels, chances in answers)
        return _dense(rankings, (len(x), y.shape[1]))

    return score


def pecos(x: Any, y: csr_matrix, scratch: Path, c: float) -> Scorer:
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    x = x.astype(np.float32).sorted_indices()
    y = y.astype(np.float32)
    tree = Indexer.gen(LabelEmbeddingFactory.create(y, x, method="pifa", threads=1), threads=1)
    folder = tempfile.mkdtemp(dir=scratch)
    XLinearModel.train(x, y, C=tree, Cp=c, Cn=c, threads=1).save(folder)
    model = XLinearModel.load(folder, is_predict_only=True)  # its fast predictor loads only from disk
    return lambda x: model.predict(x.astype(np.float32).sorted_indices(), only_topk=TOP_K, threads=1).toarray()


def pecos_text(x: Any, y: csr_matrix, scratch: Path, c: float) -> Scorer:
    from pecos.utils.featurization.text.vectorizers import Tfidf

    tfidf = Tfidf.train(x, {"threads": 1})
    score = pecos(tfidf.predict(x, threads=1), y, scratch, c)
    return lambda x: score(tfidf.predict(x, threads=1))


class Peer(NamedTuple):
    """One way to run a competing library."""

    module: str  # imported before the clock starts
    features: Callable[[Training], tuple[Any, Transform]]
    fit: Callable[[Any, csr_matrix, Path, Any], Scorer]  # its last argument is the main parameter
    grid: tuple[Any, ...]  # the values of that parameter to try
    environment: str = "current"  # PECOS needs NumPy 1

    @property
    def is_tuned(self) -> bool:
        """Whether it picks its parameter and threshold on validation data, or keeps its defaults."""
        return len(self.grid) > 1


_DEFAULT = (1.0,)
_AROUND_ONE = 1 / 3, 1.0, 3.0
_RATES = 0.25, 0.5, 1.0
_ANNIF_WEIGHTS = tuple(product([1], [0, 0.1, 0.25, 0.5, 1], [0, 0.15, 0.4], [0, 0.15, 0.4, 1]))

_LOG_WORDS = partial(word_tfidf, sublinear_tf=True)
_SVM_CHARACTERS = partial(character_tfidf, lengths={"en": (2, 4), "ja": (1, 3)})
_RIDGE_CHARACTERS = partial(character_tfidf, lengths={"en": (2, 5), "fi": (3, 5), "ja": (1, 3)}, dtype=np.float32)
_LML = "libmultilabel.linear"
_PECOS = "pecos.xmc.xlinear.model"

PEERS = {
    "sk": Peer("sklearn.svm", word_tfidf, sklearn_svm, _DEFAULT),
    "sk-balanced": Peer("sklearn.svm", word_tfidf, partial(sklearn_svm, class_weight="balanced"), _DEFAULT),
    "sk-tuned": Peer("sklearn.svm", _LOG_WORDS, sklearn_svm, _AROUND_ONE),
    "sk-char": Peer("sklearn.svm", _SVM_CHARACTERS, sklearn_svm, _AROUND_ONE),
    "ridge": Peer("scipy.linalg", partial(_LOG_WORDS, dtype=np.float32), ridge_regression, _AROUND_ONE),
    "ridge-char": Peer("scipy.linalg", _RIDGE_CHARACTERS, ridge_regression, _AROUND_ONE),
    "lml-1vsrest": Peer(_LML, word_tfidf, partial(libmultilabel, method="1vsrest"), _DEFAULT),
    "lml-thresholding": Peer(_LML, word_tfidf, partial(libmultilabel, method="thresholding"), _DEFAULT, "numpy1"),
    "lml-tree": Peer(_LML, word_tfidf, partial(libmultilabel, method="tree"), _AROUND_ONE),
    "napkinxc-plt": Peer("napkinxc.models", word_tfidf, napkinxc, (10 / 3, 10.0, 30.0)),
    "omikuji": Peer("omikuji", word_tfidf, omikuji, _AROUND_ONE),
    "fasttext": Peer("fasttext", lower_case_words, partial(fasttext, epoch=50, minCount=2), _RATES),
    "fasttext-bigram": Peer(
        "fasttext", lower_case_words, partial(fasttext, epoch=25, wordNgrams=2, bucket=200_000), _RATES
    ),
    "pecos": Peer(_PECOS, word_tfidf, pecos, _AROUND_ONE, "numpy1"),
    "pecos-text": Peer(_PECOS, lower_case_words, pecos_text, _AROUND_ONE, "numpy1"),
    "annif": Peer("benchmarks.annif_peer", annif_suggestions, annif_ensemble, _ANNIF_WEIGHTS, "annif"),
}
