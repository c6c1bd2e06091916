import pickle
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from topicset import InputError, Tagger, evaluate, read
from topicset.tagging.methods.catalogue import METHODS


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def trained(method, shop):
    return Tagger(method).fit(shop.texts, shop.topics)


@pytest.fixture(scope="module")
def known(inbox):
    """The inbox without its new topic."""
    return tuple(
        zip(*(row for row in zip(inbox.texts, inbox.topics, strict=True) if row[1] != ["assembly"]), strict=True)
    )


def test_it_learns_and_its_own_estimate_is_not_flattering(trained, known):
    measured = evaluate(known[1], trained.predict(known[0])).example_f1
    assert measured > {"auto": 0.85, "knn": 0.4}.get(trained.method, 0.65)
    assert 0.35 < trained.quality_.example_f1 < measured + 0.05


def test_topics_come_best_first_with_their_probabilities(trained, inbox):
    tags, probabilities = trained.tag(inbox.texts), trained.predict_proba(inbox.texts)
    assert tags.topics == trained.predict(inbox.texts)
    assert probabilities.shape == (len(inbox), len(trained.topics_))
    assert 0 <= probabilities.min() <= probabilities.max() <= 1
    for topics, chances, row in zip(tags.topics, tags.probabilities, probabilities, strict=True):
        assert chances == sorted(chances, reverse=True) == [row[trained.topics_.index(topic)] for topic in topics]


def test_explanations_point_at_the_words(trained):
    text = "👍 Please send a Refund, I want to return it"
    explanations = trained.explain(text)
    assert [[explanation.topic for explanation in explanations]] == trained.predict([text])
    [spans] = [explanation.spans for explanation in explanations if explanation.topic == "returns"]
    assert {"Refund", "return"} & {text[start:end] for start, end, _ in spans[:2]}
    assert [span.weight for span in spans] == sorted((span.weight for span in spans), reverse=True)


@pytest.mark.parametrize("text", ["", " \n", "zzqx, vvkj?", "...", None])
def test_a_text_with_no_known_word_is_flagged_and_gets_no_topic(trained, text):
    assert trained.tag([text]) == ([[]], [[]], [True])
    assert trained.predict([text]) == [[]]
    assert not trained.predict_proba([text]).any()
    assert trained.explain(text or "") == []


def test_no_documents_give_no_rows(trained):
    assert trained.predict([]) == []
    assert trained.predict_proba([]).shape == (0, 8)


def test_a_saved_or_pickled_model_answers_the_same(trained, inbox, tmp_path):
    trained.save(tmp_path / "model")
    for copy in Tagger.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained)):
        assert copy.tag(inbox.texts) == trained.tag(inbox.texts)
        assert copy.explain(inbox.texts[0]) == trained.explain(inbox.texts[0])


def test_threads_and_batches_never_change_a_model_or_a_tag(method, shop, tmp_path):
    texts = [f"{text} {other} " * 8 for text, other in zip(shop.texts, shop.texts[::-1], strict=True)]
    for n_jobs in 1, 3:
        tagger = Tagger(method, n_jobs=n_jobs).fit(texts, shop.topics)
        tagger.save(tmp_path / str(n_jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert np.array_equal(tagger.predict_proba(texts)[::7], [tagger.predict_proba([text])[0] for text in texts[::7]])


def test_it_recognises_its_training_documents(trained, shop, inbox):
    assert trained.was_trained_on([shop.texts[3].upper(), inbox.texts[0], ""]).tolist() == [True, False, False]


def test_it_recognises_a_long_training_text_with_its_words_in_another_order():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.integers(300, size=80)) for _ in range(20)]
    tagger = Tagger().fit(texts, ["a", "b"] * 10)
    assert tagger.was_trained_on([" ".join(reversed(text.split())) for text in texts]).all()


@pytest.mark.parametrize("column", [tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_any_kind_of_column_works(tagger, inbox, column):
    assert tagger.predict(column(inbox.texts)) == tagger.predict(inbox.texts)


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array])
def test_columns_of_topics_work_and_none_is_not_tagged_yet(tagger, shop, inbox, column):
    again = Tagger().fit(column([*shop.texts, "pending"]), column([*shop.topics, None]))
    assert again.tag(inbox.texts) == tagger.tag(inbox.texts)


def test_spelling_variants_get_the_same_tags(tagger):
    text = "my café parcel is late"
    variants = [
        unicodedata.normalize("NFD", text),
        text.replace(" ", "\u2009") + "\n",
        "ＭＹ café ＰＡＲＣＥＬ is late",
    ]
    assert (tagger.predict_proba(variants) == tagger.predict_proba([text])).all()


@pytest.mark.parametrize(
    ("texts", "new"),
    [
        (
            ["請求書が届きません", "請求額が違います", "荷物の配送が遅い", "配送状況を教えて"],
            ["請求について", "配送はいつ"],
        ),
        (["ใบแจ้งหนี้ผิด", "ขอใบแจ้งหนี้ใหม่", "พัสดุมาช้า", "พัสดุหายไป"], ["ใบแจ้งหนี้อยู่ไหน", "พัสดุอยู่ไหน"]),
        (["बिल गलत है", "मेरा बिल भेजो", "पार्सल देर से है", "मेरा पार्सल खो गया"], ["बिल कहाँ", "पार्सल कहाँ"]),
        (["help with C++", "C++ templates", "help with C#", "C# delegates"], ["c++", "c#"]),
    ],
)
def test_other_scripts_need_no_option(texts, new):
    assert Tagger().fit(texts, [["a"], ["a"], ["b"], ["b"]]).predict(new) == [["a"], ["b"]]


@pytest.mark.parametrize(
    "topics",
    [[["a"]] * 5, [["a"], ["a"], [], [], []], [["a", "b"], ["a", "b"], ["a"], ["a"], ["a", "c"]]],
    ids=["one topic", "mostly none", "in every document and in one"],
)
def test_five_documents_train(method, topics):
    texts = ["red apple", "red cherry", "blue sky", "blue sea", "green tree"]
    [predicted] = Tagger(method).fit(texts, topics).predict(["red apple"])
    assert set(predicted) <= set(topics[0])
    assert "a" in predicted or method.startswith("pmm")  # a mixture may explain the words by one topic alone


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csc_array, pd.DataFrame, np.ndarray.tolist])
def test_ready_made_features(method, form, tmp_path):
    x = np.random.default_rng(0).poisson(0.2, (300, 12))
    x[:, :3] = 5 * np.eye(3)[np.arange(300) % 3]
    topics = [[f"t{row % 3}"] for row in range(300)]
    Tagger(method).fit(form(x), topics).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert evaluate(topics, tagger.predict(form(x))).example_f1 > 0.9
    assert tagger.explain(x[1])[0].spans[0][:2] == (1, 2)
    with pytest.raises(InputError, match="12 features, not 11"):
        tagger.predict(x[:, :11])
    with pytest.raises(InputError, match="not texts"):
        tagger.predict(["a"])


@pytest.mark.parametrize(
    ("texts", "topics", "message"),
    [
        ("one text", [["a"]], "list of texts"),
        (["x", "y"], "ab", "one collection of topics"),
        (["x", "y"], ["a", 0.5], r"topics\[1\] is 0.5"),
        (["x", "y", "z"], ["a", "b", "a; b"], "'a; b' looks like several"),
        (["x", "y"], np.array([[0, 2], [1, 0]]), "only 0 and 1"),
        (["x", "y"], [[1], ["2"]], "must be strings"),
        (["x", 2], [["a"], ["b"]], "position 1"),
        (["x", "y"], [["a"]], "2 documents but 1"),
        (["x"], [["a"]], "at least 2"),
        (["x", "y"], [[], []], "No document has a topic"),
        (["", " "], [["a"], ["b"]], "nothing to learn"),
        (np.array([[1, np.nan], [0, 1]]), [["a"], ["b"]], "NaN"),
        (np.array([[1, np.inf], [0, 1]]), [["a"], ["b"]], "infinity"),
    ],
)
def test_bad_training_data_is_refused_with_its_cause(texts, topics, message):
    with pytest.raises(InputError, match=message):
        Tagger().fit(texts, topics)


def test_misuse_is_explained(tagger):
    with pytest.raises(InputError, match="not trained"):
        Tagger().predict(["x"])
    with pytest.raises(InputError, match="no method"):
        Tagger("magic").fit(["x", "y"], [["a"], ["b"]])
    with pytest.raises(InputError, match="list of texts"):
        tagger.predict("one text")


def test_mml_on_reuters(data):
    train, test = (read(data / "reuters" / f"{part}.jsonl.gz") for part in ("train", "test"))
    assert evaluate(test.topics, Tagger("mml").fit(train.texts, train.topics).predict(test.texts)).example_f1 >= 0.90
