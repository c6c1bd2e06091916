"""Choose the best rows under a score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicset.core.rows import Doubles, Integers
from topicset.discovery.cutting import best_size
from topicset.discovery.texts import settings


def best_first(scores: NDArray[Any], count: int) -> Integers:
    """The rows with the `count` highest scores, highest first."""
    chosen = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def best_cut(posteriors: Doubles, fits: Doubles) -> Integers:
    """The rows, best fit first, whose expected F1 is highest."""
    order = np.flatnonzero(posteriors >= settings.UNLIKELY * posteriors.max())
    order = order[np.argsort(-fits[order], kind="stable")]
    return order[: best_size(posteriors[order], posteriors.sum())]
