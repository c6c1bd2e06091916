"""Write tables as CSV, TSV, JSON, JSONL, Parquet or XLSX, a batch at a time."""

import bz2
import gzip
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa

from topicset.errors import InputError
from topicset.files.atomic import replacing
from topicset.files.delimited_writer import delimited, write_for_spreadsheets
from topicset.files.headers import with_header_rows, without_extra_header_rows, without_header_records
from topicset.files.names import free_name
from topicset.files.source import Source
from topicset.files.workbook_writer import write_workbook

_TEXT_FORMATS = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}
_BINARY_FORMATS = {".parquet": "parquet", ".xlsx": "xlsx", ".xlsm": "xlsm"}
_DELIMITERS = {"semicolon": ";", "tab": "\t", "pipe": "|"}
_PACKERS: dict[str, Callable[[IO[bytes]], BufferedIOBase]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb"),
}
_COLUMNS_FOR_EACH_BATCH = 1000  # a table that is n times as wide is written n batches at a time


def with_columns(table: pa.Table, added: Mapping[str, pa.Array]) -> pa.Table:
    """A table with columns appended. One whose name is taken gets a number, so nothing is overwritten."""
    taken = set(table.column_names)
    for name, column in added.items():
        free = free_name(name, taken)
        taken.add(free)
        table = table.append_column(free, column)
    return table


def output_format(path: Path) -> str:
    """The format that an output's extension asks for."""
    name = Path(path.name.lower())
    unpacked = name.with_suffix("") if name.suffix in _PACKERS else name
    if format := _TEXT_FORMATS.get(unpacked.suffix) or _BINARY_FORMATS.get(name.suffix):
        return format
    extensions = ", ".join(_TEXT_FORMATS | _BINARY_FORMATS)
    raise InputError(f"Cannot tell a format from the name {path}. End it with {extensions}.")


def write_like(source: Source, path: Path | None, tables: Iterable[pa.Table]) -> None:
    """Write the rows of `source`, with columns added, in its manner: to a file, or else to standard output."""
    if path is not None:
        format = output_format(path)
    else:
        format = "jsonl" if source.found["format"] in ("json", "jsonl") else "csv"
    if (sheet := source.sheet) is not None:
        table = pa.concat_tables(with_header_rows(tables))
        if path is not None and format in ("xlsx", "xlsm"):
            _write_same_workbook(source, path, table)
            return
        table = sheet.with_formulas(sheet.as_shown(table) if format in ("csv", "tsv") else table)
        tables = [without_extra_header_rows(table)]
    if path is not None:
        write_file(path, tables, source.found)
        return
    for block in encoded(tables, format, _DELIMITERS.get(source.found.get("delimiter", ""), ",")):
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()


def write_file(path: Path, tables: Iterable[pa.Table], found: Mapping[str, str] = {}) -> None:
    """Write batches in the format of the path's extension. A file there is replaced only once the new one is whole.

    `found` describes the input. A spreadsheet that saves with semicolons also opens only those.
    """
    format = output_format(path)
    if format == "xlsm":
        raise InputError(f"Only a workbook can be written back as .xlsm. End the name {path} with .xlsx.")
    delimiter = ";" if found.get("delimiter") == "semicolon" else ","
    with replacing(path) as stream:
        if format == "parquet":
            _write_parquet(stream, _gathered(with_header_rows(tables)))
        elif format == "xlsx":
            has_decimal_points = found.get("format") == "csv" and delimiter != ";"
            write_workbook(stream, with_header_rows(tables), finds_numbers=has_decimal_points)
        elif packer := _PACKERS.get(path.suffix.lower()):
            with packer(stream) as packed:
                packed.writelines(encoded(tables, format, delimiter))
        elif format in ("csv", "tsv") and stream.readable():
            write_for_spreadsheets(stream, encoded(tables, format, delimiter))
        else:
            stream.writelines(encoded(tables, format, delimiter))


def encoded(tables: Iterable[pa.Table], format: str, delimiter: str = ",") -> Iterator[bytes]:
    """The batches of a table as UTF-8 text, in blocks."""
    batches = _gathered(with_header_rows(tables))
    if format in ("csv", "tsv"):
        return delimited(batches, "\t" if format == "tsv" else delimiter)
    from topicset.files.json_writer import json_array, json_lines

    return json_lines(batches) if format == "jsonl" else json_array(batches)


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Each column of each batch has a fixed cost, and a wide table's batches have few rows. Join those."""
    held = []
    for table in tables:
        held.append(table)
        if len(held) * _COLUMNS_FOR_EACH_BATCH >= table.num_columns:
            yield table if len(held) == 1 else pa.concat_tables(held).combine_chunks()
            held = []
    if held:
        yield pa.concat_tables(held).combine_chunks()


def _write_same_workbook(source: Source, path: Path, table: pa.Table) -> None:
    from topicset.files.workbooks.patching import has_macros, write_patched

    assert source.sheet is not None
    keeps_macros = output_format(path) == "xlsm"
    with replacing(path) as stream:
        write_patched(stream, source.sheet, table, macros=keeps_macros)
    if not keeps_macros and has_macros(source.sheet):
        source.notices.add(f"Its macros are not in {path}, since .xlsx cannot hold them. To keep them, write .xlsm.")


def _write_parquet(stream: IO[bytes], tables: Iterator[pa.Table]) -> None:
    import pyarrow.parquet

    first = next(tables)
    with pyarrow.parquet.ParquetWriter(stream, without_header_records(first.schema)) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
