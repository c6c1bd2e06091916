"""Categories, with a bin for each."""

from dataclasses import dataclass
from typing import Any

from topicset.core.rows import Integers
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Binning


@dataclass(frozen=True, eq=False)
class Categories(Binning):
    """A binning in which each category's code is its bin."""

    spellings: list[list[Any]]  # for each, the ways in which the table has it, commonest first

    def bins(self, cells: TypedRows) -> Integers:
        return cells.categories[:, self.position]

    def query(self, start: int, stop: int) -> str:
        values = self.spellings[start]
        if isinstance(values[0], str) and values[0].isdecimal():  # pandas reads such cells of a file as numbers
            values = [*values, int(values[0])]
        return f"{self.variable} == {values[0]!r}" if len(values) == 1 else f"{self.variable} in {values!r}"

    def words(self, start: int, stop: int) -> str:
        return str(self.spellings[start][0]).strip()
