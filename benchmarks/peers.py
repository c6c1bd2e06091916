"""The competing taggers, each as a function from features and topics to a scorer. Runs in the peers' environments."""

import ctypes
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

TOP_K = 20
Scorer = Callable[[Any], np.ndarray]  # features -> documents x topics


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


def lower_case_words(texts: list[str]) -> list[str]:
    return [" ".join(re.findall(r"\w+", text.lower())) for text in texts]


def sklearn_svm(x: Any, y: csr_matrix, scratch: Path, **options: Any) -> Scorer:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    return OneVsRestClassifier(LinearSVC(random_state=0, **options)).fit(x, y).decision_function


def libmultilabel(x: Any, y: csr_matrix, scratch: Path, method: str) -> Scorer:
    from libmultilabel import linear

    model = getattr(linear, f"train_{method}")(y.astype(float), x, options="-s 1 -B 1 -m 1", verbose=False)
    return lambda x: np.asarray(model.predict_values(x))


def napkinxc(x: Any, y: csr_matrix, scratch: Path, kind: str) -> Scorer:
    from napkinxc import models

    model = getattr(models, kind)(str(scratch / "model"), threads=1, seed=0)
    model.fit(x, _topic_ids(y))
    model.load()
    return lambda x: _dense(model.predict_proba(x, top_k=TOP_K), (x.shape[0], y.shape[1]))


def omikuji(x: Any, y: csr_matrix, scratch: Path) -> Scorer:
    from omikuji import Model

    with tempfile.NamedTemporaryFile("w") as file:  # it trains only from a file
        print(np.count_nonzero(np.diff(y.indptr)), x.shape[1], y.shape[1], file=file)
        for ids, row in zip(_topic_ids(y), _pairs(x), strict=True):
            if ids:
                print(",".join(map(str, ids)), *(f"{i}:{v:.5f}" for i, v in row), file=file)
        file.flush()
        model = Model.train_on_data(file.name, n_threads=1)
    return lambda x: _dense((model.predict(row, top_k=TOP_K) for row in _pairs(x)), (x.shape[0], y.shape[1]))


def fasttext(x: Any, y: csr_matrix, scratch: Path, **options: int) -> Scorer:
    from fasttext import train_supervised

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:  # it trains only from a file
        ids = _topic_ids(y)
        for i in np.random.default_rng(0).permutation(len(x)):
            print(*(f"__label__{topic}" for topic in ids[i]), x[i], file=file)
        file.flush()
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(-6, 255)  # M_PERTURB: zero new memory, or 0.9.3 on one thread may stop with "Encountered NaN"
        model = train_supervised(file.name, loss="ova", lr=0.5, dim=50, thread=1, verbose=0, **options)
        mallopt(-6, 0)

    def score(x: list[str]) -> np.ndarray:
        answers = zip(*model.predict(x, k=TOP_K), strict=True)
        rankings = (zip((int(label[9:]) for label in labels), chances, strict=True) for labels, chances in answers)
        return _dense(rankings, (len(x), y.shape[1]))

    return score


def pecos(x: Any, y: csr_matrix, scratch: Path) -> Scorer:
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    x = x.astype(np.float32).sorted_indices()
    y = y.astype(np.float32)
    tree = Indexer.gen(LabelEmbeddingFactory.create(y, x, method="pifa", threads=1), threads=1)
    XLinearModel.train(x, y, C=tree, threads=1).save(str(scratch / "model"))
    model = XLinearModel.load(str(scratch / "model"), is_predict_only=True)  # its fast predictor loads only from disk
    return lambda x: model.predict(x.astype(np.float32).sorted_indices(), only_topk=TOP_K, threads=1).toarray()


def pecos_text(x: Any, y: csr_matrix, scratch: Path) -> Scorer:
    from pecos.utils.featurization.text.vectorizers import Tfidf

    tfidf = Tfidf.train(x, {"threads": 1})
    score = pecos(tfidf.predict(x, threads=1), y, scratch)
    return lambda x: score(tfidf.predict(x, threads=1))


class Peer(NamedTuple):
    module: str  # imported before the clock starts
    fit: Callable[[Any, csr_matrix, Path], Scorer]
    tfidf: dict[str, Any] | None  # options of TfidfVectorizer; None if the peer reads lower-case words itself
    tuned: bool = True  # whether it picks a threshold on validation data, or keeps its own of 0
    environment: str = "current"  # PECOS needs NumPy 1


_CHARACTERS = {"sublinear_tf": True, "analyzer": "char_wb", "ngram_range": (2, 4), "min_df": 2}
_LML = "libmultilabel.linear"
_PECOS = "pecos.xmc.xlinear.model"

PEERS = {
    "sk": Peer("sklearn.svm", sklearn_svm, {}, tuned=False),
    "sk-balanced": Peer("sklearn.svm", partial(sklearn_svm, class_weight="balanced"), {}, tuned=False),
    "sk-tuned": Peer("sklearn.svm", sklearn_svm, {"sublinear_tf": True}),
    "sk-char": Peer("sklearn.svm", sklearn_svm, _CHARACTERS),
    "lml-1vsrest": Peer(_LML, partial(libmultilabel, method="1vsrest"), {}, tuned=False),
    "lml-thresholding": Peer(_LML, partial(libmultilabel, method="thresholding"), {}, False, "numpy1"),
    "lml-tree": Peer(_LML, partial(libmultilabel, method="tree"), {}),
    "napkinxc-plt": Peer("napkinxc.models", partial(napkinxc, kind="PLT"), {}),
    "omikuji": Peer("omikuji", omikuji, {}),
    "fasttext": Peer("fasttext", partial(fasttext, epoch=50, minCount=2), None),
    "fasttext-bigram": Peer("fasttext", partial(fasttext, epoch=25, wordNgrams=2, bucket=200_000), None),
    "pecos": Peer(_PECOS, pecos, {}, environment="numpy1"),
    "pecos-text": Peer(_PECOS, pecos_text, None, environment="numpy1"),
}
