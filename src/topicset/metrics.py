"""How well predicted topic sets match the true ones."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.core.topic_sets import TopicSets, checked_sets
from topicset.errors import InputError

MEASURES = {"example_f1": "Example F1", "micro_f1": "Micro F1", "macro_f1": "Macro F1", "exact_match": "Exact match"}


@dataclass(frozen=True)
class TopicQuality:
    precision: float
    recall: float
    f1: float
    support: int  # documents that have the topic
    predicted: int  # documents that were given it


@dataclass(frozen=True)
class Quality:
    example_f1: float  # the paper's label F-measure (eq. 11); two empty sets score 1
    micro_f1: float
    macro_f1: float  # the paper's retrieval F-measure (eq. 12), when it is taken over all topics
    exact_match: float  # eq. 13
    documents: int
    per_topic: dict[str, TopicQuality] = field(repr=False)


def evaluate(
    true_sets: Iterable[Collection[str]],
    predicted_sets: Iterable[Collection[str]],
    topics: Iterable[str] | None = None,
) -> Quality:
    """Compare each document's predicted topics with its true ones.

    Macro-F1 averages over `topics`, counting 0/0 as 0; by default, over the topics in `true_sets`. The other
    measures always count every topic.
    """
    truth, true_topics = checked_sets(true_sets, "true_sets")
    predictions, predicted_topics = checked_sets(predicted_sets, "predicted_sets")
    if len(truth) != len(predictions):
        raise InputError(f"There are {len(truth)} true sets but {len(predictions)} predicted sets.")
    if not truth:
        raise InputError("There are no documents to evaluate.")
    if isinstance(topics, str):
        raise InputError(f"topics must be a collection of topics, such as [{topics!r}].")
    averaged = true_topics if topics is None else checked_sets([list(topics)], "topics")[1]
    names = sorted({*true_topics, *predicted_topics, *averaged})
    is_averaged = np.fromiter(map(set(averaged).__contains__, names), np.bool_)
    return measure(
        TopicSets.from_names(truth, names), TopicSets.from_names(predictions, names), names, np.flatnonzero(is_averaged)
    )


def measure(truth: TopicSets, predicted: TopicSets, names: Sequence[str], averaged: Integers | None = None) -> Quality:
    """`evaluate` on numbered topics."""
    hits = np.intersect1d(truth.pairs, predicted.pairs, assume_unique=True)
    document_hits = np.bincount(hits >> 32, minlength=len(truth.sizes))
    sizes = truth.sizes + predicted.sizes
    topic_hits, support, given = (
        np.bincount(topics, minlength=len(names)) for topics in (hits & 0xFFFFFFFF, truth.topics, predicted.topics)
    )
    f1 = _ratio(2 * topic_hits, support + given)
    columns = _ratio(topic_hits, given), _ratio(topic_hits, support), f1, support, given
    averaged = np.flatnonzero(support) if averaged is None else averaged
    return Quality(
        example_f1=float(np.where(sizes > 0, _ratio(2 * document_hits, sizes), 1).mean()),
        micro_f1=2 * len(hits) / max(int(sizes.sum()), 1),
        macro_f1=float(f1[averaged].mean()) if len(averaged) else 0.0,
        exact_match=float((2 * document_hits == sizes).mean()),
        documents=len(sizes),
        per_topic=dict(zip(names, map(TopicQuality, *(column.tolist() for column in columns)), strict=True)),
    )


def _ratio(part: Integers, whole: Integers) -> Doubles:
    return part / np.maximum(whole, 1)
