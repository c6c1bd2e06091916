"""Remember a file's header, so that it can be written back as it was.

A table needs a distinct name for each column, and holds only documents. A file may repeat a name or leave it blank, and
a survey may have more header rows under the first. Those travel with the table, in its schema's metadata.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from topicset.files.cells import MIXED, column_of, to_json, values_of
from topicset.files.names import column_names

_HEADER = b"topicset.header"  # the file's cell, for each column whose name differs from it
_EXTRA_ROWS = b"topicset.extra_header_rows"  # each column's cells in them


def table_with_header(columns: Sequence[Any], header: Sequence[str], metadata: Mapping[bytes, bytes] = {}) -> pa.Table:
    """A table whose columns are named after the cells of a header, which may be blank or repeated."""
    names = column_names(header)
    renamed = {name: cell for name, cell in zip(names, header, strict=True) if name != cell}
    return pa.table(
        list(columns), names, metadata={**metadata, _HEADER: to_json(renamed)} if renamed else dict(metadata)
    )


def header_of(table: pa.Table) -> list[str]:
    """Each column's name as the file has it."""
    renamed = _recalled(table, _HEADER)
    return [renamed.get(name, name) for name in table.column_names]


def with_header(table: pa.Table, header: Sequence[str]) -> pa.Table:
    """The table, to be written under another header. Its columns keep their names."""
    renamed = {name: cell for name, cell in zip(table.column_names, header, strict=True) if name != cell}
    return table.replace_schema_metadata({**(table.schema.metadata or {}), _HEADER: to_json(renamed)})


def extra_header_rows(table: pa.Table) -> dict[str, list[Any]]:
    """Each column's cells in the header rows under the first. Empty if there are none."""
    return _recalled(table, _EXTRA_ROWS)


def set_header_rows_aside(table: pa.Table, n_rows: int) -> pa.Table:
    """The table without its first rows, which it remembers as header rows."""
    cells = dict(zip(table.column_names, map(values_of, table[:n_rows].columns), strict=True))
    return table[n_rows:].replace_schema_metadata({**(table.schema.metadata or {}), _EXTRA_ROWS: to_json(cells)})


def with_header_rows(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """A file's batches, after the header rows that were set aside. Added columns are empty in those."""
    for number, table in enumerate(tables):
        if number == 0 and (cells := extra_header_rows(table)):
            n_rows = len(next(iter(cells.values())))
            columns = [_header_cells(cells.get(field.name, [None] * n_rows), field.type) for field in table.schema]
            yield pa.table(columns, schema=table.schema)
        yield table


def without_extra_header_rows(table: pa.Table) -> pa.Table:
    """A table that no longer remembers header rows, once `with_header_rows` has put them back."""
    return table.replace_schema_metadata(metadata_without(table.schema, _EXTRA_ROWS))


def without_header_records(schema: pa.Schema) -> pa.Schema:
    """The schema as it should be stored in a file."""
    return schema.with_metadata(metadata_without(schema, _HEADER, _EXTRA_ROWS))


def metadata_without(schema: pa.Schema, *keys: bytes) -> dict[bytes, bytes]:
    """A schema's metadata, less some keys."""
    return {key: value for key, value in (schema.metadata or {}).items() if key not in keys}


def _recalled(table: pa.Table, key: bytes) -> dict[str, Any]:
    return json.loads((table.schema.metadata or {}).get(key, b"{}"))


def _header_cells(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == MIXED:
        return column_of(values, {object})
    if pa.types.is_list(kind):  # a review has replaced this column by lists of topics
        return pa.array([[value] if isinstance(value, str) else value for value in values], kind)
    return pa.array(values).cast(kind)
