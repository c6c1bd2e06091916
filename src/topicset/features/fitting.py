"""Learn a `Featurizer` from training documents, reading each once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Rows, count_rows, document_frequencies, with_coordinates
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.features.columns.table_features import TableFeatures
from topicset.features.documents import Documents, Frame, Matrix, texts_at
from topicset.features.embeddings import EmbeddingFeatures
from topicset.features.encoder import Encoder
from topicset.features.featurizer import Featurizer
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.counting import count_words
from topicset.features.text.tokenizer import PAIRS, STEMS
from topicset.features.weighting import UNSCALED, Scheme, Weighting

_SHORT = 50  # runs of characters between spaces, in the median text


class FeatureOptions(NamedTuple):
    """The features that a method wants."""

    scheme: Scheme
    text_scheme: Scheme | None = None  # in its place, for raw text
    derived_tokens: bool = False  # stems, and pairs where they pay
    names: Sequence[str] = ()  # of the topics; their words join the vocabulary
    examples: Sequence[str] = ()  # further texts to learn from, whose words all become features
    sets: Shards[TopicSets] | None = None  # the tagged documents' topics, which tell a form's answer from a footer
    encoder: Encoder | None = None


def fit_featurizer(documents: Shards[Any], options: FeatureOptions, run: Run) -> tuple[Featurizer, Shards[Rows]]:
    """The featurizer, and the documents' rows. Each shard is a column of texts, a `Matrix` or a `Frame`."""
    if not documents.gather(isinstance, Matrix | Frame)[0]:
        return _fit_texts(documents, options, run)
    if options.encoder is not None:
        raise InputError("Embeddings need texts, and the method auto.")
    return _fit_table(documents, options.scheme)


def fit_plain(documents: Documents, scheme: Scheme, *, n_jobs: int | None = None) -> tuple[Featurizer, Rows]:
    """`fit_featurizer` with plain words, for documents that are all in this process."""
    featurizer, rows = fit_featurizer(Shards([documents]), FeatureOptions(scheme), Run.of(0, n_jobs))
    return featurizer, rows.values()[0]


def suitable_options(texts: Shards[Any], cleaner: Cleaner | None = None) -> int:
    """Pairs and punctuation pay in short texts, which have few other signs, and in texts without spaces."""
    lengths = texts.total(_sampled_lengths, 1 + texts.total(len) // 500, cleaner or Cleaner())
    return STEMS | PAIRS if np.median(lengths) <= _SHORT else STEMS


def _fit_texts(texts: Shards[Any], options: FeatureOptions, run: Run) -> tuple[Featurizer, Shards[Rows]]:
    cleaner = Cleaner.fit(texts, options.sets)
    tokenizer_options = suitable_options(texts, cleaner) if options.derived_tokens else 0
    names = [*options.names, *options.examples] * 2  # twice, since tokens seen once may be dropped
    vocabulary, counts = count_words(texts, run, tokenizer_options, names, cleaner, _smallest_topic(options))
    in_examples = document_frequencies(vocabulary.count(options.examples), len(vocabulary)) if options.examples else 0
    weighting, rows = _weighted(counts, options.text_scheme or options.scheme, len(vocabulary), in_examples)
    if options.encoder is None:
        return Featurizer(vocabulary, weighting), rows
    embedding, vectors = EmbeddingFeatures.fit(options.encoder, texts, cleaner, run)
    rows = rows.map(_with_embeddings, rows.each([embedding]), vectors, len(vocabulary))
    return Featurizer(vocabulary, weighting, embedding), rows


def _smallest_topic(options: FeatureOptions) -> int:
    """How many documents it has, or 0 if that is not known."""
    n_topics = len(options.names)
    if options.sets is None or not n_topics:
        return 0
    return int(options.sets.total(lambda shard: np.bincount(shard.topics, minlength=n_topics)).min())


def _fit_table(documents: Shards[Any], scheme: Scheme) -> tuple[Featurizer, Shards[Rows]]:
    """Counts are weighted like words. Other values are only scaled to unit length."""
    table = TableFeatures.fit(documents, scheme)
    encoded = documents.map(lambda shard, features: features.encode(shard), documents.each([table]))
    counts = encoded.map(lambda parts: parts[0])
    if table.encoding is not None:
        scheme = scheme if scheme in UNSCALED else "counts"
    elif scheme not in UNSCALED and not all(counts.gather(lambda shard: shard.are_counts)):
        scheme = "tf"
    weighting, rows = _weighted(counts, scheme, table.n_sparse)
    rows = rows.map(with_coordinates, encoded.map(lambda parts: parts[1]), table.n_sparse)
    return Featurizer(table, weighting), rows


def _weighted(
    counts: Shards[Rows], scheme: Scheme, n_features: int, other_frequencies: Doubles | int = 0
) -> tuple[Weighting, Shards[Rows]]:
    """Overwrites the counts."""
    frequencies = counts.total(document_frequencies, n_features) + other_frequencies
    weighting = Weighting.fit(scheme, frequencies, counts.total(count_rows))
    rows = counts.update(lambda shard, shared: shared.apply(shard), counts.each([weighting]), copy=_with_copied_values)
    return weighting, rows


def _with_copied_values(counts: Rows) -> Rows:
    return counts._replace(values=counts.values.copy())


def _sampled_lengths(column: Any, step: int, cleaner: Cleaner) -> list[int]:
    return [len(text.split(maxsplit=_SHORT)) for text in cleaner.plain(texts_at(column, slice(0, None, step)))]


def _with_embeddings(rows: Rows, embedding: EmbeddingFeatures, vectors: Any, n_words: int) -> Rows:
    return embedding.append(rows, vectors, n_words)
