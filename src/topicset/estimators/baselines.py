"""The labeling paper's comparison methods as scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_non_negative

from topicset.core.rows import Rows, rows_from_matrix
from topicset.estimators.base import (
    BaseLabeler,
    RandomState,
    check_choice,
    merge_copies,
    seed_of,
    solver_settings,
    warn_if_unconverged,
)
from topicset.tagging.methods import boostexter, pmm, svm
from topicset.tagging.methods.knn import NearestNeighbours
from topicset.tagging.methods.mml.training import Examples


class ParametricMixture(BaseLabeler):
    """PMM1 or PMM2 (Ueda and Saito), on word counts. Any row with a word gets a topic; empty sets teach nothing.

    Args:
        model: 1 mixes a document's topics equally; 2 learns a bias for each pair.
        alpha: added to each word's count in each topic.
        tol: EM stops when the objective gains less than this share of the log likelihood.
        init: "uniform", or "random" to start from distributions drawn with `random_state`.

    Attributes:
        theta_: each topic's word distribution, of shape (topics, words).
        objectives_: the log posterior before each step of EM.
    """

    def __init__(
        self,
        model: int = 1,
        *,
        alpha: float = 1.0,
        tol: float = 1e-5,
        max_iter: int = 100,
        init: str = "uniform",
        random_state: RandomState = 0,
    ) -> None:
        self.model = model
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter
        self.init = init
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X of shape (documents, features), and y of shape (documents, topics)."""
        check_scalar(self.model, "model", Integral, min_val=1, max_val=2)
        check_choice("init", self.init, ("uniform", "random"))
        X, sets, _ = self._checked_training_data(X, y)
        start = pmm.uniform_start((X.shape[1], len(self.classes_)), biased=self.model == 2)
        if self.init == "random":
            drawn = np.random.default_rng(seed_of(self.random_state)).uniform(0.01, 1, start.thetas.shape)
            start = start._replace(thetas=(drawn / drawn.sum(axis=0)).astype(np.float32))
        self._model, self.objectives_ = pmm.train(
            self._rows(X),
            sets,
            start,
            smoothing=check_scalar(self.alpha, "alpha", Real, min_val=1e-9),
            tolerance=check_scalar(self.tol, "tol", Real, min_val=0),
            max_iterations=check_scalar(self.max_iter, "max_iter", Integral, min_val=1),
        )
        self.theta_ = self._model.thetas.T
        self.n_iter_ = len(self.objectives_)
        return self

    def _rows(self, X: Any) -> Rows:
        check_non_negative(X, "ParametricMixture")
        return rows_from_matrix(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # it sees only proportions
        return tags


class BoosTexter(BaseLabeler):
    """Real abstaining AdaBoost.MH (Schapire and Singer) on whether each feature is positive.

    Attributes:
        words_: the feature that each of the `n_estimators` rounds picked.
    """

    def __init__(self, n_estimators: int = 2000) -> None:
        self.n_estimators = n_estimators

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X of shape (documents, features), and y of shape (documents, topics)."""
        n_rounds = check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        X, sets, _ = self._checked_training_data(X, y)
        rounds = boostexter.train(self._rows(X), sets, (X.shape[1], len(self.classes_)), n_rounds)
        self._model = rounds.model(X.shape[1], n_rounds)
        self.words_ = rounds.words
        return self

    def _rows(self, X: Any) -> Rows:
        return rows_from_matrix(X > 0)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it sees only signs
        return tags


class OneVsRestSVM(BaseLabeler):
    """A linear SVM with a bias for each topic, and the hinge loss.

    Args:
        C: the cost of a negative document's violation.
        balanced: as in the paper, a positive's cost is C times the topic's negatives over its positives.
        tol, max_iter, random_state: as for `MaxMarginLabeler`.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        balanced: bool = True,
        tol: float = 1e-3,
        max_iter: int = 1000,
        random_state: RandomState = 0,
    ) -> None:
        self.C = C
        self.balanced = balanced
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X of shape (documents, features), and y of shape (documents, topics)."""
        settings = solver_settings(self, balance=float(self.balanced))
        X, sets, weights = merge_copies(*self._checked_training_data(X, y, sample_weight))
        random = np.random.default_rng(seed_of(self.random_state))
        shape = (X.shape[1], len(self.classes_))
        self._model, convergence = svm.train(Examples(self._rows(X), sets, weights), shape, settings, random)
        self.n_iter_ = convergence.rounds
        warn_if_unconverged(convergence)
        return self


class NearestNeighborsLabeler(BaseLabeler):
    """Gives the topics that most of the `n_neighbors` nearest training rows have. Rows are scaled to unit length."""

    def __init__(self, n_neighbors: int = 1) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X of shape (documents, features), and y of shape (documents, topics)."""
        k = check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        X, sets, _ = self._checked_training_data(X, y)
        self._model = NearestNeighbours.of(self._rows(X), sets, (X.shape[1], len(self.classes_)), k)
        return self

    def _rows(self, X: Any) -> Rows:
        return rows_from_matrix(normalize(X))
