"""From each seed's neighbourhood, rows join and leave."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.discovery.search.groups import MAX_SHARE
from topicset.discovery.search.spread import Spread
from topicset.discovery.search.subsets import Likely, Quota, Subset, quotas
from topicset.discovery.tables.populations import MIN_MEMBERS, log_mixture, log_odds
from topicset.discovery.tables.samples import shell_size, thin
from topicset.discovery.tables.seeds import NEIGHBOURS, choose_seeds
from topicset.discovery.tables.student import GAUSSIAN, Component, Sample, log_density_at, refit, scatter_of

_WAVES, _WAVE = 6, 8  # seeds are tried in fixed waves, so that the thread count cannot change them


@kernel
def _squared_distances(rows: Doubles, point: Doubles) -> Doubles:
    distance = np.zeros(len(rows))
    for row in range(len(rows)):
        for column in range(len(point)):
            distance[row] += (rows[row, column] - point[column]) ** 2
    return distance


@kernel
def _grow(sample: Sample, background: Doubles, posterior: Doubles, beta: float) -> tuple[Component, float]:
    """Fit a Gaussian to the members and let every row join or leave by eq. 6, until few move.

    Also return the optimism: what the members gain from being scored by a fit to themselves.
    """
    distance = np.zeros(len(posterior))
    for _ in range(40):
        group, distance, density = refit(sample, posterior, distance, GAUSSIAN)
        odds = group.share / (1 - group.share) * np.exp(np.minimum(beta * (density - background), 500))
        moved = sample.weight @ np.abs(odds / (1 + odds) - posterior)
        posterior = odds / (1 + odds)
        size = sample.weight @ posterior
        if moved < 0.003 * size or size < MIN_MEMBERS / 2 or group.share > 0.5:
            break
    return group, float((sample.weight * posterior) @ (log_density_at(distance, group) - density))


class _Shard(NamedTuple):
    rows: Doubles
    background: Doubles  # its log density at each


class _Candidate(NamedTuple):
    group: Component
    core: Subset
    gain: float


def search(rows: Spread[Doubles], mixture: list[Component], shape: Doubles, beta: float, run: Run) -> list[Component]:
    """Grow a group from each seed's neighbourhood, at three sizes. Return the distinct ones, best first."""
    if len(mixture) > 1:  # the table's own shape is then mostly that of the gaps between its populations
        shape = np.sum([population.share * scatter_of(population) for population in mixture], axis=0)
    background = rows.map(log_mixture, mixture)
    table = rows.map(_Shard, background.shards)
    scales = [scale for scale in (1, 4, 16) if scale == 1 or scale * NEIGHBOURS < MAX_SHARE * rows.n_rows]
    queues = {scale: choose_seeds(rows, background, scale, run) for scale in scales}
    taken, found = set[int](), []
    for wave in range(_WAVES):
        scale = scales[wave % len(scales)]
        size = scale * NEIGHBOURS
        seeds = _apart(table, *queues[scale], size, taken)
        for candidate in table.side_by_side(partial(_start, size=size, shape=shape, beta=beta), seeds, run):
            if MIN_MEMBERS / rows.n_rows <= candidate.group.share <= 0.5:
                found.append(candidate)
                taken.update(candidate.core.rows[: 4 * size].tolist())  # not all: a large group may hide a small one
        run.progress("Searching", (wave + 1) / _WAVES)
    distinct: list[_Candidate] = []
    for candidate in sorted(found, key=lambda candidate: -candidate.gain):
        if all(candidate.core.overlap(other.core) < 0.7 for other in distinct):
            distinct.append(candidate)
    return [candidate.group for candidate in distinct]


def _apart(table: Spread[_Shard], queue: Integers, points: Doubles, size: int, taken: set[int]) -> list[Doubles]:
    """The next wave of seeds that are not taken. Each takes its neighbourhood."""
    seeds = list[Doubles]()
    for place, row in enumerate(queue.tolist()):
        if row not in taken:
            seeds.append(points[place])
            taken.update(table.best(_nearness, size + 1, seeds[-1])[0].tolist())
        if len(seeds) == _WAVE:
            break
    return seeds


def _start(table: Spread[_Shard], seed: Doubles, size: int, shape: Doubles, beta: float) -> _Candidate:
    around = table.ask(_around, seed, shell_size(table.shards))
    rows, weight, background, distance = map(np.concatenate, zip(*around, strict=True))
    posterior = (distance <= np.partition(distance, size)[size]) * 1.0
    group, optimism = _grow(Sample(rows, weight, shape), background, posterior, beta)
    gains, likely = zip(*table.ask(_score, group, beta, quotas(table)), strict=True)
    core, odds = Likely.united(likely).cut()
    # A tight clump could have turned up in more places, so charge one member's log ratio for its position.
    charge = odds.sum() / max(len(odds), 1) - logit(group.share)
    return _Candidate(group, core, sum(gains) + table.n_rows * math.log1p(-group.share) - optimism - charge)


def _nearness(shard: _Shard, point: Doubles) -> Doubles:
    return -_squared_distances(shard.rows, point)


def _around(shard: _Shard, point: Doubles, shell: int) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    near, weight = thin(distance := _squared_distances(shard.rows, point), shell)
    return shard.rows[near], weight, shard.background[near], distance[near]


def _score(shard: _Shard, group: Component, beta: float, quota: Quota) -> tuple[float, Likely]:
    odds = log_odds(shard.rows, group, shard.background, beta)
    return np.logaddexp(0, odds[odds > -20]).sum(), Likely.of(odds, quota)
