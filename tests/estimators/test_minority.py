import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import multivariate_normal
from sklearn.metrics import f1_score, mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from topicset.core.rows import rows_from_matrix
from topicset.discovery.paper.multinomial import word_information
from topicset.discovery.paper.removal import remove_gaussian, remove_multinomial
from topicset.estimators import MinorityDetector


@parametrize_with_checks([MinorityDetector(), MinorityDetector(search="remove", n_starts=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def naive_removal(log_density, backgrounds, members, least, beta):
    """Eq. 6, refitted from scratch after each removal, until one does not improve it."""
    members, tried = list(members), []
    while len(members) >= least:
        terms = beta * (backgrounds[members] - log_density(members)) - np.log(len(members) / len(backgrounds))
        if tried and terms.sum() >= tried[-1][0]:
            break
        tried.append((terms.sum(), sorted(members)))
        members.pop(terms.argmax())
    return tried[-1]


@pytest.mark.parametrize("beta", [1.0, 2.0])
def test_running_sums_match_refitting_from_scratch(beta):
    random, start = np.random.default_rng(0), np.arange(70)
    x = np.vstack([random.normal(1, 0.2, (25, 3)), random.normal(size=(175, 3))])
    backgrounds = multivariate_normal(x.mean(axis=0), np.cov(x.T)).logpdf(x)
    expected = naive_removal(
        lambda z: multivariate_normal(x[z].mean(axis=0), np.cov(x[z].T, bias=True)).logpdf(x[z]),
        backgrounds,
        start,
        10,
        beta,
    )
    members, objective = remove_gaussian(x, backgrounds, start, 10, beta)
    assert (objective, sorted(members)) == (pytest.approx(expected[0], rel=1e-4), expected[1])

    counts = words(0)[0][:200]
    backgrounds = counts @ np.log((counts.sum(axis=0) + 1) / (counts.sum() + 300))
    expected = naive_removal(
        lambda z: counts[z] @ np.log((counts[z].sum(axis=0) + 1) / (counts[z].sum() + 300)),
        backgrounds,
        start,
        10,
        beta,
    )
    members, objective = remove_multinomial(rows_from_matrix(counts), 300, backgrounds, start, 10, beta)
    assert (objective, sorted(members)) == (pytest.approx(expected[0]), expected[1])


def test_the_words_information_sums_to_the_mutual_information():
    counts = np.random.default_rng(0).poisson(0.7, (30, 12))
    assert word_information(csr_array(counts)).sum() == pytest.approx(mutual_info_score(None, None, contingency=counts))


def words(seed):
    common, rare = np.random.default_rng(0).dirichlet(np.full(300, 0.3), 2)
    random = np.random.default_rng(seed)
    return np.vstack([random.multinomial(40, (common + rare) / 2, 50), random.multinomial(40, common, 750)]), np.arange(
        800
    ) < 50


def points(seed):
    random = np.random.default_rng(seed)
    return np.vstack([random.normal(0.3, 0.04, (80, 3)), random.uniform(-1, 1, (1500, 3))]), np.arange(1580) < 80


@pytest.mark.parametrize("search", ["local", "remove"])
@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (points, {}),
        (points, {"background": "uniform"}),
        (words, {"family": "multinomial"}),
        (words, {"family": "multinomial", "dictionary_size": 200}),
    ],
)
def test_it_finds_a_group_and_recognises_new_rows_of_it(draw, options, search):
    (x, truth), (new, new_truth) = draw(1), draw(2)
    detector = MinorityDetector(search=search, **options).fit(x)
    assert f1_score(truth, np.isin(np.arange(len(x)), detector.members_)) > 0.85
    assert f1_score(new_truth, detector.predict(new) == -1) > 0.65
    assert detector.objective_ < 0


def test_remove_only_finds_a_broad_minority_beside_a_dense_core_of_the_majority():
    random = np.random.default_rng(0)
    core = random.normal(0, 0.7, (400, 10))
    x = np.vstack([random.normal(3, 1, (150, 10)), core, random.normal(size=(1000, 10))])
    members = MinorityDetector(search="remove").fit(x).members_
    assert f1_score(np.arange(len(x)) < 150, np.isin(np.arange(len(x)), members)) > 0.8
