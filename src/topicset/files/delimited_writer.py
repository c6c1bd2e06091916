"""Write a table as CSV or TSV that a spreadsheet opens safely."""

import codecs
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from topicset.files.cells import TEXT, concatenated, escape_formulas, strings_of
from topicset.files.headers import header_of
from topicset.files.topics.flattening import flattened

_CELLS_AT_ONCE = 50_000


def delimited(tables: Iterable[pa.Table], delimiter: str) -> Iterator[bytes]:
    """The header, and then each batch of a table, as UTF-8."""
    for number, table in enumerate(tables):
        if not number:
            names = _fields(pa.chunked_array([header_of(table)], TEXT), delimiter)
            yield (delimiter.join(names.to_pylist()) + "\n").encode()
        if table.num_rows:
            yield _lines(table, delimiter)


def write_for_spreadsheets(stream: IO[bytes], blocks: Iterator[bytes]) -> None:
    """Write UTF-8, after a byte order mark unless it is plain ASCII. Excel needs one, and other tools trip on it."""
    for block in blocks:
        if not block.isascii():
            _prepend(stream, codecs.BOM_UTF8)
            stream.writelines(chain([block], blocks))
            return
        stream.write(block)


def _lines(table: pa.Table, delimiter: str) -> bytes:
    """A table's rows as text. Each call to Arrow costs, so short columns of one type are converted as one."""
    n_rows = table.num_rows
    columns = table.columns
    by_type = defaultdict(list)
    for index, column in enumerate(columns):
        by_type[column.type].append(index)
    step = max(_CELLS_AT_ONCE // n_rows, 1)
    for kind, indices in by_type.items():
        for start in range(0, len(indices), step):
            together = indices[start : start + step]
            cells = pa.chunked_array([chunk for index in together for chunk in columns[index].chunks], kind)
            if len(together) > 1 and not pa.types.is_dictionary(kind):
                cells = pa.chunked_array([cells.combine_chunks()])
            fields = _fields(strings_of(flattened(cells)), delimiter)
            for place, index in enumerate(together):
                columns[index] = fields.slice(place * n_rows, n_rows)
    lines = concatenated(concatenated(*columns, between=delimiter), "\n")
    whole = pa.LargeListArray.from_arrays([0, n_rows], lines)
    return pc.binary_join(whole, pa.scalar("", TEXT))[0].as_buffer().to_pybytes()


def _fields(cells: pa.ChunkedArray, delimiter: str) -> pa.Array:
    """The cells as fields, quoted only where they need it. Arrow's own writer would quote every one."""
    cells = escape_formulas(cells)
    needs_quotes = pc.match_substring_regex(cells, rf'["\r\n,;\t\x{ord(delimiter):02x}]')
    if pc.any(needs_quotes).as_py():
        cells = pc.if_else(needs_quotes, concatenated('"', pc.replace_substring(cells, '"', '""'), '"'), cells)
    return cells.combine_chunks()


def _prepend(stream: IO[bytes], opening: bytes) -> None:
    with tempfile.TemporaryFile() as written:
        stream.seek(0)
        shutil.copyfileobj(stream, written)
        stream.seek(0)
        written.seek(0)
        stream.write(opening)
        shutil.copyfileobj(written, stream)
