"""CSV and TSV. Arrow parses them, after a strict check that it is too lenient to make."""

import csv
import io
import re
from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from topicset.core import limits
from topicset.files.cells import TEXT, unescape_formulas
from topicset.files.formats.records import BAD_QUOTE, FINE, OPEN_QUOTE, scan_records
from topicset.files.names import HEADER_WITHIN, column_names, find_header, is_data, is_familiar
from topicset.files.source import Batch, Source

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_HEAD = 120_000  # characters in which to look for the header; under the csv module's limit on a field


def read_delimited(source: Source) -> Iterator[Batch]:
    blocks = source.blocks()
    first = next(blocks, b"")
    lines = io.StringIO(first[: 8 * _HEAD].decode(errors="ignore"), newline="").readlines(_HEAD)
    if not first.strip():
        raise source.error("it is empty.")
    delimiter = _delimiter(source, lines)
    names, line = _header(source, lines, delimiter)
    source.found["delimiter"] = DELIMITERS.get(delimiter, delimiter)

    held = first[len("".join(lines[: line - 1]).encode()) :]
    quoted = True
    for block in chain(blocks, [None]):
        final = block is None
        end, n_lines, status = scan_records(np.frombuffer(held, np.uint8), ord(delimiter), len(names), quoted, final)
        if status in (BAD_QUOTE, OPEN_QUOTE) and delimiter == "\t":  # many programs write TSV with no quoting at all
            literal = scan_records(np.frombuffer(held, np.uint8), ord(delimiter), len(names), False, final)
            if literal[2] == FINE and literal[0] > end:
                end, n_lines, status = literal
                quoted = False
        if status != FINE:
            raise source.error(_complaint(status, len(names), delimiter), line + n_lines)
        if len(held) - end > limits.DOCUMENT_SIZE:
            raise source.too_long(line + n_lines)
        if end or final:
            yield Batch(_parse(memoryview(held)[:end], names, delimiter, quoted))
        held = held[end:] + (block or b"")
        line = line + n_lines


def _delimiter(source: Source, lines: list[str]) -> str:
    """Sniffed from the header alone: texts and topic lists are full of commas and semicolons."""
    if (given := source.options.delimiter) is not None:
        delimiter = {"\\t": "\t", "space": " ", **{name: sign for sign, name in DELIMITERS.items()}}.get(given, given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise source.error(f"--delimiter takes one character, or 'tab', not {given!r}.")
        return delimiter
    header = _likely_header(lines[:HEADER_WITHIN], source.given_names)
    usual = "\t" if source.suffix in (".tsv", ".tab") else ","
    try:
        sniffer = csv.Sniffer()
        sniffer.preferred = ["\t", ";", "|", ","]  # a name may hold a comma; it hardly holds the others
        return sniffer.sniff(re.sub(r'"[^"]*"', "x", header)[:4000], "".join(DELIMITERS)).delimiter
    except csv.Error:  # one column
        return usual


def _likely_header(lines: list[str], given: list[str]) -> str:
    """The line with the most familiar names; failing that, the first that starts a run of lines with several cells."""
    rows = [[cell for cell in re.split(r"[,;\t|]", line, maxsplit=200) if cell.strip()] for line in lines]
    familiar = [sum(is_familiar(cell, given) for cell in row) * all(len(cell) < 60 for cell in row) for row in rows]
    best = max(range(len(rows)), key=lambda at: (familiar[at], len(rows[at]) > 1))
    if familiar[best]:
        return lines[best]
    return next((lines[at] for at in range(len(rows) - 1) if len(rows[at]) > 1 and len(rows[at + 1]) > 1), lines[0])


def _header(source: Source, lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The column names, and the line on which the data starts."""
    rows = []
    ends = [0]
    reader = csv.reader(lines, delimiter=delimiter)
    try:
        for row in islice(reader, HEADER_WITHIN):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:  # a cell too long for the csv module, and so past the header
        if not rows:
            raise source.error("its first row is too long to be a header.", 1) from None
    at = find_header(rows, source.given_names)
    if len(rows[at]) > limits.COLUMNS:
        raise source.error(f"it has {len(rows[at]):,} columns; the limit is {limits.COLUMNS:,}.")
    if at:
        source.found["header"] = f"line {ends[at] + 1}"
    if is_data(rows[at]):
        source.found["header"] = "none"
        return column_names([""] * len(rows[at])), ends[at] + 1
    return column_names(unescape_formulas(pa.array(rows[at], TEXT)).to_pylist()), ends[at + 1] + 1


def _parse(records: memoryview, names: list[str], delimiter: str, quoted: bool) -> pa.Table:
    if not records:
        return pa.table({name: pa.array([], TEXT) for name in names})
    table = pyarrow.csv.read_csv(
        pa.BufferReader(records),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(records) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if quoted else False,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "skip",  # the scan let only blank ones through
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
    )
    if len(names) > 1 and pc.any(_blank(table.column(0))).as_py():
        table = table.filter(pc.invert(reduce(pc.and_, map(_blank, table.columns))))
    return pa.table(list(map(unescape_formulas, table.columns)), names)


def _blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.ascii_is_space(cells))


def _complaint(status: int, n_columns: int, delimiter: str) -> str:
    if status == OPEN_QUOTE:
        return "a quotation mark opens a cell in this row and never closes. The file may be cut short."
    if status == BAD_QUOTE:
        return 'a quoted cell in this row goes on after its closing mark. Inside quotes, write " as "".'
    name = DELIMITERS.get(delimiter, repr(delimiter))
    return (
        f"this row has {status} {'field' if status == 1 else 'fields'}, but the header has {n_columns}. Put a cell in "
        f"quotes if it holds a {name} or a line break; or, if {name} is not the delimiter, name it with --delimiter."
    )
