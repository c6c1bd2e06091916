"""Find when a topic's share stepped up or down, with error control over all topics and periods together.

Every split of the periods in two is tried, and every short burst. The strongest is kept if its p-value is small enough
after Bonferroni's correction, and the pieces that it leaves are searched in turn.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr, owens_t

from topicset.core.rows import Doubles, Integers

_CLEAR_Z = 4.0
_BURST_SHARE = 0.15  # of the error rate; steps have the rest
_NEIGHBOURS_Z = 2.5  # by which the two runs beside a step must differ
_FEWEST_PERIODS = 6  # that show how much a share wobbles
_QUANTILE = 0.75  # of the squared differences between periods, that measures it
_ENOUGH_DOCUMENTS = 5  # of a topic in the average period, to speak for other topics' wobble


class Series(NamedTuple):
    """One topic's evidence. Each document has a score, whose mean is the topic's share.

    Attributes:
        sums: of the powers 0 to 3 of the scores: strata x 4 x periods. A stratum has one kind of score.
        bias_variances: for each stratum, that of the amount by which its scores are off.
        rhythm: for each period, the factor by which its share is usually above the mean, which is no change.
    """

    sums: Doubles
    bias_variances: Doubles = np.zeros(1)
    rhythm: Doubles | None = None

    def between(self, start: int, end: int) -> "Series":
        """A run of the periods."""
        rhythm = None if self.rhythm is None else self.rhythm[start:end]
        return self._replace(sums=self.sums[:, :, start:end], rhythm=rhythm)

    def cumulants(self) -> Doubles:
        """Each period's documents, total score, and the total's variance and third cumulant if nothing changed."""
        n, first, second, third = self.sums.sum(axis=2).T
        mean = first / n.clip(1)
        variance = (second / n.clip(1) - mean**2).clip(0)
        third_cumulant = third / n.clip(1) - 3 * mean * variance - mean**3
        sizes = self.sums[:, 0]
        rhythm = 1.0 if self.rhythm is None else self.rhythm
        totals = self.sums[:, 1].sum(axis=0) - (rhythm - 1) * (mean @ sizes)
        spread = np.maximum(rhythm, 1)
        return np.array([sizes.sum(axis=0), totals, spread * (variance @ sizes), spread * (third_cumulant @ sizes)])

    def with_weekdays(self, weekdays: Integers) -> "Series":
        """The series with a weekly rhythm, estimated from its days' weekdays."""
        sizes, totals = self.sums[:, :2].sum(axis=0)
        by_weekday = np.bincount(weekdays, totals).clip(0) / np.bincount(weekdays, sizes).clip(1)
        return self._replace(rhythm=by_weekday[weekdays] * sizes.sum() / totals.sum())


class Step(NamedTuple):
    """A change of level between two runs of periods: from `start` to `period`, and from `period` to `end`."""

    start: int
    period: int
    end: int
    p_value: float
    difference: float  # of the mean scores
    error: float  # its standard error


class _Contrasts(NamedTuple):
    """For each of some runs of periods, its mean score less that of the other periods."""

    differences: Doubles
    errors: Doubles
    z: Doubles


def exact_scores(counts: Doubles, sizes: Doubles) -> Doubles:
    """The sums of `Series` for one stratum, whose documents have the scores 0 and 1."""
    return np.array([sizes, counts, counts, counts])


def find_steps(all_series: Sequence[Series], alpha: float) -> list[list[Step]]:
    """Each series' steps, in order. If none changed, the chance of finding any is at most about `alpha`."""
    dispersions = _dispersions(all_series)
    weights = np.array(list(map(_weight, all_series)))
    return [
        _steps(series, dispersion, weights.sum() / weight, alpha)
        for series, dispersion, weight in zip(all_series, dispersions, weights.tolist(), strict=True)
    ]


def _weight(series: Series) -> float:
    """A series' part of the error rate. Little is spent on one so noisy that even its doubling would not show."""
    _, total, variance, _ = series.cumulants().sum(axis=1)
    z_of_doubling = total / np.sqrt(4 * variance + 1e-9)
    return float(np.clip(z_of_doubling / _CLEAR_Z, 0.2, 1) ** 2)


def _steps(series: Series, dispersion: float, n_series: float, alpha: float) -> list[Step]:
    sizes = series.sums[:, 0].sum(axis=0)
    n_bursts = len(_runs(len(sizes))[0]) - len(sizes) + 1
    cuts: dict[int, float] = {}
    pieces = [(0, len(sizes))]
    while pieces:
        first, end = pieces.pop()
        if end - first < 2:
            continue
        starts, ends = _runs(end - first)
        z = np.abs(_contrasts(series.between(first, end), starts, ends, dispersion).z)
        is_step = ends == end - first
        best = z[is_step].argmax()
        p_value = n_series * _tail_of_best_step(z[best], sizes) / (1 - _BURST_SHARE)
        if (burst_p_value := n_series * n_bursts * 2 * ndtr(-z.max()) / _BURST_SHARE) <= p_value and n_bursts:
            best = z.argmax()
            p_value = burst_p_value
        if p_value <= alpha:
            found = sorted({first + int(starts[best]), first + int(ends[best])} - {end})
            cuts |= dict.fromkeys(found, float(p_value))
            pieces += pairwise([first, *found, end])
    return _distinct_steps(series, cuts, dispersion)


def _tail_of_best_step(z: float, sizes: Doubles) -> float:
    """A bound on the chance that some split reaches ±z: that the first does, or that one does and not the last."""
    before = sizes.cumsum()[:-1]
    odds = (before + 0.5) / (sizes.sum() - before + 0.5)
    correlations = np.sqrt(odds[:-1] / odds[1:])
    crossings = 2 * owens_t(z, np.sqrt((1 - correlations) / (1 + correlations)))
    return float(2 * (ndtr(-z) + crossings.sum()))


def _distinct_steps(series: Series, cuts: dict[int, float], dispersion: float) -> list[Step]:
    """Drop cuts, weakest first, until every one has runs beside it that differ."""
    while True:
        edges = [0, *sorted(cuts), series.sums.shape[2]]
        steps = []
        for start, period, end in zip(edges, edges[1:], edges[2:], strict=False):
            later = np.array([period - start]), np.array([end - start])
            [difference], [error], _ = _contrasts(series.between(start, end), *later, dispersion)
            steps.append(Step(start, period, end, cuts[period], float(difference), float(error)))
        weakest = min(steps, key=lambda step: abs(step.difference) / step.error, default=None)
        if weakest is None or abs(weakest.difference) >= _NEIGHBOURS_Z * weakest.error:
            return steps
        del cuts[weakest.period]


def _runs(n_periods: int) -> tuple[Integers, Integers]:
    """The starts and ends of the runs to try: from each period to the last, and bursts of 1, 2, 4 and so on."""
    starts = [np.arange(1, n_periods)]
    ends = [np.full(n_periods - 1, n_periods)]
    for width in _burst_widths(n_periods):
        starts.append(np.arange(1, n_periods - width))
        ends.append(starts[-1] + width)
    return np.concatenate(starts), np.concatenate(ends)


def _burst_widths(n_periods: int) -> Iterator[int]:
    width = 1
    while 3 * width <= n_periods:
        yield width
        width *= 2


def _contrasts(series: Series, starts: Integers, ends: Integers, dispersion: float) -> _Contrasts:
    per_period = np.vstack([series.cumulants(), series.sums[:, 0]])
    running = np.column_stack([np.zeros(len(per_period)), per_period.cumsum(axis=1)])
    inside = running[:, ends] - running[:, starts]
    sides = np.stack([inside, running[:, -1:] - inside], axis=1)
    sizes, totals, variances, thirds = sides[:4]
    has_both = (sizes >= 1).all(axis=0)
    sizes = sizes.clip(1)
    weights = np.array([[1], [-1]]) / sizes

    differences = has_both * (weights * totals).sum(axis=0)
    strata_differences = (weights * sides[4:]).sum(axis=1)
    variance = dispersion * (weights**2 * variances).sum(axis=0) + series.bias_variances @ strata_differences**2
    errors = np.sqrt(variance.clip(1e-18))
    skewness = dispersion**2 * (weights**3 * thirds).sum(axis=0) / errors**3
    return _Contrasts(differences, errors, _normalised(differences / errors, skewness))


def _normalised(z: Doubles, skewness: Doubles) -> Doubles:
    """Correct z-scores for skewness: in the long tail, by the deviance of a Poisson count that is as skewed."""
    excess = (z * skewness).clip(1e-4)
    return z * np.sqrt(2 * ((1 + excess) * np.log1p(excess) - excess)) / excess


def _dispersions(all_series: Sequence[Series]) -> list[float]:
    """How many times the variance of sampling each series has between neighbouring periods, at the least.

    Real shares wobble more than sampling explains, as do those of a file with copies. The larger of a series' own
    figure and that of all series together is taken.
    """
    if not all_series or all_series[0].sums.shape[2] < _FEWEST_PERIODS:
        return [1.0] * len(all_series)
    dispersions = []
    of_common_topics = [np.empty(0)]
    for series in all_series:
        sizes, totals, variances, _ = series.cumulants()
        sizes, totals, variances = (values[sizes >= 1] for values in (sizes, totals, variances))
        mean_variances = (variances / sizes**2).clip(1e-18)
        squares = np.diff(totals / sizes) ** 2 / (mean_variances[1:] + mean_variances[:-1])
        dispersions.append(_least_dispersion(squares))
        if totals.sum() >= _ENOUGH_DOCUMENTS * len(totals):
            of_common_topics.append(squares)
    common = _least_dispersion(np.concatenate(of_common_topics))
    return [max(dispersion, common) for dispersion in dispersions]


def _least_dispersion(squares: Doubles) -> float:
    """A lower confidence bound on the scale of chi-squared values, from a quantile that a few steps do not move."""
    if len(squares) < _FEWEST_PERIODS - 1:
        return 1.0
    quantile = _QUANTILE - 2 * np.sqrt(_QUANTILE * (1 - _QUANTILE) / len(squares))
    return max(float(np.quantile(squares, quantile) / chdtri(1, 1 - _QUANTILE)), 1.0)
