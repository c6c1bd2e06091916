import numpy as np
import pytest
from sklearn.base import clone

from topicset import Tagger
from topicset.estimators import BoosTexter, MaxMarginLabeler, NearestNeighborsLabeler, OneVsRestSVM, ParametricMixture

NEVER, ALWAYS = 1, 3
WEIGHTED = [OneVsRestSVM(), MaxMarginLabeler()]
UNWEIGHTED = [ParametricMixture(), ParametricMixture(2), BoosTexter(50), NearestNeighborsLabeler(3)]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def problem():
    """The new rows include a blank one, and some with only words that training lacked."""
    random = np.random.default_rng(0)
    x, y, new = random.poisson(0.3, (80, 40)), random.random((80, 5)) < 0.3, random.poisson(0.15, (200, 40))
    x[:, 30:] = new[0] = new[1:20, :30] = 0
    y[:, NEVER], y[:, ALWAYS] = False, True
    return x, y, new


@pytest.mark.parametrize("estimator", UNWEIGHTED + WEIGHTED, ids=repr)
def test_a_constant_topic_is_predicted_as_constant(estimator, problem):
    x, y, new = problem
    fitted = clone(estimator).fit(x, y)
    predicted, scores = fitted.predict(new), fitted.decision_function(new)
    assert predicted[:, ALWAYS].all()
    assert not predicted[:, NEVER].any()
    assert 0 < predicted[:, 0].mean() < 1
    assert np.isfinite(scores).all()
    assert (scores[:, ALWAYS] > scores[:, NEVER]).all()


@pytest.mark.parametrize("estimator", WEIGHTED, ids=repr)
def test_a_document_without_weight_does_not_count(estimator, problem):
    x, y, new = problem
    y[0, ALWAYS] = False
    assert clone(estimator).fit(x, y, sample_weight=np.arange(80) > 0).predict(new)[:, ALWAYS].all()


@pytest.mark.parametrize("model", [1, 2])
def test_an_unused_column_changes_nothing_for_a_mixture(model, problem):
    x, y, new = problem
    without = ParametricMixture(model).fit(x, y[:, [0, 2, 4]]).predict(new)
    assert np.array_equal(ParametricMixture(model).fit(x, y[:, [0, NEVER, 2, 4]]).predict(new)[:, [0, 2, 3]], without)


def test_a_mixture_that_saw_no_topic_gives_none(problem):
    x, y, new = problem
    assert not ParametricMixture().fit(x, np.zeros_like(y)).predict(new).any()


@pytest.mark.parametrize("method", ["pmm1", "pmm2"])
def test_a_saved_mixture_gives_the_topic_that_every_document_had(method, shop, inbox, tmp_path):
    Tagger(method).fit(shop.texts, [[*topics, "shop"] for topics in shop.topics]).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert all("shop" in topics for topics in tagger.predict(inbox.texts))
    assert tagger.predict([""]) == [[]]
