"""Read each part of a table where its shard is, so that all are read as one file would be."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.distributed.parts.workers import Workers, progress_of_each
from topicset.errors import InputError, naming
from topicset.files.cells import TEXT
from topicset.files.dataset import Dataset, whole_dataset
from topicset.files.names import key_of
from topicset.files.options import Layout, Options
from topicset.files.outputs import SUSPECT_COLUMNS, suspects_columns
from topicset.files.parts import InputTable, located_table
from topicset.files.reading import read_table
from topicset.files.source import Batch, Source
from topicset.files.topics.cells import Filled
from topicset.files.topics.meanings import Meanings, meanings_of

Origin: TypeAlias = os.PathLike[str] | pa.Table  # a file, or a partition of a data frame


@dataclass
class PartedTable:
    """A table that has been read, with a shard for each of its parts."""

    parts: Shards[Dataset]  # each keeps its documents, ids and topics, but not its other columns
    first: Dataset  # the part that settled the columns, without its rows
    options: Options  # that name those columns
    topics: list[str]  # all that occur, sorted
    notices: list[str]  # what was skipped

    def first_rows(self) -> list[int]:
        """The position of each part's first row among all rows, and then the number of rows."""
        return self.parts.first_rows(len)

    def data(self) -> Shards[Any]:
        """Each part's documents as `discover_shards` takes them."""
        return self.parts.map(_searched)

    def sets(self, topics: list[str]) -> Shards[TopicSets]:
        """Each part's topic sets, numbered by their place in `topics`. A row that is not tagged has an empty one."""
        return self.parts.map(_numbered_sets, self.parts.each([topics]))


def read_tables(
    names: Sequence[str],
    options: Options,
    workers: Workers,
    progress: Progress,
    layout: Layout | None = None,
    known_topics: Collection[str] = (),
    *,
    needs_topics: bool = False,
) -> Iterator[PartedTable]:
    """Read tables with their topics. Later ones take the first one's columns, and earlier ones' spellings."""
    for index, name in enumerate(names):
        with located_table(name, options) as files:
            parts = shards_of(files, workers)
            table_options = _options_for_later(files, options) if index else options
            table = read_parts(
                parts, table_options, layout, needs_topics=needs_topics, known_topics=known_topics, progress=progress
            )
        table.first.name = files.name
        layout = layout if index else table.first.layout
        options = options if index else replace(options, earlier_topics=table.first.topic_columns)
        known_topics = {*known_topics, *table.topics}
        yield table


def shards_of(files: InputTable, workers: Workers) -> Shards[Origin]:
    """A shard for each part of a table."""
    if workers.is_cluster and not (files.is_folder or Path(files.name).is_file()):
        raise InputError(f"{files.name}: this must be a table, or a folder of Parquet, JSONL or CSV parts.")
    return workers.shards(files.parts)


def read_parts(
    origins: Shards[Origin],
    options: Options,
    layout: Layout | None,
    *,
    with_topics: bool = True,
    needs_topics: bool = False,
    known_topics: Collection[str] = (),
    progress: Progress = silent,
) -> PartedTable:
    """Read every part once. The first that has rows settles the columns, and all together settle the topics.

    With `needs_topics`, a part that has no column of topics does not settle the columns while another may.
    """
    known = known_topics if with_topics else None
    reports = progress_of_each(origins, progress)
    read_alone = partial(_read_alone, options=options, layout=layout, known_topics=known, n_parts=len(origins))
    index, settling = _settling_part(origins, read_alone, reports, needs_topics=needs_topics)
    [first] = settling.gather(_without_rows)
    read_already = Shards[Dataset | None]([None] * index + [*settling.items] + [None] * (len(origins) - index - 1))
    part_options = same_columns(options, first)
    parts = origins.map(_read_like, read_already, first, part_options, known, reports)
    parts = parts.waited(lambda done: progress("Reading", done))

    notices = dict(parts.gather(lambda part: (part.name, part.skipped.sentences())))
    if len(parts) > 1:
        first.found["parts"] = f"{len(parts):,}"
    sentences = [f"{name}: {sentence}" for name, sentences in notices.items() for sentence in sentences]
    if known is None or not first.topic_columns:
        return PartedTable(parts, first, part_options, [], sentences)
    uses = parts.total(lambda part: part.cells.cells.uses() if part.cells else Counter[Filled]())
    with naming(first.name):
        meanings = meanings_of(uses, options.separator, known)
    first.note(meanings)
    doubts = [] if meanings.doubt is None or needs_topics else [meanings.doubt]
    sentences += [f"{first.name}: {sentence}" for sentence in [*meanings.notices, *doubts]]
    parts = parts.map(_with_meanings, parts.each([meanings]))
    return PartedTable(parts, first, part_options, meanings.names, sentences)


def same_columns(options: Options, like: Dataset) -> Options:
    """The options that make another part use the columns that were found in `like`."""
    return replace(options, text=like.layout.text or ["none"], topics=like.topic_columns or options.topics)


def opened_part(
    origin: Origin, options: Options, layout: Layout | None, progress: Progress = silent
) -> tuple[Source, Batch]:
    """All the rows of a file or a partition."""
    if isinstance(origin, pa.Table):
        return Source(Path(), "the data frame", options, replace(layout or Layout())), Batch(origin)
    return read_table(origin, options, layout, progress)


def _options_for_later(files: InputTable, options: Options) -> Options:
    """A table of suspects has its own format and columns, whatever the flags say of the file that it corrects."""
    columns = [] if files.is_folder or not files.parts[0].path.is_file() else suspects_columns(files.parts[0].path)
    if not columns:
        return options
    after_row = columns[columns.index("row") + 1 :][:1]
    id_column = next((name for name in after_row if name not in SUSPECT_COLUMNS), None)
    return Options(text=["text"], topics=["topics"], id=id_column, empty_is_no_topic=options.empty_is_no_topic)


def _settling_part(
    origins: Shards[Origin], read_alone: Callable[..., Dataset | None], reports: Shards[Progress], *, needs_topics: bool
) -> tuple[int, Shards[Any]]:
    """The index and the shard of the part that settles the columns."""
    fallback = None
    for index in range(len(origins)):
        part = origins.only(index).map(read_alone, reports.only(index))
        [topic_columns] = part.gather(lambda dataset: None if dataset is None else dataset.topic_columns)
        if topic_columns is None:
            continue
        if topic_columns or not needs_topics:
            return index, part
        fallback = fallback or (index, part)
    if fallback is None:
        raise InputError("No part has any rows.")
    return fallback


def _read_alone(
    origin: Origin,
    progress: Progress,
    *,
    options: Options,
    layout: Layout | None,
    known_topics: Collection[str] | None,
    n_parts: int,
) -> Dataset | None:
    """A part, with the columns that are found in it. One of several is None if it has no rows."""
    if n_parts > 1 and _has_no_bytes(origin):
        return None
    source, batch = opened_part(origin, options, layout, progress)
    return None if n_parts > 1 and not batch.table.num_rows else whole_dataset(source, batch, known_topics)


def _read_like(
    origin: Origin,
    read_already: Dataset | None,
    first: Dataset,
    options: Options,
    known_topics: Collection[str] | None,
    progress: Progress,
) -> Dataset:
    """A part, with the columns of `first`."""
    if read_already is not None:
        return _documents_only(read_already)
    if _has_no_bytes(origin):
        return _documents_only(first)
    source, batch = opened_part(origin, options, first.layout, progress)
    if not batch.table.num_rows:
        return _documents_only(first)
    table = _with_missing_columns(batch.table, first)
    return _documents_only(whole_dataset(source, batch._replace(table=table), known_topics))


def _has_no_bytes(origin: Origin) -> bool:
    return not isinstance(origin, pa.Table) and not Path(origin).stat().st_size


def _with_missing_columns(table: pa.Table, first: Dataset) -> pa.Table:
    """A part may lack the topics, or some of the text's columns, as JSON does where no record has them."""
    present = set(map(key_of, table.column_names))
    has_text = any(key_of(name) in present for name in first.layout.text)
    for name in [*first.topic_columns, *(first.layout.text if has_text else ())]:
        if key_of(name) not in present:
            table = table.append_column(name, pa.nulls(table.num_rows, TEXT))
    return table


def _documents_only(part: Dataset) -> Dataset:
    """A table of nothing but numbers keeps one column, which gives it its length."""
    names = part.layout.text or part.layout.other_features or part.table.column_names[:1]
    return replace(part, table=part.table.select(names))


def _without_rows(part: Dataset) -> Dataset:
    features = None if part.features is None else part.features[:0].copy()
    table = part.table.schema.empty_table()
    return replace(part, table=table, row_numbers=np.empty(0, np.int64), features=features, ids=None, cells=None)


def _with_meanings(part: Dataset, meanings: Meanings) -> Dataset:
    return replace(part, cells=part.cells._replace(meanings=meanings)) if part.cells else part


def _searched(part: Dataset) -> Any:
    """Features without names are word counts only if they are mostly zeros."""
    features = part.features
    if features is None:
        return part.text_column
    if not hasattr(features, "tocsr") or 4 * features.count_nonzero() < features.shape[0] * features.shape[1]:
        return part.texts
    return pa.table(list(features.toarray().T), [f"feature {column + 1}" for column in range(features.shape[1])])


def _numbered_sets(part: Dataset, topics: list[str]) -> TopicSets:
    sets = part.cells.shared_sets() if part.cells else [None] * len(part)
    return TopicSets.from_names([names or () for names in sets], topics)
