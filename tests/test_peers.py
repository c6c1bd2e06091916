import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from benchmarks import ridge_peer
from benchmarks.corpora import Split
from benchmarks.peers import Peer
from benchmarks.run_peer import best_parameter, tune
from benchmarks.thresholds import best_thresholds, is_tagged
from topicset import evaluate
from topicset.metrics import MEASURES


@pytest.mark.parametrize("n_topics", [4, 90])
@pytest.mark.parametrize("factorisation_speed", [0, np.inf])
def test_the_ridge_peer_scores_as_scikit_learn_does(n_topics, factorisation_speed, monkeypatch):
    monkeypatch.setattr(ridge_peer, "_FACTORISATION_SPEED", factorisation_speed)
    rng = np.random.default_rng(0)
    x = (rng.random((100, 200)) < np.geomspace(0.005, 0.2, 200)) * rng.random((100, 200), np.float32) / 3
    y = rng.random((80, n_topics)) < 0.2
    score = ridge_peer.ridge(sparse.csr_matrix(x[:80]), sparse.csr_matrix(y), alpha=0.5)
    expected = Ridge(alpha=0.5).fit(x[:80], y).predict(x[80:])
    np.testing.assert_allclose(score(sparse.csr_matrix(x[80:])), expected, atol=0.005)


@pytest.mark.parametrize("may_be_empty", [False, True])
def test_a_peers_thresholds_are_the_best_by_topicsets_measures(may_be_empty):
    rng = np.random.default_rng(0)
    names = np.array(list("abcdef"))
    is_true = rng.random((60, 6)) < [0, 0.1, 0.2, 0.3, 0.2, 0.1]
    true_sets = [names[row].tolist() for row in is_true]
    topics = names[:5]  # "a" is never true, and "f" was never seen in training
    scores = np.round(is_true[:, :5] + rng.normal(0, 0.5, (60, 5)), 1)

    def quality(threshold):
        tagged = is_tagged(scores, threshold, may_be_empty=may_be_empty)
        return evaluate(true_sets, [topics[row].tolist() for row in tagged])

    choices = best_thresholds(scores, topics, true_sets, may_be_empty=may_be_empty)
    every_quality = list(map(quality, np.unique(scores)))
    assert choices.keys() == MEASURES.keys()
    for measure, (value, threshold) in choices.items():
        assert value == pytest.approx(getattr(quality(threshold), measure))
        assert value == pytest.approx(max(getattr(other, measure) for other in every_quality))


def test_a_peers_grid_grows_until_its_best_value_is_inside(tmp_path):
    truth = np.arange(200) % 2
    train = Split(list(range(200)), [["ab"[topic]] for topic in truth])

    def fit(x, y, scratch, parameter):
        n_wrong = abs(parameter - 8)
        return lambda rows: np.eye(2)[truth[rows] ^ (np.array(rows) < n_wrong)]

    peer = Peer("numpy", lambda training: (None, list), fit, grid=(1.0, 2.0, 4.0))
    trials = tune(peer, train, "en", tmp_path)
    assert list(trials) == [1, 2, 4, 8, 16]
    assert best_parameter(trials, "example_f1") == 8
