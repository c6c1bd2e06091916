"""Accept a caller's numeric table in any usual container."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from topicset.core.rows import Doubles
from topicset.core.shards import Shards
from topicset.errors import InputError
from topicset.features.documents import Matrix

if TYPE_CHECKING:
    from topicset.files.dataset import Dataset


@dataclass(frozen=True)
class Table:
    values: Doubles  # NaN only for a data frame's empty cells
    names: list[str]

    def with_columns(self, names: list[str]) -> "Table":
        _check_columns(names, self.names)
        return self if names == self.names else Table(self.values[:, list(map(self.names.index, names))], names)


def completed(values: Shards[Doubles]) -> Shards[Doubles]:
    """Each empty cell filled in from the row's other cells, by regression, so that it does not stand out."""
    n_rows = values.total(len)
    counts, sums = values.total(_filled)
    if (counts == n_rows).all():
        return values
    products = values.total(_products, means := sums / np.maximum(counts, 1))
    deviations = np.sqrt(np.diag(products) / np.maximum(counts, 1))
    scales = np.where(deviations > 0, deviations, 1)
    precision = np.linalg.inv(products / np.outer(scales, scales) / n_rows + 0.01 * np.eye(len(means)))
    return values.map(_predicted, means, -precision / np.diag(precision) * deviations / scales[:, None])


def _filled(values: Doubles) -> Doubles:
    filled = ~np.isnan(values)
    return np.array([filled.sum(axis=0), values.sum(axis=0, where=filled)])


def _products(values: Doubles, means: Doubles) -> Doubles:
    centred = np.nan_to_num(values - means)
    return centred.T @ centred


def _predicted(values: Doubles, means: Doubles, slopes: Doubles) -> Doubles:
    """Without BLAS, whose rounding depends on where a row is, so that copies stay copies."""
    predictions = means + np.einsum("rc,cd->rd", np.nan_to_num(values - means), slopes)
    return np.where(np.isnan(values), predictions, values)


def data_of(dataset: "Dataset") -> Any:
    """A file's documents as `discover` takes them. Features are word counts only if they are mostly zeros."""
    features = dataset.features
    names = dataset.layout.features
    if features is None or (
        hasattr(features, "tocsr") and 4 * features.count_nonzero() < features.shape[0] * features.shape[1]
    ):
        return dataset.texts
    values = features if isinstance(features, np.ndarray) else features.toarray()
    return Table(values, names or [f"feature {position + 1}" for position in range(values.shape[1])])


def is_table(data: Any) -> bool:
    if isinstance(data, Table | Matrix):
        return isinstance(data, Table)
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], list | tuple | np.ndarray)
    is_column_of_numbers = isinstance(data, np.ndarray) and data.dtype.kind in "iuf"
    return is_column_of_numbers or (len(getattr(data, "shape", ())) == 2 and not hasattr(data, "tocsr"))


def as_table(data: Any, names: list[str] | None = None) -> Table:
    """The named columns. By default all of an array's, and a data frame's numeric ones other than ids and topics."""
    if hasattr(data, "columns"):
        table = _from_frame(data, names)
    else:
        table = data if isinstance(data, Table) else _from_array(data)
        table = table.with_columns(names or table.names)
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


def _check_columns(wanted: list[str], names: list[str]) -> None:
    if missing := set(wanted) - set(names):
        raise InputError(f"The reference, or a part of the data, lacks the column {min(missing)!r}.")


def _from_frame(frame: Any, names: list[str] | None) -> Table:
    import pyarrow as pa

    from topicset.files.column_kinds import column_kinds
    from topicset.files.columns import free_columns, likely_topics
    from topicset.files.numbers import numbers_of

    try:
        table = pa.table(frame.reset_index(drop=True) if hasattr(frame, "reset_index") else frame)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"Cannot read this data frame: {error}") from None
    if not (names := names or column_kinds(table, free_columns(table, likely_topics(table))).numbers):
        raise InputError("This data frame has no column of numbers. For texts, pass their one column.")
    _check_columns(names, table.column_names)
    return Table(numbers_of(table, names, decimal_comma=False), names)
