"""The one way in: tell a file's format, and stream it as batches."""

import dataclasses
import importlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.core.rows import Integers
from topicset.files.cells import TEXT
from topicset.files.formats.detection import detect_format
from topicset.files.headers import set_header_rows_aside
from topicset.files.names import TOPICS, key_of, last_word
from topicset.files.notices import Notices
from topicset.files.options import Layout, Options
from topicset.files.parts import InputFile, located, parts_of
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
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"  # the folder of the rows whose cell is empty


@contextmanager
def opened(path: str | os.PathLike[str], options: Options, layout: Layout | None = None) -> Iterator[Source]:
    """A file, a folder, or "-" for standard input, ready to be read."""
    with located(path) as file:
        source = Source(file.path, file.name, options, dataclasses.replace(layout or Layout()))
        if file.is_part:
            source.partition = _partition_of(file.path)
        yield source


def _partition_of(part: Path) -> dict[str, str | None]:
    """The cells in the folders just above a part, as in `label=billing/part-0.parquet`."""
    folders = takewhile(lambda folder: "=" in folder, reversed(part.parent.parts))
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders)
    return {name: None if cell == _NO_PARTITION else cell for name, cell in pairs}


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
    filled = [part for part in parts if part.stat().st_size] or parts
    files: Sequence[str | os.PathLike[str]] = [InputFile(part, str(part), is_part=True) for part in filled] or [path]
    notices = Notices()
    part_starts = {}
    n_rows = 0
    for number, file in enumerate(files):
        with opened(file, options, layout) as source:
            part_starts[source.name] = n_rows
            source.notices = notices
            source.is_read_whole = True
            for batch in batches_of(source):
                batches.append(batch._replace(table=_with_partition(batch.table, source)))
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


def _with_partition(table: pa.Table, source: Source) -> pa.Table:
    """A part gains the topics in its path. A tagged part stays under that path, so streamed batches do not."""
    named = set(map(key_of, source.options.topics))
    for name, cell in source.partition.items():
        if (key_of(name) in named or last_word(name) in TOPICS) and name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(cell, TEXT), len(table)))
    return table


def _format_of(source: Source) -> str:
    if source.path.is_dir():
        return "folder"
    signature = next(source.raw_blocks(4), b"")
    if not signature:
        raise source.error("it is empty.")
    if (given := source.options.format) is None:
        return detect_format(source, signature)
    if given != "tsv" and (given not in _READERS or given == "folder"):
        raise source.error(f"there is no format {given!r}. Choose from {', '.join(_READERS)}.")
    return "csv" if given == "tsv" else given
