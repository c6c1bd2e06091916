"""CSV and TSV. Arrow parses them, after a strict check that it is too lenient to make."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from topicset.core import limits
from topicset.files.cells import TEXT, unescape_formulas
from topicset.files.formats.records import BAD_QUOTE, FINE, OPEN_QUOTE, Bytes, Records, scan_records
from topicset.files.header_row import HEADER_WITHIN, find_header, is_data
from topicset.files.headers import table_with_header
from topicset.files.names import column_names, is_familiar
from topicset.files.source import BLOCK, Batch, Source

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_HEAD = 120_000  # characters in which to look for the header; under the csv module's limit on a field


def read_delimited(source: Source) -> Iterator[Batch]:
    """The rows under the header, as text."""
    blocks = source.blocks()
    first = next(blocks, b"")
    if not first.strip():
        raise source.error("it is empty.")
    lines = io.StringIO(first[: 8 * _HEAD].decode(errors="ignore"), newline="").readlines(_HEAD)
    delimiter = _given_delimiter(source) or _find_delimiter(source, lines)
    header, row, line = _header(source, lines, delimiter)
    source.found["delimiter"] = DELIMITERS.get(delimiter, delimiter)

    n_blocks = source.batch_size(len(header)) // BLOCK
    held = b"".join([first[len("".join(lines[: line - 1]).encode()) :], *islice(blocks, n_blocks - 1)])
    quoted = True
    final = False
    while not final:
        following = list(islice(blocks, n_blocks))
        final = not following
        records = scan_records(held, delimiter, len(header), quoted=quoted, final=final)
        if quoted and delimiter == "\t" and _has_stray_quotes(held, records, len(header), final):
            quoted = False
            records = scan_records(held, delimiter, len(header), quoted=False, final=final)
            source.notices.add("Its quotation marks do not enclose cells, so they were read as plain characters.")
        if records.status != FINE:
            raise source.error(_complaint(records.status, len(header), delimiter), line + records.n_lines)
        if len(held) - records.end > limits.DOCUMENT_SIZE:
            raise source.too_long(line + records.n_lines)
        if records.end or final:
            table = _parse(_filled_records(held, records), header, delimiter, quoted)
            yield Batch(table, row_numbers=row + np.flatnonzero(~records.is_blank))
        held = b"".join([held[records.end :], *following])
        row += len(records.is_blank)
        line += records.n_lines


def _has_stray_quotes(text: bytes, records: Records, n_fields: int, final: bool) -> bool:
    """Whether a TSV was written with no quoting. Read as quoted, it breaks, or a cell swallows whole rows."""
    if records.status != FINE:
        literal = scan_records(text, "\t", n_fields, quoted=False, final=final)
        return literal.status == FINE and literal.end > records.end and b'"' in text
    if n_fields > 1 and records.n_lines > len(records.is_blank):
        return scan_records(text[: records.end], "\t", n_fields, quoted=False, final=True).status == FINE
    return False


def _filled_records(text: bytes, records: Records) -> Bytes:
    data = np.frombuffer(text, np.uint8, records.end)
    return data[np.repeat(~records.is_blank, np.diff(records.starts))] if records.is_blank.any() else data


def _given_delimiter(source: Source) -> str | None:
    if (given := source.options.delimiter) is None:
        return None
    delimiter = {"\\t": "\t", "space": " ", **{name: sign for sign, name in DELIMITERS.items()}}.get(given, given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise source.error(f"--delimiter takes one character, or 'tab', not {given!r}.")
    return delimiter


def _find_delimiter(source: Source, lines: list[str]) -> str:
    """Of the signs in the header, the one that gives the rows as many fields. Texts are full of the others."""
    start = _likely_header(lines[:HEADER_WITHIN], source.given_names)
    unquoted = re.sub(r'"[^"]*"', "x", lines[start])
    candidates = [sign for sign in "\t;|," if sign in unquoted]  # a name may hold a comma; it hardly holds the others
    if len(candidates) <= 1:
        return candidates[0] if candidates else "\t" if source.suffix in (".tsv", ".tab") else ","

    def fit(delimiter: str) -> tuple[float, int, int]:
        header, *rows = [row for row, _ in _first_rows(lines[start:], delimiter) if any(row)] or [[]]
        share = sum(len(row) == len(header) for row in rows) / max(len(rows), 1)
        n_familiar = sum(is_familiar(cell, source.given_names) for cell in header)
        return round(3 * share), n_familiar, -sum(cell.count("(") != cell.count(")") for cell in header)

    return max(candidates, key=fit)


def _likely_header(lines: list[str], given: list[str]) -> int:
    """The line with the most familiar names; failing that, the first that starts a run of lines with several cells."""
    rows = [[cell for cell in re.split(r"[,;\t|]", line, maxsplit=200)[:200] if cell.strip()] for line in lines]
    n_familiar = [sum(is_familiar(cell, given) for cell in row) * all(len(cell) < 60 for cell in row) for row in rows]
    best = max(range(len(rows)), key=lambda line: (n_familiar[line], len(rows[line]) > 1))
    if n_familiar[best]:
        return best
    return next((line for line in range(len(rows) - 1) if len(rows[line]) > 1 and len(rows[line + 1]) > 1), 0)


def _first_rows(lines: list[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
    """The rows among which the header is, each with the number of its last line."""
    reader = csv.reader(lines, delimiter=delimiter)
    with suppress(csv.Error):  # a cell too long for the csv module, and so past the header
        for row in islice(reader, HEADER_WITHIN):
            yield row, reader.line_num


def _header(source: Source, lines: list[str], delimiter: str) -> tuple[list[str], int, int]:
    """The header's cells, and the row and the line on which the data starts."""
    if not (first_rows := list(_first_rows(lines, delimiter))):
        raise source.error("its first row is too long to be a header.", 1)
    rows = [row for row, _ in first_rows]
    first_lines = [1, *(last_line + 1 for _, last_line in first_rows)]
    position = find_header(rows, source.given_names)
    header = rows[position]
    source.check_width(len(header))
    if is_data(header):
        source.found["header"] = "none"
        return column_names([""] * len(header)), position + 1, first_lines[position]
    if position:
        source.found["header"] = f"line {first_lines[position]}"
    source.header_row = position + 1
    [cells] = unescape_formulas([pa.chunked_array([header], TEXT)])
    return cells.to_pylist(), position + 2, first_lines[position + 1]


def _parse(records: Bytes, header: list[str], delimiter: str, quoted: bool) -> pa.Table:
    if not len(records):
        return table_with_header([pa.array([], TEXT)] * len(header), header)
    names = list(map(str, range(len(header))))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(records)),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(records) + 1),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char='"' if quoted else False, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
    )
    return table_with_header(unescape_formulas(table.columns), header)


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
