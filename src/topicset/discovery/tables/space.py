"""A table without its units, skew and ties."""

import copy
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from topicset.core.rows import Doubles, Integers

_MAX_WIDTH = 16  # wider tables are searched in their leading principal components
_NOISE, _SLIGHT = 6.0, 0.002  # the misfit of a normal column: by chance (times the rows), and from a small group
_LEFT_BY_MODES = 0.05  # of a column's misfit; if no curve leaves less, it has several modes
_LONG_TAIL = 2.4  # the outer step between a tail's quantiles, in inner ones; a normal tail has 1.8
_BLUR = 0.05  # noise added to each normalised column, so that no direction is singular


class Warp(NamedTuple):
    """An increasing, piecewise linear map of one column, continued straight past its ends."""

    column: int
    knots: Doubles
    values: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        piece = np.searchsorted(self.knots[1:-1], x)
        slope = np.diff(self.values) / np.diff(self.knots)
        return self.values[piece] + slope[piece] * (x - self.knots[piece])


class Space(NamedTuple):
    warps: list[Warp]
    axes: Doubles  # (warps, width)
    blurs: tuple[float, ...] = ()  # the noise that breaks each column's ties
    noise: float = 0.0  # and that which is added once it is warped

    def __call__(self, table: Doubles) -> Doubles:
        return np.column_stack([warp(table[:, warp.column]) for warp in self.warps]) @ self.axes

    def blurred(self, table: Doubles, random: np.random.Generator) -> Doubles:
        """The table's rows in this space, with noise so that tied values have no infinite density."""
        rows = np.empty((len(table), len(self.warps)))
        for position, (warp, blur) in enumerate(zip(self.warps, self.blurs, strict=True)):
            rows[:, position] = warp(table[:, warp.column] + blur * random.standard_normal(len(table)))
        if self.noise:
            rows += self.noise * random.standard_normal(rows.shape)
        return rows @ self.axes if self.axes.shape[1] < len(self.warps) else rows


def _normalising_warp(column: int, x: Doubles, among_normals: bool) -> Warp:
    """Pick the Johnson curve that makes the column's body most normal. Unlike ranks, it keeps gaps.

    In a table of normal populations, a column with several modes stays straight, or its ends would become false groups.
    """
    levels = np.linspace(0.02, 0.98, 49)
    body, low, high = np.quantile(x, levels), x.min(), x.max()
    margins = (body[36] - body[12]) * 2.0 ** np.arange(-12, 3)[:, None]

    def curves(at: Doubles) -> Doubles:
        above, below = np.log(at - low + margins), np.log(high - at + margins)
        return np.vstack([at, above, -below, above - below, np.arcsinh((at - body[24]) / margins[10:])])

    def misfits(part: slice) -> Doubles:
        return np.asarray(1 - np.corrcoef(ndtri(levels[part]), curves(body[part]))[0, 1:] ** 2)

    # A group at one end would bend the curve until it was hidden, so only the middle decides whether to bend at all.
    middle = misfits(slice(2, -2))
    helps = middle[0] - middle.min() > _NOISE / len(x) + _SLIGHT
    has_modes = among_normals and middle.min() > _LEFT_BY_MODES * middle[0] and _has_normal_tails(x)
    best = misfits(slice(None)).argmin() if helps and not has_modes else 0
    knots = np.unique(np.quantile(x, np.r_[0, expit(np.linspace(-12, 12, 97)), 1]))
    values = curves(knots)[best]
    warped = np.interp(body, knots, values)
    return Warp(column, knots, (values - warped.mean()) / warped.std())


def _has_normal_tails(x: Doubles) -> bool:
    steps = np.diff(np.quantile(x, [0.003, 0.05, 0.15, 0.85, 0.95, 0.997]))
    return all(inner < outer < _LONG_TAIL * inner for outer, inner in (steps[:2], steps[:2:-1]))


def _unit_warp(column: int, x: Doubles) -> Warp:
    """Map a uniform column to unit length. Quantiles set its ends, since a group may spill over them."""
    return Warp(column, np.quantile(x, [0.01, 0.99]), np.array([0.01, 0.99]))


def _informative_columns(table: Doubles) -> Integers:
    """The columns that are neither constant nor a linear function of earlier ones."""
    columns = np.flatnonzero(np.ptp(table, axis=0) > 0)
    if len(table) <= len(columns):
        return columns
    centred = table[:, columns] - table[:, columns].mean(axis=0)
    residual = np.diag(np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r"))
    return columns[np.abs(residual) > 1e-8]


def fit_space(table: Doubles, random: np.random.Generator, *, uniform: bool = False) -> Space:
    """Fit to the table as `blurred` would blur it with `random`, which is left as it is."""
    columns, draws = _informative_columns(table), copy.deepcopy(random)
    among_normals = sum(_has_normal_tails(table[:, column]) for column in columns) >= 0.75 * len(columns)
    warps, blurs = [], []
    for column in columns:
        values, counts = np.unique(table[:, column], return_counts=True)
        blurs.append(max(np.median(np.diff(values)), (counts.max() - 1) / len(table) * table[:, column].std()) / 2)
        x = table[:, column] + blurs[-1] * draws.standard_normal(len(table))
        warps.append(_unit_warp(int(column), x) if uniform else _normalising_warp(int(column), x, among_normals))
    space = Space(warps, np.eye(len(columns)), tuple(blurs), 0.0 if uniform else _BLUR)
    if uniform or len(columns) <= _MAX_WIDTH:
        return space
    spread = covariance(space.blurred(table, copy.deepcopy(random)))
    return space._replace(axes=np.linalg.eigh(spread).eigenvectors[:, -_MAX_WIDTH:])


def standardising_space(table: Doubles) -> Space:
    """Only shifts and scales the columns, which leaves a Gaussian a Gaussian."""
    ends = {int(at): table[:, at].mean() + np.array([0, table[:, at].std()]) for at in _informative_columns(table)}
    return Space([Warp(at, knots, np.array([0.0, 1.0])) for at, knots in ends.items()], np.eye(len(ends)))


def covariance(rows: Doubles) -> Doubles:
    return np.atleast_2d(np.cov(rows.T)) + 1e-6 * np.eye(rows.shape[1])
