"""From each seed's neighbourhood, rows join and leave. Rows are in random order, so any prefix is a fair sample."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from topicset.compiled import kernel
from topicset.minority.groups import MAX_SHARE, best_cut, overlap
from topicset.minority.numeric.populations import MIN_MEMBERS, log_odds
from topicset.minority.numeric.seeds import NEIGHBOURS, rank_seeds
from topicset.minority.numeric.student import GAUSSIAN, Component, Sample, log_density_at, refit
from topicset.rows import Doubles, Integers
from topicset.run import Run
from topicset.threads import thread_map

SAMPLE = 6000  # rows that a background is fitted on

_WAVES, _WAVE = 6, 8  # seeds are tried in fixed waves, so that the thread count cannot change them
_SHELL = 1024


@kernel
def _squared_distances(rows: Doubles, point: Doubles) -> Doubles:
    distance = np.zeros(len(rows))
    for row in range(len(rows)):
        for column in range(len(point)):
            distance[row] += (rows[row, column] - point[column]) ** 2
    return distance


def thin(distance: Doubles) -> tuple[Integers, Doubles]:
    """Keep all of the nearest rows, a quarter of the next shell, and so on, with weights that make up for it."""
    shells, weights, inner, thinning = [], [], -1.0, 1
    while inner < np.inf:
        part = distance[: len(distance) // thinning]
        outer = np.partition(part, _SHELL)[_SHELL] if len(part) > 2 * _SHELL else np.inf
        shells.append(np.flatnonzero((part > inner) & (part <= outer)))
        weights.append(np.full(len(shells[-1]), float(thinning)))
        inner, thinning = outer, thinning * 4
    return np.concatenate(shells), np.concatenate(weights)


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


class _Candidate(NamedTuple):
    group: Component
    core: Integers
    gain: float


def search(rows: Doubles, background: Doubles, shape: Doubles, beta: float, run: Run) -> list[Component]:
    """Grow a group from each seed's neighbourhood, at three sizes. Return the distinct ones, best first."""

    def start(size: int, seed: int) -> _Candidate:
        distance = _squared_distances(rows, rows[seed])
        near, weight = thin(distance)
        posterior = (distance[near] <= np.partition(distance[near], size)[size]) * 1.0
        group, optimism = _grow(Sample(rows[near], weight, shape), background[near], posterior, beta)
        odds = log_odds(rows, group, background, beta)
        gain = np.logaddexp(0, odds[odds > -20]).sum() + len(rows) * math.log1p(-group.share)
        core = best_cut(expit(odds))
        # A tight clump could have turned up in more places, so charge one member's log ratio for its position.
        return _Candidate(group, core, gain - optimism - (odds[core].mean() - logit(group.share)))

    scales = [scale for scale in (1, 4, 16) if scale == 1 or scale * NEIGHBOURS < MAX_SHARE * len(rows)]
    queues = {scale: rank_seeds(rows[: len(rows) // scale], background[: len(rows) // scale], run) for scale in scales}
    taken, found = np.zeros(len(rows), bool), []
    for wave in range(_WAVES):
        scale = scales[wave % len(scales)]
        queue, size, seeds = queues[scale][:SAMPLE], scale * NEIGHBOURS, list[int]()
        while len(seeds) < _WAVE and len(queue := queue[~taken[queue]]):
            seeds.append(queue[0])
            distance = _squared_distances(rows, rows[queue[0]])
            taken |= distance <= np.partition(distance, size)[size]
        for candidate in thread_map(partial(start, size), seeds, run.n_jobs):
            if MIN_MEMBERS / len(rows) <= candidate.group.share <= 0.5:
                found.append(candidate)
                taken[candidate.core[: 4 * size]] = True  # not all of it: a large group may hide a small one
        run.progress("Searching", (wave + 1) / _WAVES)
    distinct: list[_Candidate] = []
    for candidate in sorted(found, key=lambda candidate: -candidate.gain):
        if all(overlap(candidate.core, other.core) < 0.7 for other in distinct):
            distinct.append(candidate)
    return [candidate.group for candidate in distinct]
