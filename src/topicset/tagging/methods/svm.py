"""One linear SVM for each topic, with the penalty ratio of the labeling paper (section 5.1.5)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from topicset.tagging.linear.model import LinearModel
from topicset.tagging.methods.mml import training as mml
from topicset.tagging.methods.mml.rounds import Convergence


def train(
    examples: mml.Examples,
    shape: tuple[int, int],
    settings: mml.SolverSettings,
    random: np.random.Generator,
    progress: Callable[[float], None] = lambda done: None,
) -> tuple[LinearModel, Convergence]:
    """Train the SVMs with MML's solver, making the topics independent and adding a constant feature for the bias."""
    independent = replace(settings, similarity=None, bias=1.0)
    model, biases, convergence = mml.train(examples, shape, independent, random, progress)
    return LinearModel(model.weights, biases[: shape[1]]), convergence
