"""How well predicted topic sets match the true ones."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from topicset.core.frames import ShownAsFrame
from topicset.core.rows import Doubles, Integers
from topicset.core.topic_sets import TopicSets, checked_sets
from topicset.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {"example_f1": "Example F1", "micro_f1": "Micro F1", "macro_f1": "Macro F1", "exact_match": "Exact match"}
RARE_BELOW = 5  # documents; a topic with fewer is neither learnt nor measured well


@dataclass(frozen=True)
class TopicQuality:
    """How well one topic was predicted.

    Attributes:
        precision: the share of the documents that were given it that have it.
        recall: the share of the documents that have it that were given it.
        f1: their harmonic mean.
        support: how many documents have it.
        predicted: how many were given it.
    """

    precision: float
    recall: float
    f1: float
    support: int
    predicted: int


@dataclass(frozen=True)
class Quality(ShownAsFrame):
    """How well predicted topic sets match the true ones. Each measure is from 0 to 1, and higher is better.

    Attributes:
        example_f1: the mean of the documents' F1; two empty sets score 1. It is the paper's label F-measure (eq. 11).
        micro_f1: the F1 of all tags together.
        macro_f1: the mean of the topics' F1. Over all topics, it is the paper's retrieval F-measure (eq. 12).
        exact_match: the share of documents whose whole set is right (eq. 13).
        documents: how many were measured.
        per_topic: the measures of each topic.
    """

    example_f1: float
    micro_f1: float
    macro_f1: float
    exact_match: float
    documents: int
    per_topic: dict[Any, TopicQuality] = field(repr=False)

    def to_frame(self) -> "pd.DataFrame":
        """A pandas data frame with a row for each topic."""
        return self._frame(list(self.per_topic.values()), index=list(self.per_topic)).rename_axis("topic")

    def _caption(self) -> str:
        measures = ", ".join(f"{title} <b>{getattr(self, name):.3f}</b>" for name, title in MEASURES.items())
        return f"<p>On {self.documents:,} documents: {measures}</p>"


@dataclass(frozen=True)
class RankingQuality(ShownAsFrame):
    """How good ranked suggestions are, by the number k that a person looks at. Each is a mean over the documents.

    Attributes:
        precision_at: the share of the first k places that hold a true topic.
        recall_at: the share of the true topics that are among them.
        ndcg_at: their discounted cumulative gain, as a share of the best possible.
    """

    precision_at: dict[int, float]
    recall_at: dict[int, float]
    ndcg_at: dict[int, float]

    def to_frame(self) -> "pd.DataFrame":
        """A pandas data frame with a row for each k."""
        return self._frame(vars(self)).rename_axis("k")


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
    _check_comparable(truth, predictions, [*true_topics[:1], *predicted_topics[:1]])
    if isinstance(topics, str):
        raise InputError(f"topics must be a collection of topics, such as [{topics!r}].")
    averaged = true_topics if topics is None else checked_sets([list(topics)], "topics")[1]
    names = sorted({*true_topics, *predicted_topics, *averaged})
    is_averaged = np.fromiter(map(set(averaged).__contains__, names), np.bool_)
    return measure(
        TopicSets.from_names(truth, names), TopicSets.from_names(predictions, names), names, np.flatnonzero(is_averaged)
    )


def evaluate_ranking(
    true_sets: Iterable[Collection[Any]], rankings: Iterable[Collection[Any]], top: int = 5
) -> RankingQuality:
    """Measure each document's ranked topics, as from `Tagger.tag(texts, top=5).topics`, for each k up to `top`.

    Documents with no true topic are left out, since no ranking is better than another for them.
    """
    truth, true_topics = checked_sets(true_sets, "true_sets")
    ranked, ranked_topics = checked_sets(rankings, "rankings")
    _check_comparable(truth, ranked, [*true_topics[:1], *ranked_topics[:1]])
    pairs = [(set(topics), ranking) for topics, ranking in zip(truth, ranked, strict=True) if len(topics)]
    hits = np.zeros((max(len(pairs), 1), top))
    sizes = np.ones((len(hits), 1), np.int64)
    for document, (topics, ranking) in enumerate(pairs):
        found = [topic in topics for topic in islice(dict.fromkeys(ranking), top)]
        hits[document, : len(found)] = found
        sizes[document] = len(topics)
    depths = np.arange(1, top + 1)
    discounts = 1 / np.log2(depths + 1)
    best_gains = np.cumsum(discounts * (depths <= sizes), axis=1)
    n_found = hits.cumsum(axis=1)
    measures = n_found / depths, n_found / sizes, np.cumsum(hits * discounts, axis=1) / best_gains
    return RankingQuality(*(dict(enumerate(values.mean(axis=0).tolist(), 1)) for values in measures))


def measure(truth: TopicSets, predicted: TopicSets, names: Sequence[str], averaged: Integers | None = None) -> Quality:
    """Measure predicted sets of numbered topics. Macro F1 is over `averaged`, by default the topics that occur."""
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


def usual_depths(ranking: RankingQuality) -> list[int]:
    """The values of k that are worth showing: 1, 3, 5 and the deepest that was measured."""
    return sorted({1, 3, 5, len(ranking.ndcg_at)} & ranking.ndcg_at.keys())


def weakest_topics(quality: Quality, count: int, unseen: Collection[Any] = ()) -> list[Any]:
    """The topics with the lowest F1, among those with enough documents for it to mean something, if there are any.

    The topics that were `unseen` in training are left out. They all score 0, and would hide the others.
    """
    present = {topic: scores for topic, scores in quality.per_topic.items() if scores.support and topic not in unseen}
    measured = {topic: scores for topic, scores in present.items() if scores.support >= RARE_BELOW} or present
    return sorted(measured, key=lambda topic: (measured[topic].f1, -measured[topic].support))[:count]


def _check_comparable(truth: Sequence[Any], predictions: Sequence[Any], some_topics: list[Any]) -> None:
    if len(truth) != len(predictions):
        raise InputError(f"There are {len(truth)} true sets but {len(predictions)} predicted sets.")
    if not truth:
        raise InputError("There are no documents to evaluate.")
    if len(set(map(type, some_topics))) > 1:
        raise InputError("One side's topics are names and the other's are integers, so none would match.")


def _ratio(part: Integers, whole: Integers) -> Doubles:
    return part / np.maximum(whole, 1)
