from itertools import pairwise

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from topicset.estimators import BoosTexter, NearestNeighborsLabeler, OneVsRestSVM, ParametricMixture


@parametrize_with_checks(
    [ParametricMixture(), ParametricMixture(2), BoosTexter(50), OneVsRestSVM(), NearestNeighborsLabeler()]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def mixed_counts(seed, n_documents=120, n_topics=4):
    random = np.random.default_rng(seed)
    y = random.random((n_documents, n_topics)) < 0.3
    y[np.arange(n_documents), random.integers(n_topics, size=n_documents)] = True
    mixtures = (y * random.uniform(0.2, 1, n_topics)) @ random.dirichlet(np.full(40, 0.3), n_topics)
    return np.array([random.multinomial(25, row / row.sum()) for row in mixtures]), y.astype(int)


def log_likelihood(counts, topics, theta, alphas):
    weights = 2 * alphas[np.ix_(topics, topics)].sum(axis=1) / len(topics) ** 2
    return counts @ np.log(weights @ theta[topics])


def alphas_of(mixture):
    return mixture._model.alphas if mixture.model == 2 else np.full((4, 4), 0.5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("model", [1, 2])
def test_em_never_lowers_its_objective(model, seed):
    x, y = mixed_counts(seed)
    objectives = ParametricMixture(model, init="random", tol=0, max_iter=25, random_state=seed).fit(x, y).objectives_
    assert all(later >= earlier - 1e-7 * abs(earlier) for earlier, later in pairwise(objectives))
    assert objectives[-1] > objectives[0] + 100

    before = ParametricMixture(model, tol=0, max_iter=3).fit(x, y)
    likelihood = sum(
        log_likelihood(row, np.flatnonzero(own), before.theta_, alphas_of(before))
        for row, own in zip(x, y, strict=True)
    )
    prior = np.log(before.theta_).sum() + (np.log(alphas_of(before)).sum() if model == 2 else 0)
    assert ParametricMixture(model, tol=0, max_iter=4).fit(x, y).objectives_[3] == pytest.approx(likelihood + prior)


def test_pmm1_reaches_one_optimum_from_any_start():
    x, y = mixed_counts(0)
    first, *others = (ParametricMixture(init="random", tol=0, random_state=seed).fit(x, y).theta_ for seed in range(5))
    assert all(theta == pytest.approx(first, abs=2e-4) for theta in others)


@pytest.mark.parametrize("model", [1, 2])
def test_a_mixture_adds_topics_greedily(model):
    x, y = mixed_counts(1)
    mixture = ParametricMixture(model).fit(x, y)
    for row, predicted in zip(x, mixture.predict(x), strict=True):
        chosen, best = [], -np.inf
        while len(chosen) < 4:
            options = {
                topic: log_likelihood(row, [*chosen, topic], mixture.theta_, alphas_of(mixture))
                for topic in {0, 1, 2, 3} - set(chosen)
            }
            if max(options.values()) <= best:
                break
            chosen, best = [*chosen, max(options, key=options.get)], max(options.values())
        assert sorted(chosen) == np.flatnonzero(predicted).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_boostexter_picks_the_same_words_as_a_naive_version(seed):
    x, y = mixed_counts(seed)
    present, signs, weights = x > 0, 2 * y - 1, np.full(y.shape, 1 / y.size)
    picks, scores = [], np.zeros(y.shape)
    for _ in range(130):
        positive, negative, absent = (
            present.T @ (weights * y),
            present.T @ (weights * (1 - y)),
            ~present.T @ weights.sum(axis=1),
        )
        picks.append(word := np.argmin(absent + 2 * np.sqrt(positive * negative).sum(axis=1)))
        votes = np.outer(present[:, word], np.log((positive[word] + 1 / y.size) / (negative[word] + 1 / y.size)) / 2)
        scores, weights = scores + votes, weights * np.exp(-signs * votes)
        weights /= weights.sum()
    booster = BoosTexter(130).fit(x, y)
    assert booster.words_.tolist() == picks
    assert booster.decision_function(x) == pytest.approx(scores, abs=2e-3)


def test_the_svm_is_liblinears_with_the_papers_penalty_ratio():
    x, y = mixed_counts(0)
    x = x / np.linalg.norm(x, axis=1, keepdims=True)
    scores = OneVsRestSVM(tol=1e-6, max_iter=20_000).fit(x, y).decision_function(x)
    for own, truth in zip(scores.T, y.T, strict=True):
        ratio = {0: 1, 1: (1 - truth).sum() / truth.sum()}
        expected = LinearSVC(loss="hinge", class_weight=ratio, tol=1e-8, max_iter=100_000).fit(x, truth)
        assert own == pytest.approx(expected.decision_function(x), abs=0.01)


@pytest.mark.parametrize("k", [1, 3, 7])
def test_neighbours_match_scikit_learn(k):
    random = np.random.default_rng(0)
    x, y, new = random.random((80, 10)), random.integers(0, 2, (80, 4)), random.random((40, 10))
    expected = KNeighborsClassifier(k, metric="cosine").fit(x, y).predict(new)
    assert np.array_equal(NearestNeighborsLabeler(k).fit(x, y).predict(new), expected)
