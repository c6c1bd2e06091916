"""A caller's table, in any usual container, as the typed columns that the table search takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from topicset.core.rows import Doubles
from topicset.errors import InputError, naming
from topicset.features.columns.schema import TableSchema, TypedColumns
from topicset.features.documents import Frame, Matrix
from topicset.files.column_kinds import PROSE, column_kinds
from topicset.files.columns import ColumnIndex, free_columns, named_columns, unsearched_columns

Table = Frame | Doubles  # columns by name, or by position


def is_table(data: Any) -> bool:
    """Whether data has rows and columns, and is no sparse matrix."""
    if isinstance(data, Frame | Matrix):
        return isinstance(data, Frame)
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], list | tuple | np.ndarray)
    is_column_of_numbers = isinstance(data, np.ndarray) and data.dtype.kind in "iuf"
    return is_column_of_numbers or (len(getattr(data, "shape", ())) == 2 and not hasattr(data, "tocsr"))


def as_table(data: Any) -> Table:
    """A data frame as a `Frame`, and anything else as an array of rows."""
    if isinstance(data, Frame):
        return data
    if hasattr(data, "columns"):
        return Frame.of(data)
    try:
        values = np.asarray(data, np.float64, order="C")
    except (ValueError, TypeError):
        raise InputError("Give one column of texts, a data frame, or an array of numbers.") from None
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or not values.shape[1]:
        raise InputError(f"A table needs rows and columns, but this has the shape {values.shape}.")
    if np.isnan(values).any():
        raise InputError("The array contains NaN. If those cells are empty, pass a data frame.")
    if np.isinf(values).any():
        raise InputError("The array contains infinity.")
    return values


def schema_of(table: Table, ignore: Sequence[str] = ()) -> TableSchema:
    """The columns to search: all of an array's, and a data frame's numbers, categories and dates."""
    if not isinstance(table, Frame):
        if ignore:
            raise InputError("ignore names columns of a data frame. Of an array, pass only the columns to search.")
        names = [f"column {position}" for position in range(table.shape[1])]
        return TableSchema(names, names, [], {}, {})
    cells = table.table
    with naming("The data frame"):
        ignored = named_columns(cells, ignore, "ignore")
    unsearched = {name: reason for name, reason in unsearched_columns(cells).items() if name not in ignored}
    kinds = column_kinds(cells, free_columns(cells, [*ignored, *unsearched]))
    if PROSE in kinds.left_out.values() and not (kinds.numbers or kinds.categories or kinds.dates):
        raise InputError("This data frame has no column of numbers or categories. For texts, pass their one column.")
    kinds.left_out.update(unsearched)
    return TableSchema.of_kinds(cells, kinds)


def typed_columns(part: Any, schema: TableSchema) -> TypedColumns:
    """The cells of one part of the data or of its reference, in the columns of `schema`."""
    check_kind(is_table(part))
    table = as_table(part)
    names = ColumnIndex(table.table) if isinstance(table, Frame) else None
    available = set() if isinstance(table, Frame) else set(schema_of(table).columns)
    for name in schema.used:
        if not (names.matching(name) if names else name in available):
            raise InputError(f"The reference, or a part of the data, lacks the column {name!r}.")
    if isinstance(table, Frame):
        return schema.read(table.table)
    return TypedColumns(table[:, : len(schema.numbers)], [], np.empty((len(table), 0)))


def check_kind(is_alike: bool) -> None:
    """Refuse a part that is of another kind than the rest."""
    if not is_alike:
        raise InputError("All parts must be of the same kind: texts, word counts or a table.")
