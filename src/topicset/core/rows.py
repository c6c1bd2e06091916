"""Sparse feature rows: the one form in which documents reach a kernel."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import kernel
from topicset.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Indices = NDArray[np.uint32]  # unsigned, which spares kernels the test for a negative index
Flags = NDArray[np.bool_]


class Rows(NamedTuple):
    """Compressed sparse rows. A SciPy matrix takes longer to construct than a document takes to tag."""

    starts: Integers
    columns: Indices
    values: Floats

    @property
    def are_counts(self) -> bool:
        """Whether every value is a whole number, and none is negative."""
        return bool((self.values == np.abs(np.rint(self.values))).all())

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def entry_rows(self) -> Integers:
        """The row of each entry."""
        return np.repeat(np.arange(self.n_rows), np.diff(self.starts))

    def part(self, rows: slice) -> "Rows":
        """A run of consecutive rows, sharing their memory."""
        starts = self.starts[rows.start : rows.stop + 1]
        return Rows(starts - starts[0], self.columns[starts[0] : starts[-1]], self.values[starts[0] : starts[-1]])

    def take(self, rows: Integers) -> "Rows":
        starts, entries = select_runs(self.starts, rows)
        return Rows(starts, self.columns[entries], self.values[entries])

    def to_scipy(self, n_columns: int) -> "csr_array":
        from scipy.sparse import csr_array

        starts = self.starts.astype(np.int32) if self.starts[-1] < 2**31 else self.starts
        return csr_array((self.values, self.columns.view(np.int32), starts), shape=(self.n_rows, n_columns))


def rows_from_matrix(matrix: Any) -> Rows:
    """Copy a dense or sparse matrix of any layout and numeric type."""
    from scipy.sparse import csr_array

    with np.errstate(over="ignore"):
        sparse = csr_array(matrix, dtype=np.float32, copy=True)
    sparse.check_format()
    sparse.sum_duplicates()
    sparse.eliminate_zeros()
    if not np.isfinite(sparse.data).all():
        raise InputError("The features contain NaN, infinity or a number too large for 32 bits.")
    return Rows(sparse.indptr.astype(np.int64), sparse.indices.astype(np.uint32), sparse.data)


def stack_rows(parts: Sequence[Rows]) -> Rows:
    """The rows of one part after another."""
    return Rows(
        starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.values for part in parts]),
    )


def count_rows(rows: Rows) -> int:
    """`Rows.n_rows` as a function, to map over shards."""
    return rows.n_rows


def _join_columns(left: Rows, right: Rows) -> Rows:
    """Each row of `left` followed by the same row of `right`."""
    lengths = np.column_stack([np.diff(left.starts), np.diff(right.starts)]).ravel()
    is_left = np.repeat(np.tile([True, False], left.n_rows), lengths)
    joined = Rows(left.starts + right.starts, np.empty(len(is_left), np.uint32), np.empty(len(is_left), np.float32))
    for part, entries in (left, is_left), (right, ~is_left):
        joined.columns[entries] = part.columns
        joined.values[entries] = part.values
    return joined


def with_coordinates(rows: Rows, coordinates: Floats, first: int, filled: Flags | None = None) -> Rows:
    """Each row followed, from column `first`, by all its coordinates. Rows that are not `filled` get none."""
    n_rows, width = coordinates.shape
    if not width:
        return rows
    filled = np.ones(n_rows, np.bool_) if filled is None else filled
    columns = np.tile(np.arange(first, first + width, dtype=np.uint32), int(filled.sum()))
    return _join_columns(rows, Rows(starts_of(filled * width), columns, coordinates[filled].ravel()))


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row of a dense matrix to unit length. A row of zeros stays so."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def starts_of(lengths: NDArray[np.integer[Any] | np.bool_]) -> Integers:
    """Where each of some consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def select_runs(starts: Integers, chosen: Integers) -> tuple[Integers, Integers]:
    """The starts of the chosen runs once they are packed together, and where their entries are now."""
    lengths = starts[chosen + 1] - starts[chosen]
    packed = starts_of(lengths)
    return packed, np.repeat(starts[chosen] - packed[:-1], lengths) + np.arange(packed[-1])


@kernel
def squared_lengths(rows: Rows, scales: Floats) -> Doubles:
    """Of the rows, once each column is multiplied by its scale."""
    lengths = np.empty(len(rows.starts) - 1)
    for row in range(len(lengths)):
        length = 0.0
        for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            length += np.float64(rows.values[entry] * scales[rows.columns[entry]]) ** 2
        lengths[row] = length
    return lengths


@kernel
def column_totals(rows: Rows, chosen: Flags, n_columns: int) -> Doubles:
    """For each column, how many of the chosen rows have it, and the sum of its squares in them: columns x 2."""
    totals = np.zeros((n_columns, 2))
    for row in range(len(chosen)):
        for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1] if chosen[row] else 0)):
            totals[rows.columns[entry], 0] += 1
            totals[rows.columns[entry], 1] += np.float64(rows.values[entry]) ** 2
    return totals


def document_frequencies(rows: Rows, n_columns: int) -> Doubles:
    """How many rows have each column."""
    return column_totals(rows, np.ones(rows.n_rows, np.bool_), n_columns)[:, 0]


def fingerprints(rows: Rows, n_columns: int = 2**32, *, with_values: bool = True) -> NDArray[np.uint64]:
    """A hash of each row's first `n_columns` columns, that ignores the order of its entries."""
    return _fingerprints(rows, n_columns, with_values)


@kernel
def _fingerprints(rows: Rows, n_columns: int, with_values: bool) -> NDArray[np.uint64]:
    hashes = np.zeros(len(rows.starts) - 1, np.uint64)
    bits = rows.values.view(np.uint32)
    for row in range(len(hashes)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            value = np.uint64(rows.columns[entry]) << np.uint64(32) | np.uint64(bits[entry] if with_values else 1)
            for _ in range(2):
                value = (value ^ value >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
            if rows.columns[entry] < n_columns:
                hashes[row] += value ^ value >> np.uint64(29)
    return hashes
