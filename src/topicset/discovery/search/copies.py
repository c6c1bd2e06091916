"""Exact copies on different shards, which must count once like those on the same one."""

from itertools import pairwise

import numpy as np

from topicset.core.rows import Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.search.spread import Spread
from topicset.features.text.tokenizer import Hashes


def copies_elsewhere(keys: Spread[Hashes], run: Run) -> Shards[tuple[Integers, Integers]]:
    """For each shard: its rows that another shard's stand for, in its own numbering; and those, in the common one.

    A random row stands for all with its key, so that neither a batch nor its reference is favoured.
    """
    copies, repeated = _repeats(keys)
    shuffled = run.random.spawn(1)[0].permutation(len(copies))
    _, firsts, numbers = np.unique(repeated[shuffled], return_index=True, return_inverse=True)
    originals = copies[shuffled[firsts[numbers]]][shuffled.argsort()]
    abroad = keys.owners(copies) != keys.owners(originals)
    copies, originals = copies[abroad], originals[abroad]
    runs = (slice(*ends) for ends in pairwise(copies.searchsorted(keys.firsts)))
    return Shards([(copies[own] - first, originals[own]) for own, first in zip(runs, keys.firsts, strict=False)])


def _repeats(keys: Spread[Hashes]) -> tuple[Integers, Hashes]:
    """The rows whose key is not unique, and their keys."""
    ordered = np.concatenate(parts := keys.shards.values())
    ordered.sort()
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    rows = [np.flatnonzero(np.isin(part, repeated)) for part in parts]
    return keys.numbered(rows), np.concatenate(list(map(np.take, parts, rows)))
