import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binomtest, gamma

from topicset import evaluate
from topicset.metrics import MEASURES
from topicset.timeline.changes import Series, exact_scores, find_steps
from topicset.timeline.counts import _intervals
from topicset.timeline.deconvolution import MixedShares, deconvolve
from topicset.timeline.model_update import compare_models


def series_of(counts, sizes):
    return [Series(exact_scores(column * 1.0, sizes * 1.0)[None]) for column in counts.T]


def test_intervals_are_those_of_the_gamma_distribution_however_small_the_mean():
    means, variances = np.meshgrid(np.geomspace(1e-3, 50, 60), np.geomspace(1e-6, 30, 60))
    low, high = _intervals(means, variances, np.inf)
    centres = np.maximum(means, np.sqrt(variances) / 2)
    expected = np.round(gamma(centres**2 / variances, scale=variances / centres).interval(0.9))
    assert np.array_equal(low, np.minimum(expected[0], means.round(2)))
    assert np.array_equal(high, np.maximum(expected[1], means.round(2)))


def test_exact_measurements_are_solved_exactly():
    random = np.random.default_rng(0)
    mixing = 0.6 * np.eye(8) + 0.05 * random.random((8, 8))
    shares = random.dirichlet(np.ones(8), 5)
    mixture = MixedShares(shares @ mixing, csr_array(mixing), lambda shares: np.full(shares.shape, 1e-10))
    assert deconvolve(mixture, np.full(8, 1 / 8), np.full((5, 1), 1000)).shares == pytest.approx(shares, abs=1e-3)


@pytest.mark.parametrize(("n_periods", "size"), [(2, 500), (12, 300), (200, 15)])
def test_the_error_rate_holds_over_rare_and_common_topics(n_periods, size):
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(150):
        sizes = 1 + random.poisson(size * random.uniform(0.2, 1.8, n_periods))
        counts = random.binomial(sizes[:, None], np.geomspace(0.003, 0.4, 6))
        alarms += any(find_steps(series_of(counts, sizes), 0.05))
    assert alarms <= 10


def test_a_file_in_which_every_row_is_three_times_over_seldom_changes():
    random = np.random.default_rng(0)
    sizes = np.full(24, 900)
    all_counts = 3 * random.binomial(300, 0.1, (60, 24, 20))
    assert sum(any(find_steps(series_of(counts, sizes), 0.05)) for counts in all_counts) <= 15


def test_steps_and_bursts_are_placed():
    rates = np.full((24, 2), 0.05)
    rates[7:16, 0] = 0.12
    rates[16:, 0] = 0.01
    rates[10, 1] = 0.15
    found = find_steps(series_of(np.random.default_rng(0).binomial(1000, rates), np.full(24, 1000)), 0.05)
    assert [[(step.period, step.difference > 0) for step in steps] for steps in found] == [
        [(7, True), (16, False)],
        [(10, True), (11, False)],
    ]


def sets_of(matrix):
    return [np.flatnonzero(row).tolist() for row in matrix]


def test_the_paired_intervals_are_those_of_a_bootstrap():
    random = np.random.default_rng(0)
    truth = random.random((500, 5)) < 0.3
    old = truth ^ (random.random(truth.shape) < 0.1)
    new = old ^ (random.random(truth.shape) < [0.2, 0.01, 0.01, 0.01, 0.01])
    update = compare_models(*map(sets_of, (truth, old, new)))
    differences = []
    for rows in random.integers(500, size=(200, 500)):
        before, after = (evaluate(sets_of(truth[rows]), sets_of(tags[rows])) for tags in (old, new))
        differences.append([getattr(after, name) - getattr(before, name) for name in MEASURES])
    for name, spread in zip(MEASURES, np.std(differences, axis=0), strict=True):
        assert update.measures[name].high - update.measures[name].low == pytest.approx(2 * 1.96 * spread, rel=0.15)

    broken, mended = (((one != truth) & (other == truth)).sum(axis=0) for one, other in ((new, old), (old, new)))
    assert binomtest(broken[0], broken[0] + mended[0]).pvalue < 1e-6
    assert (update.worse_topics[0].topic, update.worse_topics[0].beyond_chance) == (0, True)


def test_a_model_is_not_worse_than_itself():
    update = compare_models([["a"], ["b"], []], [["a"], ["a"], []], [["a"], ["a"], []])
    assert all(difference[2:] == (0, 0, 0) for difference in update.measures.values())
    assert not update.worse_topics
