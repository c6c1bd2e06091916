"""Whether a file has clearly more unfamiliar documents than training did."""

import math
from typing import Any

import numpy as np

from topicset.tagging.familiarity.scale import UNFAMILIAR

_LEAST_SHARE = 1.5 * UNFAMILIAR  # any new file differs a little from the training data
_SURPRISE = math.log(100)


def count_unfamiliar(documents: Any, familiarity: Any) -> int:
    """How many documents are unfamiliar. A blank text is not counted, since it is about nothing."""
    rows = np.flatnonzero(np.asarray(familiarity, np.float64) < UNFAMILIAR).tolist()
    if not isinstance(documents, list):
        return len(rows)
    return sum(bool(documents[row].strip()) for row in rows)


def has_drifted(n_unfamiliar: int, n_documents: int) -> bool:
    """Whether their share is well above training's, and beyond chance by Chernoff's bound."""
    share = n_unfamiliar / max(n_documents, 1)
    if share < _LEAST_SHARE:
        return False
    divergence = share * math.log(share / UNFAMILIAR)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - UNFAMILIAR))
    return n_documents * divergence > _SURPRISE
