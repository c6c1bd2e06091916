"""From the parts of a caller's table, and of its reference, to shards of `TypedRows`."""

from collections import Counter
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.shards import Shards
from topicset.discovery.inputs import SearchInput
from topicset.discovery.table_input import as_table, typed_columns
from topicset.discovery.tables.cells import EMPTY, RARE, TypedRows
from topicset.discovery.tables.families.binning import Binning
from topicset.discovery.tables.families.categories import Categories
from topicset.discovery.tables.families.empties import empty_binnings
from topicset.discovery.tables.families.times import time_binnings
from topicset.discovery.tables.settings import MAX_CATEGORIES, MIN_MEMBERS
from topicset.features.columns.schema import TableSchema
from topicset.features.documents import Frame
from topicset.files.cells import strings_of
from topicset.files.column_kinds import category_names


def read_cells(inputs: list[SearchInput]) -> tuple[Shards[TypedRows], list[Binning]]:
    """A shard for each worker, and the binnings of all but the numbers.

    A shard holds rows of both the batch and its reference, so that what it nominates is blind to their sides.
    """
    schema = inputs[0].schema.table
    vocabularies = list[list[str]]()
    binnings = list[Binning]()
    for position, name in enumerate(schema.categories):
        counts = [counts for side in inputs for counts in side.data.gather(_count_spellings, schema, name)]
        spellings = _common_categories(sum(counts, Counter[tuple[str, Any]]()))
        vocabularies.append(list(spellings))
        if spellings:
            binnings.append(Categories(name, position, len(spellings), list(spellings.values())))
    [is_text_by_name] = inputs[0].data.only(0).gather(_text_dates, schema)
    binnings += time_binnings(is_text_by_name, schema.dates)
    binnings += empty_binnings(numbers=schema.numbers, categories=schema.categories, times=list(schema.dates))
    sides = []
    for side, first in zip(inputs, (0, inputs[0].n_rows), strict=False):
        firsts = Shards[int](list(accumulate(side.sizes[:-1], initial=first)))
        sides.append(side.data.map(_cells, firsts, schema, vocabularies).regrouped(TypedRows.joined))
    if len(sides) == 1:
        return sides[0], binnings
    fewer, more = sorted(sides, key=len)
    return more.map(_pooled, fewer, Shards([shard < len(fewer) for shard in range(len(more))])), binnings


def _column(part: Any, schema: TableSchema, name: str) -> pa.ChunkedArray:
    """A column of categories or dates, as the caller has it."""
    table = as_table(part)
    if not isinstance(table, Frame):
        return pa.chunked_array([], pa.string())
    typed_columns(Frame(table.table[:0]), schema)  # refuses a part that lacks a column
    return table.table.column(schema.positions(table.table)[schema.used.index(name)])


def _text_dates(part: Any, schema: TableSchema) -> dict[str, bool]:
    return {name: not pa.types.is_timestamp(_column(part, schema, name).type) for name in schema.dates}


def _count_spellings(part: Any, schema: TableSchema, name: str) -> Counter[tuple[str, Any]]:
    """How often a part has each of its commonest cells, by its category and its spelling."""
    column = _column(part, schema, name)
    strings = strings_of(column)
    distinct, counts = pc.value_counts(strings).flatten()
    commonest = pa.array(np.argsort(-np.asarray(counts), kind="stable")[: 4 * MAX_CATEGORIES])
    cells = column.take(pc.index_in(distinct.take(commonest), strings))
    spellings = [cell if isinstance(cell, int | float) else str(cell) for cell in cells.to_pylist()]
    keys = zip(category_names(cells).to_pylist(), spellings, strict=True)
    return Counter({key: count for key, count in zip(keys, counts.take(commonest).to_pylist(), strict=True) if key[0]})


def _common_categories(counts: Counter[tuple[str, Any]]) -> dict[str, list[Any]]:
    """The spellings of each category that is common enough to hold a group."""
    totals = Counter[str]()
    spellings = dict[str, list[Any]]()
    for (category, spelling), count in counts.most_common():
        totals[category] += count
        spellings.setdefault(category, []).append(spelling)
    return {category: spellings[category] for category, n in totals.most_common(MAX_CATEGORIES) if n >= MIN_MEMBERS}


def _cells(part: Any, first: int, schema: TableSchema, vocabularies: list[list[str]]) -> TypedRows:
    numbers, categories, times = typed_columns(part, schema)
    codes = np.empty((len(numbers), len(categories)), np.int64)
    for position, (names, vocabulary) in enumerate(zip(categories, vocabularies, strict=True)):
        codes[:, position] = pc.index_in(names, pa.array(vocabulary, names.type)).fill_null(RARE)
        codes[np.asarray(pc.equal(names, "")), position] = EMPTY
    return TypedRows(first + np.arange(len(numbers)), numbers, codes, times, numbers[:, :0], numbers[:, :0])


def _pooled(cells: TypedRows, others: TypedRows, takes_others: bool) -> TypedRows:
    return TypedRows.joined([cells, others]) if takes_others else cells
