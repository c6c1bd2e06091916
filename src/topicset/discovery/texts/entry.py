"""The way into the text searches: from a caller's parts to described candidates."""

from itertools import accumulate
from typing import Any

import numpy as np

from topicset.core.rows import Floats, Integers, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.groups import Group, SearchResult
from topicset.discovery.inputs import SearchInput, as_data, check_kind
from topicset.discovery.search.spread import Spread
from topicset.discovery.table_input import is_table
from topicset.discovery.texts.corpus import Corpus
from topicset.discovery.texts.discovery import find_groups
from topicset.discovery.texts.keywords import KEYWORDS, MEMBERS_READ, keywords, word_gains
from topicset.errors import InputError
from topicset.features.documents import Matrix
from topicset.features.embeddings import embedded
from topicset.features.encoder import Encoder
from topicset.features.text.counting import count_words
from topicset.features.text.vocabulary import Vocabulary

_EXAMPLES = 3
_TEXTS_PER_FETCH = 1000


def search_texts(
    batch: SearchInput, known: SearchInput | None, embeddings: str | None, alpha: float, run: Run
) -> SearchResult:
    """The candidates in texts or word counts, each described. Members are positions among all rows of `batch`."""
    vocabulary, corpus = corpus_of(batch, known, embeddings, run)
    groups = []
    overall_frequencies = corpus.total(Corpus.frequencies)
    n_rows = batch.n_rows + (known.n_rows if known else 0)
    for members, score, p_value in find_groups(corpus, batch.n_rows, alpha, run):
        member_frequencies = corpus.total(Corpus.frequencies, members)
        gains = word_gains(member_frequencies, len(members), overall_frequencies, n_rows)
        if vocabulary is None:
            words = [f"feature {column}" for column in np.argsort(-gains)[:KEYWORDS] if gains[column]]
            examples = []
        else:
            typical = distinct_texts(batch, members, MEMBERS_READ)
            words = keywords(typical, gains, vocabulary)
            examples = typical[:_EXAMPLES]
        groups.append(Group(members, score, p_value, ", ".join(words), words, examples))
    return SearchResult(groups)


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
            vectors = embedded(data, Encoder(embeddings), vocabulary.cleaner, run)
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


def _rows(part: Any, n_features: int) -> Rows:
    matrix = as_data(part)
    check_kind(isinstance(matrix, Matrix))
    if matrix.n_features != n_features:
        raise InputError(f"The data has {n_features:,} features, and the reference or a part {matrix.n_features:,}.")
    return matrix.rows


def _checked_texts(part: Any) -> Any:
    check_kind(not (is_table(part) or isinstance(part, Matrix) or hasattr(part, "tocsr")))
    return part


def _corpus(rows: Rows, n_words: int, first: int, sets: TopicSets | None, vectors: Floats | None) -> Corpus:
    sets = sets or TopicSets(np.zeros(rows.n_rows + 1, np.int64), np.empty(0, np.uint32))
    vectors = np.empty((rows.n_rows, 0), np.float32) if vectors is None else vectors
    return Corpus(first + np.arange(rows.n_rows), rows.to_scipy(n_words), sets, vectors)


def _texts_at(part: Any, rows: Integers) -> Any:
    texts = as_data(part) if len(rows) else []
    return np.array([texts[row] for row in rows.tolist()], object)
