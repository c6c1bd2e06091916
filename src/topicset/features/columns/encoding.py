"""Turn a table's rows into features that a linear scorer can learn curves, thresholds and categories from.

Sparse features play the part of words:

- a number is shared between the two nearest of a few *knots*, at its column's quantiles. This is a linear spline;
- an empty cell, and each category, has a feature of its own;
- a time is a number, and its hour, weekday and month are categories.

The numbers follow once more as coordinates, standardised, so that a straight line takes only one weight.
"""

import hashlib
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows
from topicset.features.text.tokenizer import Hashes
from topicset.files.model_file import Contents, require

if TYPE_CHECKING:
    from topicset.features.columns.schema import TypedColumns

_MOST_KNOTS = 12
_ROWS_PER_KNOT = 25
_FARTHEST = 6.0  # standard deviations; one cell of 9999 must not outweigh its row
_TAIL = 0.01  # of a column, at each end, that its mean and deviation do not depend on
_CALENDAR = 3  # categories of a time
_REMEMBERED_CATEGORIES = 10_000  # whose hashes are kept, since every batch has much the same ones
_AS_DIGITS = {"true": "1", "false": "0"}  # as another export of the same column may have them


class TableEncoding(NamedTuple):
    """The features are each spline's knots and its empty cell; then the categories; then the coordinates."""

    means: Doubles  # of each number and time
    deviations: Doubles
    knots: Doubles  # splines x knots, standardised and rising. A column with few values repeats the last
    n_coordinates: int
    categories: Hashes  # sorted
    category_sources: Indices  # the column of each, counted as in `TableSchema.used`

    @classmethod
    def fit(cls, cells: "TypedColumns", *, with_coordinates: bool) -> "TableEncoding":
        """Find the knots, and the categories that occur more than once."""
        values = _continuous(cells)
        values[:, np.isnan(values).all(axis=0)] = 0
        low, high = _quantiles(values, np.array([_TAIL, 1 - _TAIL]))
        trimmed = np.where(low < high, values.clip(low, high), values)
        means = np.nanmean(trimmed, axis=0)
        deviations = np.nanstd(trimmed, axis=0)
        deviations[deviations <= 1e-12 * np.abs(means)] = 1
        n_knots = int(np.clip(len(values) // _ROWS_PER_KNOT, 3, _MOST_KNOTS))
        knots = _quantiles((trimmed - means) / deviations, np.linspace(0, 1, n_knots)).T
        for row in knots:
            distinct = np.unique(row)
            row[:] = np.pad(distinct, (0, n_knots - len(distinct)), "edge")

        hashes, sources = _categorical(cells)
        categories, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
        kept = counts > 1
        n_coordinates = cells.numbers.shape[1] if with_coordinates else 0
        category_sources = sources[firsts[kept] % max(len(sources), 1)]
        return cls(means, deviations, np.ascontiguousarray(knots), n_coordinates, categories[kept], category_sources)

    @property
    def n_sparse(self) -> int:
        """How many features there are before the coordinates."""
        return self.knots.size + len(self.knots) + len(self.categories)

    def encode(self, cells: "TypedColumns") -> tuple[Rows, Floats, Indices]:
        """The sparse features, the coordinates, and how many of each row's categories are unknown."""
        standardised = (_continuous(cells) - self.means) / self.deviations
        hashes, _ = _categorical(cells)
        positions = np.searchsorted(self.categories, hashes)
        is_known = np.append(self.categories, np.uint64(0))[positions] == hashes
        rows = _sparse_rows(standardised, self.knots, np.where(is_known, positions, -1))
        coordinates = np.nan_to_num(standardised[:, : self.n_coordinates]).clip(-_FARTHEST, _FARTHEST)
        n_unknown = (~is_known[:, : len(cells.categories)]).sum(axis=1, dtype=np.uint32)  # a new month is no surprise
        return rows, coordinates.astype(np.float32), n_unknown

    def sources(self, n_numbers: int, n_categories: int) -> Integers:
        """The column that each feature comes from, counted as in `TableSchema.used`."""
        splines = np.arange(len(self.knots))
        splines[n_numbers:] += n_categories
        parts = np.repeat(splines, self.knots.shape[1] + 1), self.category_sources, np.arange(self.n_coordinates)
        return np.concatenate(parts, dtype=np.int64)

    def store(self, contents: Contents) -> None:
        contents.values["coordinates"] = self.n_coordinates
        # As bits, since a column may be in units past the range that the file allows for weights.
        contents.arrays["table.standards"] = np.array([self.means, self.deviations]).view(np.int64)
        contents.arrays["table.knots"] = self.knots
        contents.arrays["table.categories"] = self.categories
        contents.arrays["table.category_sources"] = self.category_sources

    @classmethod
    def restore(cls, contents: Contents) -> "TableEncoding":
        knots = contents.array("table.knots", np.float64, None, None)
        means, deviations = contents.array("table.standards", np.int64, 2, len(knots)).view(np.float64)
        categories = contents.array("table.categories", np.uint64, None)
        sources = contents.array("table.category_sources", np.uint32, len(categories))
        n_coordinates = contents.value("coordinates", int)
        is_sound = knots.shape[1] > 1 and 0 <= n_coordinates <= len(knots) and (deviations > 0).all()
        require(is_sound and np.isfinite(means).all(), "its table's encoding is malformed")
        return cls(means, deviations, knots, n_coordinates, categories, sources)


def _quantiles(values: Doubles, shares: Doubles) -> Doubles:
    """Shares x columns. `nanquantile` takes a column at a time, so it gets only those that have an empty cell."""
    has_empty = np.isnan(values).any(axis=0)
    quantiles = np.empty((len(shares), values.shape[1]))
    for columns, quantile in (~has_empty, np.quantile), (has_empty, np.nanquantile):
        if columns.any():
            quantiles[:, columns] = quantile(values[:, columns], shares, axis=0)
    return quantiles


def _continuous(cells: "TypedColumns") -> Doubles:
    return np.hstack([cells.numbers, cells.times])


def _categorical(cells: "TypedColumns") -> tuple[Hashes, Indices]:
    """A hash of each row's value for each categorical variable, and the column that each variable comes from."""
    variables = []
    for column in cells.categories:
        encoded = column.combine_chunks().dictionary_encode()
        digests = map(_digest, encoded.dictionary.to_pylist())
        variables.append(np.frombuffer(b"".join(digests), "<u8")[encoded.indices.to_numpy()])
    for seconds in np.nan_to_num(cells.times.T):
        months = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12
        variables += [values.astype(np.uint64) for values in (seconds // 3600 % 24, seconds // 86400 % 7, months)]
    n_rows, n_numbers = cells.numbers.shape
    hashes = np.array(variables, np.uint64).reshape(len(variables), n_rows).T
    salts = np.arange(1, len(variables) + 1, dtype=np.uint64) << np.uint64(32)
    n_variables = [1] * len(cells.categories) + [_CALENDAR] * cells.times.shape[1]
    sources = n_numbers + np.repeat(np.arange(len(n_variables)), n_variables)
    return np.ascontiguousarray(hashes + salts), sources.astype(np.uint32)


@lru_cache(_REMEMBERED_CATEGORIES)
def _digest(category: str) -> bytes:
    return hashlib.blake2b(_AS_DIGITS.get(category, category).encode(), digest_size=8).digest()


@kernel
def _sparse_rows(values: Doubles, knots: Doubles, categories: Integers) -> Rows:
    """Each row's spline and category features. `categories` has the number of each, or -1 if it is unknown."""
    n_splines, n_knots = knots.shape
    starts = np.zeros(len(values) + 1, np.int64)
    columns = np.empty(2 * values.size + categories.size, np.uint32)
    shares = np.ones(len(columns), np.float32)
    size = 0
    for row in range(len(values)):
        for spline in range(n_splines):
            value = values[row, spline]
            knot = n_knots if np.isnan(value) else 0
            while knot + 1 < n_knots and knots[spline, knot] < knots[spline, knot + 1] <= value:
                knot += 1
            columns[size] = spline * (n_knots + 1) + knot
            size += 1
            if knot + 1 < n_knots and knots[spline, knot] < value < knots[spline, knot + 1]:
                columns[size] = columns[size - 1] + 1
                shares[size] = (value - knots[spline, knot]) / (knots[spline, knot + 1] - knots[spline, knot])
                shares[size - 1] = 1 - shares[size]
                size += 1
        for variable in range(categories.shape[1]):
            if categories[row, variable] >= 0:
                columns[size] = n_splines * (n_knots + 1) + categories[row, variable]
                size += 1
        starts[row + 1] = size
    return Rows(starts, columns[:size], shares[:size])
