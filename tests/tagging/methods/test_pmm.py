import numpy as np
import pytest

from topicset.core.rows import rows_from_matrix
from topicset.core.topic_sets import TopicSets
from topicset.tagging.methods import pmm


@pytest.mark.parametrize("biased", [False, True])
def test_training_is_plain_em_though_most_cells_get_no_credit(biased):
    random = np.random.default_rng(0)
    rows, sets = rows_from_matrix(random.poisson(0.1, (20, 60))), TopicSets.from_matrix(random.random((20, 15)) < 0.12)
    fitted, objectives = pmm.train(rows, sets, pmm.uniform_start((60, 15), biased), smoothing=0.3, max_iterations=3)
    thetas, alphas = pmm.uniform_start((60, 15), biased)
    for objective in objectives:
        credits, pairs, likelihood = pmm.credit_words(rows, sets, thetas, alphas)
        assert objective == pytest.approx(likelihood + 0.3 * np.log(thetas).sum() + np.log(alphas).sum())
        thetas, alphas = (credits + 0.3) / (credits + 0.3).sum(axis=0), (pairs + 1) / (pairs + pairs.T + 2)
    assert len(objectives) == 3
    np.testing.assert_allclose(fitted.thetas, thetas, rtol=1e-5)
    np.testing.assert_allclose(fitted.alphas, alphas, rtol=1e-5)


@pytest.mark.parametrize("biased", [False, True])
def test_the_search_follows_the_likelihood_for_any_counts(biased):
    random = np.random.default_rng(0)
    chances, counts = random.random((400, 9)) ** 4 / 1e6, random.choice(np.float32([0, 0.5, 1, 2, 13, 24, 90]), 400)
    drawn = random.random((9, 9)) if biased else np.ones((9, 9))
    alphas = drawn / (drawn + drawn.T)

    def likelihood(topics):
        return counts @ np.log(chances[:, topics] @ (2 * alphas[np.ix_(topics, topics)].sum(axis=1) / len(topics) ** 2))

    expected = []
    for _ in range(4):
        expected.append(max(set(range(9)) - set(expected), key=lambda topic: likelihood([*expected, topic])))
    chosen, mixed, alone = pmm.best_set(chances, counts, alphas if biased else pmm.NO_BIASES, 4)
    assert chosen.tolist() == expected
    assert counts @ np.log(mixed) == pytest.approx(likelihood(expected), rel=1e-12)
    np.testing.assert_allclose(alone, [likelihood([topic]) for topic in range(9)], rtol=1e-12)
