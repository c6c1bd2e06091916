"""Features from a table or a matrix: its columns matched to training's, and encoded unless they are word counts."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows, rows_from_matrix
from topicset.core.shards import Shards
from topicset.errors import InputError
from topicset.features.columns.encoding import TableEncoding
from topicset.features.documents import Frame, Matrix, as_documents, count_of, take
from topicset.features.weighting import UNSCALED, Scheme
from topicset.files.model_file import Contents, require

if TYPE_CHECKING:
    from topicset.features.columns.schema import TableSchema, TypedColumns

_SAMPLE_CELLS = 5_000_000
_SAMPLE_ROWS = 100_000
_FEWEST_WORDS = 10  # fewer columns are flags or ratings, not a vocabulary
_FEW_WORDS = 100  # fewer are a vocabulary only if they are counts, and none is mostly filled
_MOST_MEASUREMENTS = 2000  # more columns that are mostly 0 are a vocabulary, whatever they hold
_MEASURED_SHARE = 0.75  # of all values, by size; a vocabulary's commonest words hold less


class TableFeatures(NamedTuple):
    """How the rows of a `Frame` or a `Matrix` become features."""

    n_columns: int
    schema: "TableSchema | None" = None  # None for a matrix, whose columns go by position
    encoding: TableEncoding | None = None  # None for numbers that are used as they are

    @classmethod
    def fit(cls, documents: Shards[Any], scheme: Scheme) -> "TableFeatures":
        """Choose how to encode a table. Word counts and weights stay as they are; counts never get negative values."""
        sample: Matrix | Frame
        first = documents.gather(_without_rows)[0]
        if isinstance(first, Matrix):
            features = cls(first.n_features)
            sample = Matrix.stacked(_samples(documents, first.n_features))
            if _is_like_words(sample.rows, first.n_features):  # asked before it is made dense
                return features
        else:
            from topicset.features.columns.schema import TableSchema

            frame = Frame.stacked(_samples(documents, first.table.num_columns))
            features = cls(frame.table.num_columns, TableSchema.of(frame.table))
            sample = frame
        cells = features._cells(sample)
        numbers = cells.numbers
        if not (cells.categories or cells.times.size or np.isnan(numbers).any()):
            are_counts = (numbers == np.abs(np.rint(numbers))).all()
            is_sparse = 2 * np.count_nonzero(numbers) <= numbers.size
            if are_counts and scheme == "counts":
                return features
            if is_sparse and _is_like_words(rows_from_matrix(numbers), numbers.shape[1]):
                return features
        return features._replace(encoding=TableEncoding.fit(cells, with_coordinates=scheme not in UNSCALED))

    @property
    def n_sparse(self) -> int:
        """How many features there are before the coordinates."""
        if self.encoding is not None:
            return self.encoding.n_sparse
        return self.n_columns if self.schema is None else len(self.schema.numbers)

    def checked(self, documents: Matrix | Frame) -> Matrix | Frame:
        """The documents in the form of training's: columns without names go by position, and so do all for a matrix."""
        if isinstance(documents, Frame) and self.schema is not None:
            return documents
        matrix = documents.to_matrix() if isinstance(documents, Frame) else documents
        if matrix.n_features != self.n_columns:
            raise InputError(f"This model takes {self.n_columns:,} features, not {matrix.n_features:,}.")
        return matrix if self.schema is None else Frame.of_matrix(matrix, self.schema.columns)

    def encode(self, documents: Matrix | Frame) -> tuple[Rows, Floats, Indices]:
        """Rows of sparse features, which may be overwritten; the coordinates; and the count of unknown categories."""
        if self.encoding is not None:
            return self.encoding.encode(self._cells(documents))
        if isinstance(documents, Matrix):
            rows = documents.rows._replace(values=documents.rows.values.copy())
        else:
            rows = rows_from_matrix(np.nan_to_num(self._cells(documents).numbers))
        return rows, np.empty((rows.n_rows, 0), np.float32), np.zeros(rows.n_rows, np.uint32)

    def sources(self, documents: Matrix | Frame) -> Integers:
        """For each feature, the position among the documents' columns of the one that it comes from."""
        if self.schema is None or isinstance(documents, Matrix):
            return np.arange(self.n_columns) if self.encoding is None else self.encoding.sources(self.n_columns, 0)
        positions = np.array(self.schema.positions(documents.table))
        if self.encoding is None:
            return positions
        return positions[self.encoding.sources(len(self.schema.numbers), len(self.schema.categories))]

    def store(self, contents: Contents) -> None:
        contents.values["columns"] = self.n_columns
        for part in self.schema, self.encoding:
            if part is not None:
                part.store(contents)

    @classmethod
    def restore(cls, contents: Contents) -> "TableFeatures":
        features = cls(contents.value("columns", int))
        n_splines = n_used = features.n_columns
        if "table" in contents.values:
            from topicset.features.columns.schema import TableSchema

            schema = TableSchema.restore(contents)
            require(len(schema.columns) == features.n_columns, "its columns are malformed")
            features = features._replace(schema=schema)
            n_splines = len(schema.numbers) + len(schema.dates)
            n_used = len(schema.used)
        if "coordinates" in contents.values:
            encoding = TableEncoding.restore(contents)
            fits = len(encoding.knots) == n_splines and (encoding.category_sources < n_used).all()
            require(fits, "its table's encoding is malformed")
            features = features._replace(encoding=encoding)
        return features

    def _cells(self, documents: Matrix | Frame) -> "TypedColumns":
        from topicset.features.columns.schema import TypedColumns

        if isinstance(documents, Matrix):
            numbers: Doubles = documents.to_array()
            return TypedColumns(numbers, [], np.empty((len(numbers), 0)))
        assert self.schema is not None
        return self.schema.read(documents.table)


def _is_like_words(rows: Rows, n_columns: int) -> bool:
    """Whether the columns are many and mostly 0, and are not one-hot categories beside a few measurements."""
    if n_columns < _FEWEST_WORDS or 2 * len(rows.values) > rows.n_rows * n_columns:
        return False
    if n_columns > _MOST_MEASUREMENTS:
        return True
    is_mostly_filled = 2 * np.bincount(rows.columns, minlength=n_columns) > rows.n_rows
    if n_columns < _FEW_WORDS:
        return rows.are_counts and not is_mostly_filled.any()
    totals = np.bincount(rows.columns, np.abs(rows.values), n_columns)
    return bool(totals[is_mostly_filled].sum() <= _MEASURED_SHARE * totals.sum())


def _without_rows(documents: Any) -> Any:
    return take(as_documents(documents), np.empty(0, np.int64))


def _samples(documents: Shards[Any], n_columns: int) -> list[Any]:
    """Evenly spaced rows of each shard."""
    step = 1 + documents.total(count_of) // min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // n_columns, 1000))
    return documents.gather(lambda shard: take(shard, np.arange(0, count_of(shard), step)))
