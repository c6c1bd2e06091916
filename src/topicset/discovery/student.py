"""Student's t distribution: a Gaussian with heavy tails, which a few wild rows cannot stretch."""

import math
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles


class Student(NamedTuple):
    """A multivariate t distribution, and the share of the rows that follow it."""

    share: float
    mean: Doubles
    whitener: Doubles  # triangular; (x - mean) @ whitener has unit scatter
    degrees_of_freedom: float

    def distances(self, points: Doubles) -> Doubles:
        """Squared Mahalanobis distances."""
        whitened = points @ self.whitener
        whitened -= self.mean @ self.whitener
        return np.einsum("ij,ij->i", whitened, whitened)

    def log_density_at(self, distances: Doubles) -> Doubles:
        width = len(self.mean)
        degrees = self.degrees_of_freedom
        power = (degrees + width) / 2
        peak = math.lgamma(power) - math.lgamma(degrees / 2) - width / 2 * math.log(degrees * math.pi)
        return peak + np.log(self.whitener.diagonal()).sum() - power * np.log(1 + distances / degrees)

    def log_density(self, points: Doubles) -> Doubles:
        return self.log_density_at(self.distances(points))


class StudentFit(NamedTuple):
    """The result of one M step."""

    student: Student
    distances: Doubles  # of each row, for the next step
    log_densities: Doubles  # of each row under a fit to the others, so that noise cannot vouch for itself


def fit_student(
    points: Doubles,
    posteriors: Doubles,
    previous: StudentFit | None,
    target: Doubles,
    degrees_of_freedom: float,
    negligible: float = 0.01,
) -> StudentFit:
    """Fit a t distribution by one M step. Its scatter is shrunk towards a multiple of the covariance `target`.

    Rows under the `negligible` share of the highest posterior are skipped, for speed.
    """
    width = points.shape[1]
    used = np.flatnonzero(posteriors > negligible * posteriors.max())
    weights = posteriors[used]
    if previous:
        weights *= (degrees_of_freedom + width) / (degrees_of_freedom + previous.distances[used])
    total = weights.sum()
    mean = weights @ points[used] / total
    centred = points[used] - mean
    scatter = (centred.T * weights) @ centred
    size = np.trace(np.linalg.solve(target, scatter)) / (width * total) + 1e-6
    prior_rows = width / 2 + 2
    factor = np.linalg.cholesky((scatter + prior_rows * size * target) / (total + prior_rows))
    student = Student(float(posteriors.mean()), mean, np.linalg.inv(factor).T, degrees_of_freedom)
    distances = student.distances(points)
    # Sherman-Morrison: undo each row's effect on the mean and on the scatter.
    effect_on_mean = np.minimum(weights / total, 0.9)
    leverage = np.minimum(weights * distances[used] / (total + prior_rows), 0.95)
    left_out = distances.copy()
    left_out[used] /= (1 - effect_on_mean) ** 2 * (1 - leverage)
    return StudentFit(student, distances, student.log_density_at(left_out))
