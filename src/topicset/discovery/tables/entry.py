"""The way into the table search: from a caller's parts to described candidates."""

from operator import getitem
from typing import Any

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.discovery.groups import Group, SearchResult
from topicset.discovery.inputs import DataKind, SearchInput
from topicset.discovery.search.spread import Spread
from topicset.discovery.table_input import typed_columns
from topicset.discovery.tables.differences import differences
from topicset.discovery.tables.discovery import find_groups
from topicset.features.columns.table import completed

_MOST_ROWS_DESCRIBED = 100_000  # inside a group and outside it, that its differences are measured on


def search_table(batch: SearchInput, known: SearchInput | None, alpha: float, run: Run) -> SearchResult:
    """The candidates in a table, each described. Members are positions among all rows of `batch`."""
    if not batch.schema.table.numbers:
        return SearchResult([])
    table = table_of(batch, batch.schema)
    reference = known and table_of(known, batch.schema)
    groups = []
    for members, score, p_value in find_groups(table, reference, alpha, run):
        stride = 1 + len(members) // _MOST_ROWS_DESCRIBED
        inside = table.at(getitem, members[::stride])
        outside = _rows_outside(reference, members[:0]) if reference else _rows_outside(table, members)
        found = differences(inside, outside, batch.schema.table.numbers)
        description = "; ".join(map(str, found))
        groups.append(Group(members, score, p_value, description, differences=found))
    return SearchResult(groups)


def _rows_outside(table: Spread[Doubles], members: Integers) -> Doubles:
    """Evenly spaced rows that are not members."""
    count = table.n_rows - len(members)
    ranks = np.arange(0, count, 1 + count // _MOST_ROWS_DESCRIBED)
    others_before_member = np.sort(members) - np.arange(len(members))
    members_before = others_before_member.searchsorted(ranks, "right")
    return table.at(getitem, ranks + members_before)


def table_of(search_input: SearchInput, schema: DataKind) -> Spread[Doubles]:
    """The numbers in the columns of `schema`, with empty cells filled in."""
    values = search_input.data.map(_values, schema).regrouped(np.vstack)
    return Spread.of(completed(values))


def _values(part: Any, schema: DataKind) -> Doubles:
    return typed_columns(part, schema.table).numbers
