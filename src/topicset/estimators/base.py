"""What scikit-learn expects of every labeler."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from topicset.core.rows import Doubles, Floats, Rows, fingerprints, rows_from_matrix
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.tagging.methods.constant_topics import ConstantTopics
from topicset.tagging.methods.mml.rounds import Convergence, Stop
from topicset.tagging.methods.mml.training import SolverSettings

RandomState = int | np.random.RandomState | None

_BATCH = 512  # rows at a time, which bounds the size of a kernel matrix


class BaseLabeler(MultiOutputMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A multi-label classifier, whose `y` is a 0/1 matrix of documents x topics.

    A topic that no training document had is never given, and one that all had always is. A vector of classes also works
    as `y`, as one topic for each document.
    """

    _model: Any
    _constant: ConstantTopics

    def predict(self, X: Any) -> NDArray[Any]:
        """The best topic set of each row, as a 0/1 matrix; or its best class, if `y` was a vector."""
        sets, scores = self._label(self._checked(X))
        if self.multilabel_:
            return sets.to_matrix(len(self.classes_)).astype(self._dtype)
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    def decision_function(self, X: Any) -> Floats:
        """Scores of shape (documents, topics). For a vector of two classes, the second's lead over the first."""
        scores = self._label(self._checked(X))[1]
        is_binary = not self.multilabel_ and len(self.classes_) == 2
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def _rows(self, X: Any) -> Rows:
        return rows_from_matrix(X)

    def _label(self, X: Any) -> tuple[TopicSets, Floats]:
        answers = [self._model.label(self._rows(batch)) for batch in in_batches(X)]
        sets = stack_sets([sets for sets, _ in answers])
        scores = np.concatenate([scores for _, scores in answers])
        return self._constant.imposed_on(sets, scores) if self.multilabel_ else (sets, scores)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)

    def _checked_training_data(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, TopicSets, Doubles]:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32], multi_output=True)
        sets = self._checked_targets(y)
        weights = _checked_weights(sample_weight, X.shape[0])
        self._constant = ConstantTopics.of(sets.take(np.flatnonzero(weights)), len(self.classes_))
        return X, sets, weights

    def _checked_targets(self, y: Any) -> TopicSets:
        values = y.data if issparse(y) else y
        self.multilabel_ = y.ndim == 2 and values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())
        self._dtype = y.dtype
        if self.multilabel_:
            self.classes_ = np.arange(y.shape[1])
            return TopicSets.from_matrix(csr_array(y))
        if y.ndim == 2 and y.shape[1] > 1:
            raise ValueError("y must be a matrix of 0 and 1, with a column for each topic, or a vector of classes.")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        return TopicSets.one_each(classes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        tags.target_tags.multi_output = False  # of several classes each; several 0/1 outputs are `multi_label`
        return tags


def _checked_weights(sample_weight: Any, n_documents: int) -> Doubles:
    """`sample_weight` as an array with one weight for each document."""
    if sample_weight is None:
        return np.ones(n_documents)
    weights: Doubles = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_documents,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {n_documents} documents.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("Sample weights must not be negative, or all zero.")
    return weights


def merge_copies(X: Any, sets: TopicSets, weights: Doubles) -> tuple[Any, TopicSets, Doubles]:
    """Keep one of each weighted (row, set), in a fixed order, so that a weight of 2 is exactly two copies."""
    present = np.flatnonzero(weights)
    set_hashes = fingerprints(Rows(*sets, np.full(len(sets.topics), np.nan, np.float32)))  # no feature is NaN
    hashes = fingerprints(rows_from_matrix(X)) + set_hashes
    _, firsts, copy_of = np.unique(hashes[present], return_index=True, return_inverse=True)
    kept = present[firsts]
    merged_weights = np.bincount(copy_of, weights[present]).astype(np.float64)
    return X[kept], sets.take(kept), merged_weights


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    """Raise a `ValueError` unless a parameter's value is one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def in_batches(X: Any) -> list[Any]:
    """The rows of a matrix, a few hundred at a time."""
    return [X[batch] for batch in gen_batches(X.shape[0], _BATCH)]


def seed_of(random_state: RandomState) -> int:
    """An integer seed from any form of scikit-learn's `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def solver_settings(estimator: Any, **settings: Any) -> SolverSettings:
    """The solver's settings from an estimator's C, tol and max_iter, checked."""
    return SolverSettings(
        C=check_scalar(estimator.C, "C", Real, min_val=0, max_val=1e12, include_boundaries="right"),
        stop=Stop(
            check_scalar(estimator.tol, "tol", Real, min_val=0, include_boundaries="neither"),
            check_scalar(estimator.max_iter, "max_iter", Integral, min_val=1),
        ),
        **settings,
    )


def warn_if_unconverged(convergence: Convergence) -> None:
    """Give scikit-learn's usual warning if the solver ran out of passes."""
    if not convergence.converged:
        message = f"The duality gap is still {convergence.gap:.2g}. Scale the rows to unit length, or raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
