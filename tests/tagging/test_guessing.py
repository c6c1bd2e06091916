"""The steps of guessing, each against a literal form or a library."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from topicset.tagging.guessing import settings
from topicset.tagging.guessing.reach import reach_of, unknown_share
from topicset.tagging.guessing.spreading import balanced, likely_sizes, spread
from topicset.tagging.guessing.stacking import fit_weights


def cliques(*sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    links = (groups[:, None] == groups).astype(np.float32)
    return groups, csr_array(links / links.sum(axis=1, keepdims=True))


def test_spreading_tends_to_its_closed_form(monkeypatch):
    monkeypatch.setattr(settings, "STEPS", 400)
    random = np.random.default_rng(0)
    links = random.random((20, 20), np.float32) ** 8
    links /= links.sum(axis=1, keepdims=True)
    values = random.random((20, 3), np.float32)
    alpha = settings.FROM_NEIGHBOURS
    expected = (1 - alpha) * np.linalg.solve(np.eye(20) - alpha * links, values)
    np.testing.assert_allclose(spread(values, csr_array(links)), expected, atol=1e-4)


def test_full_balancing_gives_each_topic_its_prior(monkeypatch):
    monkeypatch.setattr(settings, "BALANCE", 1)
    priors = np.array([0.6, 0.3, 0.1], np.float32)
    shares = balanced(np.random.default_rng(0).random((200, 3), np.float32), priors)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(shares.mean(axis=0), priors, atol=1e-3)


def test_sizes_leave_the_priors_only_for_a_clear_skew():
    def sizes(*counts):
        groups, graph = cliques(*counts)
        return likely_sizes(np.eye(4, dtype=np.float32)[groups], np.full(4, 0.25, np.float32), graph)

    np.testing.assert_allclose(sizes(30, 25, 25, 20), 0.25, atol=1e-6)
    assert sizes(188, 4, 4, 4)[0] > 0.7


def test_the_signals_weights_are_those_of_ridge_logistic_regression():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(400, 4)).astype(np.float32)
    is_true = inputs @ [2, -1, 0, 0.5] + random.logistic(size=400) > 0
    oracle = LogisticRegression(C=1 / settings.TRUST_IN_DEFAULTS, fit_intercept=False, tol=1e-9).fit(inputs, is_true)
    np.testing.assert_allclose(fit_weights(inputs, is_true, np.zeros(4)), oracle.coef_[0], atol=2e-3)
    assert fit_weights(inputs[:0], is_true[:0], np.arange(4.0)).tolist() == [0, 1, 2, 3]


def test_a_cluster_without_seeds_is_not_reached():
    groups, graph = cliques(10, 10)
    reach = reach_of(graph, np.arange(20) == 0)
    assert (reach[groups == 0] > 0.5).all()
    assert not reach[groups == 1].any()


@pytest.mark.parametrize("unknown", [0, 0.25, 0.6])
def test_the_share_of_unknown_topics_is_recovered(unknown):
    found = [unknown_share(np.random.default_rng(seed).uniform(unknown, 1, 200), np.ones(200)) for seed in range(20)]
    assert np.mean(found) == pytest.approx(unknown, abs=0.02)
