"""Stream the dated rows of tables, so that `timeline` can count them without holding any table whole.

A first reading of each part counts its different dates and topic cells. All parts together then settle what those mean.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress
from topicset.distributed.parts.workers import Workers, progress_of_each
from topicset.errors import InputError, naming
from topicset.features.documents import as_documents
from topicset.files.columns import ignored_columns, listing
from topicset.files.dataset import Dataset, read_batches
from topicset.files.date_column import date_column, date_in_path
from topicset.files.days import DayCells, rows_by_day, settle_days
from topicset.files.options import Layout, Options
from topicset.files.parts import InputFile, InputTable, located_table, tables_in, visible_files
from topicset.files.reading import batches_of, opened
from topicset.files.topics.cells import Filled, cells_of
from topicset.files.topics.meanings import Meanings, ReadTopics, meanings_of
from topicset.timeline.batches import DatedBatch, DatedRows, Stream


class DatedTables(NamedTuple):
    """Tables that have had their first reading."""

    rows: DatedRows
    first: Dataset  # the first part that has rows, without them
    notices: list[str]


class _Survey(NamedTuple):
    """What the first reading of a part found."""

    file: InputFile
    options: Options
    first: Dataset  # without its rows
    date_column: str | None  # None if the date is in the file's name
    n_rows: int
    dates: Counter[str]
    topic_cells: Counter[Filled]
    notices: list[str]


class _Part(NamedTuple):
    """A part, and what its cells mean."""

    file: InputFile
    options: Options
    layout: Layout
    date_column: str | None
    day_of: dict[str, float]
    topic_columns: list[str]
    first_row: int


@contextmanager
def located_exports(name: str, options: Options) -> Iterator[InputTable]:
    """The table that an argument names. In a folder, workbooks are parts too, or their months would be missing."""
    folder = Path(name)
    files = [folder.joinpath(*names) for names in visible_files(folder)] if folder.is_dir() else []
    workbooks = [file for file in files if file.suffix.lower() in (".xlsx", ".xlsm") and file.name[0] not in "~_"]
    if workbooks:
        paths = sorted([*workbooks, *tables_in(folder)])
        yield InputTable(name, [InputFile(path.absolute(), str(path), is_part=True) for path in paths], is_folder=True)
    else:
        with located_table(name, options) as table:
            yield table


def dated_tables(
    tables: Sequence[InputTable],
    options: Options,
    layout: Layout,
    known_topics: Collection[str],
    workers: Workers,
    progress: Progress,
) -> DatedTables:
    """Read every part once. Each finds its own columns, since monthly exports differ, and only some may be tagged."""
    files = [part for table in tables for part in table.parts if not table.is_folder or part.path.stat().st_size]
    parts = workers.shards(files, pinned=False)
    surveying = parts.map(_survey, options, layout, len(files) > 1, progress_of_each(parts, progress))
    surveys = [survey for survey in surveying.waited(partial(progress, "Reading")).values() if survey is not None]
    if not surveys:
        raise InputError(f"{', '.join(table.name for table in tables)}: there are no rows.")
    _check_columns(surveys, options)
    days = settle_days([(part.file.name, part.dates) for part in surveys], options.date_order, "--date-order {}")

    first = surveys[0].first
    notices = [f"{survey.file.name}: {sentence}" for survey in surveys for sentence in survey.notices]
    meanings = _meanings(surveys, options, known_topics, notices)
    if len(files) > 1:
        first.found["parts"] = f"{len(files):,}"

    dated_parts = []
    day_counts = Counter[int]()
    n_rows = 0
    for survey, day_of in zip(surveys, days, strict=True):
        topic_columns = survey.first.topic_columns if meanings and survey.topic_cells else []
        dated_parts.append(
            _Part(survey.file, survey.options, survey.first.layout, survey.date_column, day_of, topic_columns, n_rows)
        )
        day_counts.update(rows_by_day(survey.dates, day_of))
        n_rows += survey.n_rows
    runs = workers.shards([[part] for part in dated_parts]).regrouped(_chained)
    streams = runs.map(_stream_of, runs.each([meanings]))
    return DatedTables(DatedRows(streams, n_rows, day_counts, meanings.names if meanings else ()), first, notices)


def _survey(file: InputFile, options: Options, layout: Layout, has_others: bool, progress: Progress) -> _Survey | None:
    """None for a part with no rows."""
    if has_others:
        with opened(file, options, layout) as source:
            opening = next(batches_of(source)).table
        if not opening.num_rows:
            return None
        options = options if ignored_columns(opening, options.topics) else replace(options, topics=())
    dates = Counter[str]()
    topic_cells = Counter[Filled]()
    n_rows = 0
    with opened(file, options, layout) as source:
        batches = read_batches(source, with_topics=True)
        first = next(batches)
        if not len(first):
            return None
        with naming(file.name):
            column = date_column(first.table, options.date, [*first.layout.text, *first.topic_columns])
        if column is None and not (has_others and date_in_path(file.name)):
            raise _no_dates(first)
        for batch in chain([first], batches):
            dates.update(_day_cells(batch, column).uses())
            if first.topic_columns:
                with naming(file.name):
                    topic_cells.update(cells_of(batch.table, first.topic_columns).uses())
            n_rows += len(batch)
            progress("Reading", source.done)
    first.found["date"] = column or "the files' names"
    columns_only = replace(
        first, table=first.table.schema.empty_table(), row_numbers=np.empty(0, np.int64), features=None
    )
    return _Survey(file, options, columns_only, column, n_rows, dates, topic_cells, first.notices)


def _check_columns(surveys: list[_Survey], options: Options) -> None:
    """Some part must have the topics that were named. Files' names give dates only if they differ."""
    first = surveys[0].first
    if options.topics and not any(survey.options.topics for survey in surveys):
        columns = listing(first.table.column_names)
        raise InputError(f"{first.name}: it has no column {options.topics[0]!r} for --topics. {columns}")
    undated = [survey for survey in surveys if survey.date_column is None]
    if undated and len({date_in_path(survey.file.name) for survey in surveys}) < 2:
        raise _no_dates(undated[0].first)


def _no_dates(dataset: Dataset) -> InputError:
    columns = listing(dataset.table.column_names)
    return InputError(f"{dataset.name}: no column looks like dates. {columns} Name one with --date.")


def _meanings(
    surveys: list[_Survey], options: Options, known_topics: Collection[str], notices: list[str]
) -> Meanings | None:
    """None if there are no true tags. A column such as "category" may hold anything, so it must fit the model."""
    uses = sum((survey.topic_cells for survey in surveys), Counter[Filled]())
    if not uses:
        return None
    tagged = next(survey.first for survey in surveys if survey.topic_cells)
    with naming(tagged.name):
        meanings = meanings_of(uses, options.separator, known_topics)
    is_known = Counter[bool]()
    known = set(known_topics)
    for cell, topics in meanings.topics.items():
        is_known[not known.isdisjoint(topics)] += uses[cell] * bool(topics)
    if not options.topics and is_known[True] <= is_known[False]:
        notices.append(
            f"{tagged.name}: Did not take {tagged.topic_columns[0]!r} for true tags, since most are not the model's "
            "topics. To count them, name it with --topics."
        )
        surveys[0].first.found.pop("topics", None)
        return None
    surveys[0].first.note(meanings)
    surveys[0].first.check_topics()
    notices += (f"{tagged.name}: {sentence}" for sentence in meanings.notices)
    return meanings


def _day_cells(batch: Dataset, column: str | None) -> DayCells:
    if column is not None:
        return DayCells.of(batch.table[column])
    return DayCells.of(pa.chunked_array([pa.repeat(date_in_path(batch.name), len(batch))]))


def _chained(runs: list[list[_Part]]) -> list[_Part]:
    return list(chain.from_iterable(runs))


def _stream_of(parts: list[_Part], meanings: Meanings | None) -> Stream:
    return partial(_batches, parts, meanings)


def _batches(parts: list[_Part], meanings: Meanings | None) -> Iterator[DatedBatch]:
    for part in parts:
        position = part.first_row
        with opened(part.file, part.options, part.layout) as source:
            for batch in read_batches(source):
                topics = None
                if meanings and part.topic_columns:
                    cells = cells_of(batch.table, part.topic_columns)
                    topics = ReadTopics(cells, meanings, part.options.empty_is_no_topic).shared_sets()
                days = _day_cells(batch, part.date_column).days(part.day_of)
                yield DatedBatch(position + np.arange(len(batch)), as_documents(batch.texts), days, topics)
                position += len(batch)
