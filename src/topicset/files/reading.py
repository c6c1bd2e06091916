"""The one way in: tell a file's format, and stream it as batches."""

import dataclasses
import importlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.errors import InputError
from topicset.files.names import is_familiar
from topicset.files.options import Layout, Options
from topicset.files.parts import parts_of
from topicset.files.source import Batch, Source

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
    """A file, a folder, or "-" for standard input. A stream is copied to a temporary file, to be read twice."""
    name = os.fspath(path)
    layout = dataclasses.replace(layout or Layout())
    if name != "-" and not Path(name).exists():
        raise InputError(f"{name}: there is no such file.")
    if name != "-" and (Path(name).is_file() or Path(name).is_dir()):
        yield Source(Path(name), name, options, layout)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as target, sys.stdin.buffer if name == "-" else Path(name).open("rb") as stream:
            shutil.copyfileobj(stream, target)
        yield Source(copy, "standard input" if name == "-" else name, options, layout)


def batches_of(source: Source) -> Iterator[Batch]:
    source.found["format"] = format = _format_of(source)
    module, reader = _READERS[format].split(".")
    batches: Iterator[Batch] = getattr(importlib.import_module(f"topicset.files.formats.{module}"), reader)(source)
    return batches


def read_table(
    path: str | os.PathLike[str], options: Options, layout: Layout | None = None, progress: Progress = silent
) -> tuple[Source, Batch]:
    """All of a file, or of a folder of parts. A column that a part lacks is empty there."""
    name = os.fspath(path)
    batches = list[Batch]()
    parts = parts_of(name, options)
    files = [str(part) for part in parts if part.stat().st_size] or [str(part) for part in parts] or [name]
    for number, file in enumerate(files):
        with opened(file, options, layout) as source:
            for batch in batches_of(source):
                batches.append(batch)
                progress("Reading", (number + source.done) / len(files))
    if parts:
        source.name = name
        source.found["parts"] = f"{len(parts):,}"
    try:
        table = pa.concat_tables((batch.table for batch in batches), promote_options="permissive" if parts else "none")
    except pa.ArrowException as error:
        raise source.error(f"its parts do not agree on the type of a column ({error}).") from None
    if batches[0].features is None:
        return source, Batch(table)
    from scipy.sparse import vstack

    return source, Batch(table, vstack([batch.features for batch in batches], format="csr"))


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
