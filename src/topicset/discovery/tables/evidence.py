"""The p-value of a cluster in a table with no reference.

The null hypothesis is one population with the table's own margins and correlations: in normal scores, one Gaussian.
The alternative is a second Gaussian for some of the rows. Their Bayes factor averages over every set of rows, and has
a mean of 1 under the null, so by Markov's inequality its inverse is a p-value, however hard the search looked. Any
posteriors give a lower bound on it: eq. 6 with the parameters integrated out, plus the posteriors' entropy.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, boxcox, chdtrc, entr, gammaln

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.settings import BLUR, FAR, SMALL_TABLE
from topicset.discovery.tables.space import Margins, leading_axes

# The priors that are averaged over: a variance, as a share of the population's, and how many rows vouch for it.
_VARIANCES, _STRENGTHS = (grid.ravel() for grid in np.meshgrid(3.0 ** np.arange(-4, 2), [2, 10, 50, 250]))
_DECISIVE = 1e-9  # a p-value that needs no second test
_POWERS = 1, 1 / 3, 0  # that make a Gaussian, a gamma and a log-normal column Gaussian


class Members(NamedTuple):
    """A cluster's likely members, as its test takes them."""

    positions: Integers  # of all
    cells: TypedRows  # of all, or of a sample
    posteriors: Doubles  # of those
    weight: float  # the rows that each of the table's sample stands for, if the table is sampled as the members were


class Population:
    """A sample of one population, which clusters are tested against."""

    def __init__(self, cells: TypedRows, random: np.random.Generator) -> None:
        self.cells = cells
        self.random = random
        self.normal_scores = Margins.of(cells.smoothed).normal_scores
        self.free_margins = _Gaussian(self.normal_scores, cells.smoothed, random)

    def p_value(self, members: Members) -> float:
        """The p-value of a cluster.

        In a small table, a group is the whole tail of its columns, so free margins would explain it away. There it is
        enough to reject narrower hypotheses: independent columns, and Gaussian, gamma or log-normal ones.
        """
        is_other = ~np.isin(self.cells.positions, members.positions)
        if is_other.sum() < 2:
            return 1.0
        posteriors = members.posteriors * counted(members.cells, self.cells.take(is_other))
        given = members.cells.smoothed, posteriors, is_other, members.weight
        p_value = self.free_margins.p_value(*given)
        values = self.cells.smoothed
        if len(values) > SMALL_TABLE or values.shape[1] == 1:
            return p_value
        if p_value > _DECISIVE:
            nulls = (_Gaussian(partial(_box_cox, values, power), values, self.random) for power in _POWERS)
            p_value = min(p_value, max(self._p_independent(), *(null.p_value(*given) for null in nulls)))
        return 2 * p_value

    def _p_independent(self) -> float:
        """The p-value of independent columns, from the squared correlations of the normal scores."""
        scores = self.normal_scores(self.cells.smoothed)
        correlations = np.atleast_2d(np.corrcoef(scores.T))[np.triu_indices(scores.shape[1], 1)]
        return float(chdtrc(len(correlations), (len(scores) - 1) * correlations @ correlations))


def counted(members: TypedRows, others: TypedRows) -> NDArray[np.bool_]:
    """Which members count as evidence. A record that was entered many times counts once, unless it is far out."""
    squares = ((members.smoothed - others.smoothed.mean(axis=0)) / others.smoothed.std(axis=0)) ** 2
    is_counted = np.maximum(squares.max(axis=1), (squares - 1).sum(axis=1)) > FAR**2
    _, firsts = np.unique(np.nan_to_num(members.numbers), axis=0, return_index=True)
    is_counted[firsts] = True
    return is_counted


class _Gaussian:
    """The hypothesis that rows are Gaussian once each column is put on some scale."""

    def __init__(self, scale: Callable[[Doubles], Doubles], values: Doubles, random: np.random.Generator) -> None:
        self.scale = scale
        self.random = random
        scaled = scale(values)
        self.means = scaled.mean(axis=0)
        self.deviations = scaled.std(axis=0)
        scores = self._blurred(scaled)
        axes = leading_axes(scores)[:, ::-1]
        self.whitener = axes / (scores @ axes).std(axis=0)
        self.scores = scores @ self.whitener

    def p_value(self, values: Doubles, posteriors: Doubles, is_other: NDArray[np.bool_], weight: float) -> float:
        scores = self._blurred(self.scale(values)) @ self.whitener
        inside = _moments(scores, posteriors)
        outside = np.add(_moments(scores, 1 - posteriors), _moments(self.scores, np.where(is_other, weight, 0)))
        naming = betaln(inside[0, 0] + 1, outside[0, 0] + 1) + (entr(posteriors) + entr(1 - posteriors)).sum()
        # The cluster may differ only in the leading principal components, which takes fewer parameters.
        width = scores.shape[1]
        widths = np.unique(np.minimum([2, 4, 8, width], width))
        gains = [
            _log_marginal(inside, n) + _log_marginal(outside, n) - _log_marginal(inside + outside, n) for n in widths
        ]
        return float(np.exp(-max(_log_mean(gains) + naming, 0)))

    def _blurred(self, scaled: Doubles) -> Doubles:
        return (scaled - self.means) / self.deviations + BLUR * self.random.standard_normal(scaled.shape)


def _box_cox(sample: Doubles, power: float, values: Doubles) -> Doubles:
    """The Box-Cox transform, measured from zero, or from just below the sample's least if that is not positive."""
    least = sample.min(axis=0)
    origins = np.where(least > 0, 0, least - (np.median(sample, axis=0) - least) / 10)
    return boxcox((np.maximum(values, least) - origins) / (sample.max(axis=0) - origins), power)


def _moments(scores: Doubles, weights: Doubles) -> Doubles:
    """The count, the sums and the sums of products, in one matrix."""
    padded = np.column_stack([np.ones(len(scores)), scores])
    return (padded.T * weights) @ padded


def _log_marginal(moments: Doubles, width: int) -> float:
    """The log probability of the first columns under normal-inverse-Wishart priors, less terms that always cancel."""
    count = moments[0, 0]
    sums = moments[0, 1 : width + 1]
    mean_strengths = _VARIANCES / 2  # so that the prior spread of the mean is the same for all
    prior_scatters = _VARIANCES * _STRENGTHS
    degrees = _STRENGTHS + width + 1
    scatters = moments[1 : width + 1, 1 : width + 1] + np.multiply.outer(prior_scatters, np.eye(width))
    scatters -= np.multiply.outer(1 / (count + mean_strengths), np.outer(sums, sums))
    halves = np.subtract.outer(degrees, np.arange(width)) / 2
    logs = (gammaln(halves + count / 2) - gammaln(halves)).sum(axis=1)
    logs += degrees / 2 * width * np.log(prior_scatters) - (degrees + count) / 2 * np.linalg.slogdet(scatters)[1]
    logs += width / 2 * np.log(mean_strengths / (count + mean_strengths))
    return _log_mean(logs)


def _log_mean(logs: Doubles | list[float]) -> float:
    return float(np.logaddexp.reduce(logs) - np.log(len(logs)))
