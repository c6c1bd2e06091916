"""Accept a caller's numeric table in any usual container."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from topicset.errors import InputError
from topicset.rows import Doubles

if TYPE_CHECKING:
    from topicset.files.dataset import Dataset


@dataclass(frozen=True)
class Table:
    values: Doubles  # NaN only for a data frame's empty cells
    names: list[str]

    def completed(self) -> Doubles:
        """Each empty cell filled in from the row's other cells, by regression, so that it does not stand out."""
        missing = np.isnan(self.values)
        if not missing.any():
            return self.values
        used = missing.sum(axis=0) < len(missing)
        means, deviations = np.zeros(len(used)), np.ones(len(used))
        means[used], deviations[used] = (
            np.nanmean(self.values[:, used], axis=0),
            np.nanstd(self.values[:, used], axis=0),
        )
        standard = np.where(missing, 0, (self.values - means) / np.where(deviations > 0, deviations, 1))
        precision = np.linalg.inv(standard.T @ standard / len(standard) + 0.01 * np.eye(len(used)))
        return np.where(missing, means - deviations * (standard @ precision) / np.diag(precision), self.values)

    def like(self, other: "Table") -> "Table":
        """With the columns of `other`, in its order."""
        if set(other.names) <= set(self.names):
            return Table(self.values[:, [self.names.index(name) for name in other.names]], other.names)
        raise InputError(f"The reference lacks the column {min(set(other.names) - set(self.names))!r}.")


def data_of(dataset: "Dataset") -> Any:
    """A file's documents as `discover` takes them. Features are word counts only if they are mostly zeros."""
    features, names = dataset.features, dataset.layout.features
    if features is None or (not names and 4 * features.count_nonzero() < features.shape[0] * features.shape[1]):
        return dataset.texts
    values = features if names else features.toarray()
    return Table(values, names or [f"feature {position + 1}" for position in range(values.shape[1])])


def is_table(data: Any) -> bool:
    if isinstance(data, Table):
        return True
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], list | tuple | np.ndarray)
    is_column_of_numbers = isinstance(data, np.ndarray) and data.dtype.kind in "iuf"
    return is_column_of_numbers or (len(getattr(data, "shape", ())) == 2 and not hasattr(data, "tocsr"))


def as_table(data: Any) -> Table:
    """Of a data frame, the numeric columns other than ids and topics, as in a file. Of an array, all."""
    table = data if isinstance(data, Table) else _from_frame(data) if hasattr(data, "columns") else _from_array(data)
    if np.isinf(table.values).any():
        raise InputError("The table contains infinity.")
    return table


def _from_array(data: Any) -> Table:
    try:
        values = np.array(data, np.float64, order="C")
    except (ValueError, TypeError):
        raise InputError("Give one column of texts, or a table of numbers.") from None
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or not values.shape[1]:
        raise InputError(f"A table needs rows and columns, but this has the shape {values.shape}.")
    if np.isnan(values).any():
        raise InputError("The array contains NaN. To have empty cells filled in, pass a data frame.")
    return Table(values, [f"column {position}" for position in range(values.shape[1])])


def _from_frame(frame: Any) -> Table:
    import pyarrow as pa

    from topicset.files.columns import feature_columns, likely_topics
    from topicset.files.numbers import numbers_of

    try:
        table = pa.table(frame.reset_index(drop=True) if hasattr(frame, "reset_index") else frame)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"Cannot read this data frame: {error}") from None
    if not (names := feature_columns(table, likely_topics(table))):
        raise InputError("This data frame has no column of numbers. For texts, pass their one column.")
    return Table(numbers_of(table, names, decimal_comma=False), names)
