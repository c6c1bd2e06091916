"""One linear SVM for each topic, with the penalty ratio of the labeling paper (section 5.1.5)."""

from collections.abc import Callable

import numpy as np

from topicset.labeling.linear import LinearModel
from topicset.labeling.mml import model as mml
from topicset.labeling.mml.solver import Convergence
from topicset.labeling.weights import Weights
from topicset.rows import Doubles, Rows, join_columns
from topicset.topic_sets import TopicSets


def train(
    rows: Rows,
    sets: TopicSets,
    shape: tuple[int, int],
    settings: mml.Settings,
    sample_weight: Doubles,
    random: np.random.Generator,
    progress: Callable[[float], None] = lambda done: None,
) -> tuple[LinearModel, Convergence]:
    """MML's solver does the work, with the topics independent and a constant feature for the bias."""
    (n_features, n_topics), n_rows = shape, rows.n_rows
    constant = Rows(np.arange(n_rows + 1), np.full(n_rows, n_features, np.uint32), np.ones(n_rows, np.float32))
    model, convergence = mml.train(
        join_columns(rows, constant),
        sets,
        (n_features + 1, n_topics),
        settings,
        sample_weight=sample_weight,
        random=random,
        progress=progress,
    )
    biases = model.weights.at(constant.columns[:1], np.arange(n_topics))[0]
    places, dense, starts, outputs, values = model.weights
    dense = dense[:-1] if places[-1] >= 0 else dense
    return LinearModel(
        Weights(places[:-1], dense, starts[:-1], outputs[: starts[-2]], values[: starts[-2]]), biases
    ), convergence
