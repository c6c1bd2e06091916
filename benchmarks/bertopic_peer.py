"""BERTopic's pipeline on new-topic trials: bertopic_peer TRIALS.npz OUT.json. Runs in its own environment.

The trials come with their embeddings, which are those that topicset's encoder gives for the same model.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from hdbscan import HDBSCAN
from umap import UMAP


def reduced(vectors: np.ndarray) -> np.ndarray:
    return UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0).fit_transform(vectors)


def clusters_of(points: np.ndarray, smallest: int = 10) -> np.ndarray:
    return HDBSCAN(min_cluster_size=smallest).fit_predict(points)


def most_novel_cluster(batch: np.ndarray, reference: np.ndarray) -> list[int]:
    labels = clusters_of(reduced(batch))
    novelty = np.sort(batch @ batch.T)[:, -8:-1].mean(axis=1) - np.sort(batch @ reference.T)[:, -7:].mean(axis=1)
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    return max(clusters, key=lambda members: novelty[members].mean(), default=labels[:0]).tolist()


if __name__ == "__main__":
    with np.load(sys.argv[1]) as stored:
        vectors = stored["vectors"]
        trials = list(zip(stored["batches"], stored["references"], strict=True))
    results = []
    for batch, reference in trials:
        start = time.process_time()
        members = most_novel_cluster(vectors[batch], vectors[reference[reference >= 0]])
        results.append({"members": members, "seconds": time.process_time() - start})
    Path(sys.argv[2]).write_text(json.dumps(results))
