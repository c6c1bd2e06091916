"""Serving a model of a table."""

import numpy as np
import pandas as pd
import pytest

from topicset import Tagger
from topicset.web.reloading import warmed


@pytest.fixture(scope="module")
def payments():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"amount": random.uniform(0, 100, 400).round(2), "<land>": random.choice(["NL", "DE"], 400)})
    frame["paid"] = [f"2026-03-{day:02} 10:00" for day in random.integers(1, 29, 400)]
    topics = np.where(frame["amount"] > 50, "large", "small")
    return frame, warmed(Tagger().fit(frame, topics))


def test_rows_get_the_tags_that_their_frame_gets(serving, payments):
    frame, tagger = payments
    client = serving(own=tagger)
    rows = frame[:20].assign(other="ignored").to_dict("records")
    rows[3]["amount"] = None
    rows[4]["amount"] = 99
    expected = tagger.tag(pd.DataFrame(rows))
    for explain in False, True:
        results = client.post("/v1/tag", json={"rows": rows, "explain": explain}).json()["results"]
        assert [[tag["topic"] for tag in result["topics"]] for result in results] == expected.topics
    assert results[4]["topics"][0]["spans"][0]["text"] == "amount"
    assert client.post("/v1/tag", json={"rows": []}).json() == {"results": []}
    assert client.get("/v1/topics").json()["columns"] == ["amount", "<land>", "paid"]
    page = client.get("/").text
    assert "amount" in page
    assert "<land>" not in page


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"rows": [{"amount": 1, "paid": None}]}, "rows.0 lacks the column '<land>'"),
        ({"rows": [{"amount": "much", "<land>": "NL", "paid": None}]}, "amount"),
        ({"rows": [{"amount": 10**400, "<land>": "NL", "paid": None}]}, "amount"),
        ({"rows": [{"amount": [1], "<land>": "NL", "paid": None}]}, "a list of objects"),
        ({"rows": [[1, 2, 3]]}, "as an object"),
        ({"texts": ["hello"]}, "rows"),
        ({"texts": [], "rows": []}, "rows instead"),
    ],
)
def test_a_mistake_in_the_rows_is_named(serving, payments, body, message):
    response = serving(own=payments[1]).post("/v1/tag", json=body)
    assert response.status_code == 422
    assert message in response.json()["detail"]


def test_columns_without_names_go_by_position(serving):
    x = np.random.default_rng(0).normal(size=(200, 3))
    client = serving(own=warmed(Tagger().fit(x, np.where(x[:, 1] > 0, "up", "down"))))
    results = client.post("/v1/tag", json={"rows": [[0, 2, 0], [0.5, -2, 0]]}).json()["results"]
    assert [result["topics"][0]["topic"] for result in results] == ["up", "down"]
    assert "list of 3 numbers" in client.post("/v1/tag", json={"rows": [[1, 2]]}).json()["detail"]
    assert "3 numbers" in client.get("/").text


def test_a_model_of_texts_refuses_rows(serving):
    assert "takes texts" in serving().post("/v1/tag", json={"rows": [{"text": "hello"}]}).json()["detail"]
