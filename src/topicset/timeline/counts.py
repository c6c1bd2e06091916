"""From the sums to each topic's count in each period, with its interval, and to the steps that the counts bear out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from topicset.core.rows import Doubles, Integers
from topicset.tagging.familiarity.scale import FOREIGN
from topicset.tagging.tagger import Tagger, confusion_of, has_familiarity
from topicset.timeline.changes import Series, Step, exact_scores, find_steps
from topicset.timeline.confirmation import TopicCounts, confirmed_steps
from topicset.timeline.correction import Correction
from topicset.timeline.periods import Periods
from topicset.timeline.sums import Sums

DECIMALS = 2  # of a count; a rare topic has a small fraction of a document each day

_TAILS = 0.05, 0.95
_NEGLIGIBLE_MEAN = 0.5 * (1 - _TAILS[1])  # under it, by Markov's inequality, a count's whole interval rounds to 0

# How far the summed probabilities of documents that were trained on are from their true count.
_TRAINED_ERROR = 0.08  # relative
_RARE_TRAINED_VARIANCE = 3.0  # more, divided by the topic's tagged training documents
_WORST_TRAINED_ERROR = 0.4
_TRAINED_NOISE = 0.2  # the variance for each document

_FEWEST_DOCUMENTS = 10  # of a topic in all; one with fewer cannot show a change, so it is not tested
_FEWEST_DAYS = 28  # that show what each weekday adds


class Counts(NamedTuple):
    """Periods x topics. The last topic is that of the documents that have none."""

    estimates: Doubles
    low: Doubles
    high: Doubles
    steps: list[list[Step]]  # of each topic


def corrected_counts(sums: Sums, tagger: Tagger, periods: Periods, alpha: float) -> Counts:
    """Estimate each topic's count in each period, and find its steps.

    Tagged documents count as they are, those that were trained on by their probabilities, and the rest as corrected.
    """
    confusion = confusion_of(tagger)
    correction = Correction(confusion, sums.powers, sums.counted)
    trained_variances = (_TRAINED_ERROR**2 + _RARE_TRAINED_VARIANCE / (confusion.support + 1.0)).clip(
        0, _WORST_TRAINED_ERROR**2
    )
    steps = _steps(sums, correction, trained_variances, periods, alpha)
    n_topics = len(tagger.topics_)

    usual_rate = FOREIGN * has_familiarity(tagger)
    n_judged = sums.counted + sums.foreign
    n_known = np.minimum(sums.counted / (1 - usual_rate), n_judged)
    estimates = np.zeros((len(n_known), len(steps)))
    variances = np.zeros_like(estimates)
    estimates[:, -1] = n_judged - n_known
    variances[:, -1] = usual_rate * n_known + (usual_rate * n_known / 3) ** 2
    if sums.counted.any():
        shares, share_variances = correction.by_period(_segments(steps[:n_topics], len(n_known)))
        estimates[:, :n_topics] = shares * n_known[:, None]
        variances[:, :n_topics] = share_variances * n_known[:, None] ** 2
    trained_on = sums.trained_on_probabilities
    estimates[:, :n_topics] += trained_on
    variances[:, :n_topics] += _TRAINED_NOISE * trained_on + trained_variances * trained_on**2
    if (response := correction.response).may_be_empty:
        estimates[:, -1] += (n_known + sums.trained_on - estimates[:, :n_topics] @ response.portions).clip(0)
        variances[:, -1] += variances[:, :n_topics] @ response.portions**2

    exact = np.column_stack([sums.tags, sums.empty])
    low, high = _intervals(estimates, variances, (n_judged + sums.trained_on)[:, None])
    estimates = exact + estimates
    drifts = np.zeros(len(steps))
    drifts[:n_topics] = correction.drifts() * sums.counted.sum() / sums.documents.sum()
    confirmed = [
        confirmed_steps(topic_steps, TopicCounts(column, sums.documents, periods.coverage, drift))
        for topic_steps, column, drift in zip(steps, estimates.T, drifts, strict=True)
    ]
    return Counts(estimates.round(DECIMALS), exact + low, exact + high, confirmed)


def _segments(steps: list[list[Step]], n_periods: int) -> Integers:
    """Periods x topics: how many of the topic's steps have been taken."""
    segments = np.zeros((n_periods, len(steps)), np.int64)
    for topic, topic_steps in enumerate(steps):
        segments[[step.period for step in topic_steps], topic] = 1
    return segments.cumsum(axis=0)


def _all_series(sums: Sums, correction: Correction, trained_variances: Doubles) -> Iterator[Series]:
    """A series for each of the tagger's topics, for each that only true tags have, and for having no topic."""
    for topic, tags in enumerate(sums.tags.T):
        strata = [(exact_scores(tags, sums.tagged), 0.0)]
        if topic < len(trained_variances) and sums.trained_on.any():
            trained_on = sums.trained_on_probabilities[:, topic]
            share = trained_on.sum() / sums.trained_on.sum()
            strata.append((exact_scores(trained_on, sums.trained_on), trained_variances[topic] * share**2))
        if topic < len(trained_variances) and sums.counted.any():
            strata.append((correction.score_sums(topic), correction.level.variances[topic]))
        yield Series(*map(np.array, zip(*strata, strict=True)))
    n_judged = sums.foreign + sums.counted
    no_topic = exact_scores(sums.foreign, n_judged) if n_judged.any() else exact_scores(sums.empty, sums.tagged)
    yield Series(no_topic[None])


def _steps(
    sums: Sums, correction: Correction, trained_variances: Doubles, periods: Periods, alpha: float
) -> list[list[Step]]:
    all_series = enumerate(_all_series(sums, correction, trained_variances))
    tested = {topic: series for topic, series in all_series if series.sums[:, 1].sum() >= _FEWEST_DOCUMENTS}
    if periods.every == "day" and len(periods.numbers) >= _FEWEST_DAYS:
        tested = {topic: series.with_weekdays(periods.numbers % 7) for topic, series in tested.items()}
    found = dict(zip(tested, find_steps(list(tested.values()), alpha), strict=True))
    return [found.get(topic, []) for topic in range(sums.tags.shape[1] + 1)]


def _intervals(estimates: Doubles, variances: Doubles, most: Doubles) -> tuple[Doubles, Doubles]:
    """The intervals of gamma distributions with these moments, in whole documents. Each includes its mean."""
    means = np.maximum(estimates, np.sqrt(variances) / 2).clip(1e-6)
    scales = variances.clip(1e-12) / means
    low, high = bounds = np.zeros((2, *means.shape))
    may_reach_one = means >= _NEGLIGIBLE_MEAN
    for bound, tail in zip(bounds, _TAILS, strict=True):
        bound[may_reach_one] = scales[may_reach_one] * gammaincinv((means / scales)[may_reach_one], tail)
    rounded = estimates.round(DECIMALS)
    return np.minimum(low.round(), rounded), np.maximum(np.minimum(high.round(), most), rounded)
