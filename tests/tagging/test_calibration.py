import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from topicset.core.rows import rows_from_matrix
from topicset.core.topic_sets import TopicSets
from topicset.tagging.calibration import Sigmoid
from topicset.tagging.folds import assign_folds


def test_sigmoid_matches_logistic_regression():
    random = np.random.default_rng(0)
    scores = random.normal(-1, 1, (4000, 5)).astype(np.float32)
    truth = random.random(scores.shape) < 1 / (1 + np.exp(-2.5 * scores - 0.7))
    expected = LogisticRegression(C=1e6).fit(scores.reshape(-1, 1), truth.ravel())
    assert Sigmoid.fit(scores, truth) == pytest.approx((expected.coef_[0, 0], expected.intercept_[0]), abs=0.02)


@pytest.mark.parametrize("truth", [[True, False], [False, True], [True, True]])
def test_sigmoid_stays_finite_and_rising_on_two_scores(truth):
    chances = Sigmoid.fit(np.float32([[1, -1]]), np.array([truth]))(np.float32([-1, 1]))
    assert 0 < chances[0] < chances[1] < 1


def test_folds_keep_copies_together_and_spread_rare_topics():
    random = np.random.default_rng(0)
    x, y = random.random((100, 4)), np.zeros((100, 2), int)
    x[50:60], y[:, 0], y[:5, 1] = x[50], 1, 1
    folds = assign_folds(rows_from_matrix(x), TopicSets.from_matrix(y), 5, random)
    assert len(set(folds[50:60])) == 1
    assert sorted(folds[:5]) == [0, 1, 2, 3, 4]
