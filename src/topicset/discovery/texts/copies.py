"""Copies, templates and stock answers, which agree with each other without being a topic."""

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Flags, Integers
from topicset.discovery.texts import settings
from topicset.discovery.texts.words import frequencies, lengths
from topicset.features.text.tokenizer import Hashes

_BANDS = 8  # of MinHash
_HASHES_PER_BAND = 4


def word_set_hashes(present: csr_array) -> Hashes:
    """A number for each document that is the same for documents with the same words."""
    return np.asarray(present.astype(np.bool_) @ np.random.default_rng(0).bit_generator.random_raw(present.shape[1]))


def find_originals(present: csr_array, random: np.random.Generator) -> Integers:
    """For each row, the row that stands for it and its near copies, by MinHash.

    It is a random one of them, so that neither a batch nor its reference is favoured.
    """
    n_words = lengths(present)
    originals = np.arange(present.shape[0])
    filled = np.flatnonzero(n_words)
    for _ in range(_BANDS if len(filled) else 0):
        keys = np.zeros(len(originals), np.uint64)
        for hashes in random.integers(2**32, size=(_HASHES_PER_BAND, present.shape[1]), dtype=np.uint32):
            smallest = np.minimum.reduceat(hashes[present.indices], present.indptr[filled])
            keys[filled] = keys[filled] * np.uint64(0x9E3779B1) + smallest
        rows = random.permutation(filled[originals[filled] == filled])
        _, firsts, buckets = np.unique(keys[rows], return_index=True, return_inverse=True)
        leaders = rows[firsts[buckets]]
        follows = leaders != rows
        rows = rows[follows]
        leaders = leaders[follows]
        shared = present[rows].multiply(present[leaders]).sum(axis=1)
        is_copy = shared >= settings.COPY_OVERLAP * (n_words[rows] + n_words[leaders] - shared)
        originals[rows[is_copy]] = leaders[is_copy]
        originals = originals[originals]
    return originals


def is_template(members: csr_array) -> bool:
    """Whether most of a typical member is words that nearly all members have."""
    is_fixed = frequencies(members) >= settings.TEMPLATE_MEMBERS * members.shape[0]
    return bool(np.median(members @ is_fixed / lengths(members).clip(1)) >= settings.TEMPLATE_WORDS)


def are_stock_answers(present: csr_array, members: Integers, n_copies: Integers, *, by_words: bool) -> Flags:
    """Which members are texts such as "No comment", which fit a group by a word or so and say nothing about it.

    They are the repeated texts that share just one word, or under half of their IDF, with the other members. If the
    group was found `by_words` alone, very short texts must share half of their IDF too.
    """
    rows = present[members]
    idf = np.log((present.shape[0] + 1) / frequencies(present).clip(1))
    is_shared = frequencies(rows) > 1
    shares_little = 2 * (rows @ (idf * is_shared)) < rows @ idf
    shares_one_word = rows @ is_shared < 2
    is_repeated = n_copies[members] >= settings.STOCK_COPIES
    is_short = by_words & (lengths(rows) <= settings.STOCK_WORDS)
    return np.asarray((is_repeated & shares_one_word) | ((is_repeated | is_short) & shares_little))
