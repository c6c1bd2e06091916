"""Copies and templates, which agree with each other without being a topic."""

import numpy as np
from scipy.sparse import csr_array

from topicset.rows import Integers

_COPY_OVERLAP = 0.8  # the Jaccard similarity from which two documents count once
_ROUNDS, _HASHES = 8, 4


def originals(present: csr_array, random: np.random.Generator) -> Integers:
    """For each row, the row that stands for it and its near copies, by MinHash. It is a random one of them."""
    lengths, original = np.diff(present.indptr), np.arange(present.shape[0])
    filled = np.flatnonzero(lengths)
    for _ in range(_ROUNDS if len(filled) else 0):
        keys = np.zeros(len(original), np.uint64)
        for hashes in random.integers(2**32, size=(_HASHES, present.shape[1]), dtype=np.uint32):
            keys[filled] = keys[filled] * np.uint64(0x9E3779B1) + np.minimum.reduceat(
                hashes[present.indices], present.indptr[filled]
            )
        standing = random.permutation(filled[original[filled] == filled])
        _, firsts, buckets = np.unique(keys[standing], return_index=True, return_inverse=True)
        leaders = standing[firsts[buckets]]
        rows, leaders = standing[leaders != standing], leaders[leaders != standing]
        shared = present[rows].multiply(present[leaders]).sum(axis=1)
        is_copy = shared >= _COPY_OVERLAP * (lengths[rows] + lengths[leaders] - shared)
        original[rows[is_copy]] = leaders[is_copy]
        original = original[original]
    return original


def is_template(present: csr_array) -> bool:
    """Whether most of a typical row is words that nearly all the rows have."""
    fixed = present.sum(axis=0) >= 0.8 * present.shape[0]
    return bool(np.median(present @ fixed / np.diff(present.indptr)) >= 0.7)
