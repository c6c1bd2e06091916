"""From the sums of a tagger's probabilities to the topics' true shares, among untagged documents of known topics.

There are two steps. The first finds each topic's level over all periods; its doubt is mostly about the tagger's errors,
and is common to all periods. The second finds how each period departs from that level.
"""

from functools import cached_property

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.tagging.confusion import Confusion
from topicset.timeline.deconvolution import Estimate, MixedShares, deconvolve
from topicset.timeline.response import Response

# How far the final model departs from those that were fitted without a fold, as relative standard deviations.
_HIT_ERROR = 0.05
_BACKGROUND_ERROR = 0.1
_RARE_BACKGROUND_VARIANCE = 4.0  # more, divided by the topic's documents
_TOTAL_ERROR = 0.02  # of the number of topics that a document has
_INFLATION = 1.27  # of the variances, which treat the estimated widths and leaks as known
_MOST_RESCALING = 0.15  # of all probabilities together, for a tagger with no hits


class Correction:
    """The true shares behind some sums of probabilities.

    Args:
        confusion: the tagger's held-out errors.
        powers: the sums of the first three powers of the probabilities: 3 x periods x topics.
        n_counted: how many documents of each period they sum.
    """

    def __init__(self, confusion: Confusion, powers: Doubles, n_counted: Doubles) -> None:
        self._powers = powers
        self._sizes = n_counted.clip(1e-3)[:, None]
        self._is_empty = n_counted == 0
        moments = powers.sum(axis=1) / self._sizes.sum()
        self.response = Response.of(confusion, moments)
        self._overall = self.response.counted * moments[0] + 1e-9

    @cached_property
    def level(self) -> Estimate:
        """Each topic's share of all periods together."""
        response = self.response
        trained = response.shares
        expected = response.expected(trained)
        limit = _MOST_RESCALING * (1 - response.hit @ trained / trained.sum())
        rescaling = np.clip(expected.sum() / self._overall.sum(), 1 - limit, 1 + limit)
        mixture = self._mixture((rescaling * self._overall - expected)[None], trained)._replace(noise=self._level_noise)
        shares, variances = deconvolve(mixture, trained, response.support / trained)
        return Estimate(np.maximum(shares[0], 0.05 * trained), variances[0])

    def by_period(self, segments: Integers) -> Estimate:
        """Each topic's share of each period. `segments` numbers the runs of periods between its changes."""
        response = self.response
        level = self.level.shares
        departures = self._scales * self._powers[0] / self._sizes - response.expected(level)
        departures[self._is_empty] = 0
        shares, variances = deconvolve(self._mixture(departures, level), level, self._sizes, segments)
        variances *= 1 - self._sizes / self._sizes.sum()  # what a period shares with the whole is in the level's doubt
        slope_variances = (response.hit_variance / response.support) / (response.hit + 0.01) ** 2
        variances += self.level.variances * (shares / level) ** 2 + slope_variances * (shares - level) ** 2
        return Estimate(shares, _INFLATION * variances)

    def drifts(self) -> Doubles:
        """The change in each topic's share that a small drift of its false probabilities would feign."""
        level = self.level.shares
        return _BACKGROUND_ERROR * self.response.background(level) / self.response.slopes(level)

    def score_sums(self, topic: int) -> Doubles:
        """The sums of the powers 0 to 3 of a score of each document whose mean is the topic's share: 4 x periods."""
        offsets, factors = self._scores
        offset = offsets[topic]
        n = np.where(self._is_empty, 0, self._sizes[:, 0])
        first, second, third = self._powers[:, :, topic] * factors[topic] ** np.array([[1], [2], [3]])
        cubes = offset**3 * n + 3 * offset**2 * first + 3 * offset * second + third
        return np.array([n, offset * n + first, offset**2 * n + 2 * offset * first + second, cubes])

    @cached_property
    def _scores(self) -> tuple[Doubles, Doubles]:
        """The offset and the factor that turn each topic's probability into that score."""
        level = self.level.shares
        slopes = self.response.slopes(level)
        return level - self.response.expected(level) / slopes, self._scales / slopes

    @cached_property
    def _scales(self) -> Doubles:
        """The factor on each topic's probabilities that accounts for what its level does not explain."""
        return self.response.counted * self.response.expected(self.level.shares) / self._overall

    def _mixture(self, departures: Doubles, shares: Doubles) -> MixedShares:
        """The problem to deconvolve, for mean probabilities that depart so far from what `shares` would give."""
        response = self.response
        mixing = response.mixing()
        observed = np.column_stack([departures + (shares @ mixing)[:-1], np.full(len(departures), response.has_total)])
        return MixedShares(observed, mixing, self._period_noise)

    def _period_noise(self, shares: Doubles) -> Doubles:
        noise = self.response.noise(shares) / self._sizes
        noise[:, -1] += self._total_variance
        return noise

    def _level_noise(self, shares: Doubles) -> Doubles:
        response = self.response
        between = (shares + response.shares) / 2
        background = response.background(between)
        noise = response.noise(shares) / self._sizes.sum()
        noise[:, :-1] += between**2 * ((_HIT_ERROR * response.hit) ** 2 + response.hit_variance / response.support)
        noise[:, :-1] += background**2 * (_BACKGROUND_ERROR**2 + _RARE_BACKGROUND_VARIANCE / response.support)
        noise[:, :-1] += response.sharpness * background * response.shares / response.support
        noise[:, -1] += self._total_variance
        return noise

    @property
    def _total_variance(self) -> float:
        return _TOTAL_ERROR**2 if self.response.portion_variance > 1e-3 else 0.0
