"""Put the counts, the steps and the new groups together as a result."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from topicset.core.rows import Doubles
from topicset.core.wording import counted
from topicset.files.names import free_name
from topicset.files.outputs import COUNT_COLUMNS
from topicset.tagging.tagger import confusion_of, has_familiarity
from topicset.timeline.counts import DECIMALS, Counts
from topicset.timeline.new_groups import lifetime
from topicset.timeline.periods import Periods
from topicset.timeline.result import NO_TOPIC, Change, Trends
from topicset.timeline.sample import Sample
from topicset.timeline.sums import Summing, Sums
from topicset.timeline.wording import period_name

_FEW_HELD_OUT = 100  # documents
_MANY_REMEMBERED = 0.05  # of the documents
_EXAMPLES = 3
_MOST_WITH_EXAMPLES = 300  # topics
_KEYWORDS_IN_A_NAME = 3
_NAMED = 5  # periods or topics in a note


def assemble(summing: Summing, sums: Sums, counts: Counts, sample: Sample | None) -> Trends:
    """The result. There is no `sample` for a table of features."""
    periods = summing.periods
    labels = periods.labels()
    topics = [*summing.topics]
    taken = set(map(str, topics))
    for name in (
        NO_TOPIC,
        *(f"new: {', '.join(group.keywords[:_KEYWORDS_IN_A_NAME])}" for group in summing.follower.groups),
    ):
        topics.append(free_name(name, taken))
        taken.add(topics[-1])
    changes = [
        *_new_groups(summing, sums, topics[len(summing.topics) + 1 :]),
        *_rises_and_falls(counts, topics, sums.documents, periods, sample),
    ]

    estimates, low, high = (np.hstack(pair) for pair in zip(counts[:3], sums.groups, strict=True))
    period_numbers, topic_numbers = np.indices(estimates.shape).reshape(2, -1)
    columns = (
        pa.array(labels).take(period_numbers),
        pa.array(map(str, topics)).take(topic_numbers),
        *(values.round(DECIMALS).ravel() for values in (estimates, low, high)),
        (estimates / sums.documents[:, None]).round(6).ravel(),
        periods.is_complete[period_numbers],
    )
    by_period = {
        "period": labels,
        "documents": sums.documents.astype(np.int64),
        "tagged": sums.tagged.astype(np.int64),
        "coverage": periods.coverage.round(3),
        "complete": periods.is_complete,
    }
    undated = summing.n_rows - int(sums.documents.sum())
    return Trends(
        pa.table(list(columns), list(COUNT_COLUMNS)),
        sorted(changes, key=_size, reverse=True),
        pa.table(by_period),
        periods.every,
        undated,
        list(_notes(summing, sums, undated)),
        _examples(counts, summing.topics, sample),
        {str(topic): name for topic, name in summing.tagger.names_.items()},
    )


def _rises_and_falls(
    counts: Counts, topics: list[Any], documents: Doubles, periods: Periods, sample: Sample | None
) -> Iterator[Change]:
    labels = periods.labels()
    for topic, steps in enumerate(counts.steps):
        for start, period, end, p_value, difference, _ in steps:
            commoner = (period, end) if difference > 0 else (start, period)
            examples = sample.examples_of(topic, _EXAMPLES, *commoner) if sample else []
            levels = _levels(counts.estimates[:, topic], documents, periods, (start, period, end))
            yield Change(
                "rising" if difference > 0 else "falling", topics[topic], labels[period], p_value, *levels, examples
            )


def _new_groups(summing: Summing, sums: Sums, names: list[str]) -> Iterator[Change]:
    periods = summing.periods
    positions, numbers = np.concatenate(sums.members).T
    for number, group in enumerate(summing.follower.groups):
        counts = sums.groups[0, :, number]
        first = group.start
        _, end = lifetime(counts, sums.documents)
        levels = _levels(counts, sums.documents, periods, (0, first, max(end, first + 1)))
        inside = None if group.inside is None else summing.topics[group.inside]
        members = positions[numbers == number]
        details = group.examples, members, group.keywords, inside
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
    """On the square root's scale, a small topic that trebles can outweigh a large one that shifts a little."""
    return abs(change.share_after**0.5 - change.share_before**0.5)


def _examples(counts: Counts, topics: list[Any], sample: Sample | None) -> dict[str, str]:
    if sample is None:
        return {}
    commonest = np.argsort(-counts.estimates[:, :-1].sum(axis=0), kind="stable")[:_MOST_WITH_EXAMPLES].tolist()
    n_periods = len(counts.estimates)
    return {str(topics[topic]): text for topic in commonest for text in sample.examples_of(topic, 1, 0, n_periods)}


def _notes(summing: Summing, sums: Sums, undated: int) -> Iterator[str]:
    periods = summing.periods
    every = periods.every
    if undated:
        yield f"Left out {counted(undated, 'row')} with no date, or with one that is years from the others."
    if len(periods.numbers) == 1:
        yield f"All the documents are from one {every}, so nothing can have changed."
    if not periods.is_complete.all():
        incomplete = list(map(period_name, compress(periods.labels(), ~periods.is_complete)))
        weeks = "the weeks of " * (every == "week")
        yield f"Days are missing from {weeks}{_listed(incomplete)}. Counts are low there, but shares are not."
    if (n_missing := int(np.ptp(periods.numbers)) + 1 - len(periods.numbers)) and every != "day":
        yield f"Passed over {counted(n_missing, every)} with no documents."
    if n_tagged := int(sums.tagged.sum()):
        yield f"Counted {counted(n_tagged, 'row')} by {'its' if n_tagged == 1 else 'their'} own tags."
    if not (sums.counted + sums.remembered).any():
        return
    if sums.remembered.sum() >= _MANY_REMEMBERED * sums.documents.sum():
        yield (
            f"The model was trained on {counted(int(sums.remembered.sum()), 'row')} with no tags here. Those count by "
            "their probabilities, with no correction."
        )
    if unknown := summing.topics[len(summing.tagger.topics_) :]:
        yield f"Only tagged rows count towards topics that the model does not know: {_listed(unknown)}."
    if (n_held_out := confusion_of(summing.tagger).n_documents) < _FEW_HELD_OUT:
        measured = f"only {counted(n_held_out, 'tagged document')}" if n_held_out else "no tagged documents"
        yield (
            f"The model's errors were measured on {measured}, so the counts rest on its own probabilities, and their "
            "intervals are wide. A model that is trained again with more tags gives surer counts."
        )
    if not has_familiarity(summing.tagger):
        yield "This model cannot tell when a document fits no topic."


def _listed(names: list[Any]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(str, names[:_NAMED])) + more
