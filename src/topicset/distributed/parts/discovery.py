"""Discover groups in the rows of all parts."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.discover import discover_shards
from topicset.discovery.findings import with_numbers
from topicset.discovery.groups import Group, Groups
from topicset.discovery.inputs import SearchInput
from topicset.distributed.parts.reading import Origin, PartedTable, read_parts
from topicset.distributed.parts.workers import Workers
from topicset.distributed.parts.writing import Extension, streamed, write_extended
from topicset.errors import naming
from topicset.files.columns import ColumnIndex, free_columns, ignored_columns, named_columns, quoted
from topicset.files.options import Options
from topicset.files.parts import InputTable
from topicset.tagging.tagger import Tagger


def read_searched(
    origins: Shards[Origin], options: Options, references: Sequence[PartedTable], run: Run
) -> PartedTable:
    """The table to search, read with its references' columns. If it has any, `options.topics` is meant for them."""
    layout = references[0].first.layout if references else None
    options = replace(options, topics=()) if references else options
    table = read_parts(origins, options, layout, with_topics=False, progress=run.progress)
    first = table.first
    known = [reference.first.table for reference in references]
    unmatched = [name for name in options.ignore if not any(ignored_columns(columns, [name]) for columns in known)]
    with naming(first.name):
        named_columns(first.table, unmatched, "--ignore")
    if known and first.layout.all_features:
        in_reference = ColumnIndex(known[0])
        free = free_columns(first.table, ignored_columns(first.table, options.ignore))
        if lacking := [name for name in free if not in_reference.matching(name)]:
            table.notices.append(f"{first.name}: Left out of the features: {quoted(lacking)} (not in the reference).")
    return table


def discover_in_parts(
    table: PartedTable, references: Sequence[PartedTable], alpha: float, embeddings: str | None, run: Run
) -> Groups:
    """The groups in a table that none of the references has. Members are positions among the rows of all parts."""
    pa.default_memory_pool().release_unused()  # the room that the tables' other columns took
    known, sets, topics = _known(references)
    return discover_shards(table.data(), known, sets, alpha=alpha, embeddings=embeddings, run=run, topics=topics)


def train_on_groups(
    tagger: Tagger, groups: Groups, table: PartedTable, references: Sequence[PartedTable], progress: Progress
) -> None:
    """Fit a tagger to the groups of a table, so that it reads later files as the table was read."""
    from topicset.discovery.saving import fit_to_groups

    layout = table.first.layout
    known, sets, topics = _known(references)
    batch = SearchInput.of(table.data())
    if not layout.text and not layout.all_features:  # features without names go by position in later files
        batch = batch._replace(data=batch.data.map(_without_names))
    fit_to_groups(tagger, groups, batch, None if known is None else SearchInput.of(known, sets, topics), progress)
    tagger.layout_ = tagger.layout_ or asdict(layout)


def write_with_groups(
    files: InputTable,
    table: PartedTable,
    columns: dict[str, Sequence[Group]],
    output: Path,
    workers: Workers,
    progress: Progress,
) -> None:
    """Copy the files that `table` was read from, with the `columns` of `with_numbers`."""
    part_starts = table.first_rows()[:-1]
    settings = part_starts, {name: [group.members.tolist() for group in groups] for name, groups in columns.items()}
    extension = Extension([partial(with_numbers, columns, start) for start in part_starts], settings, "Writing")
    with streamed(files, table.options, table.first.layout) as stream:
        write_extended(files, stream, extension, output, workers, progress)


def _known(references: Sequence[PartedTable]) -> tuple[Shards[Any] | None, Shards[TopicSets] | None, list[str]]:
    """The references' documents, their topic sets, and the names of those topics."""
    topics = sorted({topic for reference in references for topic in reference.topics})
    documents = _chained([reference.data() for reference in references]) if references else None
    sets = _chained([reference.sets(topics) for reference in references]) if topics else None
    return documents, sets, topics


def _without_names(part: Any) -> Any:
    return np.column_stack(part.columns) if isinstance(part, pa.Table) else part


def _chained(tables: list[Shards[Any]]) -> Shards[Any]:
    return tables[0] if len(tables) == 1 else tables[0].each([item for shards in tables for item in shards.items])
