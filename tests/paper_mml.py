"""Maximal Margin Labeling exactly as the paper writes it, with sets and similarities and no embedding."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize


def dice(a, b):
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def cosine(a, b):
    return len(a & b) / np.sqrt(len(a) * len(b)) if a and b else float(a == b)


def all_sets(n_topics):
    return [frozenset(chosen) for size in range(n_topics + 1) for chosen in combinations(range(n_topics), size)]


class PaperMML:
    def __init__(self, gram, y, similarity, costs, squared=False):
        """Solve eq. 7 over the sets that differ from each true one in one topic."""
        self.F = F = {"dice": dice, "cosine": cosine}[similarity]
        truths = [frozenset(np.flatnonzero(row).tolist()) for row in y]
        self.variables = [(i, L, L ^ {j}) for i, L in enumerate(truths) for j in range(y.shape[1])]
        Q = np.array(
            [
                [
                    gram[i, j] * (F(L, M) - F(L, B) - F(A, M) + F(A, B)) / (2 * np.sqrt((1 - F(L, A)) * (1 - F(M, B))))
                    for j, M, B in self.variables
                ]
                for i, L, A in self.variables
            ]
        )
        C = np.array([costs[i] for i, _, _ in self.variables])
        if squared:
            Q += np.diag(1 / (2 * C))
        result = minimize(
            lambda alpha: (alpha @ Q @ alpha / 2 - alpha.sum(), Q @ alpha - 1),
            np.zeros(len(Q)),
            jac=True,
            bounds=[(0, None if squared else cost) for cost in C],
            method="L-BFGS-B",
            options={"ftol": 1e-15, "gtol": 1e-10, "maxiter": 10_000},
        )
        self.alphas, self.objective = result.x, -result.fun

    def score(self, kernel_row, candidate):
        """g(x, L) of eq. 8."""
        F = self.F
        return sum(
            alpha * kernel_row[i] * (F(L, candidate) - F(A, candidate)) / np.sqrt(2 * (1 - F(L, A)))
            for alpha, (i, L, A) in zip(self.alphas, self.variables, strict=True)
            if alpha
        )
