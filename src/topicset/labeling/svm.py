"""One linear SVM for each topic, with the penalty ratio of the labeling paper (section 5.1.5)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from topicset.labeling.linear import LinearModel
from topicset.labeling.mml import training as mml
from topicset.labeling.mml.rounds import Convergence


def train(
    examples: mml.Examples,
    shape: tuple[int, int],
    settings: mml.Settings,
    random: np.random.Generator,
    progress: Callable[[float], None] = lambda done: None,
) -> tuple[LinearModel, Convergence]:
    """MML's solver does the work, with the topics independent and a constant feature for the bias."""
    model, biases, convergence = mml.train(
        examples, shape, replace(settings, similarity=None, bias=1.0), random, progress
    )
    return LinearModel(model.weights, biases[: shape[1]]), convergence
