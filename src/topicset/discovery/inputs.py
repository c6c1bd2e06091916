"""From a caller's parts, of any number and size, to what a search takes: one shard for each worker."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Floats, Integers, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.corpus import Corpus
from topicset.errors import InputError
from topicset.features.columns.table import Table, as_table, completed, is_table
from topicset.features.documents import Matrix, as_documents
from topicset.features.embeddings import embedded
from topicset.features.encoder import Encoder
from topicset.features.text.counting import count_words
from topicset.features.text.vocabulary import Vocabulary

_TEXTS_PER_FETCH = 1000


class Schema(NamedTuple):
    """What kind of data a search is given, and its columns."""

    kind: type  # `list` for texts, `Matrix` or `Table`
    names: list[str]  # of a table's columns
    n_features: int = 0  # of a matrix


class SearchInput(NamedTuple):
    """The batch or its reference, in the parts that have rows.

    The largest gives the schema, since a few rows may not show which columns are numbers.
    """

    data: Shards[Any]
    sets: Sequence[Any]  # for each part, its `TopicSets` as an item of `Shards`, or None
    sizes: list[int]
    schema: Schema

    @classmethod
    def of(cls, data: Shards[Any], sets: Shards[TopicSets] | None = None) -> "SearchInput":
        """Measure the parts, and check that `sets` has a topic set for each row."""
        sizes = data.gather(_count)
        if sets is not None and (n_sets := sets.gather(_count)) != sizes:
            where = ", or they are in other parts" if len(sizes) > 1 or len(n_sets) > 1 else ""
            raise InputError(f"The reference has {sum(sizes):,} documents but {sum(n_sets):,} topic sets{where}.")
        filled = np.flatnonzero(sizes).tolist()
        schema = Schema(list, [])
        if filled:
            largest = int(np.argmax(sizes))
            [schema] = _selected_parts(data, [largest]).gather(_schema_of)
        filled_sets = [None if sets is None else sets.items[part] for part in filled]
        return cls(_selected_parts(data, filled), filled_sets, [sizes[part] for part in filled], schema)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes)


def as_data(data: Any) -> Any:
    """A caller's data as a `Table`, a `Matrix` of word counts or a list of texts."""
    if is_table(data):
        return as_table(data)
    documents = as_documents(data)
    if isinstance(documents, Matrix) and (documents.rows.values < 0).any():
        raise InputError("A sparse matrix is read as word counts, but this has negative values. Pass it as an array.")
    return documents


def table_of(search_input: SearchInput, schema: Schema) -> Spread[Doubles]:
    """The numbers in the columns of `schema`, with empty cells filled in."""
    values = search_input.data.map(_values, schema.names).regrouped(np.vstack)
    return Spread.of(completed(values))


def corpus_of(
    batch: SearchInput, known: SearchInput | None, embeddings: str | None, run: Run
) -> tuple[Vocabulary | None, Shards[Corpus]]:
    """The word counts of the batch and its reference together, with their vocabulary if they came as texts."""
    data, firsts, sets = _interleaved([batch, known] if known else [batch])
    vocabulary = None
    vectors = Shards[Any]([None])
    if batch.schema.kind is Matrix:
        rows = data.map(_rows, batch.schema.n_features)
        n_words = batch.schema.n_features
    else:
        vocabulary, rows = count_words(data.map(_checked_texts), run)
        n_words = max(len(vocabulary), 1)
    if embeddings is not None:
        vectors = embedded(data, Encoder(embeddings), run)
    return vocabulary, rows.map(_corpus, n_words, firsts, sets, vectors).regrouped(Corpus.joined)


def distinct_texts(search_input: SearchInput, rows: Integers, count: int) -> list[str]:
    """The first `count` different texts among these rows."""
    firsts = np.cumsum([0, *search_input.sizes])
    texts = dict[str, None]()
    for start in range(0, len(rows), _TEXTS_PER_FETCH):
        fetched = Spread(search_input.data, firsts).at(_texts_at, rows[start : start + _TEXTS_PER_FETCH])
        texts |= dict.fromkeys(fetched)
        if len(texts) >= count:
            break
    return list(texts)[:count]


def _selected_parts(data: Shards[Any], positions: list[int]) -> Shards[Any]:
    return data.each([data.items[part] for part in positions])


def _interleaved(inputs: list[SearchInput]) -> tuple[Shards[Any], Shards[int], Shards[TopicSets | None]]:
    """All parts, their first places and their topics, in an order that gives each worker its share of both inputs."""
    items = [item for search_input in inputs for item in search_input.data.items]
    sets = [part_sets for search_input in inputs for part_sets in search_input.sets]
    firsts = list(accumulate((size for search_input in inputs for size in search_input.sizes), initial=0))
    part_counts = [len(search_input.sizes) for search_input in inputs]
    relative_positions = [(part + 0.5) / n_parts for n_parts in part_counts for part in range(n_parts)]
    order = np.argsort(relative_positions, kind="stable")
    data = inputs[0].data.each([items[part] for part in order])
    return data, Shards([firsts[part] for part in order]), Shards([sets[part] for part in order])


def _count(part: Any) -> int:
    if isinstance(part, Matrix):
        return part.rows.n_rows
    if isinstance(part, TopicSets):
        return len(part.starts) - 1
    rows = part.values if isinstance(part, Table) else part
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(rows)


def _schema_of(part: Any) -> Schema:
    data = as_data(part)
    return Schema(type(data), getattr(data, "names", []), getattr(data, "n_features", 0))


def _values(part: Any, names: list[str]) -> Doubles:
    _check_kind(is_table(part))
    return as_table(part, names).values


def _rows(part: Any, n_features: int) -> Rows:
    matrix = as_data(part)
    _check_kind(isinstance(matrix, Matrix))
    if matrix.n_features != n_features:
        raise InputError(f"The data has {n_features:,} features, and the reference or a part {matrix.n_features:,}.")
    return matrix.rows


def _checked_texts(part: Any) -> Any:
    _check_kind(not (is_table(part) or isinstance(part, Matrix) or hasattr(part, "tocsr")))
    return part


def _check_kind(is_alike: bool) -> None:
    if not is_alike:
        raise InputError("All parts must be of the same kind: texts, word counts or a table.")


def _corpus(rows: Rows, n_words: int, first: int, sets: TopicSets | None, vectors: Floats | None) -> Corpus:
    sets = sets or TopicSets(np.zeros(rows.n_rows + 1, np.int64), np.empty(0, np.uint32))
    vectors = np.empty((rows.n_rows, 0), np.float32) if vectors is None else vectors
    return Corpus(first + np.arange(rows.n_rows), rows.to_scipy(n_words), sets, vectors)


def _texts_at(part: Any, rows: Integers) -> Any:
    texts = as_data(part) if len(rows) else []
    return np.array([texts[row] for row in rows.tolist()], object)
