"""Where to start: at rows with more neighbours than the background expects."""

import math

import numpy as np

from topicset.compiled import kernel
from topicset.rows import Doubles, Floats, Integers
from topicset.run import Run
from topicset.threads import thread_map

NEIGHBOURS = 12

_LEAF, _TREES = 512, 3  # neighbours are sought only within the leaves of a few random trees


@kernel
def _crowding(columns: Floats, density: Doubles) -> Doubles:
    """Log ratio of each row's nearest-neighbour density to the background's at those neighbours, up to a constant."""
    width, count = columns.shape
    crowding, distance = np.empty(count), np.empty(count, np.float32)
    nearest = np.empty(min(NEIGHBOURS + 1, count), np.float32)
    for row in range(count):
        distance[:] = 0
        for column in range(width):
            own = columns[column, row]
            for other in range(count):
                distance[other] += (columns[column, other] - own) ** 2
        nearest[:] = np.inf
        for value in distance:
            if value < nearest[-1]:  # insert it in order, without branches
                for place in range(len(nearest) - 1, 0, -1):
                    nearest[place] = max(nearest[place - 1], min(nearest[place], value))
                nearest[0] = min(nearest[0], value)
        expected = 1e-300
        for other in range(count):
            expected += density[other] * (distance[other] <= nearest[-1])
        crowding[row] = -width / 2 * math.log(nearest[-1] + 1e-30) - math.log(expected)
    return crowding


def _leaves(rows: Doubles, node: Integers, random: np.random.Generator) -> list[Integers]:
    """The leaves of a random projection tree."""
    if len(node) <= _LEAF:
        return [node]
    first, second = rows[random.choice(node, 2, replace=False)]
    projection = rows.take(node, axis=0) @ (first - second)
    halves = np.array_split(node[np.argpartition(projection, len(node) // 2)], 2)
    return [leaf for half in halves for leaf in _leaves(rows, half, random)]


def rank_seeds(rows: Doubles, background: Doubles, run: Run) -> Integers:
    density, crowding = np.exp(background - background.max()), np.full(len(rows), -np.inf)

    def score(leaf: Integers) -> None:
        columns = np.ascontiguousarray(rows[leaf].T, np.float32)
        crowding[leaf] = np.maximum(crowding[leaf], _crowding(columns, density[leaf]))

    for _ in range(_TREES if len(rows) > _LEAF else 1):
        list(thread_map(score, _leaves(rows, np.arange(len(rows)), run.random), run.n_jobs))
    return np.argsort(-crowding, kind="stable")
