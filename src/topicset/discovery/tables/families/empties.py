"""Empty cells, which can set a group apart as any value can."""

from dataclasses import dataclass

import numpy as np

from topicset.core.rows import Integers
from topicset.discovery.tables.cells import EMPTY, TypedRows
from topicset.discovery.tables.families.binning import Binning


@dataclass(frozen=True, eq=False)
class Empties(Binning):
    """One bin, for the empty cells."""

    kind: str  # the field of `TypedRows` that holds the column

    def bins(self, cells: TypedRows) -> Integers:
        values = getattr(cells, self.kind)[:, self.position]
        return np.where(values == EMPTY if self.kind == "categories" else np.isnan(values), 0, -1)

    def query(self, start: int, stop: int) -> str:
        is_missing = f"{self.variable}.isna()"
        return f"({is_missing} or {self.variable} == '')" if self.kind == "categories" else is_missing

    def words(self, start: int, stop: int) -> str:
        return "empty"


def empty_binnings(**names_by_kind: list[str]) -> list[Binning]:
    """A binning of the empty cells of each column."""
    return [
        Empties(name, position, 1, kind) for kind, names in names_by_kind.items() for position, name in enumerate(names)
    ]
