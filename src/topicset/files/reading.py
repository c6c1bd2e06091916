"""The one way in: tell a file's format, and stream it as batches."""

import dataclasses
import importlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.core.rows import Integers
from topicset.files.headers import set_header_rows_aside
from topicset.files.names import is_familiar
from topicset.files.notices import Notices
from topicset.files.options import Layout, Options
from topicset.files.parts import located, parts_of
from topicset.files.source import Batch, Source
from topicset.files.survey_headers import count_extra_header_rows

# Readers are imported on use, so that a CSV does not wait for the libraries of other formats.
_READERS = {
    "csv": "delimited.read_delimited",
    "xlsx": "workbook.read_workbook",
    "json": "json_records.read_json",
    "jsonl": "json_records.read_json_lines",
    "parquet": "parquet.read_parquet",
    "lines": "lines.read_lines",
    "folder": "folder.read_folder",
    "fasttext": "lines.read_fasttext",
    "annif": "lines.read_annif",
    "arff": "arff.read_arff",
    "libsvm": "libsvm.read_libsvm",
}
_TABLES = "csv", "xlsx", "json", "jsonl", "parquet"
_SUFFIXES = {
    **{f".{name}": name for name in ("csv", "xlsx", "json", "jsonl", "parquet", "arff", "libsvm")},
    ".ndjson": "jsonl",
    ".xlsm": "xlsx",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
}
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_OPENINGS = {
    "jsonl": r'\{\s*"',
    "json": r'\[\s*(\{|"|\]|$)|\{\s*$',
    "arff": r"(?i)(%.*\s+)*@relation\s",
    "fasttext": r"(.*\s)?__label__\S",
    "libsvm": r"(#.*\s+)*(\d+ \d+ \d+\s*\n)?\s*([-+\d.]+(, ?[\d.]+)*\s+)?(\d+:[-+\d.eE]+[ \t]*)+(#.*)?(\r|\n|$)",
    "annif": r"[^\t\n]*\t\s*<[^<>\s]+:[^<>\s]+>",
}


@contextmanager
def opened(path: str | os.PathLike[str], options: Options, layout: Layout | None = None) -> Iterator[Source]:
    """A file, a folder, or "-" for standard input, ready to be read."""
    with located(path) as file:
        yield Source(file.path, file.name, options, dataclasses.replace(layout or Layout()))


def batches_of(source: Source) -> Iterator[Batch]:
    """A file's documents in batches, each with its row numbers. What is skipped goes into `source.notices`."""
    source.found["format"] = format = _format_of(source)
    module, reader = _READERS[format].split(".")
    read = getattr(importlib.import_module(f"topicset.files.formats.{module}"), reader)
    last_row = None
    for batch in read(source):
        is_first = last_row is None
        if last_row is None:
            last_row = source.header_row
            source.notices.add_rows("row", "Above the header, skipped", range(1, source.header_row))
        numbers = last_row + 1 + np.arange(len(batch.table)) if batch.row_numbers is None else batch.row_numbers
        _note_gaps(source, last_row, numbers)
        last_row = int(numbers[-1]) if len(numbers) else last_row
        table = batch.table
        if is_first and format in _TABLES and (n_extra := count_extra_header_rows(table)):
            source.notices.add_rows("more header row", "Set aside", numbers[:n_extra].tolist())
            table = set_header_rows_aside(table, n_extra)
            numbers = numbers[n_extra:]
        yield Batch(table, batch.features, numbers)


def _note_gaps(source: Source, last_row: int, row_numbers: Integers) -> None:
    """A reader passes over only rows that hold nothing, so those are the ones missing from its numbers."""
    if len(row_numbers) and row_numbers[-1] - last_row > len(row_numbers):
        skipped = np.setdiff1d(np.arange(last_row + 1, row_numbers[-1]), row_numbers, assume_unique=True)
        noun = "blank or comment line" if source.found["format"] == "libsvm" else "blank row"
        source.notices.add_rows(noun, "Skipped", skipped.tolist())


def read_table(
    path: str | os.PathLike[str], options: Options, layout: Layout | None = None, progress: Progress = silent
) -> tuple[Source, Batch]:
    """All of a file, or of a folder of parts. A column that a part lacks is empty there."""
    name = os.fspath(path)
    batches = list[Batch]()
    parts = parts_of(name, options)
    files: Sequence[str | os.PathLike[str]] = (
        [str(part) for part in parts if part.stat().st_size] or [str(part) for part in parts] or [path]
    )
    notices = Notices()
    part_starts = {}
    n_rows = 0
    for number, file in enumerate(files):
        with opened(file, options, layout) as source:
            part_starts[source.name] = n_rows
            source.notices = notices
            for batch in batches_of(source):
                batches.append(batch)
                n_rows += len(batch.table)
                progress("Reading", (number + source.done) / len(files))
    if parts:
        source.name = name
        source.part_starts = part_starts
        source.found["parts"] = f"{len(parts):,}"
    try:
        table = pa.concat_tables((batch.table for batch in batches), promote_options="permissive" if parts else "none")
    except pa.ArrowException as error:
        raise source.error(f"its parts do not agree on the type of a column ({error}).") from None
    row_numbers = np.concatenate([batch.row_numbers for batch in batches if batch.row_numbers is not None])
    if batches[0].features is None:
        return source, Batch(table, None, row_numbers)
    from scipy.sparse import vstack

    return source, Batch(table, vstack([batch.features for batch in batches], format="csr"), row_numbers)


def _format_of(source: Source) -> str:
    if source.path.is_dir():
        return "folder"
    signature = next(source.raw_blocks(4), b"")
    if not signature:
        raise source.error("it is empty.")
    if (given := source.options.format) is not None:
        if given != "tsv" and (given not in _READERS or given == "folder"):
            raise source.error(f"there is no format {given!r}. Choose from {', '.join(_READERS)}.")
        return "csv" if given == "tsv" else given
    if signature == _OLD_WORKBOOK:
        raise source.error("it is an old or password-protected workbook. Save it as a plain XLSX or CSV.")
    if known := _SIGNATURES.get(signature) or _SUFFIXES.get(source.suffix):
        return "json" if known == "jsonl" and signature.startswith(b"[") else known
    opening = next(source.blocks(), b"")[:100_000].decode(errors="ignore").lstrip()
    if opening[:1000].count("\0") > 2:
        raise source.error("it is neither text nor a format that topicset reads.")
    for name, pattern in _OPENINGS.items():
        if re.match(pattern, opening):
            return name
    tabular = source.suffix in (".tsv", ".tab") or source.options.delimiter or _has_header(source, opening)
    return "csv" if tabular else "lines"


def _has_header(source: Source, opening: str) -> bool:
    """Whether text with no telling extension is a table: a row of short names near the top, one of them familiar."""
    lines = [line for line in opening.splitlines()[:10] if line.strip()]
    for at, line in enumerate(lines):
        for delimiter in ",;\t|":
            cells = line.split(delimiter)
            short = all(len(cell.split()) <= 4 for cell in cells)
            if short and (len(cells) > 1 or not at) and any(is_familiar(cell, source.given_names) for cell in cells):
                return len(cells) > 1 or source.suffix != ".txt"
    return len(lines) > 1 and all(re.fullmatch(r"[-+\d.eE ]*([,;\t][-+\d.eE ]*)+", line) for line in lines[1:])
