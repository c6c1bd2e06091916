"""What the families have in common."""

import keyword
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.cells import TypedRows


@dataclass(frozen=True, eq=False)
class Binning(ABC):
    """A way to sort the cells of one column into bins."""

    column: str
    position: int  # among the columns of its kind
    n_bins: int
    is_ordered: ClassVar[bool] = False  # whether neighbouring bins make a range

    @abstractmethod
    def bins(self, cells: TypedRows) -> Integers:
        """Each row's bin, or a negative number if it is in none."""

    @abstractmethod
    def query(self, start: int, stop: int) -> str:
        """A filter for these bins, in the syntax of `DataFrame.query`."""

    def words(self, start: int, stop: int) -> str:
        """These bins in words for a description, to follow "<column> is"."""
        return self.query(start, stop)

    def runs(self) -> tuple[Integers, Integers, Doubles]:
        """The start, stop and prior weight of each run that may be a condition. Narrow and open ones weigh most."""
        if not self.is_ordered:
            return np.arange(self.n_bins), np.arange(1, self.n_bins + 1), np.ones(self.n_bins)
        starts, stops = np.triu_indices(self.n_bins + 1, 1)
        return starts, stops, np.where((starts == 0) | (stops == self.n_bins), 0.5, 1 / (stops - starts))

    @property
    def variable(self) -> str:
        """The column's name as a filter must spell it."""
        is_plain = self.column.isidentifier() and not keyword.iskeyword(self.column)
        return self.column if is_plain else "`{}`".format(self.column.replace("`", "``"))


class Condition(NamedTuple):
    """That a row is in one of the bins from `start` up to, but without, `stop`."""

    binning: Binning
    start: int
    stop: int

    def matches(self, cells: TypedRows) -> NDArray[np.bool_]:
        bins = self.binning.bins(cells)
        return (bins >= self.start) & (bins < self.stop)


class Conjunction(NamedTuple):
    """The rows that meet several conditions. Its `str` is their filter."""

    conditions: list[Condition]

    def matches(self, cells: TypedRows) -> NDArray[np.bool_]:
        return np.logical_and.reduce([condition.matches(cells) for condition in self.conditions])

    def __str__(self) -> str:
        return " and ".join(binning.query(start, stop) for binning, start, stop in self.conditions)
