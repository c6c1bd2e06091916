"""The topics that a reference already has, and how well they explain each word of each document."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Integers, Rows, rows_from_matrix, starts_of
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets
from topicset.discovery.texts import settings
from topicset.discovery.texts.clusters import k_means
from topicset.discovery.texts.words import word_shares
from topicset.tagging.methods.pmm import NO_BIASES, best_set, credit_words, uniform_start

_ROWS_PER_JOB = 2048


class KnownTopicFit(NamedTuple):
    """Documents under the known topics."""

    rarities: Rows  # for each word of each document, 1 / P(word | the document's likeliest topics)
    nearest: Integers  # each document's likeliest topic


class _Topics(NamedTuple):
    counts: Floats  # words x topics
    totals: Doubles
    priors: Doubles  # of each word
    most_mixed: int


def known_topics(
    features: csr_array, in_batch: Flags, given: TopicSets, random: np.random.Generator
) -> tuple[TopicSets, Integers]:
    """The reference's topics, numbered afresh; and the given number of each that is not a cluster.

    Reference documents that have no topic, or only very rare ones, are clustered by their `features`.
    """
    uses = np.bincount(given.topics, minlength=1)
    common = np.argsort(-uses, kind="stable")[: min(settings.MOST_TOPICS, np.count_nonzero(uses))]
    matrix = csr_array((np.ones(len(given.topics)), given.topics, given.starts), (len(in_batch), len(uses)))
    sets = TopicSets.from_matrix(matrix[:, common])
    untagged = np.flatnonzero((sets.sizes == 0) & ~in_batch)
    if not len(untagged):
        return sets, common
    labels = k_means(features[untagged], min(int(len(untagged) ** 0.5), settings.MOST_CLUSTERS), random)
    documents = np.append(sets.documents, untagged)
    topics = np.append(sets.topics, len(common) + labels).astype(np.uint32)
    starts = starts_of(np.bincount(documents, minlength=len(in_batch)))
    return TopicSets(starts, topics[np.argsort(documents, kind="stable")]), common


def explain(present: csr_array, sets: TopicSets, n_jobs: int, blur: float = 1.0) -> KnownTopicFit:
    """Fit PMM1 to the documents that have topics, by one EM step, and give every document its likeliest set.

    A document that helped to fit the topics is explained without its part in them. `blur` multiplies the smoothing.
    """
    n_topics = int(sets.topics.max()) + 1
    rows = rows_from_matrix(present)
    smoothing = blur * max(
        settings.KNOWN_SMOOTHING, settings.KNOWN_SMOOTHING_SHARE * np.count_nonzero(sets.sizes) / n_topics
    )
    priors = word_shares(present) * smoothing * present.nnz / rows.n_rows
    counts = credit_words(rows, sets, *uniform_start((len(priors), n_topics), biased=False))[0]
    topics = _Topics(
        counts, counts.sum(axis=0, dtype=np.float64), priors, min(settings.MOST_MIXED, int(sets.sizes.max()))
    )
    rarities = np.empty_like(rows.values)

    def job(first: int) -> Integers:
        return _explain(rows, sets, topics, first, min(first + _ROWS_PER_JOB, rows.n_rows), rarities)

    nearest = np.concatenate(list(thread_map(job, range(0, rows.n_rows, _ROWS_PER_JOB), n_jobs)))
    return KnownTopicFit(rows._replace(values=rarities), nearest)


@kernel
def _explain(rows: Rows, sets: TopicSets, topics: _Topics, first: int, last: int, rarities: Floats) -> Integers:
    """Write the rarities of a run of rows, and return their nearest topics."""
    n_topics = len(topics.totals)
    nearest = np.zeros(last - first, np.int64)
    left_out = np.empty(n_topics)  # what each of the document's words gave to each topic
    scales = np.empty(n_topics)
    smoothing = topics.priors.sum()
    for row in range(first, last):
        begin = rows.starts[row]
        length = rows.starts[row + 1] - begin
        left_out[:] = 0
        for entry in range(sets.starts[row], sets.starts[row + 1]):
            left_out[sets.topics[entry]] = 1 / (sets.starts[row + 1] - sets.starts[row])
        for topic in range(n_topics):
            scales[topic] = 1 / (topics.totals[topic] - left_out[topic] * length + smoothing)
        probabilities = np.empty((length, n_topics))
        for at in range(length):
            word = rows.columns[begin + at]
            for topic in range(n_topics):
                count = topics.counts[word, topic] - left_out[topic]
                probabilities[at, topic] = ((count if count > 0 else 0.0) + topics.priors[word]) * scales[topic]
        _, mixed, alone = best_set(probabilities, rows.values[begin : begin + length], NO_BIASES, topics.most_mixed)
        for at in range(length):
            rarities[begin + at] = 1 / mixed[at]
        nearest[row - first] = np.argmax(alone)
    return nearest
