import numpy as np
import pyarrow as pa
import pytest

from benchmarks.generated import Recipe, corpus
from topicset import Tagger, evaluate
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.documents import Frame, Matrix, as_documents, as_texts
from topicset.tagging import dealing
from topicset.tagging.dealing import corpus_positions, deal

FORMS = {
    "list": lambda numbers: list(map(str, numbers)),
    "arrow": lambda numbers: pa.chunked_array([list(map(str, numbers))], pa.string()),
    "matrix": lambda numbers: as_documents(numbers[:, None] * 1.0),
    "frame": lambda numbers: Frame(pa.table({"number": numbers})),
}


def numbers_in(documents):
    if isinstance(documents, Matrix | Frame):
        matrix = documents if isinstance(documents, Matrix) else documents.to_matrix()
        return matrix.to_array()[:, 0].tolist()
    return list(map(int, as_texts(documents)))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_shards", [2, 3, 7])
def test_every_document_is_dealt_once_with_its_topics_and_can_be_traced(form, n_shards):
    parts = Shards(np.split(np.arange(101), [1, 1, 40, 43]), n_shards)
    documents, sets = deal(parts.map(FORMS[form]), parts.map(TopicSets.one_each), n_shards)
    dealt = documents.gather(numbers_in)
    assert sorted(number for numbers in dealt for number in numbers) == list(range(101))
    assert np.ptp(list(map(len, dealt))) <= 1
    assert sets.gather(lambda shard: shard.topics.tolist()) == dealt
    for shard, numbers in enumerate(dealt):
        assert corpus_positions(np.arange(len(numbers)), shard, n_shards).tolist() == numbers


@pytest.mark.parametrize("period", [2, 3, 4, 16, 100])
def test_topics_that_take_turns_reach_every_shard(period):
    counts = np.bincount(corpus_positions(np.arange(200 * period), 0, 4) % period, minlength=period)
    assert 150 < counts.min() <= counts.max() < 250


@pytest.mark.parametrize("method", ["auto", "mml", "svm"])
def test_an_ample_corpus_gives_one_good_model_on_any_number_of_threads(method, monkeypatch):
    recipe = Recipe(4000, n_topics=8, length=20, n_words=5000)
    texts, topics = corpus(recipe)
    unseen, truth = corpus(recipe._replace(seed=1))
    whole = Tagger(method).fit(texts, topics)
    monkeypatch.setattr(dealing, "AMPLE", 1000)
    one, three = (Tagger(method, n_jobs=n_jobs).fit(texts, topics) for n_jobs in (1, 3))
    assert np.array_equal(one.predict_proba(unseen), three.predict_proba(unseen))
    assert evaluate(truth, one.predict(unseen)).example_f1 > evaluate(truth, whole.predict(unseen)).example_f1 - 0.005


def test_sample_weights_follow_their_documents(monkeypatch):
    monkeypatch.setattr(dealing, "AMPLE", 10)
    is_first = np.random.default_rng(0).random(400) < 0.5
    texts = [f"{'apple' if row % 2 else 'pear'} number{row}" for row in range(400)]
    topics = [["a" if first == row % 2 else "b"] for row, first in enumerate(is_first)]
    for weights, expected in (np.where(is_first, 50, 1), ["a", "b"]), (np.where(is_first, 1, 50), ["b", "a"]):
        tagger = Tagger().fit(texts, topics, topic_list={"a": "one", "b": "other"}, sample_weight=weights)
        assert tagger.predict(["apple", "pear"]) == [[topic] for topic in expected]
