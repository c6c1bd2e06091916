"""Accept a caller's documents in any usual container, and hand on one of two forms."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.rows import Integers, Rows, rows_from_matrix
from topicset.core.topic_sets import as_list, checked_sets, listed_sets
from topicset.errors import InputError


class Matrix(NamedTuple):
    """Ready-made features."""

    rows: Rows
    n_features: int


Documents = list[str] | Matrix


def as_documents(documents: Any) -> Documents:
    """Texts as a list, in which a missing value is an empty text; or a matrix as rows."""
    if type(documents) is not list:
        if isinstance(documents, Matrix):
            return documents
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
    if isinstance(texts := as_documents(column), Matrix):
        raise InputError("Give one column of texts, not a matrix.")
    return texts


def count_of(documents: Documents) -> int:
    return documents.rows.n_rows if isinstance(documents, Matrix) else len(documents)


def take(documents: Documents, positions: Integers) -> Documents:
    if isinstance(documents, Matrix):
        return Matrix(documents.rows.take(positions), documents.n_features)
    return [documents[position] for position in positions.tolist()]


def tagged_documents(texts: Any, topics: Any) -> tuple[Any, list[Collection[str]], list[str], Integers]:
    """The documents whose topics are not None, their sets, the topics that occur (sorted), and their positions.

    An Arrow column of texts stays one, so that a large corpus is not in memory twice.
    """
    is_arrow = str(getattr(texts, "type", "")) in ("string", "large_string")
    documents = texts if is_arrow else as_documents(texts)
    sets = listed_sets(topics, "topics")
    if count_of(documents) != len(sets):
        raise InputError(f"There are {count_of(documents):,} documents but {len(sets):,} topic sets.")
    tagged = np.flatnonzero([topic_set is not None for topic_set in sets])
    if len(tagged) < len(sets):
        documents = texts.take(tagged) if is_arrow else take(documents, tagged)
        sets = [sets[at] for at in tagged]
    return documents, *checked_sets(sets, "topics"), tagged


def _as_text(position: int, text: object) -> str:
    if isinstance(text, str):
        return text
    if text is None or (isinstance(text, float) and text != text) or type(text).__name__ == "NAType":
        return ""
    raise InputError(f"Texts must be strings, but the one at position {position} is {text!r:.60}.")


def _as_matrix(matrix: Any) -> Matrix:
    if not hasattr(matrix, "tocsr"):
        try:
            matrix = np.asarray(matrix, np.float64)
        except (ValueError, TypeError):
            raise InputError("Give one column of texts, or a matrix that holds only numbers.") from None
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= limits.FEATURES:
        raise InputError(
            f"A matrix needs rows of 1 to {limits.FEATURES:,} features; this has the shape {matrix.shape}."
        )
    return Matrix(rows_from_matrix(matrix), matrix.shape[1])
