"""Write a table's rows as JSON objects, one on each line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import pyarrow as pa

from topicset.core.topic_sets import collector_paused
from topicset.files.cells import is_text, to_json, values_of


def json_lines(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """The batches of a table as JSONL."""
    for table in tables:
        if table.num_rows:
            yield b"\n".join(_records(table)) + b"\n"


def json_array(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """The batches of a table as one JSON array."""
    yield b"[\n"
    separator = b""
    for table in tables:
        if table.num_rows:
            yield separator + b",\n".join(_records(table))
            separator = b",\n"
    yield b"\n]\n"


@collector_paused()
def _records(table: pa.Table) -> list[bytes]:
    """JSON has no NaN or infinity. msgspec writes null for them, at any depth."""
    names = table.column_names
    rows = zip(*map(_json_values, table.columns), strict=True)
    return [msgspec.json.format(msgspec.json.encode(dict(zip(names, row, strict=True))), indent=0) for row in rows]


def _json_values(column: pa.ChunkedArray) -> list[Any]:
    """Values that JSON has no type for, such as dates, become the text that they have in a CSV."""
    values = values_of(column)
    return values if is_text(column) or _has_json_type(column.type) else json.loads(to_json(values))


def _has_json_type(kind: pa.DataType) -> bool:
    if pa.types.is_nested(kind):
        return all(_has_json_type(kind.field(index).type) for index in range(kind.num_fields))
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return is_number or isinstance(kind, pa.JsonType) or kind in (pa.bool_(), pa.string(), pa.large_string())
