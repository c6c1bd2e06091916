"""Documents as bags of words, each word with its probability under what is already known."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from topicset.compiled import kernel
from topicset.labeling.pmm import NO_BIASES, best_set, credit_words, uniform_start
from topicset.rows import Doubles, Floats, Indices, Integers, Rows, rows_from_matrix
from topicset.threads import thread_map
from topicset.topic_sets import TopicSets

_SMOOTHING = 60.0  # documents' worth of corpus words added to each known topic
_MOST_MIXED = 3  # known topics in one document
_RESEMBLED = 8  # known topics in a document's profile
_ROWS_PER_JOB = 2048


class Bags(NamedTuple):
    starts: Integers
    words: Indices
    counts: Floats
    rarities: Floats  # 1 / P(word | the background)


class Explained(NamedTuple):
    bags: Bags
    profiles: csr_array  # documents x known topics: how much each resembles its likeliest few
    nearest: Integers  # the single likeliest


class _Known(NamedTuple):
    credits: Floats  # words x topics
    totals: Doubles
    priors: Doubles  # of each word
    most_mixed: int


def word_shares(matrix: csr_array) -> Doubles:
    totals = np.bincount(matrix.indices, matrix.data, matrix.shape[1]) + 0.5
    return np.asarray(totals / totals.sum())


def against(matrix: csr_array, background: Doubles) -> Bags:
    """One word distribution for every document, as in the paper."""
    rows = rows_from_matrix(matrix)
    return Bags(*rows, (1 / background[rows.columns]).astype(np.float32))


def explain(matrix: csr_array, sets: TopicSets, n_jobs: int | None) -> Explained:
    """Fit PMM1 to the documents that have topics, by one EM step, and give every document its likeliest set.

    A document that helped to fit the topics is explained without its own part in them.
    """
    rows, n_topics = rows_from_matrix(matrix), int(sets.topics.max()) + 1
    credits, _, _ = credit_words(rows, sets, *uniform_start((matrix.shape[1], n_topics), biased=False))
    priors = word_shares(matrix) * _SMOOTHING * rows.values.sum(dtype=np.float64) / rows.n_rows
    known = _Known(credits, credits.sum(axis=0, dtype=np.float64), priors, min(_MOST_MIXED, int(sets.sizes.max())))
    rarities, width = np.empty_like(rows.values), min(_RESEMBLED, n_topics)

    def job(first: int) -> tuple[Integers, Floats]:
        return _explain(rows, sets, known, first, min(first + _ROWS_PER_JOB, rows.n_rows), width, rarities)

    nearest, likeness = map(
        np.concatenate, zip(*thread_map(job, range(0, rows.n_rows, _ROWS_PER_JOB), n_jobs), strict=True)
    )
    profiles = csr_array(
        (likeness.ravel(), nearest.ravel(), np.arange(rows.n_rows + 1) * width), (rows.n_rows, n_topics)
    )
    return Explained(Bags(*rows, rarities), profiles, nearest[:, 0].copy())  # SciPy sorts `nearest` in place


def presence(matrix: csr_array) -> csr_array:
    return csr_array((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), matrix.shape)


def unit_rows(matrix: csr_array) -> csr_array:
    lengths = np.sqrt(matrix.power(2) @ np.ones(matrix.shape[1], np.float32))
    return csr_array(diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix)


def tfidf(present: csr_array) -> csr_array:
    frequencies = np.bincount(present.indices, minlength=present.shape[1]) + 0.5
    return unit_rows(present @ diags_array(np.log((present.shape[0] + 1) / frequencies).astype(np.float32)))


@kernel
def _explain(
    rows: Rows, sets: TopicSets, known: _Known, first: int, last: int, width: int, rarities: Floats
) -> tuple[Integers, Floats]:
    n_topics = len(known.totals)
    nearest, likeness = np.zeros((last - first, width), np.int64), np.zeros((last - first, width), np.float32)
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
        best, spread = alone.max(), alone.std() + 1e-9
        for place in range(width):
            topic = nearest[row - first, place] = int(np.argmax(alone))
            likeness[row - first, place], alone[topic] = np.exp((alone[topic] - best) / spread), -np.inf
    return nearest, likeness
