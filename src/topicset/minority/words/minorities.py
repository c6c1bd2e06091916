"""Groups in documents that come with no reference.

A search against one word distribution, as in the paper, finds the majority's own topics and dense cores as well as any
minority. So each find is tried again against clusters of all the other documents, which explain a core but not a
real minority.
"""

import numpy as np
from scipy.sparse import csr_array

from topicset.minority.groups import Found, largest_minority, p_value_of
from topicset.minority.words.bags import against, explain, presence, tfidf, word_shares
from topicset.minority.words.clusters import cluster
from topicset.minority.words.search import Candidate, evidence, search, settle
from topicset.rows import starts_of
from topicset.run import Run
from topicset.threads import thread_map
from topicset.topic_sets import TopicSets

_MOST_CLUSTERS, _ROWS_PER_CLUSTER = 32, 12
_FINALISTS = 12
_TAINTED = 0.25  # a cluster with this share of a group's members is no background for it


def minorities(counts: csr_array, vectors: csr_array | None, run: Run) -> list[Found]:
    """Candidates, best first. They may overlap."""
    present, n_rows = presence(counts), counts.shape[0]
    n_clusters = min(_MOST_CLUSTERS, 1 + n_rows // _ROWS_PER_CLUSTER)
    labels = cluster(tfidf(present) if vectors is None else vectors, n_clusters, run.random)
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    found = search(present, against(present, word_shares(present)), 1.0, run, clusters)
    most = n_rows * largest_minority(_population_shares(found, n_rows))
    overall = word_shares(counts)

    def retry(first: Candidate) -> Found | None:
        usable = np.bincount(labels[first.members], minlength=len(clusters)) < _TAINTED * np.bincount(labels)
        others = usable[labels]
        others[first.members] = False
        if not others.any():
            return None
        sets = TopicSets(starts_of(others), (np.cumsum(usable) - 1)[labels[others]].astype(np.uint32))
        path = settle(present, explain(present, sets, 1).bags, 1.0, first.members)
        if not path or len((final := path[-1]).members) > most:
            return None
        return Found(final.members, final.score, p_value_of(evidence(counts[final.members], overall, n_rows)))

    finalists = [candidate for candidate in found if len(candidate.members) <= 1.5 * most][:_FINALISTS]
    return sorted(filter(None, thread_map(retry, finalists, run.n_jobs)), key=lambda group: -group.score)


def _population_shares(found: list[Candidate], n_rows: int) -> list[float]:
    """The sizes of the disjoint finds, and of the rest of the rows."""
    taken, shares = np.zeros(n_rows, np.bool_), []
    for members in sorted((candidate.members for candidate in found), key=len, reverse=True):
        if taken[members].mean() < 0.2:
            shares.append(float(np.count_nonzero(~taken[members]) / n_rows))
            taken[members] = True
    return [*shares, 1 - sum(shares)]
