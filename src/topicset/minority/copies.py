"""Exact copies on different shards, which must count once like those on the same one."""

from itertools import pairwise

import numpy as np

from topicset.minority.spread import Spread
from topicset.rows import Integers
from topicset.run import Run
from topicset.shards import Shards
from topicset.text.tokenizer import Hashes


def copies_elsewhere(keys: Spread[Hashes], run: Run) -> Shards[tuple[Integers, Integers]]:
    """For each shard: its rows that another shard's stand for, in its own numbering; and those, in the common one.

    A random row stands for all with its key, so that neither a batch nor its reference is favoured.
    """
    copies, originals = _repeats(np.concatenate(keys.shards.values()), run.random.spawn(1)[0])
    abroad = keys.owners(copies) != keys.owners(originals)
    copies, originals = copies[abroad], originals[abroad]
    runs = (slice(*ends) for ends in pairwise(copies.searchsorted(keys.firsts)))
    return Shards([(copies[own] - first, originals[own]) for own, first in zip(runs, keys.firsts, strict=False)])


def _repeats(keys: Hashes, random: np.random.Generator) -> tuple[Integers, Integers]:
    """The rows whose key is not unique, and for each a random row with that key, the same for all."""
    ordered = np.sort(keys)
    rows = np.flatnonzero(np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]]))
    shuffled = random.permutation(rows)
    repeated, firsts = np.unique(keys[shuffled], return_index=True)
    return rows, shuffled[firsts][repeated.searchsorted(keys[rows])]
