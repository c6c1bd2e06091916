"""The report of `topicset evaluate`."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Floats, Integers
from topicset.core.topic_sets import TopicSets
from topicset.core.wording import with_name
from topicset.metrics import RARE_BELOW, Quality, RankingQuality, TopicQuality, usual_depths
from topicset.reports.charts import Axis, Chart, ChartSeries, Point, plot
from topicset.reports.rendering import write_report
from topicset.tagging.familiarity.drift import has_drifted
from topicset.tagging.familiarity.scale import UNFAMILIAR
from topicset.tagging.tagger import Tagger

Sets = Sequence[Collection[str]]

_CONFUSIONS = 12
_BINS = 10
_BATCH = 1000  # documents whose probabilities are in memory at once


class Evaluation(NamedTuple):
    """A tagger's answers for some documents, beside their true topics."""

    tagger: Tagger
    texts: Any
    truth: Sets
    predicted: Sets
    quality: Quality
    ranking: RankingQuality
    weakest: Sequence[str]
    n_unfamiliar: int | None  # None for a model that does not measure familiarity


class ConfusedPair(NamedTuple):
    """How many documents lost one topic and were wrongly given another."""

    missed: str
    given: str
    documents: int


class Bin(NamedTuple):
    """Pairs of a document and a topic that have about the same probability."""

    probability: float
    share_true: float
    pairs: int


def write_evaluation(path: Path, evaluation: Evaluation, *, model: str, file: str, notes: Sequence[str]) -> None:
    """Write the report of an evaluation. `model` and `file` are the names to show; `notes` head the page."""
    tagger, texts, truth, predicted, quality, ranking, weakest, n_unfamiliar = evaluation
    shown = partial(with_name, names=tagger.names_)
    per_topic = {shown(topic): scores for topic, scores in quality.per_topic.items()}
    write_report(
        path,
        "evaluation.html",
        model=model,
        file=file,
        notes=notes,
        method=tagger.method,
        quality=quality,
        ranking=ranking,
        depths=usual_depths(ranking),
        n_unfamiliar=n_unfamiliar,
        usual_unfamiliar_share=UNFAMILIAR,
        has_drifted=has_drifted(n_unfamiliar or 0, quality.documents),
        weakest=[(shown(topic), quality.per_topic[topic]) for topic in weakest],
        rare_below=RARE_BELOW,
        topics=sorted(per_topic.items(), key=lambda item: -item[1].support),
        confusions=[
            ConfusedPair(shown(missed), shown(given), count) for missed, given, count in confusions(truth, predicted)
        ],
        calibration=_calibration_chart(calibration(tagger, texts, truth)),
        frequency=_frequency_chart(per_topic),
    )


def confusions(truth: Sets, predicted: Sets) -> list[ConfusedPair]:
    """The commonest pairs of a topic that was missed and one that was wrongly given to the same document."""
    pairs = Counter[tuple[str, str]]()
    for true, given in zip(map(set, truth), map(set, predicted), strict=True):
        if true != given:
            pairs.update(product(sorted(true - given), sorted(given - true)))
    return [ConfusedPair(*pair, count) for pair, count in pairs.most_common(_CONFUSIONS)]


def calibration(tagger: Tagger, texts: Any, truth: Sets) -> list[Bin]:
    """A reliability diagram's bins, over every pair of a document and a known topic. Empty bins are left out."""
    known_topics = set(tagger.topics_)
    n_pairs = np.zeros(_BINS, np.int64)
    n_true = np.zeros(_BINS, np.int64)
    probability_sums = np.zeros(_BINS)
    for first in range(0, len(truth), _BATCH):
        batch = slice(first, first + _BATCH)
        probabilities = tagger.predict_proba(texts[batch])
        known_sets = [[topic for topic in topics if topic in known_topics] for topics in truth[batch]]
        true_sets = TopicSets.from_names(known_sets, tagger.topics_)
        n_true += np.bincount(_bins(probabilities[true_sets.documents, true_sets.topics]), minlength=_BINS)

        # With many topics nearly all probabilities are tiny, and those need only be summed into the first bin.
        large = probabilities[probabilities > 0.5 / _BINS]
        n_pairs += np.bincount(_bins(large), minlength=_BINS)
        probability_sums += np.bincount(_bins(large), large, _BINS)
        n_pairs[0] += probabilities.size - len(large)
        probability_sums[0] += probabilities.sum(dtype=np.float64) - large.sum(dtype=np.float64)
    bins = zip(probability_sums.tolist(), n_true.tolist(), n_pairs.tolist(), strict=True)
    return [Bin(total / pairs, true / pairs, pairs) for total, true, pairs in bins if pairs]


def _bins(probabilities: Floats) -> Integers:
    return np.minimum(probabilities * _BINS, _BINS - 1).astype(np.int64)


def _calibration_chart(bins: list[Bin]) -> Chart:
    points = [
        Point(probability, share_true, f"Said {probability:.0%}; right in {share_true:.0%} of {pairs:,}")
        for probability, share_true, pairs in bins
    ]
    ideal = ChartSeries("Ideal", [Point(0, 0), Point(1, 1)], colour=None, line=True, radius=0)
    x = Axis.of_shares("Stated probability")
    y = Axis.of_shares("Share that was right")
    return plot(x, y, [ideal, ChartSeries("This model", points, line=True)])


def _frequency_chart(per_topic: dict[str, TopicQuality]) -> Chart:
    present = {topic: scores for topic, scores in per_topic.items() if scores.support}
    points = [Point(scores.support, scores.f1, f"{topic}: F1 {scores.f1:.3f}") for topic, scores in present.items()]
    largest_support = max((scores.support for scores in present.values()), default=1)
    x = Axis.of_counts("Documents with the topic", largest_support)
    return plot(x, Axis.of_shares("F1"), [ChartSeries("Topics", points)])
