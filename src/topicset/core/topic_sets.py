"""Topic sets as numbers, for kernels and measures."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from topicset.core.rows import Flags, Floats, Indices, Integers, select_runs, starts_of
from topicset.errors import InputError

Entry = TypeVar("Entry")

_EXAMPLE = 'such as [["billing"], ["billing", "refund"], []]'


class TopicSets(NamedTuple):
    """Document i has the topics `topics[starts[i]:starts[i + 1]]`, each once."""

    starts: Integers
    topics: Indices

    @classmethod
    def from_matrix(cls, matrix: Any) -> "TopicSets":
        documents, topics = matrix.nonzero()
        return cls(starts_of(np.bincount(documents, minlength=matrix.shape[0])), topics.astype(np.uint32))

    @classmethod
    def empty(cls, n_documents: int) -> "TopicSets":
        return cls(np.zeros(n_documents + 1, np.int64), np.empty(0, np.uint32))

    @classmethod
    def one_each(cls, topics: Integers) -> "TopicSets":
        return cls(np.arange(len(topics) + 1), topics.astype(np.uint32))

    @classmethod
    def ranked(cls, scores: Floats, chosen: Flags) -> "TopicSets":
        """The chosen topics of each document, highest score first."""
        documents, topics = np.nonzero(chosen)
        order = np.lexsort((-scores[documents, topics], documents))
        return cls(starts_of(np.bincount(documents, minlength=len(chosen))), topics[order].astype(np.uint32))

    @classmethod
    def from_names(cls, sets: Sequence[Collection[Any]], names: Sequence[Any]) -> "TopicSets":
        """A topic's number is its place in `names`."""
        numbers = {name: number for number, name in enumerate(names)}
        documents = np.repeat(np.arange(len(sets)), np.fromiter(map(len, sets), np.int64, len(sets)))
        topics = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sets)), np.int64, len(documents))
        return cls.from_pairs(documents, topics, len(sets))

    @classmethod
    def from_pairs(cls, documents: Integers, topics: Integers, n_documents: int) -> "TopicSets":
        """The pairs may come in any order, and more than once."""
        pairs = np.sort(documents << 32 | topics)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        return cls(starts_of(np.bincount(pairs >> 32, minlength=n_documents)), pairs.astype(np.uint32))

    @property
    def sizes(self) -> Integers:
        return np.diff(self.starts)

    @property
    def documents(self) -> Integers:
        """The document of each entry in `topics`."""
        return np.repeat(np.arange(len(self.starts) - 1), self.sizes)

    @property
    def pairs(self) -> Integers:
        """Each entry's document and topic, as one number."""
        return self.documents << 32 | self.topics

    def take(self, documents: Integers) -> "TopicSets":
        starts, entries = select_runs(self.starts, documents)
        return TopicSets(starts, self.topics[entries])

    def keep(self, entries: Flags) -> "TopicSets":
        """With only the flagged entries of `topics`."""
        return TopicSets(starts_of(entries)[self.starts], self.topics[entries])

    def where(self, flags: Flags, others: "TopicSets") -> "TopicSets":
        """These sets for the flagged documents, and the `others` for the rest."""
        documents = np.arange(len(flags))
        return stack_sets([self, others]).take(np.where(flags, documents, len(flags) + documents))

    def firsts(self) -> "TopicSets":
        """With only the first topic of each set."""
        has_topic = self.sizes > 0
        return TopicSets(starts_of(has_topic), self.topics[self.starts[:-1][has_topic]])

    def is_in(self, others: "TopicSets") -> Flags:
        """Which entries of `topics` are also in the same document's other set."""
        return np.isin(self.pairs, others.pairs, assume_unique=True, kind="sort")

    def split(self, entries: list[Entry]) -> list[list[Entry]]:
        """Divide a list that is aligned with `topics` among the documents."""
        if len(self.starts) == 2:
            return [entries]
        with collector_paused():
            return [entries[start:end] for start, end in pairwise(self.starts.tolist())]

    def named(self, names: Sequence[Entry]) -> list[list[Entry]]:
        return self.split(list(map(names.__getitem__, self.topics.tolist())))

    def to_matrix(self, n_topics: int) -> Flags:
        matrix = np.zeros((len(self.starts) - 1, n_topics), np.bool_)
        matrix[self.documents, self.topics] = True
        return matrix


@contextmanager
def collector_paused() -> Iterator[None]:
    """A new list or dict for every document sets off the cycle collector so often that it takes most of the time."""
    collecting = gc.isenabled()
    if collecting:
        gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def stack_sets(parts: Sequence[TopicSets]) -> TopicSets:
    """The documents of one part after another."""
    sizes = np.concatenate([part.sizes for part in parts])
    return TopicSets(starts_of(sizes), np.concatenate([part.topics for part in parts]))


def as_list(column: Any) -> list[Any]:
    """The values of a list, an iterator, a NumPy array, or a pandas, polars or Arrow column."""
    for conversion in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, conversion):
            return list(getattr(column, conversion)())
    return list(column)


def is_missing(value: Any) -> bool:
    """Whether a value is how Python, NumPy or pandas marks an empty cell."""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def listed_sets(sets: Any, name: str) -> list[Any]:
    """A caller's column of topic sets as a list. `name` is the argument's, for a message."""
    if isinstance(sets, str | bytes | Mapping) or not isinstance(sets, Iterable):
        raise InputError(f"{name} must hold one collection of topics for each document, {_EXAMPLE}.")
    return as_list(sets)


def checked_sets(sets: Iterable[Collection[Any]], name: str) -> tuple[list[Collection[Any]], list[Any]]:
    """A caller's topic sets as a list, and the topics that occur in them, sorted: all names, or all integers."""
    listed = listed_sets(sets, name)
    for kind in set(map(type, listed)):
        if issubclass(kind, str | bytes | Mapping) or not issubclass(kind, Collection):
            position = list(map(type, listed)).index(kind)
            raise InputError(
                f"{name}[{position}] is {listed[position]!r:.60}. Give each document a list of topics, {_EXAMPLE}."
            )
    kinds = set(map(type, chain.from_iterable(listed)))
    if all(issubclass(kind, str) for kind in kinds):
        return listed, sorted(map(str, set(chain.from_iterable(listed))))
    if all(issubclass(kind, int | np.integer | np.bool_) for kind in kinds):
        return listed, sorted(map(int, set(chain.from_iterable(listed))))
    wrong = next(topic for topic in chain.from_iterable(listed) if not isinstance(topic, str))
    raise InputError(f"Topics must be strings, or else all integers, but {name} holds {wrong!r:.60}.")
