"""Rate-distortion minority detection as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Literal, Self, get_args

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from topicset.core.rows import Doubles, Integers, rows_from_matrix
from topicset.core.run import Run
from topicset.discovery.paper.gaussian import GaussianGroup, fit_gaussian
from topicset.discovery.paper.multinomial import MultinomialGroup, fit_multinomial
from topicset.discovery.paper.settings import Background, Search, SearchSettings
from topicset.estimators.base import RandomState, check_choice, seed_of

Family = Literal["gaussian", "multinomial"]


class MinorityDetector(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """Find the one group of rows that minimises Ando's eq. 6. As for other detectors, -1 marks the minority.

    It gives its best candidate, significant or not. `topicset.discover` tests significance and finds several groups.

    Args:
        family: "gaussian" for measurements, or "multinomial" for word counts.
        background: "uniform"; or "fitted", the family's fit to all rows. The local Gaussian search fits it to the
            rows outside the group.
        beta: the weight of the distortion (eq. 1). The paper's is 1.
        search: "local" lets rows join and leave, starting from `topicset.discover`'s best candidate or, for
            measurements against a uniform background, from the most crowded rows. It scores a member by a fit to the
            others, and counts a word once in a document. "remove" is the paper's.
        dictionary_size: keep the words that add most to I(W; X); the paper keeps 200. None keeps all.
        n_starts, start_size, min_size: of "remove". By default it starts with a sixth of the rows, at most 2,000. It
            stops at the first removal that does not improve F', or at a fiftieth of the rows, at most 50.

    Attributes:
        members_: the group's rows, best fit first. It is empty if no group improves on the background.
        objective_: F' of that group.
        offset_: the score below which a row is a member.
    """

    def __init__(
        self,
        family: Family = "gaussian",
        *,
        background: Background = "fitted",
        beta: float = 1.0,
        search: Search = "local",
        dictionary_size: int | None = None,
        n_starts: int = 20,
        start_size: int | None = None,
        min_size: int | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.family = family
        self.background = background
        self.beta = beta
        self.search = search
        self.dictionary_size = dictionary_size
        self.n_starts = n_starts
        self.start_size = start_size
        self.min_size = min_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the minority in X of shape (rows, columns). y is ignored."""
        X = self._checked(X, reset=True)
        settings = self._settings(*X.shape)
        run = Run.of(seed_of(self.random_state), self.n_jobs)
        self._group: GaussianGroup | MultinomialGroup
        if self.family == "gaussian":
            self._group, members = fit_gaussian(X, settings, run)
        else:
            self._group, members = fit_multinomial(X, self.dictionary_size, settings, run)
        scores = -self.beta * self._group.log_ratios(X)
        size = len(members)
        self.members_: Integers = members[np.argsort(scores[members], kind="stable")]
        self.objective_ = float(scores[members].sum() - size * np.log(max(size, 1) / len(scores)))
        if size:
            self.offset_ = float(np.sort(scores)[size - 1 : size + 1].mean())  # between the group and the next row
        else:
            self.offset_ = float(scores.min() - 1)
        return self

    def score_samples(self, X: Any) -> Doubles:
        """beta log(P(x | background) / P(x | group)): the lower, the more like the minority."""
        check_is_fitted(self)
        return -self.beta * self._group.log_ratios(self._checked(X, reset=False))

    def decision_function(self, X: Any) -> Doubles:
        """Each row's score less `offset_`, which is negative for the minority."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Integers:
        """-1 for each row that is like the minority, and 1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _checked(self, X: Any, reset: bool) -> Any:
        check_choice("family", self.family, get_args(Family))
        sparse = "csr" if self.family == "multinomial" else False
        X = validate_data(
            self, X, accept_sparse=sparse, dtype=np.float64, reset=reset, ensure_min_samples=2 if reset else 1
        )
        if self.family == "gaussian":
            return X
        check_non_negative(X.data if issparse(X) else X, "MinorityDetector")
        return rows_from_matrix(X).to_scipy(X.shape[1])

    def _settings(self, n_rows: int, width: int) -> SearchSettings:
        check_choice("background", self.background, get_args(Background))
        check_choice("search", self.search, get_args(Search))
        for name in "dictionary_size", "n_starts", "start_size", "min_size":
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)
        smallest_fit = 2 * width if self.family == "gaussian" else 2  # fewer rows have no covariance to speak of
        min_size = min(self.min_size or max(min(n_rows // 50, 50), smallest_fit), n_rows)
        start_size = min(max(self.start_size or min(n_rows // 6, 2000), min_size), n_rows)
        beta = float(check_scalar(self.beta, "beta", Real, min_val=0, include_boundaries="neither"))
        return SearchSettings(self.search, self.background, beta, self.n_starts, start_size, min_size)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.family == "multinomial"
        tags.input_tags.positive_only = self.family == "multinomial"
        return tags
