"""From word counts to groups: set copies aside, choose the background, search, and put the copies back."""

from collections.abc import Iterable
from itertools import islice
from operator import attrgetter

import numpy as np

from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.groups import MAX_LEADS
from topicset.discovery.search.groups import MAX_GROUPS, Found, admit
from topicset.discovery.texts.bags import presence
from topicset.discovery.texts.copies import is_template
from topicset.discovery.texts.corpus import Corpus, with_copies, without_copies
from topicset.discovery.texts.known_topics import known_topics
from topicset.discovery.texts.minorities import minorities
from topicset.discovery.texts.new_topics import new_topics
from topicset.discovery.texts.pool import pooled
from topicset.discovery.texts.search import MIN_MEMBERS
from topicset.discovery.texts.vectors import centred
from topicset.errors import InputError


def find_groups(corpus: Shards[Corpus], n_batch: int, alpha: float, run: Run) -> list[Found]:
    """Groups among the first `n_batch` places. The rest, if any, are the reference."""
    kept, copies = without_copies(corpus, run)
    places, counts = kept.map(attrgetter("places")), kept.map(attrgetter("counts"))
    in_batch = places.shards.map(np.less, n_batch)
    n_controls = kept.n_rows - in_batch.total(np.count_nonzero)
    if n_batch < copies.n_rows and not n_controls and kept.n_rows:
        raise InputError("The reference shares no words with the documents, or has only copies of them.")
    if kept.n_rows - n_controls < 2 * MIN_MEMBERS:
        return []
    vectors, present = centred(kept.shards.map(attrgetter("vectors"))), counts.map(presence)

    found: Iterable[Found]
    if n_controls:
        sets = known_topics(present.shards, in_batch, kept.shards.map(attrgetter("sets")), run.random)
        found = islice(new_topics(pooled(present, in_batch, sets, vectors, run), run), MAX_GROUPS)
    else:
        found = minorities(counts, vectors if vectors.total(np.size) else None, run)
    groups: list[Found] = []
    unproven: list[Found] = []
    for candidate in found:
        if is_template(present, candidate.members):
            continue
        if candidate.p_value <= alpha and not (unproven and n_controls):
            groups = admit(groups, candidate, MIN_MEMBERS)
        elif candidate.p_value > alpha and len(unproven) < MAX_LEADS:
            unproven = admit(unproven, candidate, MIN_MEMBERS)
        if n_controls and len(unproven) == MAX_LEADS:  # the next would be weaker still
            break
    groups.sort(key=lambda group: -group.score)
    groups += unproven
    members = (with_copies(places.at(np.take, group.members), copies) for group in groups)
    return [group._replace(members=own[own < n_batch]) for group, own in zip(groups, members, strict=True)]
