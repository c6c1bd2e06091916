import numpy as np
import pytest

from topicset import Tagger
from topicset.core.topic_sets import TopicSets
from topicset.tagging.confusion import Confusion
from topicset.tagging.labeler import Labels
from topicset.tagging.tagger import candidate_batches, confusion_of


def test_the_sums_are_those_of_dense_matrices():
    random = np.random.default_rng(0)
    truth = random.random((300, 6)) < 0.25
    probabilities = random.uniform(0.01, 1, truth.shape).astype(np.float32)
    familiarity = random.choice(np.float32([0, 0.01, 0.5, 0.9]), 300)
    is_tagged = random.random(300) < 0.8
    candidates = Labels.of_candidates(np.tile(np.arange(6, dtype=np.uint32), (300, 1)), probabilities)
    confusion = Confusion.measure(TopicSets.from_matrix(truth), candidates, familiarity, 6, is_tagged)

    used = is_tagged & (familiarity > 0)
    truth = truth[used]
    counted = (probabilities * (familiarity > 0.1)[:, None])[used]
    blame = truth / np.maximum(truth.sum(axis=1, keepdims=True), 1)
    assert confusion.totals[:3].tolist() == [used.sum(), counted.any(axis=1).sum(), (~truth.any(axis=1)).sum()]
    assert confusion.support.tolist() == truth.sum(axis=0).tolist()
    assert confusion.hits[1] == pytest.approx((counted**2 * truth).sum(axis=0), rel=1e-5)
    assert confusion.false_alarms[0] == pytest.approx((counted * ~truth).sum(axis=0), rel=1e-5)
    assert confusion.leaks.to_scipy(6).toarray() == pytest.approx((counted * ~truth).T @ blame, rel=1e-5)


def test_it_is_saved_with_the_model(tagger, model):
    trained = confusion_of(tagger)
    loaded = confusion_of(Tagger.load(model))
    assert loaded.n_documents == tagger.quality_.documents
    for before, after in zip([*trained[:-1], *trained.leaks], [*loaded[:-1], *loaded.leaks], strict=True):
        assert np.array_equal(before, after)


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_candidates_have_the_taggers_probabilities(method, shop, inbox):
    tagger = Tagger(method).fit(shop.texts, shop.topics)
    [(candidates, familiarity, _)] = candidate_batches(tagger, inbox.texts)
    documents = candidates.sets.documents
    expected = tagger.predict_proba(inbox.texts)[documents, candidates.sets.topics]
    is_familiar = familiarity[documents] >= 0.08
    assert candidates.probabilities[is_familiar] == pytest.approx(expected[is_familiar])
