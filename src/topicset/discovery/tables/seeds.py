"""Cheap guesses at where a cluster is. Each is an array of rows. Points must be in random order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables import settings
from topicset.discovery.trees import branches


def outlying_branches(points: Doubles) -> list[Integers]:
    """Clusters beyond the majority: branches of Ward's tree over the outer rows that are far out, large and apart."""
    distances = _squared_distances(points, points[: settings.LEAF_ROWS])
    quartile = distances.shape[1] // 4
    remoteness = np.sqrt(np.partition(distances, quartile, axis=1)[:, quartile].clip(0))
    excess = remoteness - np.median(remoteness)
    outer = np.argsort(-remoteness)[: min(len(points) // 2, settings.TREE_ROWS)]
    found = branches(points[outer], list(outer[:, None]), settings.MIN_MEMBERS, settings.MAX_SHARE * len(points))
    found.sort(key=lambda branch: -excess[branch.rows].mean() * len(branch.rows) ** 0.5 * branch.separation)
    ranked = [branch.rows for branch in found]
    return [ranked[place] for place in distinct(ranked)]


def all_branches(points: Doubles) -> list[Integers]:
    """The branches of Ward's tree over some of the rows. Each other row goes with the nearest of those."""
    leaves = points[:: 1 + (len(points) - 1) // settings.TREE_ROWS]
    nearest = _squared_distances(points, leaves).argmin(axis=1)
    ends = np.bincount(nearest, minlength=len(leaves)).cumsum()
    rows_of_leaves = np.split(nearest.argsort(kind="stable"), ends[:-1])
    return [branch.rows for branch in branches(leaves, rows_of_leaves, settings.MIN_MEMBERS, len(points) / 2)]


def crowded_neighbourhoods(
    points: Doubles, background: Doubles, weights: Doubles, random: np.random.Generator
) -> list[Integers]:
    """Clusters among the majority: the surroundings of rows with more neighbours than the background expects."""
    seeds = list[Integers]()
    for most_rows, n_seeds in settings.NEIGHBOURHOODS.items():
        crowdings = crowding(points, background, weights, most_rows // 3, 2, random)
        size = min(most_rows, max(len(points) // 10, settings.MIN_MEMBERS))
        for _ in range(min(n_seeds, len(points) // (2 * size))):
            offsets = points - points[crowdings.argmax()]
            nearest = np.argsort(np.einsum("ij,ij->i", offsets, offsets))
            seeds.append(nearest[:size])
            crowdings[nearest[: 4 * size]] = -np.inf
    return seeds


def nominees(points: Doubles, background: Doubles, n_rows: int, random: np.random.Generator) -> Integers:
    """The rows of one part of a table with `n_rows` that the search should see: the most crowded and the least likely.

    A part has only its share of a group, so two neighbours must do, and a far member may have none.
    """
    count = settings.SEARCHED * len(points) // n_rows
    crowdings = crowding(points, background, np.ones(len(points)), 2, 1, random)
    return np.union1d(np.argsort(-crowdings)[: 3 * count // 4], np.argsort(background)[: count // 4])


def crowding(
    points: Doubles, background: Doubles, weights: Doubles, n_neighbours: int, n_trees: int, random: np.random.Generator
) -> Doubles:
    """The log ratio of the density of each row's neighbours to the background's, up to a constant.

    Neighbours are sought within the leaves of random projection trees. A row stands for `weights` rows.
    """
    crowdings = np.full(len(points), -np.inf)
    columns = np.column_stack([weights, np.exp(background - background.max()) + 1e-300])
    for _ in range(n_trees):
        for leaf in _leaves(points, np.arange(len(points)), random):
            distances = _squared_distances(points[leaf], points[leaf])
            rank = min(n_neighbours, len(leaf) - 1)
            radii = np.partition(distances, rank, axis=1)[:, rank]
            counts, expected = ((distances <= radii[:, None]) @ columns[leaf]).T
            log_volumes = points.shape[1] / 2 * np.log(np.maximum(radii, 1e-6))
            crowdings[leaf] = np.maximum(crowdings[leaf], np.log(counts) - np.log(expected) - log_volumes)
    return crowdings


def distinct(ranked: Sequence[Integers], count: int = settings.N_SEEDS) -> list[int]:
    """The places of the first few sets of rows that neither hold most of an earlier one nor lie mostly inside it."""
    chosen = dict[int, set[int]]()
    for place, rows in enumerate(ranked):
        candidate = set(rows.tolist())
        if all(2 * len(candidate & earlier) <= min(len(candidate), len(earlier)) for earlier in chosen.values()):
            chosen[place] = candidate
        if len(chosen) == count:
            break
    return list(chosen)


def _leaves(points: Doubles, rows: Integers, random: np.random.Generator) -> list[Integers]:
    if len(rows) <= settings.LEAF_ROWS:
        return [rows]
    first, second = points[rows[random.integers(len(rows), size=2)]]
    order = np.argpartition(points.take(rows, axis=0) @ (first - second), len(rows) // 2)
    return [leaf for half in np.array_split(rows[order], 2) for leaf in _leaves(points, half, random)]


def _squared_distances(points: Doubles, others: Doubles) -> NDArray[Any]:
    """Squared distances, points x others, in single precision and as one matrix product."""
    left = np.column_stack([points, (points**2).sum(axis=1), np.ones(len(points))])
    right = np.column_stack([-2 * others, np.ones(len(others)), (others**2).sum(axis=1)])
    return left.astype(np.float32) @ right.astype(np.float32).T
