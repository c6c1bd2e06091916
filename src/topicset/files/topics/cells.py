"""Collect the distinct topic cells of a table, before it is known what they mean."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import Integers
from topicset.core.topic_sets import collector_paused
from topicset.errors import InputError
from topicset.files.cells import TEXT, is_text, strings_of, to_string, values_of
from topicset.files.topics import marks
from topicset.files.topics.marks import Names
from topicset.files.topics.objects import names_in
from topicset.files.topics.verdicts import Rejected, verdict_column, verdicts_in

Filled = str | Names | Rejected  # a string is not split yet
Cell = Filled | None  # None is not tagged yet

FEATURES_METADATA = b"huggingface"  # the key under which a Parquet file names its class numbers
_JOINT = "\0\x1f"  # between the names of a list, while lists are compared
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}


class Cells(NamedTuple):
    """A table's topic cells. It has few distinct rows of them, so each is read once."""

    distinct: list[tuple[Cell, ...]]
    positions: Integers  # of each row in `distinct`

    def uses(self) -> Counter[Filled]:
        """How often each filled cell occurs. The counts of a table's parts add up to those of the whole."""
        uses = Counter[Filled]()
        for row, count in zip(self.distinct, np.bincount(self.positions).tolist(), strict=True):
            for cell in row:
                if cell is not None:
                    uses[cell] += count
        return uses


@collector_paused()
def cells_of(table: pa.Table, names: Sequence[str]) -> Cells:
    """The cells in the named columns of topics."""
    if len(names) > 1:
        marked = marks.mark_columns(table, names)
        if len(marked) == len(names):
            return _numbered([(topics,) for topics in marks.from_columns(table, names)])
        marks.check_marks(table, names)
        return _numbered(list(zip(*(map(_cell, values_of(table[name])) for name in names), strict=True)))
    cells = _one_column(table[names[0]])
    if (names[0].strip(),) in cells.distinct:
        cells = _without_repeated_headers(cells, table)
    if class_names := class_names_of(table, names[0]):
        cells = cells._replace(distinct=[(_named_classes(cell, class_names),) for [cell] in cells.distinct])
    if verdicts := verdict_column(table, names):
        rows = zip(cells.positions.tolist(), verdicts_in(table[verdicts]), strict=True)
        cells = _numbered([(_judged(cells.distinct[position][0], accepts),) for position, accepts in rows])
    return cells


def _one_column(column: pa.ChunkedArray) -> Cells:
    if is_text(column):
        encoded = strings_of(column).combine_chunks().dictionary_encode()
        return Cells([(_cell(value),) for value in encoded.dictionary.to_pylist()], encoded.indices.to_numpy())
    if _holds_lists_of_names(column):
        joined = pc.binary_join(column.cast(pa.large_list(TEXT)), pa.scalar(_JOINT, TEXT))
        encoded = joined.combine_chunks().dictionary_encode(null_encoding="encode")
        lists = encoded.dictionary.to_pylist()
        distinct = [None if names is None else tuple(names.split(_JOINT) if names else ()) for names in lists]
        return Cells([(names,) for names in distinct], encoded.indices.to_numpy())
    return _numbered([(_cell(value),) for value in values_of(column)])


def _without_repeated_headers(cells: Cells, table: pa.Table) -> Cells:
    """Files that were joined end to end have their header again further down. It is not tagged."""
    matches = (pc.equal(strings_of(table[name]), name) for name in table.column_names[:2])
    is_header = reduce(pc.and_, matches).to_numpy().tolist()
    rows = zip(cells.positions.tolist(), is_header, strict=True)
    return _numbered([(None,) if repeats else cells.distinct[position] for position, repeats in rows])


def _numbered(rows: list[tuple[Cell, ...]]) -> Cells:
    numbers: dict[tuple[Cell, ...], int] = {}
    positions = [numbers.setdefault(row, len(numbers)) for row in rows]
    return Cells(list(numbers), np.array(positions, np.int64))


def _holds_lists_of_names(column: pa.ChunkedArray) -> bool:
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        return False
    names = pc.list_flatten(column)
    return is_text(names) and not names.null_count


def _cell(value: Any) -> Cell:
    if isinstance(value, list) and set(map(type, value)) == {str}:
        return tuple(value)
    if isinstance(value, list | dict):
        return names_in(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = to_string(value).strip()
    return None if text in ("", "?") or text in _SPREADSHEET_ERRORS else text


def _judged(cell: Cell, accepts: bool | None) -> Cell:
    """A cell after its verdict. A rejected label does not apply; a rejected list is only wrong, so is untagged."""
    if accepts is False and isinstance(cell, str):
        return Rejected(cell)
    return cell if accepts else None


def class_names_of(table: pa.Table, column: str) -> list[str]:
    """The names of a column's class numbers, where Hugging Face's `datasets` has recorded them."""
    try:
        feature = json.loads((table.schema.metadata or {})[FEATURES_METADATA])["info"]["features"][column]
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return list(map(str, feature["names"]))
    except (LookupError, TypeError, ValueError, AttributeError):
        return []


def _named_classes(cell: Cell, class_names: list[str]) -> Cell:
    """A cell with its class numbers turned into names. The number -1 stands for a label that is withheld."""
    if not isinstance(cell, str | tuple):
        return cell
    numbers = (cell,) if isinstance(cell, str) else cell
    if len(numbers) == len(class_names) > 2 and marks.are_mark_lists([numbers]):
        return marks.from_marks(class_names, numbers)
    if "-1" in numbers:
        return None
    if not all(map(str.isdecimal, numbers)):
        return cell
    if beyond := [number for number in numbers if int(number) >= len(class_names)]:
        raise InputError(f"it has the class number {beyond[0]}, but names only {len(class_names)} classes.")
    return tuple(class_names[int(number)] for number in numbers)
