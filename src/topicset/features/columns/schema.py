"""Which columns a table has, and what each is used as. Later tables are matched to it by name."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.rows import Doubles
from topicset.errors import InputError
from topicset.files.column_kinds import PROSE, ColumnKinds, category_names, column_kinds
from topicset.files.columns import ColumnIndex
from topicset.files.dates import is_day_first, seconds_of
from topicset.files.model_file import Contents, require
from topicset.files.numbers import numbers_of


class TypedColumns(NamedTuple):
    """A table's cells, by what they are. An empty cell is NaN, or the category ""."""

    numbers: Doubles  # rows x columns
    categories: list[pa.ChunkedArray]
    times: Doubles  # rows x columns, in seconds since 1970


class TableSchema(NamedTuple):
    """The columns that are used. `columns` lists the others too, in the order of the table that it was found in."""

    columns: list[str]
    numbers: list[str]
    categories: list[str]
    dates: dict[str, bool]  # each with whether it has the day first
    left_out: dict[str, str]  # each with the reason

    @classmethod
    def of(cls, table: pa.Table) -> "TableSchema":
        """Tell the kinds of a table's columns from their names and cells."""
        kinds = column_kinds(table, table.column_names)
        for name, reason in kinds.left_out.items():
            if reason == PROSE:
                raise InputError(f"The column {name!r} is prose. Give it alone, as texts, or drop it from the table.")
        return cls.of_kinds(table, kinds)

    @classmethod
    def of_kinds(cls, table: pa.Table, kinds: ColumnKinds) -> "TableSchema":
        """For a table whose columns' kinds are known."""
        numbers, categories, dates, left_out = kinds
        if not (numbers or categories or dates):
            reasons = "; ".join(f"{name!r}: {reason}" for name, reason in left_out.items())
            raise InputError(f"No column holds numbers, categories or dates ({reasons:.300}).")
        day_first = {name: is_day_first(table[name], name) for name in dates}
        return cls(table.column_names, numbers, categories, day_first, left_out)

    @property
    def used(self) -> list[str]:
        """The numbers, then the categories, then the dates."""
        return [*self.numbers, *self.categories, *self.dates]

    def layout(self) -> dict[str, list[str]]:
        """The columns as a `Layout` names them, so that the command line finds them in a file."""
        return {"features": self.numbers, "other_features": [*self.categories, *self.dates]}

    def positions(self, table: pa.Table) -> list[int]:
        """Where another table has each of the `used` columns, whatever their order, case and spacing."""
        index = ColumnIndex(table)
        position_of = {name: position for position, name in enumerate(table.column_names)}
        found = [index.matching(name) for name in self.used]
        for name, matches in zip(self.used, found, strict=True):
            if len(matches) != 1:
                raise InputError(f"The table lacks the column {name!r}, which training had.")
        return [position_of[name] for [name] in found]

    def read(self, table: pa.Table) -> TypedColumns:
        """The cells of the columns that are used."""
        table = table.select(self.positions(table)).rename_columns(self.used)
        numbers = numbers_of(table, self.numbers, decimal_comma=False)
        if np.isinf(numbers).any():
            raise InputError(f"The column {self.numbers[np.isinf(numbers).any(axis=0).argmax()]!r} contains infinity.")
        times = np.empty((len(table), len(self.dates)))
        for position, (name, day_first) in enumerate(self.dates.items()):
            times[:, position] = seconds_of(table[name], day_first)
        return TypedColumns(numbers, [category_names(table[name]) for name in self.categories], times)

    def store(self, contents: Contents) -> None:
        contents.values["table"] = self._asdict()

    @classmethod
    def restore(cls, contents: Contents) -> "TableSchema":
        stored = Contents(contents.value("table", dict))
        lists = [stored.value(name, list) for name in ("columns", "numbers", "categories")]
        schema = cls(lists[0], lists[1], lists[2], stored.value("dates", dict), stored.value("left_out", dict))
        names = [*schema.columns, *schema.used]
        require(set(map(type, names)) == {str} and set(names) == set(schema.columns), "its columns are malformed")
        require(len(set(schema.used)) == len(schema.used), "a column is listed twice")
        return schema
