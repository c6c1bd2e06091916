"""Write tables as CSV, TSV, JSON, JSONL, Parquet or XLSX, a batch at a time."""

import bz2
import codecs
import gzip
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from topicset.errors import InputError
from topicset.files.atomic import replacing
from topicset.files.cells import TEXT, concatenated, escape_formulas, strings_of
from topicset.files.headers import header_of, with_header_rows, without_header_records
from topicset.files.json_writer import json_records
from topicset.files.names import free_name
from topicset.files.source import Source
from topicset.files.topic_cells import flattened
from topicset.files.workbook_writer import write_workbook

_FORMATS = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}
_BINARY_FORMATS = {".parquet": "parquet", ".xlsx": "xlsx"}
_DELIMITERS = {"semicolon": ";", "tab": "\t", "pipe": "|"}
_PACKERS: dict[str, Callable[[IO[bytes]], BufferedIOBase]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb"),
}


def with_columns(table: pa.Table, added: Mapping[str, pa.Array]) -> pa.Table:
    """Append columns. One whose name is taken gets a number, so nothing is overwritten."""
    for name, column in added.items():
        table = table.append_column(free_name(name, table.column_names), column)
    return table


def output_format(path: Path) -> str:
    name = Path(path.name.lower())
    unpacked = name.with_suffix("") if name.suffix in _PACKERS else name
    if format := _FORMATS.get(unpacked.suffix) or _BINARY_FORMATS.get(name.suffix):
        return format
    raise InputError(f"Cannot tell a format from the name {path}. End it with {', '.join(_FORMATS | _BINARY_FORMATS)}.")


def write_like(source: Source, path: Path | None, tables: Iterable[pa.Table]) -> None:
    """Write the rows of `source`, with columns added, to a file or else to standard output, in its manner."""
    if path is not None:
        write_file(path, tables, source.found)
        return
    format = "jsonl" if source.found["format"] in ("json", "jsonl") else "csv"
    for block in encoded(tables, format, _DELIMITERS.get(source.found.get("delimiter", ""), ",")):
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()


def write_file(path: Path, tables: Iterable[pa.Table], found: Mapping[str, str] = {}) -> None:
    """The extension picks the format. A file already there is replaced only once the new one is whole.

    `found` describes the input. A spreadsheet that saves with semicolons also opens only those.
    """
    format = output_format(path)
    delimiter = ";" if found.get("delimiter") == "semicolon" else ","
    with replacing(path) as stream:
        if format == "parquet":
            _write_parquet(stream, with_header_rows(tables))
        elif format == "xlsx":
            write_workbook(stream, with_header_rows(tables))
        elif packer := _PACKERS.get(path.suffix.lower()):
            with packer(stream) as packed:
                packed.writelines(encoded(tables, format, delimiter))
        elif format in ("csv", "tsv") and stream.readable():
            _write_for_spreadsheets(stream, encoded(tables, format, delimiter))
        else:
            stream.writelines(encoded(tables, format, delimiter))


def encoded(tables: Iterable[pa.Table], format: str, delimiter: str = ",") -> Iterator[bytes]:
    """The tables as UTF-8 text."""
    tables = with_header_rows(tables)
    if format == "jsonl":
        yield from (_joined(json_records(table), "\n") + b"\n" for table in tables if table.num_rows)
    elif format == "json":
        runs = (_joined(json_records(table), ",\n") for table in tables if table.num_rows)
        yield from chain([b"[\n"], (b",\n" * bool(at) + run for at, run in enumerate(runs)), [b"\n]\n"])
    else:
        delimiter = "\t" if format == "tsv" else delimiter
        for number, table in enumerate(tables):
            if not number:
                yield _delimited([pa.chunked_array([[name]], TEXT) for name in header_of(table)], delimiter)
            yield _delimited([strings_of(flattened(column)) for column in table.columns], delimiter)


def _delimited(columns: list[pa.ChunkedArray], delimiter: str) -> bytes:
    cells = (_quoted(escape_formulas(column), delimiter).combine_chunks() for column in columns)
    return _joined(concatenated(concatenated(*cells, between=delimiter), "\n"), "")


def _quoted(cells: pa.ChunkedArray, delimiter: str) -> pa.ChunkedArray:
    """Only the cells that need quotes get them; Arrow's own writer would quote every one."""
    needs_quotes = pc.match_substring_regex(cells, rf'["\r\n,;\t\x{ord(delimiter):02x}]')
    if not pc.any(needs_quotes).as_py():
        return cells
    return pc.if_else(needs_quotes, concatenated('"', pc.replace_substring(cells, '"', '""'), '"'), cells)


def _joined(lines: pa.Array, separator: str) -> bytes:
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    return pc.binary_join(whole, pa.scalar(separator, TEXT))[0].as_buffer().to_pybytes()


def _write_for_spreadsheets(stream: IO[bytes], blocks: Iterator[bytes]) -> None:
    """Excel reads UTF-8 only after a byte order mark. Other tools may trip on one, so plain ASCII goes without."""
    for block in blocks:
        if not block.isascii():
            with tempfile.TemporaryFile() as so_far:
                stream.seek(0)
                shutil.copyfileobj(stream, so_far)
                stream.seek(0)
                so_far.seek(0)
                stream.write(codecs.BOM_UTF8)
                shutil.copyfileobj(so_far, stream)
            stream.writelines(chain([block], blocks))
            return
        stream.write(block)


def _write_parquet(stream: IO[bytes], tables: Iterator[pa.Table]) -> None:
    import pyarrow.parquet

    first = next(tables)
    with pyarrow.parquet.ParquetWriter(stream, without_header_records(first.schema)) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
