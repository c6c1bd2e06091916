"""The best group among word counts."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy
from sklearn.feature_extraction.text import TfidfTransformer

from topicset.core.rows import Doubles, Integers, rows_from_matrix
from topicset.core.run import Run
from topicset.discovery.paper.growth import discovered_starts, grow
from topicset.discovery.paper.removal import best_removal, draw_starts, remove_multinomial
from topicset.discovery.paper.settings import SearchSettings
from topicset.errors import InputError

_SMOOTHING = 0.7  # counts for each distinct word of a group (Witten and Bell), spread evenly as the paper's add-one is


class MultinomialGroup(NamedTuple):
    """A fitted group and its background, which can score new documents."""

    dictionary: Integers  # the columns that are used
    word_log_ratios: Doubles  # log P(word | group) - log P(word | background), for each of those
    binary: bool  # whether a word counts once in a document

    def log_ratios(self, counts: csr_array) -> Doubles:
        """log P(x | group) - log P(x | background) for each document."""
        counts = counts[:, self.dictionary]
        return np.asarray((counts.sign() if self.binary else counts) @ self.word_log_ratios)


def fit_multinomial(
    counts: csr_array, n_words: int | None, settings: SearchSettings, run: Run
) -> tuple[MultinomialGroup, Integers]:
    """The best group and its members, over the `n_words` most informative words, or all that two documents have."""
    if n_words:
        dictionary = np.sort(np.argsort(-word_information(counts), kind="stable")[:n_words])
    else:
        dictionary = np.flatnonzero(counts.sign().sum(axis=0) > 1)
    binary = settings.search == "local"
    counts = counts[:, dictionary].astype(np.float64)
    if not counts.nnz:
        raise InputError(f"No word occurs in two of the {counts.shape[0]} samples, so there is no minority.")
    if binary:
        counts = counts.sign()
    is_uniform = settings.background == "uniform"
    background = np.full(len(dictionary), 1 / len(dictionary)) if is_uniform else _add_one(counts.sum(axis=0))
    search = _local_search if binary else _remove_only_search
    group, members = search(counts, background, settings, run)
    return MultinomialGroup(dictionary, np.log(group / background), binary), members


def word_information(counts: csr_array) -> Doubles:
    """Each word's part of the mutual information I(W; X) between words and documents (section 5.2.1)."""
    joint = counts.astype(np.float64) / max(counts.sum(), 1e-300)
    independent = np.repeat(joint.sum(axis=1), np.diff(joint.indptr)) * joint.sum(axis=0)[joint.indices]
    return np.bincount(joint.indices, xlogy(joint.data, joint.data / independent), joint.shape[1]).astype(np.float64)


def _remove_only_search(
    counts: csr_array, background: Doubles, settings: SearchSettings, run: Run
) -> tuple[Doubles, Integers]:
    """The group's distribution of words, and its members."""
    rows = rows_from_matrix(counts)
    log_background = counts @ np.log(background)
    tfidf = csr_array(TfidfTransformer().fit_transform(counts.sign()))

    def affinities(seed: int) -> Doubles:
        """Log ratios to the background of a group that is the seed's nearest documents, a third of a start."""
        cosines = tfidf @ tfidf[[seed]].toarray()[0]
        nearest = np.argsort(-cosines, kind="stable")[: 1 + settings.start_size // 3]
        return np.asarray(counts @ np.log(_add_one(counts[nearest].sum(axis=0)) / background))

    def remove(start: Integers) -> tuple[Integers, float]:
        return remove_multinomial(rows, len(background), log_background, start, settings.min_size, settings.beta)

    surprises = -log_background / np.maximum(counts.sum(axis=1), 1)
    members = best_removal(remove, draw_starts(surprises, affinities, settings.n_starts, settings.start_size, run), run)
    return _add_one(counts[members].sum(axis=0)), members


def _local_search(
    present: csr_array, background: Doubles, settings: SearchSettings, run: Run
) -> tuple[Doubles, Integers]:
    """The group's distribution of words and its members, from the first of `discover`'s candidates that settles."""
    for start in discovered_starts(present, run):
        prior = np.count_nonzero(start @ present) / len(background) * _SMOOTHING
        if grown := grow(partial(_left_out_ratios, present, background, prior), start, len(start), settings.beta):
            totals = grown.memberships @ present + prior
            return totals / totals.sum(), grown.members()
    return background, np.empty(0, np.int64)


def _left_out_ratios(present: csr_array, background: Doubles, prior: float, memberships: Doubles) -> Doubles:
    """Each document's log ratio under the words of the other members."""
    totals = memberships @ present + prior
    lengths = np.diff(present.indptr)
    documents = np.repeat(np.arange(len(lengths)), lengths)
    words = present.indices
    shares = (totals[words] - memberships[documents]) / (totals.sum() - memberships * lengths)[documents]
    return np.bincount(documents, np.log(shares / background[words]), len(lengths)).astype(np.float64)


def _add_one(totals: Doubles) -> Doubles:
    return np.asarray((totals + 1) / (totals + 1).sum())
