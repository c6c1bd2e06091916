"""A search's groups, set beside the rows that were searched."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import as_list
from topicset.discovery.discover import Group
from topicset.discovery.search.spread import Spread
from topicset.features.columns.table import Table
from topicset.files.dataset import Dataset
from topicset.files.names import GROUP
from topicset.files.writing import with_columns

_MEMBERS = 200
_OTHERS = 800


class Findings(NamedTuple):
    """The groups, and as many rows as a report can show: some members of each, and some of all rows."""

    groups: list[Group]
    n_rows: int
    sample: list[int]  # evenly spaced among all rows
    rows: dict[int, Any]  # texts, or arrays of numbers. None are kept of a matrix of word counts
    columns: list[str]  # the names of those numbers

    @classmethod
    def of(cls, groups: list[Group], data: Shards[Any], firsts: list[int]) -> "Findings":
        [columns] = data.only(0).gather(lambda part: part.names if isinstance(part, Table) else [])
        members = (
            group.members[:: 1 + len(group) // _MEMBERS] if columns else group.members[:_MEMBERS] for group in groups
        )
        sample = np.arange(0, firsts[-1], 1 + firsts[-1] // _OTHERS)
        wanted = np.unique(np.concatenate([sample, *members]))
        found = zip(wanted.tolist(), Spread(data, np.array(firsts)).at(_rows_at, wanted), strict=True) if groups else ()
        return cls(groups, firsts[-1], sample.tolist(), {row: one for row, one in found if one is not None}, columns)


def with_groups(groups: Sequence[Group], first: int, batch: Dataset, counts: Counter[str]) -> pa.Table:
    """A batch's table with its rows' groups. It starts `counts["rows"]` rows after row `first`."""
    numbers = np.zeros(len(batch), np.int64)
    for number, group in enumerate(groups, 1):
        own = group.members - first - counts["rows"]
        numbers[own[(own >= 0) & (own < len(batch))]] = number
    return with_columns(batch.table, {GROUP: pa.array(numbers, mask=numbers == 0)})


def _rows_at(part: Any, rows: Integers) -> Any:
    if isinstance(part, Table):
        return part.values[rows]
    if isinstance(part, list):
        return np.array([part[row] for row in rows], object)
    return np.array([None] * len(rows) if hasattr(part, "tocsr") else as_list(part.take(rows)), object)
