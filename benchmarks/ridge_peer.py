"""Ridge regression for all topics at once, as a peer. It fits the model of scikit-learn's `Ridge`, in less time.

The dual is (XXᵀ + αI)A + 1bᵀ = Y with 1ᵀA = 0. The weights are XᵀA, and b holds the intercepts.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import ssyrk
from scipy.sparse import csr_matrix

_TOLERANCE = 1e-3  # of each topic's residual, as a share of its first
_FREQUENT = 0.02  # a feature in more than this share of the documents is multiplied faster as a dense column
_FACTORISATION_SPEED = 3_000  # the cubed documents that take as long as a non-zero and a topic in conjugate gradients


def ridge(x: csr_matrix, y: csr_matrix, alpha: float) -> Callable[[csr_matrix], np.ndarray]:
    """A function from features to scores, documents x topics. `x` is float32."""
    n_documents, n_topics = y.shape
    targets = np.ones((n_documents, n_topics + 1), np.float32)  # the last column gives the intercepts
    targets[:, :-1] = y.astype(np.float32).toarray()
    is_small = n_documents**3 < _FACTORISATION_SPEED * x.nnz * n_topics
    solution = (by_factorisation if is_small else by_conjugate_gradients)(x, targets, alpha)
    totals = solution.sum(axis=0)
    intercepts = totals[:-1] / totals[-1]
    dual = solution[:, :-1] - solution[:, -1:] * intercepts
    if n_topics > n_documents:  # the weights would take gigabytes
        transposed = x.T.tocsr()
        return lambda new: (new @ transposed).toarray() @ dual + intercepts
    weights = x.T @ dual
    return lambda new: new @ weights + intercepts


def by_factorisation(x: csr_matrix, targets: np.ndarray, alpha: float) -> np.ndarray:
    """(XXᵀ + αI)⁻¹ targets, by one Cholesky factorisation."""
    is_frequent = x.getnnz(axis=0) > _FREQUENT * x.shape[0]
    rare = x[:, ~is_frequent]
    gram = (rare @ rare.T).toarray().T
    if is_frequent.any():
        gram = ssyrk(1, x[:, is_frequent].toarray().T, beta=1, c=gram, trans=True, overwrite_c=True)  # upper half
    gram[np.diag_indices_from(gram)] += alpha
    return cho_solve(cho_factor(gram, overwrite_a=True, check_finite=False), targets, check_finite=False)


def by_conjugate_gradients(x: csr_matrix, targets: np.ndarray, alpha: float) -> np.ndarray:
    """(XXᵀ + αI)⁻¹ targets, with one pass over `x` for all columns at each step."""

    def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("dt,dt->t", left, right) + np.finfo(np.float32).tiny  # a solved column must not give 0 / 0

    solution = np.zeros_like(targets)
    residual = targets.copy()
    direction = targets.copy()
    error = dot(residual, residual)
    small_enough = error * _TOLERANCE**2
    while (error > small_enough).any():
        product = x @ (x.T @ direction) + alpha * direction
        step = error / dot(direction, product)
        solution += step * direction
        residual -= step * product
        previous_error = error
        error = dot(residual, residual)
        direction *= error / previous_error
        direction += residual
    return solution
