"""Documents as bags of words, each word with its probability under what is already known."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows, rows_from_matrix
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets
from topicset.discovery.search.spread import height
from topicset.features.weighting import Weighting
from topicset.tagging.methods.pmm import NO_BIASES, best_set, credit_words, uniform_start

_SMOOTHING = 60.0  # documents' worth of corpus words added to each known topic, at the least
# Large topics get this share of their mean size instead. With less, they explain rare words worse than the corpus as a
# whole does, and any group grows until it is a majority.
_SMOOTHING_SHARE = 0.2
_MOST_MIXED = 3  # known topics in one document
_ROWS_PER_JOB = 2048


class Bags(NamedTuple):
    starts: Integers
    words: Indices
    counts: Floats
    rarities: Floats  # 1 / P(word | the background)


class TopicFit(NamedTuple):
    bags: Bags
    nearest: Integers  # each document's likeliest known topic


class _Known(NamedTuple):
    credits: Floats  # words x topics
    totals: Doubles
    priors: Doubles  # of each word
    most_mixed: int


class Tally(NamedTuple):
    """The words that some documents have, and their totals."""

    words: Integers
    totals: Doubles

    @classmethod
    def of(cls, matrix: csr_array, rows: Integers) -> "Tally":
        chosen = matrix[rows]
        return cls._added(chosen.indices, chosen.data)

    @classmethod
    def united(cls, parts: Sequence["Tally"]) -> "Tally":
        return parts[0] if len(parts) == 1 else cls._added(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def _added(cls, words: Integers, counts: Doubles) -> "Tally":
        totals = np.bincount(words, counts).astype(np.float64, copy=False)
        return cls(found := np.flatnonzero(totals > 0), totals[found])


def frequencies(matrix: csr_array) -> Integers:
    """The documents that have each word."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def rows_having(matrix: csr_array, words: list[int]) -> list[Integers]:
    having = matrix[:, words].tocsc()
    return np.split(having.indices.astype(np.int64), having.indptr[1:])[:-1]


def word_totals(matrix: csr_array) -> Doubles:
    return np.bincount(matrix.indices, matrix.data, matrix.shape[1]).astype(np.float64, copy=False)


def word_shares(matrix: Shards[csr_array]) -> Doubles:
    totals = matrix.total(word_totals) + 0.5
    return np.asarray(totals / totals.sum())


def against(matrix: csr_array, background: Doubles) -> Bags:
    """One word distribution for every document, as in the paper."""
    rows = rows_from_matrix(matrix)
    return Bags(*rows, (1 / background[rows.columns]).astype(np.float32))


def explain(present: Shards[csr_array], sets: Shards[TopicSets], run: Run, blur: float = 1.0) -> Shards[TopicFit]:
    """Fit PMM1 to the documents that have topics, by one EM step, and give every document its likeliest set.

    A document that helped to fit the topics is explained without its own part in them. `blur` multiplies the smoothing.
    """
    n_topics, largest_set = np.max(sets.gather(_extent), axis=0).tolist()
    smoothing = max(_SMOOTHING, _SMOOTHING_SHARE * sets.total(lambda own: np.count_nonzero(own.sizes)) / n_topics)
    priors = word_shares(present) * blur * smoothing * present.total(attrgetter("nnz")) / present.total(height)
    rows = present.map(rows_from_matrix)
    credits = rows.map(_credits, sets, (len(priors), n_topics)).summed()
    known = credits.map(_known, priors, min(_MOST_MIXED, largest_set))
    return rows.map(_explained, sets, known, rows.within(run).n_jobs)


def count_topics(sets: TopicSets) -> int:
    return int(sets.topics.max(initial=0)) + 1


def _extent(sets: TopicSets) -> tuple[int, int]:
    return count_topics(sets), int(sets.sizes.max(initial=0))


def _credits(rows: Rows, sets: TopicSets, shape: tuple[int, int]) -> Floats:
    return credit_words(rows, sets, *uniform_start(shape, biased=False))[0]


def _known(credits: Floats, priors: Doubles, most_mixed: int) -> _Known:
    return _Known(credits, credits.sum(axis=0, dtype=np.float64), priors, most_mixed)


def _explained(rows: Rows, sets: TopicSets, known: _Known, n_jobs: int) -> TopicFit:
    firsts, rarities = range(0, max(rows.n_rows, 1), _ROWS_PER_JOB), np.empty_like(rows.values)

    def job(first: int) -> Integers:
        return _explain(rows, sets, known, first, min(first + _ROWS_PER_JOB, rows.n_rows), rarities)

    return TopicFit(Bags(*rows, rarities), np.concatenate(list(thread_map(job, firsts, n_jobs))))


def presence(matrix: csr_array) -> csr_array:
    return csr_array((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), matrix.shape)


def tfidf(present: Shards[csr_array]) -> Shards[csr_array]:
    """The frequencies are smoothed, so that a word that all have keeps some weight."""
    counts: Integers = present.total(frequencies)
    weighting = Weighting.fit("tfidf", counts + np.float64(0.5), present.total(height) + 1)
    return present.map(_weighted, present.each([weighting]))


def _weighted(present: csr_array, weighting: Weighting) -> csr_array:
    return weighting.apply(rows_from_matrix(present)).to_scipy(present.shape[1])


@kernel
def _explain(rows: Rows, sets: TopicSets, known: _Known, first: int, last: int, rarities: Floats) -> Integers:
    n_topics, nearest = len(known.totals), np.zeros(last - first, np.int64)
    own, scales, smoothing = np.empty(n_topics), np.empty(n_topics), known.priors.sum()
    for row in range(first, last):
        begin, end = rows.starts[row], rows.starts[row + 1]
        counts, chances = rows.values[begin:end], np.empty((end - begin, n_topics))
        own[:] = 0
        for entry in range(sets.starts[row], sets.starts[row + 1]):
            own[sets.topics[entry]] = 1 / (sets.starts[row + 1] - sets.starts[row])
        length = counts.sum()
        for topic in range(n_topics):
            scales[topic] = 1 / (known.totals[topic] - own[topic] * length + smoothing)
        for at in range(end - begin):
            word = rows.columns[begin + at]
            for topic in range(n_topics):
                others = known.credits[word, topic] - own[topic] * counts[at]
                chances[at, topic] = ((others if others > 0 else 0.0) + known.priors[word]) * scales[topic]
        _, mixed, alone = best_set(chances, counts, NO_BIASES, known.most_mixed)
        for at in range(end - begin):
            rarities[begin + at] = 1 / mixed[at]
        nearest[row - first] = np.argmax(alone)
    return nearest
