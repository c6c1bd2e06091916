"""Read each part on its own worker, so that all are read as the whole table would be."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError, naming
from topicset.features.columns.table import data_of
from topicset.files.dataset import Dataset, dataset_of
from topicset.files.options import Layout, Options
from topicset.files.reading import read_table
from topicset.files.source import Batch, Source
from topicset.files.topic_cells import Cells, Filled, Meanings, ReadTopics, cells_of, meanings_of

Origin: TypeAlias = Path | pa.Table  # a file, or a partition of a data frame


class Part(NamedTuple):
    name: str
    data: Any  # an Arrow column of texts, or a `Table`
    n_rows: int
    cells: Cells | None


@dataclass
class PartedTable:
    shards: Shards[Part]
    first: Dataset  # the first part that has rows, without them. Its columns are taken in all parts
    meanings: Meanings | None  # None if there are no topics
    empty_is_no_topic: bool

    @property
    def names(self) -> list[str]:
        """The topics, sorted."""
        return self.meanings.names if self.meanings else []

    def first_rows(self) -> list[int]:
        return self.shards.first_rows(lambda part: part.n_rows)

    def data(self) -> Shards[Any]:
        return self.shards.map(lambda part: part.data)

    def sets(self) -> Shards[tuple[TopicSets, Integers]]:
        """Each part's sets, numbered by their place in `names`; and the rows that are tagged."""
        return self.shards.map(_sets, self.shards.each([self.meanings]), self.empty_is_no_topic)


def read_parts(
    origins: Shards[Origin], options: Options, layout: Layout | None, *, with_topics: bool, progress: Progress = silent
) -> PartedTable:
    firsts = (origins.only(at).gather(_first, options, layout, with_topics)[0] for at in range(len(origins)))
    if (first := next((one for one in firsts if one is not None), None)) is None:
        raise InputError("No part has any rows.")
    first.found["parts"] = f"{len(origins):,}"
    shards = origins.map(_read, same_columns(options, first), first).waited(lambda done: progress("Reading", done))
    if not first.topic_columns:
        return PartedTable(shards, first, None, options.empty_is_no_topic)
    uses = shards.total(lambda part: part.cells.uses() if part.cells else Counter[Filled]())
    with naming(first.name):
        meanings = meanings_of(uses, options.separator)
    first.note(meanings)
    return PartedTable(shards, first, meanings, options.empty_is_no_topic)


def same_columns(options: Options, like: Dataset) -> Options:
    return replace(options, text=like.layout.text or ["none"], topics=like.topic_columns)


def opened_part(origin: Origin, options: Options, layout: Layout | None) -> tuple[Source, Batch]:
    """A file of no bytes is a part with no rows."""
    if isinstance(origin, Path) and origin.stat().st_size:
        return read_table(origin, options, layout)
    table = pa.table({}) if isinstance(origin, Path) else origin
    return Source(Path(), "the data frame", options, replace(layout or Layout())), Batch(table)


def _first(origin: Origin, options: Options, layout: Layout | None, with_topics: bool) -> Dataset | None:
    source, batch = opened_part(origin, options, layout)
    if not batch.table.num_rows:
        return None
    dataset = dataset_of(source, batch, with_topics=with_topics)
    nothing = dataset.table.schema.empty_table()
    return replace(dataset, table=nothing, features=None if dataset.features is None else dataset.features[:0].copy())


def _read(origin: Origin, options: Options, first: Dataset) -> Part:
    source, batch = opened_part(origin, options, first.layout)
    dataset = dataset_of(source, batch, with_topics=False) if batch.table.num_rows else first
    with naming(source.name):
        cells = cells_of(dataset.table, dataset.topic_columns) if dataset.topic_columns and len(dataset) else None
    return Part(source.name, dataset.text_column if dataset.features is None else data_of(dataset), len(dataset), cells)


def _sets(part: Part, meanings: Meanings, empty_is_no_topic: bool) -> tuple[TopicSets, Integers]:
    named = ReadTopics(part.cells, meanings, empty_is_no_topic).shared_sets() if part.cells else []
    tagged = np.flatnonzero([topics is not None for topics in named])
    return TopicSets.from_names([topics or () for topics in named], meanings.names), tagged
