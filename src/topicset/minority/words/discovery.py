"""From word counts to groups: set copies aside, choose the background, search, and put the copies back."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from topicset.errors import InputError
from topicset.minority.groups import MAX_GROUPS, Found, admit
from topicset.minority.words.bags import presence, tfidf
from topicset.minority.words.clusters import cluster
from topicset.minority.words.copies import is_template, originals
from topicset.minority.words.minorities import minorities
from topicset.minority.words.new_topics import new_topics
from topicset.minority.words.pool import Pool
from topicset.minority.words.search import MIN_MEMBERS
from topicset.rows import Flags, Floats, Integers, starts_of
from topicset.run import Run
from topicset.topic_sets import TopicSets, stack_sets

_MOST_TOPICS, _MOST_CLUSTERS = 300, 100


def find_groups(
    counts: csr_array, n_batch: int, known: TopicSets | None, vectors: Floats, alpha: float, run: Run
) -> list[Found]:
    """Groups among the first `n_batch` rows. The rest, if any, are the reference, and `known` their topics."""
    counts = _shared_words(counts)
    original = originals(presence(counts), run.random)
    kept = np.flatnonzero(original == np.arange(len(original)))
    counts = _shared_words(counts[kept])  # again, since a word may have been shared only by copies
    worded = np.flatnonzero(np.diff(counts.indptr))
    counts, kept = counts[worded], kept[worded]
    vectors, in_batch = vectors[kept], kept < n_batch
    if n_batch < len(original) and in_batch.all() and len(kept):
        raise InputError("The reference shares no words with the documents, or has only copies of them.")
    if np.count_nonzero(in_batch) < 2 * MIN_MEMBERS:
        return []
    if vectors.size:
        vectors -= vectors.mean(axis=0)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    present = presence(counts)
    found: Iterable[Found]
    if in_batch.all():
        found = minorities(counts, csr_array(vectors) if vectors.size else None, run)
    else:
        sets = _background(present, in_batch, None if known is None else known.take(kept[~in_batch] - n_batch), run)
        found = islice(new_topics(Pool.of(present, in_batch, sets, vectors, run.n_jobs), run), MAX_GROUPS)
    groups: list[Found] = []
    for candidate in found:
        if candidate.p_value <= alpha and not is_template(present[candidate.members]):
            groups = admit(groups, candidate, MIN_MEMBERS)
        elif candidate.p_value > alpha and not in_batch.all():  # the next would be weaker still
            break
    groups.sort(key=lambda group: -group.score)
    return [group._replace(members=_with_copies(kept[group.members], original, n_batch)) for group in groups]


def _shared_words(counts: csr_array) -> csr_array:
    """A word that only one document has links it to nothing."""
    counts = counts[:, np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)]
    counts.sort_indices()
    return counts


def _background(present: csr_array, in_batch: Flags, known: TopicSets | None, run: Run) -> TopicSets:
    """The controls' topics, for every row of the pool. Those with none, or only very rare ones, are clustered."""
    n_controls = int(np.count_nonzero(~in_batch))
    known = known or TopicSets(np.zeros(n_controls + 1, np.int64), np.empty(0, np.uint32))
    uses = np.bincount(known.topics)
    common = np.argsort(-uses, kind="stable")[: min(_MOST_TOPICS, np.count_nonzero(uses))]
    matrix = csr_array((np.ones(len(known.topics)), known.topics, known.starts), (n_controls, max(len(uses), 1)))[
        :, common
    ]
    documents, topics = matrix.nonzero()
    if len(bare := np.flatnonzero(np.diff(matrix.indptr) == 0)):
        features = tfidf(present)[np.flatnonzero(~in_batch)[bare]]
        labels = cluster(features, min(int(len(bare) ** 0.5), _MOST_CLUSTERS), run.random)
        documents, topics = np.append(documents, bare), np.append(topics, len(common) + labels)
    controls = TopicSets(
        starts_of(np.bincount(documents)), topics[np.argsort(documents, kind="stable")].astype(np.uint32)
    )
    return stack_sets([TopicSets(np.zeros(len(in_batch) - n_controls + 1, np.int64), controls.topics[:0]), controls])


def _with_copies(members: Integers, original: Integers, n_batch: int) -> Integers:
    ranks = np.full(len(original), -1)
    ranks[members] = np.arange(len(members))
    rows = np.flatnonzero(ranks[original[:n_batch]] >= 0)
    return rows[np.argsort(ranks[original[rows]], kind="stable")]
