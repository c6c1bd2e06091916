"""A caller's parts, of any number and size, measured and checked for either search."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Integers, starts_of
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.table_input import as_table, is_table, schema_of
from topicset.errors import InputError
from topicset.features.columns.schema import TableSchema
from topicset.features.documents import Frame, Matrix, as_documents, take


class DataKind(NamedTuple):
    """What kind of data a search is given, and its columns."""

    kind: type  # `list` for texts, `Matrix` for word counts, or `Frame` for any table
    table: TableSchema = TableSchema([], [], [], {}, {})  # `typed_columns` reads a part with it
    n_features: int = 0  # of a matrix


class SearchInput(NamedTuple):
    """The batch or its reference, in the parts that have rows.

    The largest gives the schema, since a few rows may not show which columns are numbers.
    """

    data: Shards[Any]
    sets: Sequence[Any]  # for each part, its `TopicSets` as an item of `Shards`, or None
    sizes: list[int]
    schema: DataKind
    topics: Sequence[str] = ()  # the names that the numbers in `sets` stand for

    @classmethod
    def of(
        cls,
        data: Shards[Any],
        sets: Shards[TopicSets] | None = None,
        topics: Sequence[str] = (),
        ignore: Sequence[str] = (),
    ) -> "SearchInput":
        """Measure the parts, and check that `sets` has a topic set for each row."""
        sizes = data.gather(_count)
        if sets is not None and (n_sets := sets.gather(_count)) != sizes:
            where = ", or they are in other parts" if len(sizes) > 1 or len(n_sets) > 1 else ""
            raise InputError(f"The reference has {sum(sizes):,} documents but {sum(n_sets):,} topic sets{where}.")
        filled = np.flatnonzero(sizes).tolist()
        schema = DataKind(list)
        if filled:
            largest = int(np.argmax(sizes))
            [schema] = _selected_parts(data, [largest]).gather(_kind_of, ignore)
        filled_sets = [None if sets is None else sets.items[part] for part in filled]
        return cls(_selected_parts(data, filled), filled_sets, [sizes[part] for part in filled], schema, topics)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)

    def gather_at(self, rows: Integers, function: Callable[..., Any], *given: Any) -> list[Any]:
        """Call a function on each part and on those of the sorted `rows` that it has, in its own numbering."""
        return self.data.gather(function, rows_by_part(rows, starts_of(np.array(self.sizes))), *given)

    def texts_at(self, rows: Integers) -> list[str]:
        """The texts at these positions, in this order."""
        distinct, places = np.unique(rows, return_inverse=True)
        texts = list(chain.from_iterable(self.gather_at(distinct, _texts_at)))
        return [texts[place] for place in places.tolist()]


def as_data(data: Any) -> Any:
    """A caller's data as a table, a `Matrix` of word counts or a list of texts."""
    if is_table(data):
        return as_table(data)
    documents = as_documents(data)
    if isinstance(documents, Matrix) and (documents.rows.values < 0).any():
        raise InputError("A sparse matrix is read as word counts, but this has negative values. Pass it as an array.")
    return documents


def rows_by_part(rows: Integers, starts: Integers) -> Shards[Integers]:
    """Divide sorted positions among parts, each in its own numbering. `starts` ends with the number of all rows."""
    runs = np.split(rows, rows.searchsorted(starts[1:-1]))
    return Shards([run - start for run, start in zip(runs, starts, strict=False)])


def _texts_at(part: Any, rows: Integers) -> Any:
    return take(as_data(part), rows) if len(rows) else []


def _selected_parts(data: Shards[Any], positions: list[int]) -> Shards[Any]:
    return data.each([data.items[part] for part in positions])


def _count(part: Any) -> int:
    if isinstance(part, Matrix):
        return part.rows.n_rows
    if isinstance(part, TopicSets):
        return len(part.starts) - 1
    rows = part.table if isinstance(part, Frame) else part
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(rows)


def _kind_of(part: Any, ignore: Sequence[str]) -> DataKind:
    data = as_data(part)
    if is_table(data):
        return DataKind(Frame, schema_of(data, ignore))
    if ignore:
        raise InputError("ignore names columns of a data frame, but these are texts or word counts.")
    return DataKind(type(data), n_features=getattr(data, "n_features", 0))
