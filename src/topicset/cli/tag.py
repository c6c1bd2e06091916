"""topicset tag"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from topicset.cli.console import notice, shortened, show_table, working
from topicset.cli.inputs import show_found
from topicset.cli.output import check_table_output, send
from topicset.cli.parts import spreading
from topicset.cli.request import Request
from topicset.core.progress import Progress
from topicset.core.wording import counted
from topicset.distributed.parts.reading import same_columns
from topicset.distributed.parts.writing import Copying, check_folders, extended, write_parts
from topicset.errors import InputError
from topicset.files.dataset import Dataset, read_batches
from topicset.files.names import NEEDS_REVIEW, free_name
from topicset.files.options import Layout, Options
from topicset.files.parts import parts_of
from topicset.files.reading import opened
from topicset.files.source import Source
from topicset.tagging.tagged_table import tagged_table
from topicset.tagging.tagger import Tagger

_ROWS_ON_A_TERMINAL = 200


@dataclass
class _Tagging:
    tagger: Tagger
    min_precision: float | None
    explain: bool

    def __call__(self, batch: Dataset, counts: Counter[str]) -> pa.Table:
        table = tagged_table(self.tagger, batch, self.min_precision, explain=self.explain)
        counts["unsure"] += pc.sum(table[free_name(NEEDS_REVIEW, batch.table.column_names)], min_count=0).as_py()
        return table


def run_tag(
    request: Request, file: str, output: Path | None, options: Options, *, explain: bool, cluster: str | None = None
) -> None:
    with working() as progress:
        tagging = _Tagging(request.load(), request.min_precision, explain)
        if parts_of(file, options):
            counts = _tag_parts(tagging, Path(file), output, options, cluster, progress)
        elif cluster is not None:
            raise InputError(f"{file}: --cluster tags a folder of Parquet, JSONL or CSV parts.")
        elif output is None and sys.stdout.isatty():
            _show_first_rows(tagging, file, options)
            return
        else:
            if output is not None:
                check_table_output(output, [request.model, Path(file)])
            counts = _tag_file(tagging, file, output, options, progress)
    if counts["kept"]:
        notice(f"Kept {counted(counts['kept'], 'part')} that an earlier run had finished.", "dim")
    written = f"; wrote {output}" if output else ""
    notice(f"Tagged {counted(counts['rows'], 'row')}, with {counts['unsure']:,} marked for review{written}.", "green")


@contextmanager
def _reading(tagger: Tagger, file: str | Path, options: Options) -> Iterator[tuple[Source, Dataset, Iterator[Dataset]]]:
    """The first batch apart from the rest, since it settles the columns."""
    with opened(file, options, Layout.from_stored(tagger.layout_)) as source:
        batches = read_batches(source)
        show_found(first := next(batches))
        yield source, first, batches


def _tag_file(tagging: _Tagging, file: str, output: Path | None, options: Options, progress: Progress) -> Counter[str]:
    counts = Counter[str]()
    with _reading(tagging.tagger, file, options) as (source, first, rest):

        def batches() -> Iterator[Dataset]:
            for batch in chain([first], rest):
                yield batch
                progress("Tagging", source.done)

        send(extended(batches(), tagging, counts), output, source.found)
    return counts


def _tag_parts(
    tagging: _Tagging,
    folder: Path,
    output: Path | None,
    options: Options,
    cluster: str | None,
    progress: Progress,
) -> Counter[str]:
    if output is None:
        raise InputError(f"{folder} is a folder of parts. Name a folder for the tagged ones with -o.")
    tagger = tagging.tagger
    parts = parts_of(str(folder), options)
    check_folders(folder, output, parts)
    with _reading(tagger, next((part for part in parts if part.stat().st_size), parts[0]), options) as (_, first, _):
        settings = tagger.checksum_, tagger.goal, tagging.min_precision, tagging.explain
        copying = Copying(folder.absolute(), output.absolute(), same_columns(options, first), first.layout, settings)
    with spreading(cluster, tagger.n_jobs, settled=False) as spread:
        tagger.n_jobs = tagger.n_jobs if cluster is None else 1
        shards = spread(parts)
        return write_parts(shards, copying, shards.each([tagging]), progress)


def _show_first_rows(tagging: _Tagging, file: str, options: Options) -> None:
    with _reading(tagging.tagger, file, options) as (_, first, rest):
        show_tags(tagging.tagger, first.head(_ROWS_ON_A_TERMINAL), tagging.min_precision, explain=tagging.explain)
        if len(first) > _ROWS_ON_A_TERMINAL or next(rest, None):
            notice("These are the first rows. To tag them all, write a file with -o, or pipe the output.")


def show_tags(tagger: Tagger, batch: Dataset, min_precision: float | None = None, *, explain: bool) -> None:
    """The tags as a table for a person to read."""
    added = tagged_table(tagger, batch, min_precision, explain=explain).columns[batch.table.num_columns :]
    texts = batch.texts if batch.features is None else [f"row {row + 1}" for row in range(len(batch))]
    rows = []
    for text, topics, probabilities, unsure, *evidence in zip(
        texts, *(cells.to_pylist() for cells in added), strict=True
    ):
        tags = ", ".join(f"{topic} {chance:.0%}" for topic, chance in zip(topics, probabilities, strict=True)) or "none"
        rows.append((shortened(text, 120), f"{tags} (review)" if unsure else tags, *evidence))
    show_table(("Text", "Topics", "Evidence")[: 2 + explain], rows)
