"""The background: a mixture of the majority's populations."""

import math

import numpy as np
from scipy.special import expit, logit, softmax

from topicset.core.rows import Doubles
from topicset.discovery.tables.space import covariance
from topicset.discovery.tables.student import (
    BACKGROUND_TAILS,
    GROUP_TAIL,
    Component,
    Sample,
    fit_component,
    log_density,
    mahalanobis,
    refit,
)

MIN_MEMBERS = 8

_POPULATION_SHARE = 0.04  # a group at least this large also becomes part of the background
_OVERLAP = 0.06  # components that share more of their rows than this are one population
_GAP = 2.5  # standard deviations from each mean to the cut; the halves of one Gaussian have 1.3


def log_odds(rows: Doubles, group: Component, background: Doubles, beta: float = 1.0) -> Doubles:
    return beta * (log_density(rows, group) - background) + logit(group.share)


def log_mixture(rows: Doubles, mixture: list[Component]) -> Doubles:
    """The empty mixture is the uniform background, whose density is 1 in a uniform space."""
    total = np.full(len(rows), -np.inf if mixture else 0.0)
    for component in mixture:
        total = np.logaddexp(total, math.log(component.share) + log_density(rows, component))
    return total


def memberships(rows: Doubles, mixture: list[Component]) -> Doubles:
    return softmax([math.log(component.share) + log_density(rows, component) for component in mixture], axis=0)


def fit_mixture(rows: Doubles, posteriors: Doubles, shape: Doubles) -> list[Component]:
    return [fit_component(rows, posterior, shape, BACKGROUND_TAILS) for posterior in posteriors]


def settle(sample: Sample, mixture: list[Component], posteriors: Doubles) -> list[Component]:
    """Run EM on all components at once."""
    distances = [mahalanobis(sample.rows, component) for component in mixture]
    for _ in range(15):
        fits = [
            refit(sample, own, distance, component.tail)
            for own, distance, component in zip(posteriors, distances, mixture, strict=True)
        ]
        mixture, distances, densities = map(list, zip(*fits, strict=True))
        posteriors = softmax(np.log([[component.share] for component in mixture]) + densities, axis=0)
    return mixture


def add_populations(
    rows: Doubles, populations: list[Component], found: list[Component], shape: Doubles
) -> list[Component]:
    """Add the sizeable, disjoint groups to the background and refit it. Largest first."""
    background, rest = log_mixture(rows, populations), np.ones(len(rows))
    least = max(_POPULATION_SHARE, (2 * rows.shape[1] + MIN_MEMBERS) / len(rows))
    added, posteriors = [], []
    for group in found:
        posterior = expit(log_odds(rows, group, background))
        if group.share >= least and posterior @ rest > 0.7 * posterior.sum():
            added.append(group._replace(tail=GROUP_TAIL))
            posteriors.append(posterior * rest)
            rest = rest * (1 - posterior)
    start = np.vstack([*posteriors, rest * memberships(rows, populations)])
    mixture = settle(Sample(rows, np.ones(len(rows)), shape), added + populations, start)
    mixture = fit_mixture(rows, _merge_overlapping(memberships(rows, mixture)), shape)
    return sorted(mixture, key=lambda population: -population.share)


def reweigh(rows: Doubles, mixture: list[Component]) -> list[Component]:
    """Refit the shares alone."""
    for _ in range(5):
        mixture = [
            component._replace(share=own.mean() + 1e-12)
            for component, own in zip(mixture, memberships(rows, mixture), strict=True)
        ]
    return mixture


def has_gap(left: Doubles, right: Doubles) -> bool:
    """Whether they are two clusters, along the direction that parts them best."""
    if min(len(left), len(right)) < 2 * left.shape[1]:  # so few can always be parted
        return False
    direction = np.linalg.solve(covariance(left) + covariance(right), right.mean(axis=0) - left.mean(axis=0))
    low, high = left @ direction, right @ direction
    return bool(high.mean() - low.mean() > _GAP * (low.std() + high.std()))


def _merge_overlapping(posteriors: Doubles) -> Doubles:
    while True:
        size = posteriors.sum(axis=1) + 1e-9
        overlap = np.triu(posteriors @ posteriors.T / np.minimum.outer(size, size), 1)
        first, second = np.unravel_index(overlap.argmax(), overlap.shape)
        if overlap[first, second] < _OVERLAP:
            return posteriors
        posteriors[first] += posteriors[second]
        posteriors = np.delete(posteriors, second, axis=0)
