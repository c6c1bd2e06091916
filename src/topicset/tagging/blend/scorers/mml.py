"""Maximal Margin Labeling, with the squared hinge and one component of h."""

import numpy as np

from topicset.core.progress import Report
from topicset.tagging.blend.scorers.scorer import Plane, Scorer, solved
from topicset.tagging.blend.views import BY_IDF, TrainingSet
from topicset.tagging.methods.mml.rounds import Stop
from topicset.tagging.methods.mml.training import SolverSettings

_FEW_DOCUMENTS = 2_000  # with more, one pass does as well as three


def _fit(training: TrainingSet, random: np.random.Generator, report: Report) -> Plane:
    n_passes = 3 if training.has_coordinates or training.n_documents <= _FEW_DOCUMENTS else 1
    settings = SolverSettings(
        C=1.0, loss="squared_hinge", balance=0.25, stop=Stop(0, n_passes), rank_tolerance=0.5, compact=True
    )
    return solved(training, BY_IDF, settings, random, report)


SCORER = Scorer("mml", BY_IDF, _fit)
