from itertools import chain, product

import numpy as np
import pytest
from scipy.special import expit
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from topicset import InputError, Tagger, evaluate, read
from topicset.core.rows import rows_from_matrix
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.tagging.blend import training as blend
from topicset.tagging.blend.candidates import describe_candidates
from topicset.tagging.blend.goals import EXACT_MATCH, EXAMPLE_F1, GOALS, DecisionRule, choose
from topicset.tagging.blend.inputs import INPUT_NAMES, N_INPUTS
from topicset.tagging.blend.network import N_HIDDEN, Network, fit_network, probabilities_of
from topicset.tagging.blend.selection import key_of, pick_highest
from topicset.tagging.blend.views import BY_IDF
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


@pytest.mark.parametrize("goal", GOALS)
def test_one_text_is_tagged_as_in_a_batch(trained, unseen, goal):
    texts = [*unseen[0][:50], "", "?", "unheard of", "w1x1 <b>w2x2</b><br>w3x0\n\nBest regards\nKim", "\ud800 w1x1"]
    batch = trained.tag(texts, goal)
    singles = [trained.tag([text], goal) for text in texts]
    assert [tags.topics[0] for tags in singles] == batch.topics
    assert [tags.probabilities[0] for tags in singles] == batch.probabilities
    assert [tags.needs_review[0] for tags in singles] == batch.needs_review
    assert [tags.familiarity[0] for tags in singles] == batch.familiarity


@pytest.mark.parametrize(("n_topics", "n_best"), [(1, 1), (7, 7), (48, 16), (49, 8), (90, 8), (100, 72), (3000, 24)])
@pytest.mark.parametrize("n_levels", [1, 3, 10_000])
def test_the_best_topics_are_those_of_a_stable_sort(n_topics, n_best, n_levels):
    scores = (np.random.default_rng(0).integers(n_levels, size=n_topics) / 512 - 10).astype(np.float32)
    topic_bits = 2 ** n_topics.bit_length() - 1
    keys = np.zeros(-(-n_topics // 64) * 64, np.uint32)
    keys[:n_topics] = [key_of(score, topic, topic_bits) for topic, score in enumerate(scores)]
    best = np.empty(n_best, np.uint32)
    pick_highest(keys, n_topics, topic_bits, best, np.empty((3, len(keys) + 64), np.uint32))
    assert best.tolist() == np.argsort(-scores, kind="stable")[:n_best].tolist()


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (40, 24)])
def test_the_network_follows_its_formula(shape):
    random = np.random.default_rng(0)
    inputs = random.normal(0, 3, (shape[0], N_INPUTS, shape[1])).astype(np.float32)
    layers = random.normal(0, 0.5, (N_HIDDEN + 1, N_INPUTS + 1)).astype(np.float32)
    output = random.normal(0, 0.5, N_HIDDEN).astype(np.float32)
    totals = layers[:, :-1].astype(float) @ inputs + layers[:, -1:]
    expected = expit(totals[:, -1] + output @ totals[:, :-1].clip(0))
    assert probabilities_of(inputs, Network(layers, output)) == pytest.approx(expected, rel=5e-5, abs=1e-17)


def test_the_name_cosine_is_that_of_tf_idf_vectors(shop):
    model = Tagger().fit(shop.texts, shop.topics)._model
    ranker, rows = model.labeler.ranker, model.featurizer.transform(shop.texts)
    idf = ranker.scorers.scales[:, BY_IDF]
    names = model.featurizer.vocabulary.count(sorted(set(chain(*shop.topics)))).to_scipy(len(idf)).toarray() > 0
    texts = normalize(rows.to_scipy(len(idf)).toarray() * idf)
    cosines = texts @ normalize(names * np.where(idf > 0, idf, idf.max())).T
    candidates, inputs = describe_candidates(rows, ranker, np.empty((0, 0), np.float32))
    expected = np.take_along_axis(cosines, candidates, axis=1)
    assert expected.max() > 0.2
    assert inputs[:, INPUT_NAMES.index("name_cosine")] == pytest.approx(expected, abs=1e-5)
