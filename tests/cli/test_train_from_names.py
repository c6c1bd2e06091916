import csv
import io
import json

import pytest
from fastapi.testclient import TestClient
from planted import texts_of

from topicset import Tagger
from topicset.web.server import Listener

LIST = "id,name,description\nA,First,w1000 w1001\nB,Second,w1040 w1041\n"


@pytest.fixture
def texts(write, write_rows):
    write("topics.csv", LIST)
    texts = texts_of([60, 60], 0)
    write_rows("inbox.csv", [{"text": text} for text in texts])
    return texts


def test_without_tags_train_says_that_quality_is_unknown_and_tag_adds_the_names(cli, texts):
    shown = cli("train", "inbox.csv", "--topic-list", "topics.csv", "-o", "model")
    assert "Quality is unknown" in shown.out
    assert "topicset review inbox.csv --topic-list topics.csv" in " ".join(shown.out.split())
    rows = list(csv.DictReader(io.StringIO(cli("tag", "model", "inbox.csv").out)))
    assert [(row["predicted_topics"], row["predicted_names"]) for row in rows[::119]] == [
        ("A", "First"),
        ("B", "Second"),
    ]


def test_with_neither_tags_nor_a_list_train_says_how_to_start(cli, texts):
    assert "give --topic-list; topicset propose drafts one" in cli("train", "inbox.csv", "-o", "model", status=1).err


def test_different_texts_are_not_counted_apart_from_as_many_rows(cli, texts, write_rows):
    write_rows("topics.csv", [{"name": texts[0]}, {"name": texts[-1]}])
    shown = cli("train", "inbox.csv", "--topic-list", "topics.csv", "-o", "model")
    assert "Guessed the topics of 120 rows not tagged yet." in shown.err


def test_a_file_without_topics_may_stand_beside_a_tagged_one(cli, texts, write_rows):
    write_rows("tagged.csv", [{"text": texts[row], "topics": "AB"[row // 60]} for row in range(0, 120, 20)])
    for files in ("tagged.csv", "inbox.csv"), ("inbox.csv", "tagged.csv"):
        shown = cli("train", *files, "-o", "model")
        assert "inbox.csv: no column looks like topics, so its rows count as not tagged yet" in shown.err
        assert "Guessed the topics of 114 different texts among 120 rows" in shown.err
        assert "from 6 tagged and 114 untagged documents" in shown.err
        assert "Quality on 6 held-out documents" in shown.out


def test_a_column_of_something_else_is_not_learnt_as_topics(cli, texts, write_rows, tmp_path):
    write_rows("export.csv", [{"text": text, "category": ["email", "chat"][row % 2]} for row, text in enumerate(texts)])
    command = "train", "export.csv", "--topic-list", "topics.csv", "-o", "model"
    assert "use --topics none" in cli(*command, status=1).err
    shown = cli(*command, "--topics", "none", "--encoding", "utf-8")
    assert "review export.csv --topic-list topics.csv --topics none --encoding utf-8" in shown.out
    assert Tagger.load(tmp_path / "model").topics_ == ["A", "B"]


def test_a_topic_that_nothing_speaks_of_is_named(cli, texts, write):
    write("topics.csv", LIST + "C,Zebras,\n")
    shown = cli("train", "inbox.csv", "--topic-list", "topics.csv", "-o", "model")
    assert "no text has a word of the name: 1 topic (Zebras (C))" in shown.err


def test_evaluate_takes_tags_by_name(cli, texts, write_rows, tmp_path):
    cli("train", "inbox.csv", "--topic-list", "topics.csv", "-o", "model")
    write_rows("test.csv", [{"text": texts[0], "topics": "First"}, {"text": texts[-1], "topics": "B"}])
    shown = cli("evaluate", "model", "test.csv", "--report", "report.html")
    assert "First (A)" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "First (A)" in shown.out
    assert "Never seen" not in shown.err


def test_a_name_with_a_comma_is_one_topic_in_every_command(cli, texts, write, write_rows):
    write("topics.csv", LIST.replace("First", '"First, of all"'))
    rows = [{"text": text, "topics": "First, of all", "date": "2026-03-01"} for text in texts[:9]]
    write_rows("tagged.csv", rows)
    shown = cli("train", "inbox.csv", "tagged.csv", "--topic-list", "topics.csv", "-o", "m")
    assert "Not in the topic list" not in shown.err
    assert json.loads(cli("evaluate", "m", "tagged.csv", "--json").out)["unseen_topics"] == []
    counts = json.loads(cli("trends", "m", "tagged.csv", "--json").out)["counts"]
    assert {row["topic"]: row["count"] for row in counts if row["count"]} == {"A": 9}


def test_the_server_gives_names_beside_ids(cli, texts, monkeypatch):
    cli("train", "inbox.csv", "--topic-list", "topics.csv", "-o", "model")
    answers = []

    def ask(listener, app):
        client = TestClient(app, base_url="http://127.0.0.1:8000")
        answers.append(client.get("/v1/topics").json()["names"])
        for explain in False, True:
            [result] = client.post("/v1/tag", json={"texts": texts[:1], "explain": explain}).json()["results"]
            answers.append(result["topics"][0]["name"])

    monkeypatch.setattr(Listener, "run", ask)
    cli("serve", "model", "--port", 0)
    assert answers == [{"A": "First", "B": "Second"}, "First", "First"]
