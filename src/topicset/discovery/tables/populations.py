"""The background: the majority's populations, which are large and well apart. Most tables have one."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.special import softmax

from topicset.core.rows import Doubles, Integers
from topicset.discovery.student import Student, StudentFit, fit_student
from topicset.discovery.tables.settings import BACKGROUND_DEGREES, MAX_OVERLAP, MAX_POPULATIONS, MAX_SHARE, TREE_ROWS
from topicset.discovery.tables.space import covariance


class Background(NamedTuple):
    """A mixture with one component for each population."""

    populations: list[Student]

    @classmethod
    def of(cls, points: Doubles) -> "Background":
        """Fit too many components, and merge those that overlap. Points must be in random order."""
        first = points[:TREE_ROWS]
        n_components = np.clip(len(first) // (5 * points.shape[1] + 20), 1, MAX_POPULATIONS)
        labels = fcluster(ward(first), n_components, "maxclust")
        posteriors = _fitted(first, (np.unique(labels)[:, None] == labels) * 1.0).posteriors(points)
        posteriors = _merged(posteriors)
        shares = posteriors.mean(axis=1)
        is_population = shares >= _largest_minority(shares)
        return _fitted(points, posteriors[is_population] if is_population.sum() > 1 else np.ones((1, len(points))))

    @property
    def largest_minority(self) -> float:
        """The greatest share that a group may have."""
        return _largest_minority(np.array([population.share for population in self.populations]))

    def log_density(self, points: Doubles) -> Doubles:
        return np.logaddexp.reduce(self._log_joint(points))

    def posteriors(self, points: Doubles) -> Doubles:
        return softmax(self._log_joint(points), axis=0)

    def nearest(self, points: Doubles) -> Integers:
        """The likeliest population for each point."""
        return self._log_joint(points).argmax(axis=0)

    def _log_joint(self, points: Doubles) -> Doubles:
        return np.array([np.log(student.share) + student.log_density(points) for student in self.populations])


def _largest_minority(shares: Doubles) -> float:
    """A minority is under two thirds the size of the population that a typical row is in."""
    return min(MAX_SHARE, 2 / 3 * float(shares @ shares))


def _fitted(points: Doubles, posteriors: Doubles) -> Background:
    overall = covariance(points)
    fits: list[StudentFit | None] = [None] * len(posteriors)
    for _ in range(5):
        steps = zip(posteriors + 1e-12, fits, strict=True)
        refits = [fit_student(points, weights, previous, overall, BACKGROUND_DEGREES) for weights, previous in steps]
        posteriors = softmax([np.log(fit.student.share) + fit.log_densities for fit in refits], axis=0)
        fits = list(refits)
    return Background([fit.student for fit in refits])


def _merged(posteriors: Doubles) -> Doubles:
    while True:
        sizes = posteriors.sum(axis=1) + 1e-9
        overlaps = np.triu(posteriors @ posteriors.T / np.minimum.outer(sizes, sizes), 1)
        first, second = np.unravel_index(overlaps.argmax(), overlaps.shape)
        if overlaps[first, second] < MAX_OVERLAP:
            return posteriors
        posteriors[first] += posteriors[second]
        posteriors = np.delete(posteriors, second, axis=0)
