import numpy as np
import pytest
import scipy.sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from topicset.core import limits
from topicset.estimators import MaxMarginLabeler


@parametrize_with_checks([MaxMarginLabeler(kernel=kernel) for kernel in ("linear", "rbf", "precomputed")])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_text_pipeline(shop):
    y = MultiLabelBinarizer().fit_transform(shop.topics)
    grid = {"maxmarginlabeler__C": [1e-4, 1], "maxmarginlabeler__similarity": ["dice", "cosine"]}
    search = GridSearchCV(make_pipeline(TfidfVectorizer(), MaxMarginLabeler()), grid, scoring="f1_samples", cv=3)
    search.fit(shop.texts, y)
    assert search.best_params_["maxmarginlabeler__C"] == 1
    assert search.best_score_ > 0.6


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def wide_indices(x):
    x = scipy.sparse.csr_array(x)
    x.indices, x.indptr = x.indices.astype(np.int64), x.indptr.astype(np.int64)
    return x


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.float32, read_only, wide_indices, scipy.sparse.csc_matrix, scipy.sparse.coo_array],
)
def test_every_matrix_layout_gives_the_same_model(convert):
    random = np.random.default_rng(0)
    x, y = random.integers(0, 3, (30, 6)) / 4, random.integers(0, 2, (30, 3))
    expected = MaxMarginLabeler().fit(x, y).decision_function(x)
    labeler = MaxMarginLabeler().fit(convert(x), scipy.sparse.csr_array(y))
    assert np.array_equal(labeler.decision_function(convert(x)), expected)


def test_a_kernel_past_its_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "KERNEL_DOCUMENTS", 5)
    with pytest.raises(ValueError, match="at most 5 documents"):
        MaxMarginLabeler(kernel="rbf").fit(np.eye(6), np.eye(6))


@pytest.mark.parametrize("options", [{"C": 0}, {"loss": "log"}, {"similarity": "jaccard"}, {"max_iter": 0}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MaxMarginLabeler(**options).fit(np.eye(3), np.eye(3))


def test_stopping_early_warns():
    random = np.random.default_rng(0)
    with pytest.warns(ConvergenceWarning):
        MaxMarginLabeler(100, max_iter=1).fit(random.random((40, 3)), random.integers(0, 2, (40, 3)))
