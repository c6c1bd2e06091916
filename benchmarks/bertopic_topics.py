"""BERTopic's pipeline as a proposer of topics: bertopic_topics VECTORS.npy OUT.npy. Runs in its own environment."""

import sys

import numpy as np

from benchmarks.bertopic_peer import clusters_of, reduced

SMALLEST_SIZES = 10, 5, 15, 25  # BERTopic's default comes first


def without_outliers(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each outlier the topic with the nearest mean embedding, as BERTopic's `reduce_outliers` can."""
    means = np.array([vectors[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    if not len(means):
        return labels + 1
    nearest = (vectors @ means.T / np.linalg.norm(means, axis=1)).argmax(axis=1)
    return np.where(labels < 0, nearest, labels)


if __name__ == "__main__":
    vectors = np.load(sys.argv[1])
    points = reduced(vectors)
    labels = [without_outliers(vectors, clusters_of(points, size)) for size in SMALLEST_SIZES]
    np.save(sys.argv[2], labels)
