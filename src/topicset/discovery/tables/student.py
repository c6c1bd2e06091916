"""Student's t distribution, of which the Gaussian family is the limit."""

import math
from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles

GAUSSIAN, GROUP_TAIL, BACKGROUND_TAILS = 1e6, 8.0, (2.0, 4.0, 8.0, 16.0, 64.0)  # degrees of freedom


class Component(NamedTuple):
    share: float
    mean: Doubles
    whitener: Doubles  # triangular; (x - mean) @ whitener has unit scatter
    tail: float  # degrees of freedom


def scatter_of(component: Component) -> Doubles:
    return np.asarray(np.linalg.inv(component.whitener @ component.whitener.T), np.float64)


@kernel
def mahalanobis(rows: Doubles, component: Component) -> Doubles:
    """Squared distances, a block at a time so that the whitened rows stay in cache."""
    centre, distance = component.mean @ component.whitener, np.zeros(len(rows))
    for first in range(0, len(rows), 512):
        white = rows[first : first + 512] @ component.whitener
        for row in range(len(white)):
            total = 0.0
            for column in range(len(centre)):
                total += (white[row, column] - centre[column]) ** 2
            distance[first + row] = total
    return distance


@kernel
def log_density_at(distance: Doubles, component: Component) -> Doubles:
    width, tail = len(component.mean), component.tail
    peak = math.lgamma((tail + width) / 2) - math.lgamma(tail / 2) - width / 2 * math.log(tail * math.pi)
    return peak + np.log(np.diag(component.whitener)).sum() - (tail + width) / 2 * np.log(1 + distance / tail)


def log_density(rows: Doubles, component: Component) -> Doubles:
    return log_density_at(mahalanobis(rows, component), component)


class Sample(NamedTuple):
    rows: Doubles
    weight: Doubles  # how many of the table's rows each stands for
    shape: Doubles  # the table's covariance, towards whose shape (but not size) every scatter is shrunk
    stiffness: float = 1.0  # multiplies the strength of that shrinking


@kernel
def refit(sample: Sample, posterior: Doubles, distance: Doubles, tail: float) -> tuple[Component, Doubles, Doubles]:
    """One M step. Return the component, each row's distance from it, and each row's leave-one-out log density."""
    rows, weight, shape, stiffness = sample
    width = rows.shape[1]
    mass = weight * (posterior + 1e-12) * (tail + width) / (tail + distance)
    used = np.flatnonzero(mass > 1e-4 * mass.max())
    total, prior, centred = mass[used].sum(), stiffness * (width / 2 + 2), rows[used]
    mean = mass[used] @ centred / total
    for row in range(len(used)):
        root = math.sqrt(mass[used[row]])
        for column in range(width):
            centred[row, column] = (centred[row, column] - mean[column]) * root
    scatter = centred.T @ centred
    size = np.trace(np.linalg.solve(shape, scatter)) / (width * total) + 1e-9
    factor = np.linalg.cholesky((scatter + prior * size * shape) / (total + prior))
    share = min(max(weight @ posterior / weight.sum(), 1e-12), 1 - 1e-12)
    component = Component(share, mean, np.ascontiguousarray(np.linalg.inv(factor).T), tail)
    distance = mahalanobis(rows, component)
    # Sherman-Morrison: undo each row's pull on the mean and on the scatter.
    pull, leverage = np.minimum(mass / total, 0.9), np.minimum(mass * distance / (total + prior), 0.95)
    return component, distance, log_density_at(distance / ((1 - pull) ** 2 * (1 - leverage)), component)


def fit_component(
    rows: Doubles, posterior: Doubles, shape: Doubles, tails: tuple[float, ...], stiffness: float = 1.0
) -> Component:
    """Fit one component to fixed memberships, with the likeliest of the given tails."""
    own = posterior >= 0.01 * posterior.max()
    sample = Sample(rows[own], np.ones(own.sum()), shape, stiffness)
    distance, tail = np.zeros(own.sum()), tails[-1]
    for _ in range(6):
        component, distance, _ = refit(sample, posterior[own], distance, tail)
        likelihoods = [posterior[own] @ log_density_at(distance, component._replace(tail=tail)) for tail in tails]
        tail = tails[int(np.argmax(likelihoods))]
    return component._replace(share=posterior.mean() + 1e-12)
