import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from topicset import InputError, evaluate


@pytest.mark.parametrize("seed", range(5))
def test_measures_match_scikit_learn(seed):
    truth, guess = np.random.default_rng(seed).random((2, 60, 7)) < 0.2
    truth[:, 5], truth[:, 6], guess[:, 6] = False, False, False
    names = np.array(list("abcdefg"))
    sets = [[names[row].tolist() for row in matrix] for matrix in (truth, guess)]
    quality = evaluate(*sets)
    assert quality.example_f1 == pytest.approx(f1_score(truth, guess, average="samples", zero_division=1))
    assert quality.micro_f1 == pytest.approx(f1_score(truth, guess, average="micro"))
    assert quality.macro_f1 == pytest.approx(f1_score(truth, guess, average="macro", labels=range(5)))
    assert quality.exact_match == pytest.approx(accuracy_score(truth, guess))
    assert evaluate(*sets, names).macro_f1 == pytest.approx(f1_score(truth, guess, average="macro", zero_division=0))
    table = [[own.precision, own.recall, own.f1, own.support] for own in quality.per_topic.values()]
    assert table == pytest.approx(np.transpose(precision_recall_fscore_support(truth, guess, zero_division=0))[:6])


def test_a_repeated_topic_counts_once():
    assert evaluate([["a", "a"]], [{"a"}]).exact_match == 1


@pytest.mark.parametrize(("truth", "guess"), [(["a"], [["a"]]), ([["a"]], []), ([], []), ([[1]], [["1"]]), ("a", "a")])
def test_malformed_sets_are_refused(truth, guess):
    with pytest.raises(InputError):
        evaluate(truth, guess)
