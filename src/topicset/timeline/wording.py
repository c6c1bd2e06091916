"""Say what changed in sentences, for the terminal and the report."""

import calendar
from collections import defaultdict
from typing import NamedTuple

from topicset.core.wording import counted
from topicset.timeline.result import NO_TOPIC, Change, Trends

_MOST_STEPS = 3  # that a sentence spells out


class Story(NamedTuple):
    """All the changes of one topic."""

    topic: str  # as in the counts
    name: str
    kind: str  # of its largest change
    sentence: str  # which follows the name
    changes: list[Change]  # the largest first


def stories(result: Trends) -> list[Story]:
    """A story for each topic that changed, in the order of their largest changes."""
    by_topic = defaultdict(list)
    for change in result.changes:
        by_topic[str(change.topic)].append(change)
    return [
        Story(topic, name_of(topic, result), changes[0].kind, _sentence(changes, result), changes)
        for topic, changes in by_topic.items()
    ]


def name_of(topic: str, result: Trends) -> str:
    """What a reader is shown for a topic of the counts."""
    if topic == NO_TOPIC:
        return "No known topic"
    is_new = any(change.kind == "new" and change.topic == topic for change in result.changes)
    return topic.removeprefix("new: ") if is_new else result.names.get(topic, topic)


def summary(result: Trends) -> str:
    """A result's extent, such as "7,200 documents by month, January 2026 to December 2026"."""
    labels = result.periods["period"].to_pylist()
    span = " to ".join(dict.fromkeys(period_name(label) for label in (labels[0], labels[-1])))
    return f"{counted(sum(result.periods['documents'].to_pylist()), 'document')} by {result.every}, {span}"


def period_name(label: str, *, short: bool = False) -> str:
    """A period's label in words, such as "2 March 2026", "March 2026" or "Q1 2026"."""
    year, month, *day = label.split("-")
    if month.startswith("Q"):
        return f"{month} {year}"
    name = (calendar.month_abbr if short else calendar.month_name)[int(month)]
    return " ".join([*(str(int(number)) for number in day), name, year])


def percentage(share: float) -> str:
    """A share as a percentage with about two significant digits."""
    if share < 0.00005:
        return "0%"
    return f"{share:.{0 if share >= 0.0995 else 1 if share >= 0.00095 else 2}%}"


def amount(count: float) -> str:
    """An estimated count as text, with a decimal if it is under 1."""
    return f"{count:,.0f}" if count >= 0.95 or count < 0.05 else f"{count:.1f}"


def _sentence(changes: list[Change], result: Trends) -> str:
    every = result.every
    largest = changes[0]
    if largest.kind == "new":
        sentence = (
            f"appeared {_when(largest.period, every)}, at {percentage(largest.share_after)} of documents, "
            f"or about {amount(largest.count_after)} a {every}."
        )
        if largest.until is not None:
            sentence += f" It faded {_when(largest.until, every)}."
        if largest.inside is None:
            return sentence
        return f"{sentence} It is part of {name_of(str(largest.inside), result)}."
    first, *later = sorted(changes[:_MOST_STEPS], key=lambda change: change.period)
    sentence = (
        f"{_verb(first)} {_when(first.period, every)}, from {percentage(first.share_before)} to "
        f"{percentage(first.share_after)} of documents, or from about {amount(first.count_before)} to "
        f"{amount(first.count_after)} a {every}."
    )
    if later:
        steps = (
            f"{_verb(change)} to {percentage(change.share_after)} {_when(change.period, every)}" for change in later
        )
        sentence += f" It then {', and '.join(steps)}."
    if len(changes) > _MOST_STEPS:
        sentence += f" It had {counted(len(changes) - _MOST_STEPS, 'smaller change')} too."
    return sentence


def _verb(change: Change) -> str:
    return "rose" if change.kind == "rising" else "fell"


def _when(period: str, every: str) -> str:
    preposition = {"day": "on", "week": "in the week of"}.get(every, "in")
    return f"{preposition} {period_name(period)}"
