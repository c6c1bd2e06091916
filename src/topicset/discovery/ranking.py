"""Choose the best rows under a score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicset.core.rows import Doubles, Integers


def best_first(scores: NDArray[Any], count: int) -> Integers:
    """The rows with the `count` highest scores, highest first."""
    chosen = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def best_cut(posteriors: Doubles, fits: Doubles, unlikely: float = 0.0) -> Integers:
    """The rows, best fit first, whose expected F1 is highest. Eq. 6's own cut misses many where groups overlap.

    A row whose posterior is not above `unlikely` is left out.
    """
    order = np.flatnonzero(posteriors > unlikely)
    order = order[np.argsort(-fits[order], kind="stable")]
    half_f1 = posteriors[order].cumsum() / (np.arange(1, len(order) + 1) + posteriors[order].sum())
    return order[: half_f1.argmax() + 1] if len(order) else order
