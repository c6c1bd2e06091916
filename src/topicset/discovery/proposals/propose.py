"""Propose a list of topics from texts alone."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicset.core.progress import Progress, silent
from topicset.core.rows import Floats, Integers
from topicset.core.run import Run
from topicset.core.shards import sharded
from topicset.discovery.proposals.clustering import ON_WORDS, WITH_EMBEDDINGS, find_topics
from topicset.discovery.proposals.features import Centroids, TextVectors, word_vectors
from topicset.discovery.proposals.naming import name_of
from topicset.discovery.texts.copies import find_originals
from topicset.discovery.texts.keywords import MEMBERS_READ, keywords, word_gains
from topicset.discovery.texts.words import frequencies, lengths, presence
from topicset.errors import InputError
from topicset.features.documents import as_texts
from topicset.features.encoder import Encoder, as_encoder
from topicset.features.text.counting import count_words
from topicset.features.text.tokenizer import DERIVED, STEMS
from topicset.features.text.vocabulary import Vocabulary

MIN_TEXTS = 10
MAX_TOPICS = 1000
SAMPLE_SIZE = 5000  # texts that are clustered; every other joins the nearest topic
EXAMPLES = 3


@dataclass(frozen=True)
class ProposedTopic:
    """A topic that was found in untagged texts.

    Attributes:
        name: a few words from its texts. No other topic of the same proposal has this name.
        keywords: the words that set it apart, best first.
        examples: a few typical texts.
        members: the positions of its texts, the most typical first.
    """

    name: str
    keywords: list[str]
    examples: list[str] = field(repr=False)
    members: Integers = field(repr=False, compare=False)


def propose(
    texts: Any,
    embeddings: str | os.PathLike[str] | Encoder | None = None,
    n_topics: int | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    *,
    progress: Progress = silent,
) -> list[ProposedTopic]:
    """Topics for texts that have none, the largest first.

    Each text is a member of one topic, unless it is blank or, without embeddings, shares no word with the others.

    Args:
        texts: at least ten texts.
        embeddings: an ONNX sentence encoder to use beside the words: a Hugging Face name, or a folder.
        n_topics: how many topics to propose. By default the count is chosen from the texts.
    """
    if n_topics is not None and not (isinstance(n_topics, Integral) and 1 <= n_topics <= MAX_TOPICS):
        raise InputError(f"The number of topics must be a whole number from 1 to {MAX_TOPICS:,}, not {n_topics!r}.")
    texts = as_texts(texts)
    run = Run.of(random_state, n_jobs, progress)
    encoder = None if embeddings is None else as_encoder(embeddings)
    vocabulary, counted = count_words(sharded(texts), run, STEMS)
    counts = counted.values()[0].to_scipy(max(len(vocabulary), 1))
    present = presence(counts)

    # From here on, a text and its copies are one row of `vectors`.
    originals = _originals(present, n_topics, run)
    distinct = run.random.permutation(np.unique(originals[lengths(present) > 0]))
    _check_enough(len(distinct), n_topics, "are not blank")
    vectors = word_vectors(counts[distinct], vocabulary, np.arange(min(len(distinct), SAMPLE_SIZE)))
    if encoder is None:
        linked = np.flatnonzero(lengths(vectors.words))
        _check_enough(len(linked), n_topics, "share a word with another")
        distinct = distinct[linked]
        vectors = vectors.take(linked)
    else:
        vectors = vectors.with_embeddings(_embedded(texts, distinct, vocabulary, encoder, run))

    labels, typicality = _clustered(vectors, n_topics, run)
    members = _members(labels, typicality, distinct, originals)
    return _described(members, texts, present, originals, vocabulary)


def _originals(present: csr_array, n_topics: int | None, run: Run) -> Integers:
    """For each text, the one that stands for it and its copies. Among very few different texts, each copy counts."""
    originals = find_originals(present, run.random)
    n_different = len(np.unique(originals[lengths(present) > 0]))
    return originals if n_different >= max(2 * MIN_TEXTS, n_topics or 0) else np.arange(len(originals))


def _check_enough(n_texts: int, n_topics: int | None, condition: str) -> None:
    needed = max(MIN_TEXTS, n_topics or 0)
    if n_texts < needed:
        topics = f"{n_topics:,} topics" if needed == n_topics else "topics"
        raise InputError(f"Proposing {topics} takes at least {needed:,} texts that {condition}. Found: {n_texts:,}.")


def _embedded(texts: Sequence[str], rows: Integers, vocabulary: Vocabulary, encoder: Encoder, run: Run) -> Floats:
    return encoder.embed(vocabulary.cleaner.plain([texts[row] for row in rows]), run.n_jobs, run.progress)


def _clustered(vectors: TextVectors, n_topics: int | None, run: Run) -> tuple[Integers, Floats]:
    """Each row's topic, and how typical of it the row is. The rows are in random order, so the first are a sample."""
    sample = vectors.take(slice(SAMPLE_SIZE))
    scoring = WITH_EMBEDDINGS if vectors.embeddings.size else ON_WORDS
    sample_labels = find_topics(sample.similarities(), n_topics, scoring, run)
    centroids = Centroids.fit(sample, sample_labels)
    labels = []
    typicality = []
    for first in range(0, len(vectors.embeddings), SAMPLE_SIZE):
        scores = centroids.scores(vectors.take(slice(first, first + SAMPLE_SIZE)))
        labels.append(scores.argmax(axis=1) if first else sample_labels)
        typicality.append(scores[np.arange(len(scores)), labels[-1]])
    return np.concatenate(labels), np.concatenate(typicality)


def _members(labels: Integers, typicality: Floats, distinct: Integers, originals: Integers) -> list[Integers]:
    """The positions of each topic's texts, copies included: the largest topic first, and its most typical text."""
    row_of_original = np.full(len(originals), -1)
    row_of_original[distinct] = np.arange(len(distinct))
    positions = np.flatnonzero(row_of_original[originals] >= 0)
    rows = row_of_original[originals[positions]]
    order = np.lexsort((-typicality[rows], labels[rows]))
    members = np.split(positions[order], np.bincount(labels[rows]).cumsum()[:-1])
    return sorted(members, key=len, reverse=True)


def _described(
    members: list[Integers], texts: Sequence[str], present: csr_array, originals: Integers, vocabulary: Vocabulary
) -> list[ProposedTopic]:
    """Name and describe each topic. Copies count once, so that a template does not name the topic it falls in."""
    is_original = originals == np.arange(len(originals))
    overall = frequencies(present[np.flatnonzero(is_original)])
    topics = list[ProposedTopic]()
    for positions in members:
        distinct = positions[is_original[positions]]
        gains = word_gains(frequencies(present[distinct]), len(distinct), overall, int(is_original.sum()))
        gains[vocabulary.hashes >= DERIVED] = 0
        typical = vocabulary.cleaner.plain([texts[position] for position in distinct[:MEMBERS_READ]])
        words = keywords(typical, gains, vocabulary)
        name = name_of(words, typical, [topic.name for topic in topics])
        topics.append(ProposedTopic(name, words, list(dict.fromkeys(typical))[:EXAMPLES], positions))
    return topics
