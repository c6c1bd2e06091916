"""A search's groups, set beside the rows that were searched."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import as_list
from topicset.discovery.groups import Group
from topicset.discovery.search.spread import Spread
from topicset.discovery.table_input import as_table, is_table, schema_of, typed_columns
from topicset.features.columns.schema import TableSchema
from topicset.files.dataset import Dataset
from topicset.files.names import GROUP
from topicset.files.writing import with_columns

_MEMBERS_KEPT = 200
_OTHERS_KEPT = 800


class MemberRows(NamedTuple):
    """Where the user finds a group's members, in the order of `Group.members`."""

    numbers: list[int]  # of their rows, as seen in the file
    files: list[str] | None  # the part that holds each, if the table has several


class Findings(NamedTuple):
    """The groups, and as many rows as a report can show: some members of each, and some of all rows."""

    groups: list[Group]
    member_rows: list[MemberRows]  # for each group
    n_rows: int
    sample: list[int]  # positions, evenly spaced among all rows
    rows: dict[int, Any]  # by position: texts, or arrays of numbers. None are kept of a matrix of word counts
    columns: list[str]  # the names of those numbers

    @classmethod
    def of(cls, groups: list[Group], parts: Shards[Dataset], data: Shards[Any]) -> "Findings":
        """Fetch the rows from the parts that were searched, and from their documents in `data`."""
        spread = Spread.of(parts, len)
        names = parts.gather(lambda part: part.name)
        member_rows = [_member_rows(group, spread, names) for group in groups]
        [schema] = data.only(int(np.diff(spread.firsts).argmax())).gather(
            lambda part: schema_of(as_table(part)) if is_table(part) else None
        )
        columns = schema.numbers if schema else []
        sample = np.arange(0, spread.n_rows, 1 + spread.n_rows // _OTHERS_KEPT)
        rows = {}
        if groups:
            members = [_members_kept(group, is_table=bool(columns)) for group in groups]
            wanted = np.unique(np.concatenate([sample, *members]))
            fetched = spread.holding(data).at(_rows_at, wanted, schema)
            rows = {position: row for position, row in zip(wanted.tolist(), fetched, strict=True) if row is not None}
        return cls(groups, member_rows, spread.n_rows, sample.tolist(), rows, columns)


def with_groups(groups: Sequence[Group], part_start: int, batch: Dataset, counts: Counter[str]) -> pa.Table:
    """A batch's table with a column of its rows' groups. The batch starts `counts["rows"]` rows into its part."""
    numbers = np.zeros(len(batch), np.int64)
    for number, group in enumerate(groups, 1):
        positions = group.members - part_start - counts["rows"]
        numbers[positions[(positions >= 0) & (positions < len(batch))]] = number
    return with_columns(batch.table, {GROUP: pa.array(numbers, mask=numbers == 0)})


def _member_rows(group: Group, parts: Spread[Dataset], names: list[str]) -> MemberRows:
    numbers = parts.at(lambda part, positions: part.row_numbers[positions], group.members)
    files = [names[owner] for owner in parts.owners(group.members)] if len(names) > 1 else None
    return MemberRows(numbers.tolist(), files)


def _members_kept(group: Group, *, is_table: bool) -> Integers:
    """A chart needs members from the whole group, and a list of texts the most typical."""
    return group.members[:: 1 + len(group) // _MEMBERS_KEPT] if is_table else group.members[:_MEMBERS_KEPT]


def _rows_at(part: Any, positions: Integers, schema: TableSchema | None) -> Any:
    if schema:
        return typed_columns(part.take(positions), schema).numbers
    return np.array([None] * len(positions) if hasattr(part, "tocsr") else as_list(part.take(positions)), object)
