"""What a scorer of the blend must provide."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicset.core.progress import Report
from topicset.core.rows import Floats
from topicset.tagging.blend.views import TrainingSet
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.training import SolverSettings, train


class Plane(NamedTuple):
    """One scorer's weights, in the pattern of `TrainingSet.sparsity` and times its view's scales; and its biases."""

    weights: Weights
    biases: Floats


class Scorer(NamedTuple):
    """A linear score for each topic: `row @ weights / the row's length in the view + bias`."""

    name: str  # as the model file has it
    view: int
    fit: Callable[[TrainingSet, np.random.Generator, Report], Plane]
    vote: float = 0.0  # its weight in the ranking that picks the candidates
    relative: bool = False  # whether the calibrator sees it as a share of the best candidate's


def solved(
    training: TrainingSet, view: int, settings: SolverSettings, random: np.random.Generator, report: Report
) -> Plane:
    """A plane from MML's solver."""
    _, n_features, n_topics = training.dimensions
    solution = train(
        training.examples,
        (n_features, n_topics),
        settings,
        random,
        report,
        view=training.views[view],
        sparsity=training.sparsity,
    )
    return Plane(solution.model.weights, solution.biases[:n_topics])
