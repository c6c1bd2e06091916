"""Count a fixed phrase as one word. "Neural network" is one choice of its writer, and so one piece of evidence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import pdtrc

from topicset.core.rows import Flags, Floats, Integers, unit_rows
from topicset.discovery.texts import settings
from topicset.discovery.texts.words import frequencies
from topicset.features.encoder import Encoder
from topicset.features.text.vocabulary import Vocabulary


class Terms(NamedTuple):
    """Documents as sets of terms. A term is a word, or a fixed phrase under the number of its rarest word."""

    present: csr_array  # documents x words
    embeddings: Floats | None = None  # of each word


def read_terms(
    texts: Sequence[str], present: csr_array, vocabulary: Vocabulary, encoder: Encoder | None, n_jobs: int
) -> Terms:
    """The terms of some texts, whose words are in `present`."""
    openings = [text[: settings.PHRASE_CHARACTERS] for text in vocabulary.cleaner.plain(texts)]
    joined = "\n".join(openings)
    found = vocabulary.locate(*openings)
    words = found.features
    if not len(words):
        return Terms(present)
    starts = found.word_starts[found.firsts]
    ends = found.word_ends[found.lasts]
    documents = np.cumsum([len(opening) + 1 for opening in openings]).searchsorted(starts, "right")

    has_hyphen = np.isin(ends[:-1], [hyphen.start() for hyphen in re.finditer("[-‐‑]", joined)])
    continues = (has_hyphen | _is_collocation(words)) & (documents[:-1] == documents[1:])
    firsts = np.flatnonzero(np.r_[True, ~continues])
    rarest = np.maximum.reduceat(words, firsts)  # words are numbered from the commonest
    in_openings = csr_array((np.ones(len(words), np.bool_), (documents, words)), present.shape)
    in_terms = csr_array((np.ones(len(firsts), np.bool_), (documents[firsts], rarest)), present.shape)
    terms = present - present.multiply(in_openings > in_terms)
    if encoder is None:
        return Terms(terms)

    distinct, places = np.unique(words, return_index=True)
    vectors = encoder.embed([joined[starts[place] : ends[place]].lower() for place in places], n_jobs)
    embeddings = np.zeros((present.shape[1], min(settings.WORD_AXES, encoder.width)), np.float32)
    embeddings[distinct] = _leading_axes(vectors, frequencies(present)[distinct] + 1)
    return Terms(terms, embeddings)


def _is_collocation(words: Integers) -> Flags:
    """For each word but the last, whether the next one follows it far more often than by chance."""
    uses = np.bincount(words)
    _, pairs, counts = np.unique(words[:-1] * len(uses) + words[1:], return_inverse=True, return_counts=True)
    repeats = counts[pairs] - 1
    expected = uses[words[:-1]] * uses[words[1:]] / len(words)
    return np.asarray((repeats > 0) & (pdtrc(repeats - 1, expected) < settings.PHRASE_CHANCE))


def _leading_axes(vectors: Floats, uses: Integers) -> Floats:
    """Unit vectors in the leading principal components, measured from the mean of all uses of words."""
    centred = vectors - np.average(vectors, axis=0, weights=uses)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors
    return unit_rows(centred @ axes[:, -settings.WORD_AXES :])
