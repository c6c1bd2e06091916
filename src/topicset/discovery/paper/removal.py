"""The paper's search (section 4): start large, and remove the member that fits worst for as long as F' improves.

A step refits the group from running sums and scores its M members, so it takes O(M).
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Doubles, Integers, Rows
from topicset.core.run import Run
from topicset.core.threads import thread_map

RIDGE = 1e-6  # added to each variance, so that no covariance is singular


def draw_starts(
    priority: Doubles, affinities: Callable[[int], Doubles], n_starts: int, size: int, run: Run
) -> list[Integers]:
    """Sets to start from, each the `size` rows of highest affinity to a seed. The paper leaves open how they are drawn.

    The row with the k-th highest `priority` is drawn as a seed with a weight of 1 / k.
    """
    weights = 1 / rankdata(-priority)
    seeds = run.random.choice(len(weights), n_starts, p=weights / weights.sum())
    return [np.argpartition(-affinities(seed), size - 1)[:size].copy() for seed in seeds.tolist()]


def best_removal(remove: Callable[[Integers], tuple[Integers, float]], starts: list[Integers], run: Run) -> Integers:
    """The members with the lowest F' over all starts."""
    members, _ = min(thread_map(remove, starts, run.n_jobs), key=lambda result: result[1])
    return members


@kernel
def remove_gaussian(
    rows: Doubles, background: Doubles, start: Integers, min_size: int, beta: float
) -> tuple[Integers, float]:
    """The members that are left of `start`, and their F'. `background` is log P(x | background) for each row."""
    members = start.copy()
    width = rows.shape[1]
    sums = rows[members].sum(axis=0)
    products = rows[members].T @ rows[members]
    log_densities = np.empty(len(members))
    previous = np.inf
    for size in range(len(members), min_size - 1, -1):
        mean = sums / size
        factor = np.linalg.cholesky(products / size - np.outer(mean, mean) + RIDGE * np.eye(width))
        whitened = (rows[members[:size]] - mean) @ np.ascontiguousarray(np.linalg.inv(factor).T)
        log_peak = -np.log(np.diag(factor)).sum() - width / 2 * np.log(2 * np.pi)
        for member in range(size):
            log_densities[member] = log_peak - (whitened[member] @ whitened[member]) / 2
        objective = _objective(members[:size], log_densities, background, beta)
        if objective >= previous:
            return members[: size + 1], previous
        previous = objective
        removed = rows[_move_worst_to_end(members[:size], log_densities, background)]
        sums -= removed
        products -= np.outer(removed, removed)
    return members[:min_size], previous


@kernel
def remove_multinomial(
    rows: Rows, n_words: int, background: Doubles, start: Integers, min_size: int, beta: float
) -> tuple[Integers, float]:
    """The members that are left of `start`, and their F', for word counts.

    Smoothing is add-one (section 5.2.1). The multinomial coefficient cancels in F'.
    """
    members = start.copy()
    counts = np.ones(n_words)
    for row in members:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            counts[rows.columns[entry]] += rows.values[entry]
    log_counts = np.log(counts)
    total = counts.sum()
    log_densities = np.empty(len(members))
    previous = np.inf
    for size in range(len(members), min_size - 1, -1):
        log_total = np.log(total)
        for member in range(size):
            log_densities[member] = 0
            for entry in range(rows.starts[members[member]], rows.starts[members[member] + 1]):
                log_densities[member] += rows.values[entry] * (log_counts[rows.columns[entry]] - log_total)
        objective = _objective(members[:size], log_densities, background, beta)
        if objective >= previous:
            return members[: size + 1], previous
        previous = objective
        removed = _move_worst_to_end(members[:size], log_densities, background)
        for entry in range(rows.starts[removed], rows.starts[removed + 1]):
            word = rows.columns[entry]
            counts[word] -= rows.values[entry]
            log_counts[word] = np.log(counts[word])
            total -= rows.values[entry]
    return members[:min_size], previous


@inlined
def _objective(members: Integers, log_densities: Doubles, background: Doubles, beta: float) -> float:
    """F' of eq. 6."""
    distortion = 0.0
    for member in range(len(members)):
        distortion += background[members[member]] - log_densities[member]
    return float(beta * distortion - len(members) * np.log(len(members) / len(background)))


@kernel
def _move_worst_to_end(members: Integers, log_densities: Doubles, background: Doubles) -> int:
    """Swap the member that adds most to F' with the last one, and return its row."""
    worst = np.argmax(background[members] - log_densities[: len(members)])
    row = members[worst]
    members[worst] = members[-1]
    members[-1] = row
    return int(row)
