"""Copy a table with columns added, a batch at a time: one file to a file, or a folder of parts to a folder.

A folder's parts keep their names. A receipt ties each part's bytes to its input's and to the settings that made it, so
that a run that was cut short can go on: a part is kept while all three are unchanged.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from topicset.core.progress import Progress
from topicset.core.shards import Shards
from topicset.distributed.parts.reading import same_columns
from topicset.distributed.parts.workers import Workers, progress_of_each
from topicset.files.atomic import replacing
from topicset.files.dataset import Dataset, read_batches
from topicset.files.options import Layout, Options
from topicset.files.outputs import receipt_of
from topicset.files.parts import InputFile, InputTable
from topicset.files.reading import opened
from topicset.files.scratch import clear_drafts
from topicset.files.source import Source
from topicset.files.writing import write_like

AddColumns = Callable[[Dataset, Counter[str]], pa.Table]
"""Gives a batch's table with more columns. The counter holds the `rows` of its part so far, and its own counts."""


class BatchStream(NamedTuple):
    """An open file. Its first batch has been read, and has settled the columns."""

    source: Source
    first: Dataset
    rest: Iterator[Dataset]


class Extension(NamedTuple):
    """The columns to add to a table."""

    add_columns: list[AddColumns]  # one for each part, or one for all
    settings: object  # its `repr` covers all that those columns depend on, besides the part
    stage: str  # what a progress bar calls the work


@dataclass
class Written:
    """What was written: the `rows`, the parts `kept` from an earlier run and other counts; and what was skipped."""

    counts: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)


class _FolderCopy(NamedTuple):
    source: Path
    target: Path
    options: Options
    layout: Layout
    settings: object
    stage: str


@contextmanager
def streamed(files: InputTable, options: Options, layout: Layout) -> Iterator[BatchStream]:
    """Open the first part of a table that is not an empty file."""
    part = next((part for part in files.parts if part.path.stat().st_size), files.parts[0])
    with _streamed_part(part, options, layout) as stream:
        yield stream


def write_extended(
    files: InputTable,
    stream: BatchStream,
    extension: Extension,
    output: Path | None,
    workers: Workers,
    progress: Progress,
) -> Written:
    """Write a table that `streamed` has opened, with columns added. With no `output`, to standard output."""
    if not files.is_folder:
        return _write_stream(stream, output, extension.add_columns[0], extension.stage, progress)
    assert output is not None
    options = same_columns(stream.source.options, stream.first)
    source = Path(files.name).absolute()
    copy = _FolderCopy(source, output.absolute(), options, stream.first.layout, extension.settings, extension.stage)
    output.mkdir(exist_ok=True)
    clear_drafts(output, recursive=True)
    parts = workers.shards(files.parts, pinned=False)
    add_columns: Shards[AddColumns] = parts.each(extension.add_columns)
    writing = parts.map(_write_part, copy, add_columns, progress_of_each(parts, progress))
    written = writing.waited(lambda done: progress(extension.stage, done)).values()
    clear_drafts(output, recursive=True)  # a worker may have been killed
    counts = sum((part.counts for part in written), Counter[str]())
    return Written(counts, [notice for part in written for notice in part.notices])


@contextmanager
def _streamed_part(part: InputFile, options: Options, layout: Layout) -> Iterator[BatchStream]:
    with opened(part, options, layout) as source:
        batches = read_batches(source)
        yield BatchStream(source, next(batches), batches)


def _write_stream(
    stream: BatchStream, output: Path | None, add_columns: AddColumns, stage: str, progress: Progress
) -> Written:
    counts = Counter[str]()

    def tables() -> Iterator[pa.Table]:
        for batch in chain([stream.first], stream.rest):
            yield add_columns(batch, counts)
            counts["rows"] += len(batch)
            progress(stage, stream.source.done)

    write_like(stream.source, output, tables())
    return Written(counts, [f"{stream.first.name}: {notice}" for notice in stream.first.notices])


def _write_part(part: InputFile, copy: _FolderCopy, add_columns: AddColumns, progress: Progress) -> Written:
    output = copy.target / part.path.relative_to(copy.source)
    receipt = receipt_of(copy.target, output)
    causes = version("topicset"), _digest(part.path), copy.options, copy.layout, copy.settings
    made_from = hashlib.sha256(repr(causes).encode()).hexdigest()
    with suppress(OSError, ValueError, LookupError, TypeError):
        earlier = json.loads(receipt.read_bytes())
        if earlier["from"] == made_from and earlier["sha256"] == _digest(output):
            return Written(Counter(earlier["counts"], kept=1), earlier["notices"])

    output.parent.mkdir(parents=True, exist_ok=True)
    receipt.parent.mkdir(exist_ok=True)
    if part.path.stat().st_size:
        with _streamed_part(part, copy.options, copy.layout) as stream:
            written = _write_stream(stream, output, add_columns, copy.stage, progress)
    else:
        with replacing(output):
            written = Written()
    with replacing(receipt) as record:
        record.write(json.dumps({"from": made_from, "sha256": _digest(output), **vars(written)}).encode())
    return written


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
