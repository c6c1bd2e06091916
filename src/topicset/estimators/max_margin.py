"""Maximal Margin Labeling as a scikit-learn estimator."""

from typing import Any, Literal, Self, get_args

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

from topicset.core import limits
from topicset.core.rows import Doubles, Rows, rows_from_matrix, squared_lengths, stack_rows
from topicset.estimators.base import (
    BaseLabeler,
    RandomState,
    check_choice,
    in_batches,
    merge_copies,
    seed_of,
    solver_settings,
    warn_if_unconverged,
)
from topicset.tagging.methods.mml.embedding import Similarity
from topicset.tagging.methods.mml.training import Examples, Loss, SolverSettings, train

Kernel = Literal["linear", "rbf", "poly", "precomputed"]

_RANK_TOLERANCE = 1e-9  # the similarity is then exact to the precision of the weights


class MaxMarginLabeler(BaseLabeler):
    """Maximal Margin Labeling (Kazawa, Izumitani, Taira and Maeda): every topic set is a class.

    Rows are used as given. The paper scales them to unit length, as `TfidfTransformer` and `Normalizer` do.

    Args:
        C: the cost of a margin violation.
        similarity: of two topic sets. "dice" is the label F-measure (eq. 2).
        loss: "hinge", as in the paper, or "squared_hinge".
        kernel: "linear", "rbf", "poly" or "precomputed". All but "linear" take at most 10,000 documents.
        gamma, degree, coef0: as in `sklearn.svm.SVC`, but `coef0` is 1 by default since MML has no bias.
        tol: training stops when the duality gap is within this share of the objective.
        max_iter: the most passes over the documents.
        random_state: seeds the order of those passes.

    Attributes:
        classes_: the topics' column numbers, or the classes if `y` was a vector.
        n_iter_: the passes made.
        objective_: the value of the dual (eq. 7).
        duality_gap_: how far from optimal that can be, as a share of the objective.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        similarity: Similarity = "dice",
        loss: Loss = "hinge",
        kernel: Kernel = "linear",
        gamma: float | Literal["scale"] = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float = 1e-3,
        max_iter: int = 1000,
        random_state: RandomState = 0,
    ) -> None:
        self.C = C
        self.similarity = similarity
        self.loss = loss
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X of shape (documents, features), or (documents, documents) for a precomputed kernel."""
        settings = self._settings()
        X, sets, weights = self._checked_training_data(X, y, sample_weight)
        if self.kernel != "precomputed":
            X, sets, weights = merge_copies(X, sets, weights)
        n_documents = X.shape[0]
        linear = self.kernel == "linear"
        if not linear and n_documents > limits.KERNEL_DOCUMENTS:
            raise ValueError(
                f"The {self.kernel} kernel takes at most {limits.KERNEL_DOCUMENTS:,} documents, not {n_documents:,}. "
                'kernel="linear" has no such limit.'
            )
        if self.kernel == "precomputed" and X.shape[1] != n_documents:
            raise ValueError(f"A precomputed kernel must be a square matrix, not of the shape {X.shape}.")
        self._training_rows = X if self.kernel in ("rbf", "poly") else None
        self._gamma = self.gamma
        if self._training_rows is not None and self.gamma == "scale":
            self._gamma = _inverse_variance(X, weights)
        rows = rows_from_matrix(X) if linear else stack_rows(list(map(self._rows, in_batches(X))))
        self._model, _, convergence = train(
            Examples(rows, sets, weights),
            (X.shape[1] if linear else n_documents, len(self.classes_)),
            settings,
            np.random.default_rng(seed_of(self.random_state)),
            kernel_diagonal=None if linear else rows.to_scipy(n_documents).diagonal().astype(np.float64),
        )
        self.n_iter_ = convergence.rounds
        self.objective_ = convergence.objective
        self.duality_gap_ = convergence.gap
        warn_if_unconverged(convergence)
        return self

    def _settings(self) -> SolverSettings:
        for name, choices in ("similarity", Similarity), ("loss", Loss), ("kernel", Kernel):
            check_choice(name, getattr(self, name), get_args(choices))
        return solver_settings(self, similarity=self.similarity, loss=self.loss, rank_tolerance=_RANK_TOLERANCE)

    def _rows(self, X: Any) -> Rows:
        if self._training_rows is not None:
            options = {"gamma": self._gamma, "degree": self.degree, "coef0": self.coef0}
            X = pairwise_kernels(X, self._training_rows, metric=self.kernel, filter_params=True, **options)
        return rows_from_matrix(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _inverse_variance(X: Any, weights: Doubles) -> float:
    """1 / (features · the variance of all entries)."""
    rows = rows_from_matrix(X)
    totals = rows.to_scipy(X.shape[1]).sum(axis=1, dtype=np.float64)
    squares = squared_lengths(rows, np.ones(X.shape[1], np.float32))
    total_variance = np.average(squares, weights=weights) - np.average(totals, weights=weights) ** 2 / X.shape[1]
    return float(1 / total_variance) if total_variance > 0 else 1.0
