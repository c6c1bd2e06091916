"""A table's numbers without their units, ties and empty cells, and with less skew."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.families.numbers import real
from topicset.discovery.tables.settings import MAX_WIDTH

_N_KNOTS = 200


class Margins(NamedTuple):
    """Each column's distribution, as the map from its values to normal scores, which depend only on their ranks."""

    knots: list[Doubles]
    scores: list[Doubles]

    @classmethod
    def of(cls, values: Doubles) -> "Margins":
        margins = cls([], [])
        for column in values.T:
            ordered = np.sort(real(column))
            extreme = ndtri(0.5 / len(ordered))
            ranks = np.unique((ndtr(np.linspace(extreme, -extreme, _N_KNOTS)) * len(ordered)).astype(int))
            margins.knots.append(ordered[ranks])
            margins.scores.append(ndtri((ranks + 0.5) / len(ordered)))
        return margins

    def normal_scores(self, values: Doubles) -> Doubles:
        return np.column_stack(list(map(np.interp, values.T, self.knots, self.scores)))


class Space(NamedTuple):
    """How numbers become the points that clusters are sought among."""

    columns: Integers  # those that vary
    steps: Doubles  # the usual distance between a column's neighbouring values
    margins: Margins
    precision: Doubles  # of the normal scores
    centres: Doubles
    scales: Doubles
    axes: Doubles  # (columns, dimensions)

    @classmethod
    def of(cls, numbers: Doubles, random: np.random.Generator) -> "Space | None":
        """Fit to a sample. None if no column varies."""
        gaps = [np.diff(np.unique(real(column))) for column in numbers.T]
        columns = np.flatnonzero(list(map(len, gaps)))
        if not len(columns):
            return None
        steps = np.array([np.sort(gaps[column])[(len(gaps[column]) - 1) // 2] for column in columns])
        values = _untied(numbers[:, columns], steps, random)
        margins = Margins.of(values)
        scores = margins.normal_scores(values)
        identity = np.eye(len(columns))
        precision: NDArray[Any] = identity
        for _ in range(5 if np.isnan(scores).any() else 1):
            precision = np.linalg.inv(covariance(_completed(scores, precision, random)) + 1e-3 * identity)
        curves = zip(margins.scores, margins.knots, strict=True)
        low, centres, high = np.array([np.interp([-2.4, 0, 2.4], *curve) for curve in curves]).T
        scales = np.nanstd(values.clip(low, high), axis=0)  # clipped, so that one wild cell cannot set it
        space = cls(columns, steps, margins, precision, centres, np.maximum(scales, steps / 4), identity)
        return space._replace(axes=leading_axes(space.smoothed_and_points(numbers, random)[1]))

    def smoothed_and_points(self, numbers: Doubles, random: np.random.Generator) -> tuple[Doubles, Doubles]:
        """The numbers without ties or empty cells, and the points that they become.

        A point is halfway between a row's normal scores, which have no skew, and its z-scores, which keep gaps.
        """
        values = _untied(numbers[:, self.columns], self.steps, random)
        scores = _completed(self.margins.normal_scores(values), self.precision, random)
        for column, is_empty in enumerate(np.isnan(values).T):
            curve = self.margins.scores[column], self.margins.knots[column]
            values[is_empty, column] = np.interp(scores[is_empty, column], *curve)
        z_scores = 3 * np.arcsinh((values - self.centres) / (3 * self.scales))  # drawn in beyond 3
        return values, (scores + z_scores) @ self.axes / 2


def covariance(rows: Doubles) -> Doubles:
    """The covariance matrix, with a floor so that no direction is singular."""
    return np.atleast_2d(np.cov(rows.T)) + 1e-3 * np.eye(rows.shape[1])


def leading_axes(rows: Doubles) -> Doubles:
    """The principal components, or as many as the search takes and the rows can support."""
    width = min(MAX_WIDTH, max(len(rows) // 5, 1))
    return np.linalg.eigh(covariance(rows)).eigenvectors[:, -width:]


def _untied(values: Doubles, steps: Doubles, random: np.random.Generator) -> Doubles:
    return values + steps * random.uniform(-0.5, 0.5, values.shape)


def _completed(scores: Doubles, precision: Doubles, random: np.random.Generator) -> Doubles:
    """Draw each empty cell given the rest of its row, so that it neither stands out nor makes rows alike."""
    is_empty = np.isnan(scores)
    scores = np.where(is_empty, 0, scores)
    for _ in range(10 if is_empty.any() else 0):  # Gibbs sampling
        for column, weights in enumerate(precision):
            rows = np.flatnonzero(is_empty[:, column])
            noise = random.standard_normal(len(rows)) * np.sqrt(weights[column])
            scores[rows, column] += (noise - scores[rows] @ weights) / weights[column]
    return scores
