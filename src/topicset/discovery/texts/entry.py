"""The way into the text searches: from a caller's parts to described candidates."""

from typing import Any

import numpy as np

from topicset.core.rows import Floats, Integers, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.groups import Group, Groups
from topicset.discovery.inputs import SearchInput, as_data
from topicset.discovery.table_input import check_kind, is_table
from topicset.discovery.texts.corpus import Corpus
from topicset.discovery.texts.discovery import find_candidates
from topicset.discovery.texts.keywords import KEYWORDS, MEMBERS_READ, keywords, word_gains
from topicset.discovery.texts.phrases import Terms, read_terms
from topicset.discovery.texts.words import frequencies, presence
from topicset.errors import InputError
from topicset.features.documents import Matrix
from topicset.features.embeddings import embedded
from topicset.features.encoder import Encoder
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.counting import count_words
from topicset.features.text.vocabulary import Vocabulary

_EXAMPLES = 3
_TEXTS_PER_FETCH = 1000
_RELATIVE_TO = "texts whose words and fixed phrases are all drawn independently from one distribution"


def search_texts(
    batch: SearchInput, known: SearchInput | None, embeddings: str | None, alpha: float, run: Run
) -> Groups:
    """The groups and leads in texts or word counts, each described. Members are positions among all rows of `batch`."""
    encoder = None if embeddings is None else Encoder(embeddings)
    vocabulary, corpus = corpus_of(batch, known, encoder, run)

    def terms_of(searched: Corpus) -> Terms:
        if vocabulary is None:
            return Terms(searched.present)
        return read_terms(batch.texts_at(searched.positions), searched.present, vocabulary, encoder, run.n_jobs)

    candidates, smallest_provable = find_candidates(corpus, batch.n_rows, terms_of, alpha, run)
    topics = known.topics if known else ()
    overall_frequencies = corpus.total(_frequencies)
    n_rows = batch.n_rows + (known.n_rows if known else 0)
    result = Groups(smallest_provable=smallest_provable, relative_to=None if known else _RELATIVE_TO)
    for members, score, p_value, topic in candidates:
        gains = word_gains(corpus.total(_frequencies, members), len(members), overall_frequencies, n_rows)
        if vocabulary is None:
            words = [f"feature {column}" for column in np.argsort(-gains)[:KEYWORDS] if gains[column]]
            examples = []
        else:
            typical = _distinct_messages(batch, members, vocabulary.cleaner)
            words = keywords(typical, gains, vocabulary)
            examples = typical[:_EXAMPLES]
        surge_in = topics[topic] if topics and topic is not None else None
        listed = result if p_value <= alpha else result.leads
        listed.append(Group(members, score, p_value, ", ".join(words), words, examples, surge_in=surge_in))
    return result


def corpus_of(
    batch: SearchInput, known: SearchInput | None, encoder: Encoder | None, run: Run
) -> tuple[Vocabulary | None, Shards[Corpus]]:
    """The words of the batch and its reference together, with their vocabulary if they came as texts."""
    sides = [batch, known] if known else [batch]
    data = batch.data.each([part for side in sides for part in side.data.items])
    sets = Shards[TopicSets | None]([part_sets for side in sides for part_sets in side.sets])
    firsts = Shards[int](np.cumsum([0, *(size for side in sides for size in side.sizes)])[:-1].tolist())
    vocabulary = None
    vectors = Shards[Any]([None])
    if batch.schema.kind is Matrix:
        rows = data.map(_rows, batch.schema.n_features)
        n_words = batch.schema.n_features
    else:
        vocabulary, rows = count_words(data.map(_checked_texts), run)
        n_words = max(len(vocabulary), 1)
        if encoder is not None:
            vectors = embedded(data, encoder, vocabulary.cleaner, run)
    return vocabulary, rows.map(_corpus, n_words, firsts, sets, vectors).regrouped(Corpus.joined)


def _frequencies(shard: Corpus, positions: Integers | None = None) -> Integers:
    """The documents that have each word: of all, or of those at these positions."""
    return frequencies(shard.present if positions is None else shard.present[np.isin(shard.positions, positions)])


def _distinct_messages(batch: SearchInput, rows: Integers, cleaner: Cleaner) -> list[str]:
    """The first few different texts among these rows, without their markup, signatures and quoted replies."""
    messages = dict[str, None]()
    for start in range(0, len(rows), _TEXTS_PER_FETCH):
        messages |= dict.fromkeys(cleaner.plain(batch.texts_at(rows[start : start + _TEXTS_PER_FETCH])))
        if len(messages) >= MEMBERS_READ:
            break
    return list(messages)[:MEMBERS_READ]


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
    sets = sets or TopicSets.empty(rows.n_rows)
    vectors = np.empty((rows.n_rows, 0), np.float32) if vectors is None else vectors
    return Corpus(first + np.arange(rows.n_rows), presence(rows.to_scipy(n_words)), sets, vectors)
