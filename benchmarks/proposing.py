"""Proposed topics against the true ones: python -m benchmarks.proposing DATA [NAME]... [--scale]"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.corpora import Split, pooled, whole_part
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.rivals import python_of
from benchmarks.text_trials import corpus_named
from benchmarks.timing import ONE_THREAD, ROOT, print_table
from topicset import propose
from topicset.features.encoder import Encoder

CORPORA = "banking77", "clinc", "reuters", "arxiv", "livedoor"
UNSPACED = "livedoor"  # in Japanese, which the encoder does not know
N_TITLES = 4000
SEEDS = 0, 1, 2


def single_topic_texts(data: Path, name: str) -> Split:
    """The test texts that have just one topic. For arXiv, which has no test part, a random draw of such titles."""
    corpus = corpus_named(data, name) if name == "arxiv" else whole_part(data, name, "test")
    rows = [row for row, topics in enumerate(corpus.topics) if len(topics) == 1]
    return corpus.take(np.random.default_rng(0).permutation(rows)[:N_TITLES] if name == "arxiv" else rows)


def matched_share(truth: list[str], labels: np.ndarray) -> float:
    """The share of texts that are right under the best one-to-one matching. One with the label -1 is wrong."""
    counts = contingency_matrix(np.array(truth)[labels >= 0], labels[labels >= 0])
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(truth))


def described(truth: list[str], runs: list[np.ndarray]) -> str:
    """The mean share and the mean count of topics."""
    share = np.mean([matched_share(truth, labels) for labels in runs])
    return f"{share:.3f} ({np.mean([labels.max() + 1 for labels in runs]):.0f})"


def proposed(texts: list[str], embeddings: str | None, seed: int) -> np.ndarray:
    labels = np.full(len(texts), -1)
    for number, topic in enumerate(propose(texts, embeddings, n_jobs=1, random_state=seed)):
        labels[topic.members] = number
    return labels


def k_means(texts: list[str], truth: list[str], *, is_unspaced: bool) -> float:
    """K-means on TF-IDF, told the count, with whichever tokens suit the corpus best."""
    settings = [{"analyzer": "char", "ngram_range": (1, 2)}] if is_unspaced else [{}, {"stop_words": "english"}]
    shares = []
    for setting in settings:
        rows = TfidfVectorizer(sublinear_tf=True, min_df=2, **setting).fit_transform(texts)
        runs = [KMeans(len(set(truth)), n_init=3, random_state=seed).fit_predict(rows) for seed in SEEDS]
        shares.append(np.mean([matched_share(truth, labels) for labels in runs]))
    return float(max(shares))


def bertopic(texts: list[str]) -> list[np.ndarray]:
    """The labels for each smallest size of a cluster, the default first."""
    with tempfile.TemporaryDirectory() as scratch:
        vectors = Path(scratch) / "vectors.npy"
        labels = Path(scratch) / "labels.npy"
        np.save(vectors, Encoder(ENCODER).embed(texts, 1))
        command = [python_of("bertopic"), "-m", "benchmarks.bertopic_topics", vectors, labels]
        subprocess.run(command, check=True, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True)
        return list(np.load(labels))


def one_corpus(data: Path, name: str) -> list[str | float]:
    texts, topics = single_topic_texts(data, name)
    truth = [topic for (topic,) in topics]
    on_words = described(truth, [proposed(texts, None, seed) for seed in SEEDS])
    row = [name, len(texts), len(set(truth)), on_words, k_means(texts, truth, is_unspaced=name == UNSPACED)]
    if name == UNSPACED:
        return [*row, "", "", ""]
    with remembered_embeddings(f"proposing-{name}"):
        ours = described(truth, [proposed(texts, ENCODER, seed) for seed in SEEDS])
        theirs = bertopic(texts)
    best = max(theirs, key=lambda labels: matched_share(truth, labels))
    return [*row, ours, described(truth, theirs[:1]), described(truth, [best])]


def scale(data: Path) -> None:
    """Time and memory on words. Each text is two of goemotions' comments, so that nearly all are different."""
    comments = np.array(pooled(data, "goemotions").documents, object)
    random = np.random.default_rng(0)
    propose(comments[:100].tolist())
    rows = []
    for n_texts in 2000, 20_000, 200_000:
        texts = [" ".join(pair) for pair in random.choice(comments, (n_texts, 2))]
        start = time.process_time()
        propose(texts, n_jobs=1)
        rows.append([n_texts, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000])
    print_table("Scale", ["Texts", "CPU seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--scale", action="store_true")
    arguments = parser.parse_args()
    if arguments.scale:
        scale(arguments.data)
        return
    headers = "Corpus", "Texts", "Topics", "Words", "K-means", "Embeddings", "BERTopic", "BERTopic's best"
    print_table("Proposing topics", headers, [one_corpus(arguments.data, name) for name in arguments.corpora])


if __name__ == "__main__":
    main()
