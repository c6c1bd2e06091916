"""Where a ranking of possible members ends."""

import numpy as np

from topicset.core.rows import Doubles


def best_size(ranked_posteriors: Doubles, expected_size: float) -> int:
    """How many of the first rows have the highest expected F1. Eq. 6's own cut misses many where groups overlap."""
    sizes = np.arange(1, len(ranked_posteriors) + 1)
    half_f1 = ranked_posteriors.cumsum() / (sizes + expected_size)
    return int(half_f1.argmax()) + 1 if len(sizes) else 0
