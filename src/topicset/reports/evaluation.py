"""The report of `topicset evaluate`."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Floats, Integers
from topicset.core.topic_sets import TopicSets
from topicset.metrics import Quality
from topicset.reports.charts import Axis, Chart, Point, Series, plot
from topicset.reports.rendering import write_report
from topicset.tagging.tagger import Tagger

Sets = Sequence[Collection[str]]

_CONFUSIONS = 12
_BINS = 10
_BATCH = 1000  # documents whose probabilities are in memory at once


class Evaluation(NamedTuple):
    tagger: Tagger
    texts: Any
    truth: Sets
    predicted: Sets
    quality: Quality


class Confusion(NamedTuple):
    missed: str
    given: str
    documents: int


class Bin(NamedTuple):
    """Pairs of a document and a topic that have about the same probability."""

    probability: float
    share_true: float
    pairs: int


def write_evaluation(path: Path, evaluation: Evaluation, *, model: str, file: str, warnings: Sequence[str]) -> None:
    tagger, texts, truth, predicted, quality = evaluation
    write_report(
        path,
        "evaluation.html",
        model=model,
        file=file,
        warnings=warnings,
        method=tagger.method,
        quality=quality,
        topics=sorted(quality.per_topic.items(), key=lambda item: -item[1].support),
        confusions=confusions(truth, predicted),
        calibration=_calibration_chart(calibration(tagger, texts, truth)),
        frequency=_frequency_chart(quality),
    )


def confusions(truth: Sets, predicted: Sets) -> list[Confusion]:
    """The commonest pairs of a topic that was missed and one that was wrongly given to the same document."""
    pairs = Counter[tuple[str, str]]()
    for true, given in zip(map(set, truth), map(set, predicted), strict=True):
        if true != given:
            pairs.update(product(sorted(true - given), sorted(given - true)))
    return [Confusion(*pair, count) for pair, count in pairs.most_common(_CONFUSIONS)]


def calibration(tagger: Tagger, texts: Any, truth: Sets) -> list[Bin]:
    learnt = set(tagger.topics_)
    totals = np.zeros((3, _BINS))
    for first in range(0, len(truth), _BATCH):
        chances = tagger.predict_proba(texts[first : first + _BATCH])
        known = [[topic for topic in own if topic in learnt] for own in truth[first : first + _BATCH]]
        true = TopicSets.from_names(known, tagger.topics_)
        totals[1] += np.bincount(_bins(chances[true.documents, true.topics]), minlength=_BINS)
        notable = chances[chances > 0.5 / _BINS]  # the rest, nearly all with many topics, need only a sum
        totals[::2] += [np.bincount(_bins(notable), weights, _BINS) for weights in (notable, None)]
        totals[::2, 0] += chances.sum(dtype=np.float64) - notable.sum(dtype=np.float64), chances.size - len(notable)
    return [Bin(chance / pairs, true / pairs, int(pairs)) for chance, true, pairs in totals.T.tolist() if pairs]


def _bins(chances: Floats) -> Integers:
    return np.minimum(chances * _BINS, _BINS - 1).astype(np.int64)


def _calibration_chart(bins: list[Bin]) -> Chart:
    points = [
        Point(chance, true, f"Said {chance:.0%}; right in {true:.0%} of {pairs:,}") for chance, true, pairs in bins
    ]
    ideal = Series("Ideal", [Point(0, 0), Point(1, 1)], colour=None, line=True, radius=0)
    axes = Axis.of_shares("Stated probability"), Axis.of_shares("Share that was right")
    return plot(*axes, [ideal, Series("This model", points, line=True)])


def _frequency_chart(quality: Quality) -> Chart:
    present = {topic: own for topic, own in quality.per_topic.items() if own.support}
    points = [Point(own.support, own.f1, f"{topic}: F1 {own.f1:.3f}") for topic, own in present.items()]
    counts = Axis.of_counts("Documents with the topic", max((own.support for own in present.values()), default=1))
    return plot(counts, Axis.of_shares("F1"), [Series("Topics", points)])
