"""Find the untagged texts that are too far from every seed to have a known topic."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Flags
from topicset.tagging.guessing import settings

_STEPS = 20
_FROM_NEIGHBOURS = 0.95


def reach_of(graph: csr_array, is_seed: Flags) -> Doubles:
    """The chance that a short random walk from each text meets a seed. A cluster without seeds has almost none."""
    reach = is_seed.astype(np.float64)
    for _ in range(_STEPS):
        reach = np.where(is_seed, 1.0, _FROM_NEIGHBOURS * (graph @ reach))
    return reach


def ranks_among(reach: Doubles, is_untagged: Flags) -> Doubles:
    """For each text, the share of the untagged ones that have less reach."""
    untagged = np.sort(reach[is_untagged])
    return np.searchsorted(untagged, reach) / len(untagged)


def is_faint(reach: Doubles, is_untagged: Flags) -> Flags:
    """Which texts the seeds hardly reach."""
    return reach <= settings.FAINT * np.quantile(reach[is_untagged], 0.75)


def unknown_share(held_out_ranks: Doubles, weights: Doubles) -> float:
    """The share of the untagged texts, least reached first, among which most have no known topic.

    `held_out_ranks` places each held-out tagged text among them, from 0 to 1. If all have known topics, those ranks are
    uniform. If the lowest 20% of the untagged hold just 4% of the tagged, about 16 of those 20 are of unknown topics.
    """
    order = np.argsort(held_out_ranks)
    cuts = held_out_ranks[order]
    shares = weights[order] / weights.sum()
    tagged_below = np.cumsum(shares) - shares
    one_text = shares @ shares  # 1 / the effective number of texts
    known_below = tagged_below + np.sqrt((tagged_below + one_text) * one_text)  # plus a standard error
    gains = cuts - 2 * known_below  # unknown texts set aside, less the known ones
    return float(cuts[gains.argmax()]) if gains.max(initial=0) > 0 else 0.0
