"""Divide days into periods, and tell how much of each period the data covers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.errors import InputError

PERIODS = "day", "week", "month", "quarter"
NO_PERIOD = -1

_MONDAY = -3  # the one before 1 January 1970, as a day
_COMPLETE = 0.87  # of a period's usual documents
_FAR = 2 * 366  # days from all other dates
_STRAY = 0.01  # of the rows
_PLAUSIBLE = 2, 84_000  # days: after the start of 1970, and before 2200
_SURPRISING_GAP = 10  # documents that a run of empty days would usually have had
_NEARBY = 28  # days on each side of such a run, which show how busy that time was


class Periods(NamedTuple):
    """The periods that have documents, in order. Days count from 1 January 1970.

    Attributes:
        every: one of the `PERIODS`.
        numbers: each one's number among all such periods since 1970.
        coverage: the share of each that is inside the data's dates and not in a gap, by its weekdays' usual volume.
        days: the days that have documents, without any that are too far from the rest to be meant.
    """

    every: str
    numbers: Integers
    coverage: Doubles
    days: Integers

    @classmethod
    def of(cls, day_counts: Mapping[int, int], every: str) -> "Periods":
        """The periods of some data, from the number of its rows on each day."""
        days = np.array(sorted(day_counts), np.int64)
        counts = np.array([day_counts[day] for day in days.tolist()])
        is_meant = _are_meant(days, counts)
        days = days[is_meant]
        numbers = np.unique(_numbers(days, every))
        return cls(every, numbers, _coverage(days, counts[is_meant], numbers, every), days)

    @property
    def is_complete(self) -> Flags:
        """Which periods have nearly all their days."""
        return self.coverage >= _COMPLETE

    def positions(self, days: Doubles) -> Integers:
        """The position of each day's period, or `NO_PERIOD` for NaN and for a day that is not meant."""
        is_dated = np.isin(days, self.days)
        positions = np.full(len(days), NO_PERIOD)
        positions[is_dated] = self.numbers.searchsorted(_numbers(days[is_dated].astype(np.int64), self.every))
        return positions

    def labels(self) -> list[str]:
        """Each period as text: 2026-03-02 for a day or the week from that Monday, 2026-03, or 2026-Q1."""
        if self.every == "quarter":
            return [f"{1970 + number // 4}-Q{number % 4 + 1}" for number in self.numbers.tolist()]
        firsts = _first_days(self.numbers, self.every).astype("datetime64[D]")
        return np.datetime_as_string(firsts, "M" if self.every == "month" else "D").tolist()


def numbers_of_labels(labels: list[str], every: str) -> Integers:
    """Undo `Periods.labels`."""
    if every == "quarter":
        return np.array([4 * (int(label[:-3]) - 1970) + int(label[-1]) - 1 for label in labels])
    return _numbers(np.array(labels, "datetime64[D]").astype(np.int64), every)


def check_every(every: str) -> None:
    """Refuse an unknown kind of period."""
    if every not in PERIODS:
        raise InputError(f"There is no period {every!r}. Choose from {', '.join(PERIODS)}.")


def _numbers(days: Integers, every: str) -> Integers:
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return {"day": days, "week": (days - _MONDAY) // 7, "month": months, "quarter": months // 3}[every]


def _first_days(numbers: Integers, every: str) -> Integers:
    if every in ("day", "week"):
        return numbers if every == "day" else 7 * numbers + _MONDAY
    months = numbers if every == "month" else 3 * numbers
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _are_meant(days: Integers, counts: Integers) -> Flags:
    """Flag the days that are real. A few rows years from the rest are slips, and 1970-01-01 stands for none."""
    runs = np.cumsum(np.diff(days, prepend=days[0]) > _FAR)
    sizes = np.bincount(runs, counts)
    is_implausible = (days < _PLAUSIBLE[0]) | (days > _PLAUSIBLE[1])
    is_placeholder = is_implausible & (np.bincount(runs)[runs] <= 3)
    is_meant = ~is_placeholder & (sizes[runs] >= _STRAY * counts.sum())
    return is_meant if is_meant.any() else np.ones(len(days), np.bool_)


def _coverage(days: Integers, counts: Integers, numbers: Integers, every: str) -> Doubles:
    is_stamped_monthly = len(days) > 1 and len(days) == len(np.unique(_numbers(days, "month")))
    if every == "day" or is_stamped_monthly or len(days) == 1:
        return np.ones(len(numbers))
    first = int(_first_days(numbers[:1], every)[0])
    calendar = np.arange(first, _first_days(numbers[-1:] + 1, every)[0])
    is_inside = (calendar >= days[0]) & (calendar <= days[-1])
    n_weekdays = np.bincount(calendar[is_inside] % 7, minlength=7)
    by_weekday = np.where(n_weekdays, np.bincount(days % 7, counts, 7) / np.maximum(n_weekdays, 1), counts.mean())
    usual = by_weekday[calendar % 7]

    is_gap = _gaps(np.bincount(days - first, counts, len(calendar)).astype(np.float64), usual * is_inside)
    periods = _numbers(calendar, every) - numbers[0]
    covered = np.bincount(periods, usual * (is_inside & ~is_gap)) / np.bincount(periods, usual).clip(1e-9)
    return covered[numbers - numbers[0]]


def _gaps(counts: Doubles, usual: Doubles) -> Flags:
    """Flag the runs of empty days that are too long to be chance. Less is expected of a run in a quiet time."""
    is_gap = np.zeros(len(counts), np.bool_)
    edges = np.flatnonzero(np.diff(counts == 0, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        nearby = np.r_[max(start - _NEARBY, 0) : start, end : min(end + _NEARBY, len(counts))]
        activity = min(counts[nearby].sum() / usual[nearby].sum(), 1)
        is_gap[start:end] = activity * usual[start:end].sum() >= _SURPRISING_GAP
    return is_gap
