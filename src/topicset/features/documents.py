"""Accept a caller's documents in any usual container, and hand on one of three forms: texts, a matrix or a frame."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.rows import Doubles, Integers, Rows, rows_from_matrix, stack_rows
from topicset.core.topic_sets import as_list, is_missing
from topicset.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa


class Matrix(NamedTuple):
    """Rows of numbers, whose columns go by position."""

    rows: Rows
    n_features: int
    array: Doubles | None = None  # the same numbers, if they came dense: 32 bits cannot tell 1.7e9 from 1.7e9 + 60

    @classmethod
    def stacked(cls, parts: Sequence["Matrix"]) -> "Matrix":
        arrays = [part.array for part in parts if part.array is not None]
        array = np.vstack(arrays) if len(arrays) == len(parts) else None
        return cls(stack_rows([part.rows for part in parts]), parts[0].n_features, array)

    def take(self, rows: Integers | slice) -> "Matrix":
        """The rows at some positions, or a run of them."""
        taken = self.rows.part(rows) if isinstance(rows, slice) else self.rows.take(rows)
        return Matrix(taken, self.n_features, None if self.array is None else self.array[rows])

    def to_array(self) -> Doubles:
        if self.array is not None:
            return self.array
        array = np.zeros((self.rows.n_rows, self.n_features))
        array[self.rows.entry_rows, self.rows.columns] = self.rows.values
        return array


class Frame(NamedTuple):
    """Rows of a table, whose columns go by name."""

    table: "pa.Table"

    @classmethod
    def of(cls, frame: Any) -> "Frame":
        """From a pandas, polars or Arrow table."""
        import pyarrow as pa

        try:
            if hasattr(frame, "reset_index"):
                table = pa.table([_from_pandas(column) for _, column in frame.items()], list(map(str, frame.columns)))
            else:
                table = pa.table(frame)
                table = table.cast(pa.schema(field.with_type(_without_views(field.type)) for field in table.schema))
        except (pa.ArrowException, ValueError, TypeError) as error:
            raise InputError(f"Cannot read this data frame: {error}") from None
        if repeated := [name for name, count in Counter(table.column_names).items() if count > 1]:
            raise InputError(f"This data frame has several columns called {repeated[0]!r}.")
        return cls(table)

    @classmethod
    def of_matrix(cls, matrix: Matrix, names: list[str]) -> "Frame":
        import pyarrow as pa

        return cls(pa.table(list(matrix.to_array().T), names))

    @classmethod
    def stacked(cls, parts: Sequence["Frame"]) -> "Frame":
        from topicset.files.cells import stacked_tables

        return cls(stacked_tables([part.table for part in parts]))

    def to_matrix(self) -> Matrix:
        return _as_matrix(np.array([column.to_numpy() for column in self.table.columns]).T)


Documents = list[str] | Matrix | Frame


def as_documents(documents: Any) -> Documents:
    """Texts as a list, in which a missing value is an empty text; a data frame as a `Frame`; or else a `Matrix`."""
    if type(documents) is not list:
        if isinstance(documents, Matrix | Frame):
            return documents
        if hasattr(documents, "columns"):
            return _from_frame(Frame.of(documents))
        if isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
            raise InputError("Give a list of texts, even for one document: [text].")
        if len(getattr(documents, "shape", ())) == 2:
            return _as_matrix(documents)
        documents = as_list(documents)
    try:
        longest = max(map(str.__len__, documents)) if documents else 0
    except TypeError:
        if all(isinstance(row, list | tuple | np.ndarray) for row in documents):
            return _as_matrix(documents)
        return as_documents([_as_text(position, text) for position, text in enumerate(documents)])
    if longest > limits.DOCUMENT_SIZE:
        raise InputError(f"A text has {longest:,} characters; the limit is {limits.DOCUMENT_SIZE:,}.")
    return documents


def as_texts(column: Any) -> list[str]:
    """`as_documents`, for a caller that must give texts."""
    if not isinstance(texts := as_documents(column), list):
        raise InputError("Give one column of texts, not a matrix.")
    return texts


def texts_at(column: Any, positions: slice) -> list[str]:
    """A few texts of a list or an Arrow column. To slice with a step, Arrow would first join all its chunks."""
    if not hasattr(column, "to_pylist"):
        return as_texts(column[positions])
    return as_texts([column[position].as_py() for position in range(len(column))[positions]])


def count_of(documents: Documents) -> int:
    """How many documents there are."""
    if isinstance(documents, Matrix):
        return documents.rows.n_rows
    return len(documents.table if isinstance(documents, Frame) else documents)


def take(documents: Documents, positions: Integers) -> Documents:
    """The documents at some positions."""
    if isinstance(documents, Matrix):
        return documents.take(positions)
    if isinstance(documents, Frame):
        return Frame(documents.table.take(positions))
    return [documents[position] for position in positions.tolist()]


def stack_documents(parts: list[Any]) -> Any:
    """The documents of one part after another. The parts are all lists, Arrow columns, `Matrix`es or `Frame`s."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], Matrix | Frame):
        return parts[0].stacked(parts)
    if isinstance(parts[0], list):
        return list(chain.from_iterable(parts))
    import pyarrow as pa

    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def _from_pandas(column: Any) -> "pa.Array":
    """A column that mixes numbers and strings becomes text, as it would be in a file."""
    import pyarrow as pa

    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(column.map(str, na_action="ignore"), from_pandas=True)


def _without_views(kind: "pa.DataType") -> "pa.DataType":
    """polars gives its strings as views, which Arrow cannot take rows from."""
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type))
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _from_frame(frame: Frame) -> Documents:
    """A frame whose only column is of strings holds texts."""
    from topicset.files.cells import is_text

    if not 0 < frame.table.num_columns <= limits.COLUMNS:
        raise InputError(f"A data frame needs 1 to {limits.COLUMNS:,} columns; this has {frame.table.num_columns:,}.")
    first = frame.table.column(0)
    return as_documents(first) if frame.table.num_columns == 1 and is_text(first) else frame


def _as_text(position: int, text: object) -> str:
    if isinstance(text, str):
        return text
    if is_missing(text):
        return ""
    raise InputError(f"Texts must be strings, but the one at position {position} is {text!r:.60}.")


def _as_matrix(matrix: Any) -> Matrix:
    is_precise = not hasattr(matrix, "tocsr") and getattr(getattr(matrix, "dtype", None), "itemsize", 8) >= 8
    if not hasattr(matrix, "tocsr"):
        try:
            matrix = np.asarray(matrix, np.float64)
        except (ValueError, TypeError):
            raise InputError("Give one column of texts, a data frame, or a matrix that holds only numbers.") from None
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= limits.FEATURES:
        raise InputError(
            f"A matrix needs rows of 1 to {limits.FEATURES:,} features; this has the shape {matrix.shape}."
        )
    return Matrix(rows_from_matrix(matrix), matrix.shape[1], matrix if is_precise else None)
