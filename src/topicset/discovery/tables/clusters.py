"""Refine a seed by eq. 6: fit a distribution to the members, and let every row join or leave."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit

from topicset.core.rows import Doubles, Integers
from topicset.discovery.ranking import best_cut
from topicset.discovery.student import Student, fit_student
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Binning
from topicset.discovery.tables.settings import GROUP_DEGREES, MIN_MEMBERS, N_STEPS, UNLIKELY
from topicset.discovery.tables.space import covariance


class Cluster(NamedTuple):
    """A group's distribution: Student's t for its numbers, times a categorical one for each binning that it needs."""

    student: Student
    log_ratios: dict[Binning, Doubles]  # to the background, for each bin and then for none
    offset: float = 0.0  # added to the log odds, where a reference shows that the background is too high

    def log_odds(self, cells: TypedRows, background: Doubles) -> Doubles:
        """Each row's log odds of being a member, given the background's log density at its point."""
        log_odds = self.student.log_density(cells.points) - background + logit(self.student.share) + self.offset
        for binning, log_ratios in self.log_ratios.items():
            log_odds += log_ratios[binning.bins(cells).clip(-1)]
        return log_odds


class Refiner:
    """The rows that clusters are fitted to. Each stands for `weights` rows of the table."""

    def __init__(self, cells: TypedRows, weights: Doubles, background: Doubles, binnings: list[Binning]) -> None:
        self.points = cells.points
        self.shares = weights / weights.sum()
        self.background = background
        self.covariance = covariance(cells.points)
        self.bins = {binning: binning.bins(cells).clip(-1) % (binning.n_bins + 1) for binning in binnings}
        self.usual = {
            binning: np.bincount(bins, self.shares, binning.n_bins + 1) for binning, bins in self.bins.items()
        }

    def steps(self, seed: Integers) -> Iterator[tuple[Cluster, Doubles]]:
        """Yield the cluster and each row's log odds after each step of EM, until few rows move."""
        posteriors = np.zeros(len(self.points))
        posteriors[seed] = 1
        fit = fit_student(self.points, posteriors, None, self.covariance, GROUP_DEGREES)
        for _ in range(N_STEPS):
            fit = fit_student(self.points, posteriors, fit, self.covariance, GROUP_DEGREES)
            share = float(self.shares @ posteriors)
            log_ratios = self._categorical(posteriors)
            log_odds = fit.log_densities - self.background + logit(share)
            for binning, ratios in log_ratios.items():
                log_odds += ratios[self.bins[binning]]
            yield Cluster(fit.student._replace(share=share), log_ratios), log_odds
            previous = posteriors
            posteriors = expit(log_odds)
            size = posteriors.sum()
            if np.abs(posteriors - previous).sum() < 0.01 * size or not MIN_MEMBERS / 2 < size < len(posteriors) / 2:
                return

    def _categorical(self, posteriors: Doubles) -> dict[Binning, Doubles]:
        """Log ratios for the binnings in which a Dirichlet-multinomial predicts the members better than the table."""
        log_ratios = {}
        for binning, bins in self.bins.items():
            usual = self.usual[binning] + 1e-9
            counts = np.bincount(bins, posteriors, len(usual))
            prior = MIN_MEMBERS * usual
            smoothed = counts + prior
            marginal = (gammaln(smoothed) - gammaln(prior)).sum() - gammaln(smoothed.sum()) + gammaln(prior.sum())
            if marginal - counts @ np.log(usual) > np.log(len(self.bins)) + MIN_MEMBERS:
                log_ratios[binning] = np.log(smoothed / smoothed.sum() / usual)
        return log_ratios


def members_of(log_odds: Doubles) -> Integers:
    """The rows that these log odds make members, best fit first."""
    return best_cut(expit(log_odds), log_odds, UNLIKELY)
