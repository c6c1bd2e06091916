"""One linear SVM for each topic, with a bias."""

import numpy as np

from topicset.core.progress import Report
from topicset.tagging.blend.scorers.scorer import Plane, Scorer, solved
from topicset.tagging.blend.views import BY_RELEVANCE, TrainingSet
from topicset.tagging.methods.mml.rounds import Stop
from topicset.tagging.methods.mml.training import SolverSettings


def _fit(training: TrainingSet, random: np.random.Generator, report: Report) -> Plane:
    # Coordinates converge slowly. Their passes cost little beside an encoder, or on a table's few columns.
    n_passes = 6 if training.has_coordinates else 3
    settings = SolverSettings(C=0.7, similarity=None, balance=0.2, bias=0.3, stop=Stop(0, n_passes), compact=True)
    return solved(training, BY_RELEVANCE, settings, random, report)


SCORER = Scorer("margin", BY_RELEVANCE, _fit, vote=1.0)
