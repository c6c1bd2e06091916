import csv
import io
from collections import Counter
from math import log

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.corpora import whole_part
from benchmarks.unknown_topics import one_draw, without_a_quarter
from topicset import Tagger
from topicset.tagging.familiarity import word_profiles
from topicset.tagging.familiarity.drift import has_drifted
from topicset.tagging.familiarity.scale import UNFAMILIAR
from topicset.tagging.labeler import Nearest
from topicset.tagging.methods.catalogue import METHODS

FOREIGN = ["What is the capital of France?", "How do I bake sourdough bread?", "Mikä on Suomen pääkaupunki?"]


def generated(n_documents, topics, seed):
    """Each topic has 30 words of its own, and all share 100."""
    random = np.random.default_rng(seed)
    classes = random.choice(topics, n_documents).tolist()
    words = ([f"t{topic}w{word}" for word in random.integers(30, size=3)] for topic in classes)
    return [" ".join([*some, *map(str, random.integers(100, size=6))]) for some in words], classes


@pytest.mark.parametrize("text", FOREIGN)
def test_a_text_about_something_else_is_flagged_and_has_no_confident_topic(tagger, text):
    tags = tagger.tag([text])
    assert tags.needs_review == [True]
    assert tags.familiarity[0] < UNFAMILIAR
    assert tagger.predict_proba([text]).max() < 0.8
    assert [explanation.probability for explanation in tagger.explain(text)] == tags.probabilities[0]


@pytest.mark.parametrize("seed", range(5))
def test_function_words_alone_make_no_topic_likely(shop, seed):
    tagger = Tagger(random_state=seed).fit(shop.texts, shop.topics)
    assert tagger.predict_proba(["What is the capital of France?"]).max() < 0.7


@pytest.mark.parametrize("method", METHODS)
def test_few_known_documents_are_unfamiliar_and_most_of_a_new_topic_are(method):
    tagger = Tagger(method).fit(*generated(3000, range(8), 0))
    known = np.array(tagger.tag(generated(2000, range(8), 1)[0]).familiarity)
    new = tagger.tag(generated(300, [9], 2)[0])
    assert 0.02 < (known < UNFAMILIAR).mean() < 0.11
    assert 0.4 < np.median(known) < 0.7
    assert np.mean(new.needs_review) > 0.95
    assert max(map(sum, new.probabilities)) < 0.9


@pytest.mark.parametrize("n_common", [0, 400, 10**6])
def test_the_signals_are_those_of_the_equations(n_common, monkeypatch):
    monkeypatch.setattr(word_profiles, "_COMMON_PAIRS", n_common)
    texts, classes = generated(300, range(5), 0)
    model = Tagger().fit(texts, classes)._model
    counts = Counter((word, topic) for text, topic in zip(texts, classes, strict=True) for word in set(text.split()))
    overall = Counter(word for text in texts for word in set(text.split()))
    new, _ = generated(50, range(7), 1)
    topics = np.arange(50, dtype=np.uint32) % 5

    nearest = Nearest(topics, np.zeros(50, np.float32))
    signals = model.familiarity.resemblance.signals(*model.featurizer.features(new), nearest)
    for text, topic, (_, log_lift, known_share, _) in zip(new, topics.tolist(), signals, strict=True):
        rates = {word: (overall[word] + 0.5) / 300 for word in text.split()}
        lifts = [(counts[word, topic] + rate / 2) / (classes.count(topic) + 0.5) / rate for word, rate in rates.items()]
        assert log_lift == pytest.approx(np.mean(list(map(log, lifts))), abs=0.05)
        assert known_share == pytest.approx(np.mean([word in overall for word in rates]))


def test_familiarity_and_quality_survive_saving_and_ignore_the_batch(tagger, model, inbox):
    loaded = Tagger.load(model)
    assert [loaded.tag([text]).familiarity[0] for text in inbox.texts] == tagger.tag(inbox.texts).familiarity
    assert loaded.quality_ == tagger.quality_


def test_a_row_far_from_every_training_row_is_unfamiliar():
    rows = np.random.default_rng(0).normal(37, 1, (500, 3))
    tags = Tagger().fit(rows, rows[:, 0] > 37).tag(np.array([[38, 37, 37], [45, 10, 9999]]))
    assert tags.needs_review == [False, True]


def test_tag_points_to_discover_only_for_a_file_that_has_drifted(cli, model, inbox, write):
    known = [text for text, topics in zip(inbox.texts, inbox.topics, strict=True) if topics != ["assembly"]]
    quiet = cli("tag", model, write("known.txt", "\n".join(known + [""] * 50)), "--format", "lines")
    assert "topicset discover" not in quiet.err
    drifted = cli("tag", model, write("mixed.txt", "\n".join(known + FOREIGN * 12)), "--format", "lines")
    assert "topicset discover" in drifted.err
    assert float(list(csv.DictReader(io.StringIO(drifted.out)))[-1]["familiarity"]) < UNFAMILIAR


@pytest.mark.parametrize("n_documents", [1, 10, 100, 10_000])
def test_chance_alone_is_seldom_called_drift(n_documents):
    counts = np.arange(n_documents + 1)
    drifted = [has_drifted(count, n_documents) for count in counts]
    assert binom.pmf(counts, n_documents, UNFAMILIAR) @ drifted < 0.01


def test_on_banking77(data):
    train, test = without_a_quarter(data, "banking77", np.random.default_rng(0))
    foreign = [whole_part(data, "cooking", "test").documents]
    unknown_flagged, known_flagged, _, foreign_flagged, foreign_confident = one_draw(train, test, foreign, None)
    assert unknown_flagged > 0.5
    assert known_flagged < 0.12
    assert foreign_flagged > 0.95
    assert foreign_confident < 0.01
