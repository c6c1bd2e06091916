"""Where to start: at rows with more neighbours than the background expects."""

import math
from operator import getitem

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.run import Run
from topicset.core.threads import thread_map
from topicset.discovery.search.groups import best_first
from topicset.discovery.search.spread import Spread, map_randomly
from topicset.discovery.tables.samples import SAMPLE

NEIGHBOURS = 12

_LEAF, _TREES = 512, 3  # neighbours are sought only within the leaves of a few random trees
_NOMINEES = 20_000
_FEWEST_NEIGHBOURS = 2


@kernel
def _crowding(columns: Floats, density: Doubles, neighbours: int) -> Doubles:
    """Log ratio of each row's nearest-neighbour density to the background's at those neighbours, up to a constant."""
    width, count = columns.shape
    crowding, distance = np.empty(count), np.empty(count, np.float32)
    nearest = np.empty(min(neighbours + 1, count), np.float32)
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


def choose_seeds(rows: Spread[Doubles], background: Spread[Doubles], scale: int, run: Run) -> tuple[Integers, Doubles]:
    """The most crowded among one row in every `scale`, best first, and their values.

    A shard has only its share of a row's neighbours, so it can only nominate. A group's members are nominated
    together, and stand out when the nominees of all shards are ranked again.
    """
    n_shards, share = len(rows.shards), _NOMINEES / rows.n_rows
    neighbours = max(math.ceil(NEIGHBOURS / n_shards), _FEWEST_NEIGHBOURS)
    nominees = map_randomly(rows.shards, _nominate, run, background.shards, scale, neighbours, share)
    seeds = rows.numbered(nominees.values())
    if n_shards > 1:
        seeds = seeds[_ranked(rows.at(getitem, seeds), background.at(getitem, seeds), NEIGHBOURS, run)]
    return seeds[:SAMPLE], rows.at(getitem, seeds[:SAMPLE])


def _nominate(rows: Doubles, background: Doubles, scale: int, neighbours: int, share: float, run: Run) -> Integers:
    """The most crowded; then the least likely, since a member with no other on its shard is not crowded at all."""
    count, used = math.ceil(share * len(rows)), slice(len(rows) // scale)
    crowded = _ranked(rows[used], background[used], neighbours, run)[:count]
    return np.append(crowded, np.setdiff1d(best_first(-background[used], count // 4), crowded))


def _ranked(rows: Doubles, background: Doubles, neighbours: int, run: Run) -> Integers:
    density, crowding = np.exp(background - background.max(initial=-np.inf)), np.full(len(rows), -np.inf)

    def score(leaf: Integers) -> None:
        columns = np.ascontiguousarray(rows[leaf].T, np.float32)
        crowding[leaf] = np.maximum(crowding[leaf], _crowding(columns, density[leaf], neighbours))

    for _ in range(_TREES if len(rows) > _LEAF else 1):
        list(thread_map(score, _leaves(rows, np.arange(len(rows)), run.random), run.n_jobs))
    return np.argsort(-crowding, kind="stable")
