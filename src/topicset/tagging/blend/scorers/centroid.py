"""The cosine to each topic's mean document (Rocchio's classifier)."""

import numpy as np

from topicset.core.compiling import in_place
from topicset.core.progress import Report
from topicset.core.rows import Floats, Rows
from topicset.core.vectors import padded
from topicset.tagging.blend.scorers.scorer import Plane, Scorer
from topicset.tagging.blend.views import BY_IDF, TrainingSet
from topicset.tagging.linear.weights import Weights


def _fit(training: TrainingSet, random: np.random.Generator, report: Report) -> Plane:
    n_topics = training.dimensions.topics
    weights = training.sparsity.zeros(n_topics, 1, padded(n_topics))
    _fill(weights, training.sparsity.pairs, training.views[BY_IDF].scales)
    return Plane(weights, np.zeros(n_topics, np.float32))


@in_place
def _fill(weights: Weights, centroids: Rows, scales: Floats) -> None:
    for feature in range(len(scales)):
        dense_row = weights.dense_rows[feature]
        first = centroids.starts[feature]
        for pair in range(first, centroids.starts[feature + 1]):
            weight = scales[feature] * centroids.values[pair]
            if dense_row >= 0:
                weights.dense[dense_row, centroids.columns[pair]] = weight
            else:
                weights.values[weights.starts[feature] + pair - first] = weight


# Cosines grow with the training data, but their ratios do not.
SCORER = Scorer("centroid", BY_IDF, _fit, vote=0.5, relative=True)
