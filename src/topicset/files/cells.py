"""Move cell values between Python and Arrow without changing any."""

import datetime
import json
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.topic_sets import collector_paused
from topicset.errors import InputError

MIXED = pa.json_(pa.large_string())  # the type of a column whose values share no Arrow type
TEXT = pa.large_string()

_GROUP_CELLS = 1 << 17
_TYPES = {
    str: TEXT,
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    list: pa.list_(TEXT),
    datetime.date: pa.date32(),
    datetime.datetime: pa.timestamp("us"),
    datetime.time: pa.time64("us"),
}

# A spreadsheet runs a cell that starts like this as a formula. A leading apostrophe keeps it text.
_FORMULA = r"'*[\t\r\n]*[=+\-@]"
_NUMBER = r"^[-+](\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?$"


def kinds_of(values: Sequence[Any]) -> set[type]:
    """The types among the values. `object` stands for any that an Arrow column of that type could not hold."""
    kinds: set[type] = set(map(type, values)) - {type(None)}
    if kinds == {int} and max(map(abs, filter(None, values)), default=0) >= 2**63:
        return {object}
    if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) - {str}:
        return {object}
    return kinds


def type_of(kinds: set[type]) -> pa.DataType:
    """The Arrow type for a column whose values have these Python types."""
    return _TYPES.get(next(iter(kinds), str), MIXED) if len(kinds) <= 1 else MIXED


def column_of(values: Sequence[Any], kinds: set[type]) -> pa.Array:
    """Python values as a column of the type that `type_of` gives."""
    if (kind := type_of(kinds)) != MIXED:
        return pa.array(values, kind)
    return pa.array([None if value is None else to_json(value) for value in values], TEXT).cast(MIXED)


def values_of(column: pa.ChunkedArray) -> list[Any]:
    """A column's cells as Python values."""
    try:
        with collector_paused():
            values: list[Any] = column.to_pylist()
    except (ValueError, OverflowError) as error:  # Python's times have no nanoseconds, and end in the year 9999
        if not pa.types.is_temporal(column.type):
            raise InputError(f"A column has a value that only .parquet can hold ({error}).") from None
        values = column.cast(TEXT).to_pylist()
    if isinstance(column.type, pa.JsonType):
        return [None if value is None else json.loads(value) for value in values]
    return values


def is_text(column: pa.ChunkedArray) -> bool:
    """Whether a column holds strings, in any of Arrow's layouts."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def strings_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Every cell as text; a missing one is empty."""
    if is_text(column) or pa.types.is_boolean(column.type) or pa.types.is_integer(column.type):
        return pc.fill_null(column.cast(TEXT), "")
    return pa.chunked_array([pa.array(map(to_string, values_of(column)), TEXT)])


def column_groups(table: pa.Table, names: Sequence[str]) -> Iterator[tuple[Sequence[str], pa.Array]]:
    """Runs of the named columns, each with its cells as text, one column after another.

    A call to Arrow costs as much as a few hundred cells, so a wide table must not take one for each column.
    """
    n_columns = max(_GROUP_CELLS // max(len(table), 1), 1)
    for start in range(0, len(names), n_columns):
        group = names[start : start + n_columns]
        columns = (column if column.type == TEXT else strings_of(column) for column in table.select(group).columns)
        yield group, stacked(columns).combine_chunks().fill_null("")


def stacked(columns: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Columns of text as one, without copying them."""
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], TEXT)


def concatenated(*pieces: str | pa.ChunkedArray, between: str = "") -> pa.ChunkedArray:
    """Columns of text and fixed strings, joined row by row."""
    columns = (pa.scalar(piece, TEXT) if isinstance(piece, str) else piece for piece in (*pieces, between))
    return pc.binary_join_element_wise(*columns)


def to_string(value: Any) -> str:
    """A value as a cell of text shows it. A missing one is empty."""
    if type(value) is str:
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict | bool):
        return to_json(value)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=to_string)


def to_json(value: Any) -> str:
    """A value as JSON, which has null for NaN and infinity."""
    text = _ENCODER.encode(value)
    if "NaN" in text or "Infinity" in text:
        return _ENCODER.encode(json.loads(text, parse_constant=lambda name: None))
    return text


def tidied(text: str) -> str:
    """A text with single spaces and composed accents. Stored decisions rely on this form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def escape_formulas(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before each cell that a spreadsheet would run, other than a number."""
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def unescape_formulas(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Undo `escape_formulas` in the columns of a table."""
    cells = stacked(columns)
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return columns
    is_escaped = pc.match_substring_regex(cells, f"^'{_FORMULA}").to_numpy().reshape(len(columns), -1)
    return [
        pc.if_else(escaped, pc.utf8_slice_codeunits(column, 1), column) if escaped.any() else column
        for column, escaped in zip(columns, is_escaped, strict=True)
    ]


def stacked_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Tables with the same columns, one after another. A column whose type differs between them becomes text."""
    if len({tuple(table.column_names) for table in tables}) > 1:
        raise InputError("The training files must all hold texts, or all hold the same features.")
    columns = []
    for parts in zip(*(table.columns for table in tables), strict=True):
        alike = parts if len({part.type for part in parts}) == 1 else list(map(strings_of, parts))
        columns.append(pa.chunked_array([chunk for part in alike for chunk in part.chunks], alike[0].type))
    return pa.table(columns, tables[0].column_names)
