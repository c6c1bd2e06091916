"""A search's groups and leads, set beside the rows that were searched."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.discovery.groups import Group, Groups
from topicset.discovery.inputs import SearchInput, rows_by_part
from topicset.discovery.table_input import typed_columns
from topicset.features.columns.schema import TableSchema
from topicset.features.documents import Frame, as_texts
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.files.dataset import Dataset
from topicset.files.writing import with_columns

_MEMBERS_KEPT = 200
_OTHERS_KEPT = 800


class Finding(NamedTuple):
    """A group or a lead, and where the user finds its members, in the order of `Group.members`."""

    group: Group
    number: int  # from 1, among the groups or among the leads
    is_proved: bool
    row_numbers: list[int]  # as seen in the file
    files: list[str] | None  # the part that holds each, if the table has several

    @property
    def title(self) -> str:
        """Its heading, such as "Group 2" or "Lead 1"."""
        return f"{'Group' if self.is_proved else 'Lead'} {self.number}"

    def place(self, rank: int) -> str:
        """Where the user finds one member."""
        part = f"{self.files[rank]}, " if self.files else ""
        return f"{part}row {self.row_numbers[rank]:,}"


class Findings(NamedTuple):
    """What a search found, and as many rows as a report can show: some members of each, and some of all rows."""

    result: Groups
    groups: list[Finding]
    leads: list[Finding]
    n_rows: int
    sample: list[int]  # positions, evenly spaced among all rows
    rows: dict[int, Any]  # by position: texts, or arrays of numbers. None are kept of a matrix of word counts
    columns: list[str] | None  # the names of those numbers, for a table

    @classmethod
    def of(cls, result: Groups, parts: Shards[Dataset], data: Shards[Any]) -> "Findings":
        """Fetch the rows from the parts that were searched, and from their documents in `data`."""
        starts = np.array(parts.first_rows(len))
        n_rows = int(starts[-1])
        groups = [_located(group, number, True, parts, starts) for number, group in enumerate(result, 1)]
        leads = [_located(lead, number, False, parts, starts) for number, lead in enumerate(result.leads, 1)]

        searched = SearchInput.of(data)
        schema = searched.schema.table if searched.schema.kind is Frame else None
        sample = np.arange(0, n_rows, 1 + n_rows // _OTHERS_KEPT)
        rows = {}
        if groups or leads:
            members = [_members_kept(found.group, is_table=schema is not None) for found in (*groups, *leads)]
            wanted = np.unique(np.concatenate([sample, *members]))
            fetched = [row for part in searched.gather_at(wanted, _rows_at, schema) for row in part]
            rows = {position: row for position, row in zip(wanted.tolist(), fetched, strict=True) if row is not None}
        return cls(result, groups, leads, n_rows, sample.tolist(), rows, schema.numbers if schema else None)

    def notes(self, *, has_reference: bool) -> list[str]:
        """Sentences on what the search could and could not prove."""
        notes = []
        if self.result.relative_to and (self.groups or self.leads):
            notes.append(f"P-values are relative to {self.result.relative_to}.")
        smallest = self.result.smallest_provable
        if smallest is not None and smallest > self.n_rows:
            notes.append("This is too little data to prove a group of any size.")
        elif smallest is not None:
            notes.append(f"With this much data, even a very clear group needs about {smallest:,} rows to be proved.")
        if has_reference and not self.groups:
            notes.append("More history helps, even untagged: give it as a further --reference.")
        elif not self.groups:
            notes.append("If you have earlier data, give it as --reference: what is new is much easier to prove.")
        return notes


def with_numbers(
    columns: dict[str, Sequence[Group]], part_start: int, batch: Dataset, counts: Counter[str]
) -> pa.Table:
    """A batch's table with some columns added, each with the number of a row's group among that column's groups.

    The batch starts `counts["rows"]` rows into its part.
    """
    added = {}
    for name, groups in columns.items():
        numbers = np.zeros(len(batch), np.int64)
        for number, group in enumerate(groups, 1):
            positions = group.members - part_start - counts["rows"]
            numbers[positions[(positions >= 0) & (positions < len(batch))]] = number
        added[name] = pa.array(numbers, mask=numbers == 0)
    return with_columns(batch.table, added)


def _located(group: Group, number: int, is_proved: bool, parts: Shards[Dataset], starts: Integers) -> Finding:
    in_order = np.sort(group.members)
    numbers = np.concatenate(parts.gather(lambda part, rows: part.row_numbers[rows], rows_by_part(in_order, starts)))
    files = None
    if len(parts) > 1:
        names = parts.gather(lambda part: part.name)
        files = [names[part] for part in starts[1:].searchsorted(group.members, "right").tolist()]
    return Finding(group, number, is_proved, numbers[in_order.searchsorted(group.members)].tolist(), files)


def _members_kept(group: Group, *, is_table: bool) -> Integers:
    """The members that a report needs: from the whole group for a chart, or the most typical texts."""
    return group.members[:: 1 + len(group) // _MEMBERS_KEPT] if is_table else group.members[:_MEMBERS_KEPT]


def _rows_at(part: Any, positions: Integers, schema: TableSchema | None) -> list[Any]:
    if schema is not None:
        return list(typed_columns(part.take(positions), schema).numbers)
    if hasattr(part, "tocsr"):
        return [None] * len(positions)
    return list(Cleaner().plain(as_texts(part.take(positions))))
