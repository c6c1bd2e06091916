"""Accept a caller's topics and weights in any usual form, and keep the documents that can be learnt from."""

import re
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.core.topic_sets import TopicSets, as_list, checked_sets, is_missing, listed_sets
from topicset.errors import InputError
from topicset.features.documents import as_documents, count_of, take


class TrainingDocuments(NamedTuple):
    """The documents that have weight: the tagged ones, and then the others."""

    documents: Any  # `Documents`; or an Arrow column of texts, so that a large corpus is not in memory twice
    sets: TopicSets
    topics: list[Any]  # those that occur, sorted
    positions: Integers  # among the caller's documents
    weights: Doubles | None  # with a mean of 1; None if all are equal
    untagged: Any  # texts, like `documents`; None if those are not texts


def tagged_documents(texts: Any, topics: Any, sample_weight: Any = None) -> TrainingDocuments:
    """Check the arguments of `Tagger.fit` against each other."""
    is_arrow = str(getattr(texts, "type", "")) in ("string", "large_string")
    documents = texts if is_arrow else as_documents(texts)
    sets: list[Any] = [None] * count_of(documents) if topics is None else topic_sets(topics)
    if count_of(documents) != len(sets):
        raise InputError(f"There are {count_of(documents):,} documents but {len(sets):,} topic sets.")
    weights = _checked_weights(sample_weight, len(sets))
    is_tagged = np.array([topic_set is not None for topic_set in sets], np.bool_)
    positions = np.flatnonzero(is_tagged & (weights > 0))
    others = np.flatnonzero(~is_tagged & (weights > 0))
    untagged = texts.take(others) if is_arrow else take(documents, others) if isinstance(documents, list) else None
    if len(positions) < len(sets):
        documents = texts.take(positions) if is_arrow else take(documents, positions)
        sets = [sets[position] for position in positions.tolist()]
        weights = weights[positions]
    named, names = checked_sets(sets, "topics")
    relative = weights / weights.mean() if len(weights) and np.ptp(weights) else None
    return TrainingDocuments(documents, TopicSets.from_names(named, names), names, positions, relative, untagged)


def topic_sets(topics: Any) -> list[Any]:
    """A collection of topics for each document, or None for one that is not tagged yet."""
    if len(getattr(topics, "shape", ())) == 2 and (sets := _from_table(topics)) is not None:
        return sets
    listed = listed_sets(topics, "topics")
    if _are_marks(listed):
        return topic_sets(np.array(listed))
    if set(map(type, listed)) <= {list, tuple, set, type(None)}:
        return listed
    return _from_column(listed)


def _are_marks(rows: list[Any]) -> bool:
    """Whether these are the rows of a 0/1 matrix. As sets, they would be of two topics called 0 and 1."""
    if not rows or not all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows):
        return False
    return all(isinstance(mark, Real | np.bool_) and mark in (0, 1) for row in rows for mark in row)


def _from_column(column: list[Any]) -> list[Any]:
    """A string is one topic. One that joins others, as a spreadsheet's cell may, would be learnt as yet another."""
    names = {name for name in column if isinstance(name, str)}
    for name in sorted(names):
        parts = {part.strip(" '\"") for part in re.split(r"[;,|]", name.strip("[]"))}
        if name.startswith(("['", '["')) or (len(parts) > 1 and parts <= names):
            raise InputError(
                f"The topic {name!r:.60} looks like several. Give each document a list, as topicset.read does."
            )
    return list(map(_as_set, column))


def _as_set(topics: Any) -> Any:
    if is_missing(topics) or (isinstance(topics, str) and not topics.strip()):
        return None
    if isinstance(topics, str | Integral | np.bool_):
        return [topics]
    if isinstance(topics, Real) and float(topics).is_integer():  # a column of integers with gaps holds floats
        return [int(float(topics))]
    return topics


def _from_table(table: Any) -> list[Any] | None:
    """The sets of a 0/1 frame or matrix, or of a single column. None for an array whose rows list their topics."""
    if hasattr(table, "tocsr"):
        _check_marks(table.tocsr().data)
        return TopicSets.from_matrix(table.tocsr()).named(range(table.shape[1]))
    names = getattr(table, "column_names", None) or list(getattr(table, "columns", ()))
    if names:
        columns = [as_list(table[name]) for name in names]
        if len(columns) == 1 and not all(is_missing(mark) or mark in (0, 1) for mark in columns[0]):
            return _from_column(columns[0])
        marks = np.array([[np.nan if is_missing(mark) else mark for mark in column] for column in columns], object).T
    elif table.shape[1] == 1:
        return _from_column(table[:, 0].tolist())
    elif table.dtype.kind in "biuf":
        marks = table
    else:
        return None
    is_given = marks == marks
    _check_marks(marks[is_given])
    sets = TopicSets.from_matrix(marks == 1).named(names or range(table.shape[1]))
    return [topics if is_tagged else None for topics, is_tagged in zip(sets, is_given.any(axis=1), strict=True)]


def _check_marks(marks: Any) -> None:
    if not ((marks == 0) | (marks == 1)).all():
        raise InputError("A table of topics must have a column for each topic, holding only 0 and 1.")


def _checked_weights(sample_weight: Any, n_documents: int) -> Doubles:
    if sample_weight is None:
        return np.ones(n_documents)
    try:
        weights = np.array(as_list(sample_weight), np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold a number for each document.") from None
    if weights.shape != (n_documents,):
        raise InputError(f"There are {n_documents:,} documents, but sample_weight has the shape {weights.shape}.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("Sample weights must be finite, and not negative.")
    return weights
