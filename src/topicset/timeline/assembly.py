"""Put the counts, the steps and the new groups together as a result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from topicset.core.rows import Doubles
from topicset.files.names import free_name
from topicset.files.outputs import COUNT_COLUMNS
from topicset.timeline.counts import DECIMALS, Counts
from topicset.timeline.new_groups import lifetime
from topicset.timeline.notes import notes_on
from topicset.timeline.periods import Periods
from topicset.timeline.result import NO_TOPIC, Change, Trends
from topicset.timeline.sample import Sample
from topicset.timeline.sums import Summing, Sums

_EXAMPLES = 3
_MOST_WITH_EXAMPLES = 300  # topics
_KEYWORDS_IN_A_NAME = 3


def assemble(summing: Summing, sums: Sums, counts: Counts, sample: Sample | None) -> Trends:
    """Build the result of `trends`. There is no `sample` for a table of features."""
    periods = summing.periods
    topics = _all_topics(summing)
    changes = [
        *_new_groups(summing, sums, topics[len(summing.topics) + 1 :]),
        *_rises_and_falls(counts, topics, sums.documents, periods, sample),
    ]
    by_period = {
        "period": periods.labels(),
        "documents": sums.documents.astype(np.int64),
        "tagged": sums.tagged.astype(np.int64),
        "coverage": periods.coverage.round(3),
        "complete": periods.is_complete,
    }
    undated = summing.n_rows - int(sums.documents.sum())
    return Trends(
        counts=_counts_table(counts, sums, periods, topics),
        changes=sorted(changes, key=_size, reverse=True),
        periods=pa.table(by_period),
        every=periods.every,
        undated=undated,
        notes=list(notes_on(summing, sums, undated)),
        examples=_examples(counts, summing.topics, sample),
        names={str(topic): name for topic, name in summing.tagger.names_.items()},
    )


def _all_topics(summing: Summing) -> list[Any]:
    """The known topics, then one for the documents that have none, then the new groups. No two have the same text."""
    group_names = [f"new: {', '.join(group.keywords[:_KEYWORDS_IN_A_NAME])}" for group in summing.group_tagger.groups]
    topics = list(summing.topics)
    for name in NO_TOPIC, *group_names:
        topics.append(free_name(name, set(map(str, topics))))
    return topics


def _counts_table(counts: Counts, sums: Sums, periods: Periods, topics: list[Any]) -> pa.Table:
    members, sure_members, possible_members = sums.groups
    estimates = np.hstack([counts.estimates, members])
    low = np.hstack([counts.low, sure_members])
    high = np.hstack([counts.high, possible_members])
    period_numbers, topic_numbers = np.indices(estimates.shape).reshape(2, -1)
    columns = [
        pa.array(periods.labels()).take(period_numbers),
        pa.array(map(str, topics)).take(topic_numbers),
        *(values.round(DECIMALS).ravel() for values in (estimates, low, high)),
        (estimates / sums.documents[:, None]).round(6).ravel(),
        periods.is_complete[period_numbers],
    ]
    return pa.table(columns, list(COUNT_COLUMNS))


def _rises_and_falls(
    counts: Counts, topics: list[Any], documents: Doubles, periods: Periods, sample: Sample | None
) -> Iterator[Change]:
    labels = periods.labels()
    for topic, steps in enumerate(counts.steps):
        for start, period, end, p_value, difference, _ in steps:
            commoner = (period, end) if difference > 0 else (start, period)
            examples = sample.examples_of(topic, _EXAMPLES, *commoner) if sample else []
            levels = _levels(counts.estimates[:, topic], documents, periods, (start, period, end))
            kind = "rising" if difference > 0 else "falling"
            yield Change(kind, topics[topic], labels[period], p_value, *levels, examples)


def _new_groups(summing: Summing, sums: Sums, names: list[str]) -> Iterator[Change]:
    periods = summing.periods
    positions, numbers = np.concatenate(sums.members).T
    for number, group in enumerate(summing.group_tagger.groups):
        counts = sums.groups[0, :, number]
        first = group.start
        _, end = lifetime(counts, sums.documents)
        levels = _levels(counts, sums.documents, periods, (0, first, max(end, first + 1)))
        inside = None if group.inside is None else summing.topics[group.inside]
        members = positions[numbers == number]
        details = group.examples, members, group.keywords, inside
        if len(members):
            yield Change("new", names[number], periods.labels()[first], group.p_value, *levels, *details)


def _levels(
    counts: Doubles, documents: Doubles, periods: Periods, edges: tuple[int, int, int]
) -> tuple[float, float, float, float, str | None]:
    """The shares before and after, the counts in a whole period likewise, and the period that comes next."""
    before = slice(*edges[:2])
    after = slice(*edges[1:])

    def ratio(side: slice, wholes: Doubles) -> float:
        return float(counts[side].sum() / wholes[side].sum())

    coverage = np.where(periods.is_complete, 1, periods.coverage)
    until = next(iter(periods.labels()[edges[2] :]), None)
    return ratio(before, documents), ratio(after, documents), ratio(before, coverage), ratio(after, coverage), until


def _size(change: Change) -> float:
    """How large a change is. By square roots, a small topic that trebles can outweigh a large one that shifts."""
    return abs(change.share_after**0.5 - change.share_before**0.5)


def _examples(counts: Counts, topics: list[Any], sample: Sample | None) -> dict[str, str]:
    if sample is None:
        return {}
    commonest = np.argsort(-counts.estimates[:, :-1].sum(axis=0), kind="stable")[:_MOST_WITH_EXAMPLES].tolist()
    n_periods = len(counts.estimates)
    return {str(topics[topic]): text for topic in commonest for text in sample.examples_of(topic, 1, 0, n_periods)}
