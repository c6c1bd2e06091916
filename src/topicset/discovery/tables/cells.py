"""Some rows of a table, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Integers

EMPTY = -1  # the code of an empty category
RARE = -2  # and of one with too few rows to hold a group


class TypedRows(NamedTuple):
    """Some rows of a table, as an array for each kind of cell. An empty number or time is NaN."""

    positions: Integers  # among all rows; a reference's follow the batch's
    numbers: Doubles
    categories: Integers
    times: Doubles  # seconds since 1970
    smoothed: Doubles  # the numbers without ties or empty cells, for the search alone
    points: Doubles  # those, in the space that clusters are sought in

    @property
    def n_rows(self) -> int:
        return len(self.positions)

    def take(self, rows: Any) -> "TypedRows":
        """The rows that an index array, a mask or a slice selects."""
        return TypedRows._make(array[rows] for array in self)

    def at(self, positions: Integers) -> "TypedRows":
        """The rows that have one of these positions."""
        return self.take(np.isin(self.positions, positions))

    @classmethod
    def joined(cls, parts: Sequence["TypedRows"]) -> "TypedRows":
        """The parts' rows, one after another."""
        return parts[0] if len(parts) == 1 else cls._make(map(np.concatenate, zip(*parts, strict=True)))
