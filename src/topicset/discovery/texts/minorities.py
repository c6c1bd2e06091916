"""Groups in documents that come with no reference.

A search against one word distribution, as in the paper, finds the majority's own topics and dense cores as well as any
minority. So each find is tried again against clusters of all the other documents, which explain a core but not a
real minority.
"""

from operator import attrgetter, getitem

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Flags, Floats, Integers, starts_of
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets
from topicset.discovery.search.groups import Found, largest_minority, p_value_of
from topicset.discovery.search.spread import Spread
from topicset.discovery.search.subsets import Subset
from topicset.discovery.texts.bags import Tally, against, explain, presence, tfidf, word_shares
from topicset.discovery.texts.clusters import cluster
from topicset.discovery.texts.search import Candidate, Texts, all_members, evidence, search, settle
from topicset.discovery.texts.starts import of_clusters

_MOST_CLUSTERS, _ROWS_PER_CLUSTER = 32, 12
_FINALISTS = 12
_TAINTED = 0.25  # a cluster with this share of a group's members is no background for it


def minorities(counts: Spread[csr_array], vectors: Shards[Floats] | None, run: Run) -> list[Found]:
    """Candidates, best first. They may overlap."""
    present, n_rows = counts.map(presence), counts.n_rows
    labels, sizes = _clusters(present, vectors, run)
    texts = present.map(Texts, present.shards.map(against, present.shards.each([word_shares(present.shards)])))
    found = search(texts, 1.0, run, of_clusters(labels, len(sizes)))
    most = n_rows * largest_minority(_population_shares([candidate.members for candidate in found], n_rows))
    overall = word_shares(counts.shards)

    def retry(first: Candidate) -> Found | None:
        members = all_members(texts, first, 1.0)
        usable = np.bincount(labels.at(getitem, members), minlength=len(sizes)) < _TAINTED * sizes
        if not usable.any():
            return None
        others = labels.shards.map(_others, labels.split(members), usable)
        bags = explain(present.shards, others, run._replace(n_jobs=1)).map(attrgetter("bags"))
        path = settle(again := present.map(Texts, bags), first.members, 1.0)
        if not path or path[-1].members.size > most:
            return None
        members = all_members(again, path[-1], 1.0)
        words = Tally.united(counts.ask(Tally.of, counts.split(members)))
        return Found(members, path[-1].score, p_value_of(evidence(words, len(members), overall, n_rows)))

    finalists = [candidate for candidate in found if candidate.members.size <= 1.5 * most][:_FINALISTS]
    return sorted(filter(None, thread_map(retry, finalists, run.n_jobs)), key=lambda group: -group.score)


def _clusters(
    present: Spread[csr_array], vectors: Shards[Floats] | None, run: Run
) -> tuple[Spread[Integers], Integers]:
    features = present.holding(tfidf(present.shards) if vectors is None else vectors.map(csr_array))
    labels, sizes = cluster(features, min(_MOST_CLUSTERS, 1 + present.n_rows // _ROWS_PER_CLUSTER), run.random)
    return present.holding(labels), sizes


def _others(labels: Integers, members: Integers, usable: Flags) -> TopicSets:
    """The usable clusters, as the topics of their rows that are not members."""
    others = usable[labels]
    others[members] = False
    return TopicSets(starts_of(others), (np.cumsum(usable) - 1)[labels[others]].astype(np.uint32))


def _population_shares(found: list[Subset], n_rows: int) -> list[float]:
    """The sizes of the disjoint finds, and of the rest of the rows."""
    taken, shares, stride = np.empty(0, np.int64), [], max((members.stride for members in found), default=1)
    for members in sorted(found, key=lambda members: -members.size):
        rows = members.thinned(stride).rows
        fresh = rows[~np.isin(rows, taken)]
        if len(rows) - len(fresh) < 0.2 * len(rows):
            shares.append(stride * len(fresh) / n_rows)
            taken = np.append(taken, fresh)
    return [*shares, 1 - sum(shares)]
