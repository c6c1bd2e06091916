"""Find the untagged texts that are too far from every seed to have a known topic."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Flags

_STEPS = 20
_FROM_NEIGHBOURS = 0.95
_FAINT = 0.05  # of the median reach
_STANDARD_ERRORS = 2.0


def reach_of(graph: csr_array, is_seed: Flags) -> Doubles:
    """The chance that a short random walk from each text meets a seed. A cluster without seeds has almost none."""
    reach = is_seed.astype(np.float64)
    for _ in range(_STEPS):
        reach = np.where(is_seed, 1.0, _FROM_NEIGHBOURS * (graph @ reach))
    return reach


def faint_share(reach: Doubles) -> float:
    """The share of the texts that the seeds hardly reach."""
    return float(np.mean(reach < _FAINT * np.median(reach)))


def unknown_share(held_out_ranks: Doubles) -> float:
    """The share of the untagged texts, least reached first, among which most have no known topic.

    `held_out_ranks` places each held-out tagged text among them, from 0 to 1. If all have known topics, those ranks are
    uniform. If the lowest 20% of the untagged hold just 4% of the tagged, about 16 of those 20 are of unknown topics.
    """
    cuts = np.sort(held_out_ranks)
    n_below = np.arange(len(cuts))
    known = (n_below + _STANDARD_ERRORS * np.sqrt(n_below + 1)) / max(len(cuts), 1)
    gains = np.append(0, cuts - 2 * known)  # unknown texts set aside, less the known ones
    return float(np.append(0, cuts)[gains.argmax()])
