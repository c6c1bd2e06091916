"""The counts as arrays, to be drawn."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.timeline.periods import numbers_of_labels
from topicset.timeline.result import Trends
from topicset.timeline.wording import amount

_SIZEABLE = 0.2  # of the median period's documents


class Grid(NamedTuple):
    """A result's counts as arrays. `counts`, `low` and `high` are periods x topics; other arrays go by period."""

    every: str
    periods: list[str]
    topics: list[str]
    counts: Doubles
    low: Doubles
    high: Doubles
    documents: Doubles
    is_complete: Flags
    times: Integers  # in periods since the first
    width: int = 1  # how many periods of the result each of these stands for

    @classmethod
    def of(cls, result: Trends) -> "Grid":
        """The grid of a result, with a row for each period that has documents."""
        periods = result.periods["period"].to_pylist()
        n_topics = len(result.counts) // len(periods)
        counts, low, high = (np.asarray(result.counts[name]).reshape(-1, n_topics) for name in ("count", "low", "high"))
        documents = np.asarray(result.periods["documents"], np.float64)
        numbers = numbers_of_labels(periods, result.every)
        topics = result.counts["topic"][:n_topics].to_pylist()
        is_complete = np.asarray(result.periods["complete"])
        return cls(result.every, periods, topics, counts, low, high, documents, is_complete, numbers - numbers[0])

    @property
    def are_sizeable(self) -> Flags:
        """Which periods have enough documents for their shares to set a chart's scale."""
        return self.documents >= _SIZEABLE * np.median(self.documents)

    def count_text(self, period: int, topic: int) -> str:
        """One count with its interval, such as "12 (9 to 16)"."""
        count, low, high = (amount(values[period, topic]) for values in (self.counts, self.low, self.high))
        return count if low == high else f"{count} ({low} to {high})"

    def merged(self, most: int) -> "Grid":
        """A grid of at most so many rows, in which neighbouring periods are added up. Days go in whole weeks."""
        width = -(-(int(self.times[-1]) + 1) // most)
        if width > 1 and self.every == "day":
            width = -(-width // 7) * 7
        firsts = np.flatnonzero(np.diff(self.times // width, prepend=-1))
        is_complete = np.logical_and.reduceat(self.is_complete, firsts)
        is_complete[-1] &= (self.times[-1] + 1) % width == 0
        all_sums = self.counts, self.low, self.high, self.documents
        counts, low, high, documents = (np.add.reduceat(sums, firsts) for sums in all_sums)
        periods = [self.periods[first] for first in firsts.tolist()]
        times = self.times[firsts] // width
        return Grid(self.every, periods, self.topics, counts, low, high, documents, is_complete, times, width)
