"""Pick the few highest of many scores, in order, without the unpredictable branches of a sort.

A score becomes a *key*: an integer with the topic in its low bits, so that no two are equal. Positive integers compare
as the floats with the same bits do, which lets vectors of floats hold them.
"""

import numpy as np

from topicset.core.compiling import inlined
from topicset.core.rows import Floats, Indices
from topicset.core.simd import BITS, list_bits
from topicset.core.vectors import LANES, filled, if_less, lanes_above, larger, load, smaller, store

Float = np.float32

_HIGHEST_SCORE = Float(15)  # that a key holds
_FEW = 3 * LANES  # keys, which are ranked without a first sifting


@inlined
def key_of(score: Float, topic: int, topic_bits: int) -> np.uint32:
    """The score in fixed point, with the topic in the `topic_bits`. Of equal scores, the first topic wins."""
    bounded = smaller(larger(-_HIGHEST_SCORE, score), _HIGHEST_SCORE)
    level = np.int32(bounded * Float(2**26)) + np.int32(2**30)
    return np.uint32((level | topic_bits) - topic)


@inlined
def pick_highest(keys: Indices, n_keys: int, topic_bits: int, best: Indices, scratch: Indices) -> None:
    """Fill `best` with the topics of the highest keys.

    `keys` is padded with zeros to a multiple of `BITS`. `scratch` has three rows, each `BITS` longer than that.
    """
    contenders = keys
    ranks = scratch[0].view(np.float32)
    if n_keys > _FEW and n_keys > 2 * len(best):
        contenders = scratch[1]
        n_keys = _sift(keys, len(best), contenders, scratch[2].view(np.float32), ranks)
    _rank(contenders.view(np.float32), n_keys, ranks)
    by_rank = scratch[2]
    for position in range(n_keys):
        by_rank[np.uint32(ranks[position])] = contenders[position]
    for rank in range(len(best)):
        best[rank] = ~by_rank[rank] & topic_bits


@inlined
def _sift(keys: Indices, n_best: int, kept: Indices, maxima: Floats, ranks: Floats) -> int:
    """Keep a few more than the `n_best` highest keys, and return how many.

    The keys are dealt into twice that many groups. The best are above any group's maximum that `n_best` others beat.
    """
    as_floats = keys.view(np.float32)
    n_groups = (2 * n_best + LANES - 1) // LANES * LANES
    for group in range(0, n_groups, LANES):
        highest = filled(Float(0))
        for at in range(group, len(keys), n_groups):
            highest = larger(highest, load(as_floats, at))
        store(maxima, group, highest)
    _rank(maxima, n_groups, ranks)
    level = Float(0)
    for group in range(n_groups):
        beaten = if_less(ranks[group], Float(n_best), Float(0), maxima[group])
        level = larger(level, beaten)

    n_kept = 0
    for block in range(0, len(keys), BITS):
        above = np.uint64(0)
        for at in range(0, BITS, LANES):
            above |= lanes_above(load(as_floats, block + at), level) << np.uint64(at)
        n_kept = list_bits(above, block, kept, n_kept)
    for position in range(n_kept):
        kept[position] = keys[kept[position]]
    return n_kept


@inlined
def _rank(values: Floats, n_values: int, ranks: Floats) -> None:
    """For each value, how many are higher."""
    for at in range(0, n_values, LANES):
        block = load(values, at)
        counts = filled(Float(0))
        for other in range(n_values):
            counts += if_less(block, values[other], Float(1), Float(0))
        store(ranks, at, counts)
