"""Withhold unsure tags, so that the rest reach a precision that the user asks for."""

import numpy as np

from topicset.core.rows import Floats
from topicset.tagging.labeler import HeldOut

_LEVELS = 200


def precision_curve(held_out: HeldOut) -> Floats:
    """Two rows: probabilities, falling; and the precision of the held-out tags that reach each.

    Each precision is lowered by one standard error, so that a floor is seldom missed for having been tuned on luck.
    """
    sets, probabilities = held_out.labels
    order = np.argsort(-probabilities, kind="stable")
    n_given = np.unique(np.linspace(1, len(order), min(_LEVELS, len(order))).astype(np.int64))
    n_right = np.cumsum(sets.is_in(held_out.truth)[order])[n_given - 1]
    precision = (n_right + 0.5) / (n_given + 1)
    standard_error = np.sqrt(precision * (1 - precision) / n_given)
    return np.array([probabilities[order][n_given - 1], precision - standard_error], np.float32)


def least_probability(curve: Floats, min_precision: float) -> float:
    """The probability that a tag needs for all tags together to reach `min_precision`."""
    probabilities, precisions = curve
    enough = np.flatnonzero(precisions >= min_precision)
    if not len(enough):
        return np.inf
    return 0.0 if enough[-1] == len(precisions) - 1 else float(probabilities[enough[-1]])
