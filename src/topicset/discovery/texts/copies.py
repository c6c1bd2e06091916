"""Copies and templates, which agree with each other without being a topic."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Integers
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.bags import Tally

_COPY_OVERLAP = 0.8  # the Jaccard similarity from which two documents count once
_ROUNDS, _HASHES = 8, 4


def originals(present: csr_array, ignored: Integers, random: np.random.Generator) -> Integers:
    """For each row, the row that stands for it and its near copies, by MinHash. It is a random one of them.

    The `ignored` rows are compared with none.
    """
    lengths, original = np.diff(present.indptr), np.arange(present.shape[0])
    filled = np.flatnonzero(lengths)
    compared = np.setdiff1d(filled, ignored, assume_unique=True)
    for _ in range(_ROUNDS if len(filled) else 0):
        keys = np.zeros(len(original), np.uint64)
        for hashes in random.integers(2**32, size=(_HASHES, present.shape[1]), dtype=np.uint32):
            keys[filled] = keys[filled] * np.uint64(0x9E3779B1) + np.minimum.reduceat(
                hashes[present.indices], present.indptr[filled]
            )
        standing = random.permutation(compared[original[compared] == compared])
        _, firsts, buckets = np.unique(keys[standing], return_index=True, return_inverse=True)
        leaders = standing[firsts[buckets]]
        rows, leaders = standing[leaders != standing], leaders[leaders != standing]
        shared = present[rows].multiply(present[leaders]).sum(axis=1)
        is_copy = shared >= _COPY_OVERLAP * (lengths[rows] + lengths[leaders] - shared)
        original[rows[is_copy]] = leaders[is_copy]
        original = original[original]
    return original


def is_template(present: Spread[csr_array], rows: Integers) -> bool:
    """Whether most of a typical one of these rows is words that nearly all of them have."""
    words, totals = Tally.united(present.ask(Tally.of, present.split(rows)))
    return bool(np.median(present.at(_share_of, rows, words[totals >= 0.8 * len(rows)])) >= 0.7)


def _share_of(present: csr_array, rows: Integers, words: Integers) -> Doubles:
    chosen = present[rows]
    return np.diff(chosen[:, words].indptr) / np.diff(chosen.indptr)
