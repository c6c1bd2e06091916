"""Discover groups in the rows of all parts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from topicset.core.progress import Progress
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.discover import discover_shards
from topicset.discovery.findings import with_groups
from topicset.discovery.groups import Group, Groups
from topicset.distributed.parts.reading import Origin, PartedTable, read_parts
from topicset.distributed.parts.workers import Workers
from topicset.distributed.parts.writing import Extension, streamed, write_extended
from topicset.errors import naming
from topicset.files.columns import named_columns
from topicset.files.options import Options
from topicset.files.parts import InputTable


def read_searched(
    origins: Shards[Origin], options: Options, references: Sequence[PartedTable], run: Run
) -> PartedTable:
    """The table to search, read with its references' columns. If it has any, `options.topics` is meant for them."""
    layout = references[0].first.layout if references else None
    options = replace(options, topics=()) if references else options
    table = read_parts(origins, options, layout, with_topics=False, progress=run.progress)
    with naming(table.first.name):
        named_columns(table.first.table, options.ignore, "--ignore")
    return table


def discover_in_parts(
    table: PartedTable, references: Sequence[PartedTable], alpha: float, embeddings: str | None, run: Run
) -> Groups:
    """The groups in a table that none of the references has. Members are positions among the rows of all parts."""
    pa.default_memory_pool().release_unused()  # the room that the tables' other columns took
    topics = sorted({topic for reference in references for topic in reference.topics})
    known = _chained([reference.data() for reference in references]) if references else None
    sets = _chained([reference.sets(topics) for reference in references]) if topics else None
    return discover_shards(table.data(), known, sets, alpha=alpha, embeddings=embeddings, run=run, topics=topics)


def write_with_groups(
    files: InputTable, table: PartedTable, groups: list[Group], output: Path, workers: Workers, progress: Progress
) -> None:
    """Copy the files that `table` was read from, with a column of each row's group."""
    part_starts = table.first_rows()[:-1]
    settings = part_starts, [group.members.tolist() for group in groups]
    extension = Extension([partial(with_groups, groups, start) for start in part_starts], settings, "Writing")
    with streamed(files, table.options, table.first.layout) as stream:
        write_extended(files, stream, extension, output, workers, progress)


def _chained(tables: list[Shards[Any]]) -> Shards[Any]:
    return tables[0] if len(tables) == 1 else tables[0].each([item for shards in tables for item in shards.items])
