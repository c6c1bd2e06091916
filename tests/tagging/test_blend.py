from itertools import product

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from topicset import InputError, Tagger, evaluate, read
from topicset.core.rows import rows_from_matrix
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.tagging.blend import training as blend
from topicset.tagging.blend.goals import EXACT_MATCH, EXAMPLE_F1, GOALS, DecisionRule, choose
from topicset.tagging.blend.inputs import N_INPUTS
from topicset.tagging.blend.network import fit_network, probabilities_of
from topicset.tagging.folds import Folding
from topicset.tagging.linear.sparsity import topic_totals
from topicset.tagging.methods.mml import training as mml
from topicset.tagging.methods.mml.rounds import Stop


def generated(n_documents, n_topics, seed, noise=0.3):
    """Each topic has five words of its own; a document draws from its topics' and from a common stock."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(3, n_topics + 3)
    texts, sets = [], []
    for _ in range(n_documents):
        topics = random.choice(n_topics, random.integers(1, 3), replace=False, p=shares / shares.sum())
        sources = np.where(random.random(5) < noise, random.integers(n_topics, size=5), random.choice(topics, 5))
        texts.append(
            " ".join([*(f"w{topic}x{random.integers(5)}" for topic in sources), *map(str, random.integers(30, size=4))])
        )
        sets.append([f"t{topic}" for topic in topics])
    return texts, sets


@pytest.fixture(scope="module")
def trained():
    return Tagger().fit(*generated(3000, 25, 0))


@pytest.fixture(scope="module")
def unseen():
    return generated(4000, 25, 1)


def test_independent_topics_are_one_svm_each():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(80, 6)), random.random((80, 3)) < 0.4
    settings = mml.SolverSettings(similarity=None, loss="squared_hinge", stop=Stop(1e-6, 5000))
    examples = mml.Examples(rows_from_matrix(x), TopicSets.from_matrix(y), np.ones(80))
    model = mml.train(examples, (6, 3), settings, random).model
    expected = [LinearSVC(fit_intercept=False, tol=1e-8).fit(x, column).coef_[0] for column in y.T]
    assert model.weights.dense[:, :3] == pytest.approx(np.transpose(expected), abs=2e-3)


@pytest.mark.parametrize("n_shards", [1, 3])
def test_topic_totals_are_the_matrix_product(n_shards):
    random = np.random.default_rng(0)
    x, y, chosen = random.poisson(0.3, (50, 9)), random.random((50, 4)) < 0.3, random.random(50) < 0.7
    rows, sets, weights = (Shards(np.array_split(whole, n_shards)) for whole in (x, y, chosen * 1.0))
    totals, counts = topic_totals(rows.map(rows_from_matrix), sets.map(TopicSets.from_matrix), weights, (9, 4))
    assert np.array_equal(totals.to_scipy(4).toarray(), x[chosen].T @ y[chosen])
    assert np.array_equal(totals._replace(values=counts).to_scipy(4).toarray(), np.sign(x[chosen]).T @ y[chosen])


def test_the_network_learns_a_function_that_is_not_linear():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(8000, N_INPUTS, 8)).astype(np.float32)
    chances = 1 / (1 + np.exp(1 - inputs[:, 0] - 2 * np.abs(inputs[:, 3]) + inputs[:, 7]))
    network = fit_network(inputs, random.random(chances.shape) < chances, random)
    assert np.abs(probabilities_of(inputs, network) - chances).mean() < 0.02


@pytest.mark.parametrize(("goal", "slack"), [(EXAMPLE_F1, 0.03), (EXACT_MATCH, 1e-6)])
def test_the_chosen_set_has_the_best_expected_value(goal, slack):
    chances = np.random.default_rng(0).beta(0.5, 1, (200, 5)).astype(np.float32)
    candidates = np.tile(np.arange(5, dtype=np.uint32), (200, 1))
    starts, topics, _ = choose(candidates, chances, DecisionRule(np.full((4, 5), 0.5, np.float32), 0.0, True), goal)
    sets = np.array(list(product([0, 1], repeat=5)))
    sizes = sets.sum(axis=1)[:, None] + sets.sum(axis=1)
    values = np.where(sizes, 2 * sets @ sets.T / np.maximum(sizes, 1), 1) if goal == EXAMPLE_F1 else np.eye(32)
    expected = np.where(sets, chances[:, None], 1 - chances[:, None]).prod(axis=2) @ values
    chosen = TopicSets(starts, topics).to_matrix(5) @ 2 ** np.arange(5)[::-1]
    assert (expected.max(axis=1) - expected[np.arange(200), chosen]).max() <= slack


def test_each_goal_is_best_at_its_own_measure(trained, unseen):
    qualities = {goal: evaluate(unseen[1], trained.predict(unseen[0], goal)) for goal in GOALS}
    for goal in GOALS:
        assert getattr(qualities[goal], goal) >= max(getattr(other, goal) for other in qualities.values()) - 0.01


def test_probabilities_are_calibrated(trained, unseen):
    chances = trained.predict_proba(unseen[0])
    truth = np.array([[topic in own for topic in trained.topics_] for own in unseen[1]])
    top = np.argsort(-chances, axis=1)[:, :5]
    chances, truth = (np.take_along_axis(matrix, top, axis=1).ravel() for matrix in (chances, truth))
    assert np.abs(np.bincount((10 * chances).astype(int), chances - truth)).sum() / len(chances) < 0.02


@pytest.mark.parametrize("floor", [0.9, 0.95])
def test_a_precision_floor_holds_and_marks_what_it_withholds(trained, unseen, floor):
    plain, careful = trained.predict(unseen[0]), trained.tag(unseen[0], min_precision=floor)
    assert careful.topics == trained.predict(unseen[0], min_precision=floor)
    right = [topic in true for given, true in zip(careful.topics, unseen[1], strict=True) for topic in given]
    assert np.mean(right) >= floor - 0.02
    assert len(right) > 1500
    assert all(flag for a, b, flag in zip(plain, careful.topics, careful.needs_review, strict=True) if a != b)


def test_wrong_tags_are_found():
    texts, sets = generated(1500, 10, 0, noise=0)
    spoiled = {row: sets[row] for row in range(0, 1500, 50) if len(sets[row]) == 1}
    for row, [topic] in spoiled.items():
        sets[row] = [f"t{(int(topic[1:]) + 1) % 10}"]
    stray = next(row for row in range(1, 50) if sets[row] == ["t0"])
    sets[stray] = ["t0", "t1"]
    suspects = Tagger().fit(["untagged", *texts], [None, *sets]).suspects_
    found = {suspect.row - 1: suspect.missing for suspect in suspects}
    assert sum(bool(missing) for row, missing in found.items() if row not in spoiled) <= 2
    assert [suspect.doubtful for suspect in suspects if suspect.row - 1 == stray] == [["t1"]]
    assert sum(found.get(row) == topics for row, topics in spoiled.items()) >= 0.8 * len(spoiled)


@pytest.mark.parametrize("method", ["auto", "mml"])
def test_thousands_of_topics_make_a_small_model(method, tmp_path):
    texts, sets = generated(9000, 2500, 0, noise=0)
    Tagger(method).fit(texts[500:], sets[500:]).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert len(tagger.topics_) > 1500
    assert evaluate(sets[:500], tagger.predict(texts[:500])).example_f1 > 0.7
    assert (tmp_path / "model").stat().st_size < 6e6  # dense weights would take over 100 MB


def test_the_model_file_holds_no_training_text(model):
    assert b"wardrobe" not in model.read_bytes()


def test_bad_goals_are_refused(trained, shop):
    with pytest.raises(InputError, match="no goal"):
        trained.predict(["x"], "speed")
    with pytest.raises(InputError, match="between 0 and 1"):
        trained.predict(["x"], min_precision=95)
    with pytest.raises(InputError, match="Only auto"):
        Tagger("mml", "macro_f1").fit(shop.texts, shop.topics)


@pytest.mark.parametrize(("corpus", "best_peer"), [("reuters", 0.917), ("nlupp", 0.838)])
def test_it_beats_the_best_peer(data, corpus, best_peer):
    train, test = (read(data / corpus / f"{part}.jsonl.gz") for part in ("train", "test"))
    assert evaluate(test.topics, Tagger().fit(train.texts, train.topics).predict(test.texts)).example_f1 > best_peer


def test_an_ample_corpus_is_fitted_once_and_still_measured_on_rows_it_did_not_see(monkeypatch, unseen):
    fits, fit_scorers = [], blend.fit_scorers
    monkeypatch.setattr("topicset.tagging.folds.AMPLE", 1000)
    monkeypatch.setattr(blend, "FOLDING", Folding(3, 300, 300))
    monkeypatch.setattr(blend, "fit_scorers", lambda *given: fits.append(given[2].total(np.sum)) or fit_scorers(*given))
    tagger = Tagger().fit(*generated(3000, 25, 0))
    assert (fits, tagger.quality_.documents) == ([2700], 300)
    assert evaluate(unseen[1], tagger.predict(unseen[0])).example_f1 == pytest.approx(
        tagger.quality_.example_f1, abs=0.05
    )
