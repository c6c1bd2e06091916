"""Train and time one peer on one corpus, and save its scores: run_peer PEER DATA CORPUS OUT.npz"""

import importlib
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.corpora import Split, fit_and_validation, train_and_test
from benchmarks.peers import PEERS, Peer, Scorer, lower_case_words
from benchmarks.timing import best_of_three, tagging_speed


def trained(peer: Peer, split: Split, scratch: str) -> tuple[Scorer, np.ndarray]:
    """A scorer of raw texts, and the topics of its columns."""
    np.random.seed(0)  # noqa: NPY002  LibMultiLabel draws from the global generator
    binarizer = MultiLabelBinarizer(sparse_output=True)
    y = binarizer.fit_transform(split.topics)
    if peer.tfidf is None:
        features = lower_case_words
        x = lower_case_words(split.documents)
    else:
        vectorizer = TfidfVectorizer(**peer.tfidf)
        features = vectorizer.transform
        x = vectorizer.fit_transform(split.documents)
    score = peer.fit(x, y, Path(tempfile.mkdtemp(dir=scratch)))
    return lambda texts: score(features(texts)).astype(np.float32), binarizer.classes_.astype(str)


def main(name: str, data: str, corpus: str, out: str) -> None:
    peer = PEERS[name]
    importlib.import_module(peer.module)
    train, test = train_and_test(Path(data), corpus)
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        if peer.tuned:
            fit, validation = fit_and_validation(train)

            def validated() -> tuple[np.ndarray, np.ndarray]:
                score, topics = trained(peer, fit, scratch)
                return score(validation.documents), topics

            (results["validation_scores"], results["validation_topics"]), results["tune"] = best_of_three(validated)
        (score, results["topics"]), results["fit"] = best_of_three(lambda: trained(peer, train, scratch))
        results |= tagging_speed(lambda texts: score(texts) > 0, test.documents)
        np.savez_compressed(out, scores=score(test.documents), **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
