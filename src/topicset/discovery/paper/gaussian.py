"""The best group among measurements."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.discovery.paper.growth import Grown, discovered_starts, grow
from topicset.discovery.paper.removal import RIDGE, best_removal, draw_starts, remove_gaussian
from topicset.discovery.paper.settings import SearchSettings
from topicset.discovery.student import Student, StudentFit, fit_student
from topicset.errors import InputError

_NEIGHBOURS = 40  # the rows that a group starts from, against a uniform background
_SEEDS = 24
_GAUSSIAN_DEGREES = 1e7  # of freedom, with which Student's t is a Gaussian
_NEARBY = 2000  # rows that may join such a start, until the best has been chosen
_SLACK = 4.0  # a neighbour may be this much further than the true one, which spares most of the tree


class Scaling(NamedTuple):
    """The columns that vary, shifted and scaled, which leaves a Gaussian a Gaussian."""

    columns: Integers
    centres: Doubles
    scales: Doubles

    @classmethod
    def fit(cls, table: Doubles, *, uniform: bool) -> "Scaling":
        """Scale to unit variance; or, if the columns are uniform, to unit length, so that their density is 1."""
        columns = np.flatnonzero(np.ptp(table, axis=0))
        values = table[:, columns]
        scales = values.std(axis=0)
        if uniform:  # quantiles set the ends, since a group may spill over them
            low, high = np.quantile(values, [0.01, 0.99], axis=0)
            scales = np.where(high > low, (high - low) / 0.98, scales)
        return cls(columns, values.mean(axis=0), scales)

    def __call__(self, table: Doubles) -> Doubles:
        return np.ascontiguousarray((table[:, self.columns] - self.centres) / self.scales)


class GaussianGroup(NamedTuple):
    """A fitted group and its background, which can score new rows."""

    scaling: Scaling
    group: Student
    background: Student | None  # None if it is uniform

    def log_ratios(self, table: Doubles) -> Doubles:
        """log P(x | group) - log P(x | background) for each row."""
        rows = self.scaling(table)
        return self.group.log_density(rows) - _log_background(rows, self.background)


def fit_gaussian(table: Doubles, settings: SearchSettings, run: Run) -> tuple[GaussianGroup, Integers]:
    """The best group and its members. If no group improves on the background, it has none."""
    if not np.ptp(table, axis=0).any():
        raise InputError(f"All {len(table)} samples are the same, so there is no minority.")
    scaling = Scaling.fit(table, uniform=settings.background == "uniform")
    if settings.search == "remove":
        return _remove_only_search(scaling, table, settings, run)
    return _local_search(scaling, table, settings, run)


def _remove_only_search(
    scaling: Scaling, table: Doubles, settings: SearchSettings, run: Run
) -> tuple[GaussianGroup, Integers]:
    rows = scaling(table)
    background = None if settings.background == "uniform" else _plain_fit(rows)
    log_background = _log_background(rows, background)

    def nearness(seed: int) -> Doubles:
        return np.asarray(-((rows - rows[seed]) ** 2).sum(axis=1))

    def outwardness(seed: int) -> Doubles:
        return rows @ rows[seed]

    def remove(start: Integers) -> tuple[Integers, float]:
        return remove_gaussian(rows, log_background, start, settings.min_size, settings.beta)

    # A minority lies among the majority, around crowded rows; or beyond it, in the direction of unlikely ones.
    n_beyond = 0 if background is None else 3 * settings.n_starts // 4
    # Against one fitted Gaussian, a large start among the majority would keep its dense core, which has a better F'.
    size_among = settings.start_size if background is None else max(settings.start_size // 2, settings.min_size)
    among = draw_starts(_crowding(rows, run), nearness, settings.n_starts - n_beyond, size_among, run)
    beyond = draw_starts(-log_background, outwardness, n_beyond, settings.start_size, run)
    members = best_removal(remove, among + beyond, run)
    return GaussianGroup(scaling, _plain_fit(rows[members]), background), members


def _local_search(
    scaling: Scaling, table: Doubles, settings: SearchSettings, run: Run
) -> tuple[GaussianGroup, Integers]:
    rows = scaling(table)
    covariance = np.atleast_2d(np.cov(rows.T)) + RIDGE * np.eye(rows.shape[1])
    is_uniform = settings.background == "uniform"
    for start in _crowded_starts(rows, covariance, settings.beta, run) if is_uniform else discovered_starts(table, run):
        background = None if is_uniform else _shrunk_fit(rows, 1 - start, covariance).student
        if background and settings.beta == 1:  # `discover` has minimised eq. 6 already, with heavier tails
            group = _shrunk_fit(rows, start, covariance).student
            return GaussianGroup(scaling, group, background), np.flatnonzero(start)
        log_ratios = partial(_left_out_ratios, rows, _log_background(rows, background), covariance)
        if grown := grow(log_ratios, start, len(rows), settings.beta):
            group = _shrunk_fit(rows, grown.memberships, covariance).student
            return GaussianGroup(scaling, group, background), grown.members()
    overall = _plain_fit(rows)
    return GaussianGroup(scaling, overall, overall), np.empty(0, np.int64)


def _log_background(rows: Doubles, background: Student | None) -> Doubles:
    return np.zeros(len(rows)) if background is None else background.log_density(rows)


def _crowded_starts(rows: Doubles, covariance: Doubles, beta: float, run: Run) -> list[Doubles]:
    """The memberships of groups that are grown around the rows with the nearest neighbours, best first."""
    size = _start_size(rows)
    tree = KDTree(rows)
    crowding = _crowding(rows, run)
    is_tried = np.zeros(len(rows), bool)
    found: list[tuple[Grown, Integers]] = []
    for _ in range(_SEEDS):
        seed = np.where(is_tried, -np.inf, crowding).argmax()
        _, nearby = tree.query(rows[seed], min(_NEARBY, len(rows)))
        is_tried[nearby[:size]] = True
        start = (np.arange(len(nearby)) < size).astype(np.float64)
        if grown := grow(partial(_left_out_ratios, rows[nearby], 0.0, covariance), start, len(rows), beta):
            found.append((grown, nearby))
    found.sort(key=lambda result: -result[0].gain)
    return [np.bincount(nearby, grown.memberships, len(rows)).astype(np.float64) for grown, nearby in found]


def _start_size(rows: Doubles) -> int:
    return min(_NEIGHBOURS, 2 + len(rows) // 16)


def _crowding(rows: Doubles, run: Run) -> Doubles:
    """How near each row's neighbours are, which is what surprises a uniform background."""
    radii, _ = KDTree(rows).query(rows, [_start_size(rows)], eps=_SLACK, workers=run.n_jobs)
    return np.asarray(-radii[:, 0])


def _plain_fit(rows: Doubles) -> Student:
    """The Gaussian of maximum likelihood."""
    covariance = np.atleast_2d(np.cov(rows.T, bias=True)) + RIDGE * np.eye(rows.shape[1])
    return Student(1.0, rows.mean(axis=0), np.linalg.inv(np.linalg.cholesky(covariance)).T, _GAUSSIAN_DEGREES)


def _shrunk_fit(rows: Doubles, memberships: Doubles, covariance: Doubles) -> StudentFit:
    return fit_student(rows, memberships, None, covariance, _GAUSSIAN_DEGREES, negligible=0)


def _left_out_ratios(
    rows: Doubles, log_background: Doubles | float, covariance: Doubles, memberships: Doubles
) -> Doubles:
    """Each row's log ratio under a fit to the other members."""
    return _shrunk_fit(rows, memberships, covariance).log_densities - log_background
