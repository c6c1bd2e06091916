"""The forms in which `fit` takes its topics and weights, and what follows from them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from topicset import InputError, Tagger
from topicset.tagging.blend.goals import GOALS
from topicset.tagging.methods.catalogue import METHODS


@pytest.fixture(scope="module")
def firsts(shop):
    return [topics[0] for topics in shop.topics]


@pytest.fixture(scope="module")
def marks(shop, tagger):
    return pd.DataFrame({topic: [topic in topics for topics in shop.topics] for topic in tagger.topics_}).astype(int)


@pytest.mark.parametrize("method", METHODS)
def test_one_topic_each_stays_one_topic_each(method, shop, firsts, inbox, tmp_path):
    Tagger(method).fit(shop.texts, firsts).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    for goal in GOALS if method == "auto" else [None]:
        assert max(map(len, tagger.predict(inbox.texts, goal))) == 1
    assert max(map(len, tagger.tag(inbox.texts).topics)) == 1


def test_a_suspects_suggestion_is_the_better_topic(shop):
    texts, topics = zip(
        *((text, one[0]) for text, one in zip(shop.texts, shop.topics, strict=True) if len(one) == 1), strict=True
    )
    spoiled = ["billing" if row % 15 == 0 else topic for row, topic in enumerate(topics)]
    suspects = [suspect for seed in range(5) for suspect in Tagger(random_state=seed).fit(texts, spoiled).suspects_]
    assert sum(suspect.missing == [topics[suspect.row]] for suspect in suspects) >= 3 * 5
    assert all(len(suspect.missing) == 1 and suspect.doubtful == [spoiled[suspect.row]] for suspect in suspects)


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pd.Categorical, pl.Series, pd.DataFrame])
def test_a_plain_column_of_names(column, shop, firsts, inbox):
    expected = Tagger().fit(shop.texts, [[topic] for topic in firsts]).tag(inbox.texts)
    assert Tagger().fit(shop.texts, column(firsts)).tag(inbox.texts) == expected


def test_integers_come_back_as_integers_and_gaps_are_not_tagged(shop, firsts, cli, demo_folder, tmp_path):
    numbers = pd.Series(pd.factorize(np.array(firsts))[0] * 5).mask(np.arange(len(firsts)) < 10)
    tagger = Tagger().fit(shop.texts, numbers)
    tagger.save(tmp_path / "model")
    assert Tagger.load(tmp_path / "model").topics_ == list(range(0, 40, 5))
    assert tagger.quality_.documents == len(firsts) - 10
    assert tagger.predict(shop.texts[10:11]) == [[numbers[10]]]
    assert "predicted_topics" in cli("tag", "model", demo_folder / "inbox.csv", "--explain").out


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, lambda frame: frame.astype(bool)])
def test_a_frame_of_marks(form, marks, shop, tagger, inbox):
    assert Tagger().fit(shop.texts, form(marks)).tag(inbox.texts) == tagger.tag(inbox.texts)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_matrix_of_marks_numbers_its_topics(form, marks, shop):
    tagger = Tagger().fit(shop.texts, form(marks.to_numpy()))
    assert tagger.topics_ == list(range(8))
    assert tagger.score(shop.texts, form(marks.to_numpy())) > 0.95


@pytest.mark.parametrize("method", ["auto", "mml", "svm"])
def test_weights_decide_between_conflicting_tags(method, shop, firsts):
    swapped = [{"billing": "delivery", "delivery": "billing"}.get(topic, topic) for topic in firsts]
    for weights, truth in ((10, 1), firsts), ((1, 10), swapped):
        tagger = Tagger(method).fit(shop.texts * 2, firsts + swapped, sample_weight=np.repeat(weights, len(firsts)))
        assert tagger.score(shop.texts, truth) > 0.95


def test_weight_zero_leaves_a_document_out_and_the_scale_does_not_matter(shop, tagger, inbox):
    weighted = Tagger().fit(["refund", *shop.texts], [["junk"], *shop.topics], sample_weight=[0] + [7] * len(shop))
    assert weighted.tag(inbox.texts) == tagger.tag(inbox.texts)
    assert [suspect.row - 1 for suspect in weighted.suspects_] == [suspect.row for suspect in tagger.suspects_]


@pytest.mark.parametrize(
    ("method", "weights", "message"),
    [
        ("auto", [1], "shape"),
        ("auto", [1, -1], "negative"),
        ("auto", ["a", "b"], "number"),
        ("knn", [1, 2], "no sample"),
    ],
)
def test_bad_weights_are_refused(method, weights, message):
    with pytest.raises(InputError, match=message):
        Tagger(method).fit(["x", "y"], ["a", "b"], sample_weight=weights)


def test_it_works_in_scikit_learn(shop, firsts, marks):
    assert clone(Tagger("mml", n_jobs=1)).get_params() == Tagger("mml", n_jobs=1).get_params()
    for topics in shop.topics, firsts, marks:
        assert cross_val_score(Tagger(), shop.texts, topics, cv=3, error_score="raise").mean() > 0.6
    assert cross_val_score(Tagger(), shop.texts, firsts, cv=3, scoring="f1_macro", error_score="raise").mean() > 0.6
    search = GridSearchCV(make_pipeline(CountVectorizer(), Tagger()), {"tagger__method": ["knn", "auto"]}, cv=2)
    assert search.fit(shop.texts, shop.topics).best_params_ == {"tagger__method": "auto"}
    assert search.predict_proba(shop.texts[:2]).shape == (2, 8)


def test_tagging_a_table_imports_no_scikit_learn(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50, 2))
    Tagger().fit(rows, rows[:, 0] > 0).save(tmp_path / "model")
    script = "import sys, topicset; topicset.Tagger.load('model').tag([[1.0, 2.0]]); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "False\n"


@pytest.mark.parametrize("form", [np.ndarray.tolist, list, lambda marks: pd.Series(list(marks))])
def test_the_rows_of_a_0_1_matrix_are_marks_and_not_topics(form):
    marks = np.eye(3, dtype=int)[np.arange(30) % 3]
    texts = [f"{['card', 'parcel', 'login'][row % 3]} {row}" for row in range(30)]
    assert Tagger().fit(texts, form(marks)).predict(["login", "card"]) == [[2], [0]]
