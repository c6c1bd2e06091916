"""The paper's search (section 4): start large, and remove the member that fits worst, one at a time.

A step refits the group from running sums and scores its M members, so it takes O(M). The paper stops at the first
removal that does not improve F'; this goes on to the minimum size and keeps the best group on the way, which is never
worse.
"""

import numpy as np

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Doubles, Integers, Rows


@kernel
def remove_gaussian(
    rows: Doubles, backgrounds: Doubles, start: Integers, least: int, beta: float
) -> tuple[Integers, float]:
    """`backgrounds` is log P(x | pi) for each row. Returns the best group and its F' (eq. 6)."""
    members, width = start.copy(), rows.shape[1]
    total, products = rows[members].sum(axis=0), rows[members].T @ rows[members]
    best_size, best, densities = len(members), np.inf, np.empty(len(members))
    for size in range(len(members), least - 1, -1):
        mean = total / size
        factor = np.linalg.cholesky(products / size - np.outer(mean, mean) + 1e-6 * np.eye(width))
        white = (rows[members[:size]] - mean) @ np.ascontiguousarray(np.linalg.inv(factor).T)
        peak = -np.log(np.diag(factor)).sum() - width / 2 * np.log(2 * np.pi)
        for at in range(size):
            densities[at] = peak - (white[at] @ white[at]) / 2
        objective = _objective_then_remove(members, size, densities, backgrounds, beta)
        if objective < best:
            best_size, best = size, objective
        total -= rows[members[size - 1]]
        products -= np.outer(rows[members[size - 1]], rows[members[size - 1]])
    return members[:best_size], best


@kernel
def remove_multinomial(
    rows: Rows, n_words: int, backgrounds: Doubles, start: Integers, least: int, beta: float
) -> tuple[Integers, float]:
    """The same with add-one smoothing (section 5.2.1). The multinomial coefficient cancels in eq. 6."""
    members, counts = start.copy(), np.ones(n_words)
    for row in members:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            counts[rows.columns[entry]] += rows.values[entry]
    best_size, best, log_counts, total = len(members), np.inf, np.log(counts), counts.sum()
    densities = np.empty(len(members))
    for size in range(len(members), least - 1, -1):
        log_total = np.log(total)
        for at in range(size):
            densities[at] = 0
            for entry in range(rows.starts[members[at]], rows.starts[members[at] + 1]):
                densities[at] += rows.values[entry] * (log_counts[rows.columns[entry]] - log_total)
        objective = _objective_then_remove(members, size, densities, backgrounds, beta)
        if objective < best:
            best_size, best = size, objective
        for entry in range(rows.starts[members[size - 1]], rows.starts[members[size - 1] + 1]):
            counts[rows.columns[entry]] -= rows.values[entry]
            log_counts[rows.columns[entry]], total = np.log(counts[rows.columns[entry]]), total - rows.values[entry]
    return members[:best_size], best


@inlined
def _objective_then_remove(
    members: Integers, size: int, densities: Doubles, backgrounds: Doubles, beta: float
) -> float:
    """F' of the first `size` members. The one with the worst term is then moved to the last of those places."""
    objective, worst, worst_term = -size * np.log(size / len(backgrounds)), 0, -np.inf
    for at in range(size):
        term = backgrounds[members[at]] - densities[at]
        objective += beta * term
        if term > worst_term:
            worst, worst_term = at, term
    members[worst], members[size - 1] = members[size - 1], members[worst]
    return float(objective)
