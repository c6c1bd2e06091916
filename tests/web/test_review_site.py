import csv
import re
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import pytest

import topicset
from topicset.errors import InputError
from topicset.review.documents import document_key
from topicset.review.store import Store
from topicset.web.review_site import review_app

PAGES = "/", "/unsure", "/unsure?at=9999", "/suspects", "/topics", "/model", "/try", "/history", "/history?at=9999"


@pytest.fixture
def review(open_review):
    return open_review()


@pytest.fixture
def client(review, client_of):
    return client_of(review_app(review))


def retrain(client):
    status = client.post("/review/training").json()
    while status["running"]:
        time.sleep(0.05)
        status = client.get("/review/training").json()
    return status


def test_a_card_names_the_row_that_a_spreadsheet_shows(files, open_review, client_of):
    header, *rows = files.new.read_text("utf-8").splitlines()
    lines = [header, "", *rows]
    files.new.write_text("\n".join(lines), "utf-8")
    review = open_review()
    client = client_of(review_app(review))
    for offset, position in enumerate(review.unsure()[:3]):
        [number] = re.findall(r"inbox\.csv, row (\d+)", client.get(f"/unsure?at={offset}").text)
        [(_, text)] = csv.reader([lines[int(number) - 1]])
        assert text == review.documents.all[position].text


def test_every_page_shows_at_every_stage(client, review):
    def visit():
        assert [path for path in PAGES if client.get(path).status_code != 200] == []

    visit()
    group = review.open_groups()[0]
    review.undo(review.dismiss_group(group.key))
    named = review.name_group(group.key, "assembly", group.members)
    review.rename("billing", "returns", merge=True)
    visit()
    assert retrain(client)["error"] is None
    review.undo(named)
    visit()
    for position in review.unsure() + review.suspects():
        review.tag(review.documents.all[position].key, [])
    visit()
    assert "Every document is tagged" in client.get("/unsure").text


def test_a_failed_training_is_shown_and_keeps_the_model(client, review, monkeypatch):
    def fail(progress):
        raise InputError("Nothing to learn.")

    monkeypatch.setattr(review, "retrain", fail)
    assert retrain(client)["error"] == "Nothing to learn."
    assert "Nothing to learn." in client.get("/model").text
    assert client.post("/v1/tag", json={"texts": ["late parcel"]}).status_code == 200


def test_bad_requests_decide_nothing(client, review):
    key, json = review.documents.all[0].key, {"content-type": "application/json"}
    for path, body in [
        (f"/review/documents/{key}", b'{"topics": "billing"}'),
        (f"/review/documents/{key}", b'{"topics": ["\\ud800"]}'),
        (f"/review/documents/{key}", b'{"topics": [], "\\ud800": 1}'),
        ("/review/topics/rename", b"{"),
        (f"/review/decisions/{10**30}/undo", b"{}"),
        ("/try", b'{"text": "\\ud800"}'),
    ]:
        assert client.post(path, content=body, headers=json).status_code == 422
    foreign = client.post(f"/review/documents/{key}", json={"topics": []}, headers={"origin": "https://other.test"})
    assert foreign.status_code == 403
    assert review.store.entries() == []
    assert "That did not work" in client.get("/unsure?at=-1", headers={"accept": "text/html"}).text


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
def test_exports_read_back_and_the_inputs_are_unchanged(client, review, files, write, format):
    inputs = files.new.read_bytes(), files.reference.read_bytes()
    review.tag(document_key(files.new_rows[0]["text"]), ["=a, b"])
    review.tag(document_key(files.new_rows[1]["text"]), [])
    review.rename("billing", "money")
    new, reference = (
        topicset.read(write(f"{table}.{format}", client.get(f"/export/{table}?format={format}").content))
        for table in ("documents", "reference")
    )
    assert new.table.column_names == [
        "id",
        "text",
        "topics",
        "predicted_topics",
        "probabilities",
        "needs_review",
        "familiarity",
    ]
    assert new.texts == [row["text"] for row in files.new_rows]
    assert new.topics[:3] == [["=a, b"], [], None]
    assert reference.topics == [row["topics"].replace("billing", "money").split("; ") for row in files.reference_rows]
    assert (files.new.read_bytes(), files.reference.read_bytes()) == inputs


def test_a_bad_alpha_is_refused_before_any_work(cli):
    assert "alpha must be" in cli("review", "unread.csv", "--alpha", "5", status=1).err


def test_killing_the_server_loses_no_acknowledged_decision(launch, files):
    command = "review", files.new, "--reference", files.reference
    server, acknowledged, enough = launch(*command), {}, threading.Event()

    def decide(rows):
        with httpx2.Client(base_url=server.url, timeout=120) as client, suppress(httpx2.TransportError):
            for row in rows:
                answer = client.post(f"/review/documents/{document_key(row['text'])}", json={"topics": [row["id"]]})
                acknowledged[answer.json()["decision"]] = [row["id"]]
                if len(acknowledged) >= 40:
                    enough.set()

    deciders = [threading.Thread(target=decide, args=[files.new_rows[first::4] * 50]) for first in range(4)]
    for decider in deciders:
        decider.start()
    assert enough.wait(120)
    server.process.kill()
    for decider in deciders:
        decider.join()

    history = httpx2.get(f"{launch(*command).url}/history", timeout=120).text
    with closing(Store(Path(f"{files.new}.review.sqlite"))) as store:
        stored = {entry.number: entry.decision.topics for entry in store.entries()}
    assert acknowledged.items() <= stored.items()
    assert f"{len(stored)} decisions" in history


def test_a_repeated_request_is_applied_once(client, review):
    group = review.open_groups()[0]
    key = review.documents.all[review.unsure()[0]].key
    for path, body in [
        (f"/review/documents/{key}", {"topics": ["billing"]}),
        (f"/review/groups/{group.key}/name", {"topic": "assembly", "members": list(group.members)}),
        ("/review/topics/rename", {"old": "billing", "new": "money"}),
        ("/review/decisions/3/undo", {}),
        ("/review/decisions/3/redo", {}),
    ]:
        revision = review.ledger.revision
        body["seen"] = review.version
        first, second = (client.post(path, json=body) for _ in range(2))
        assert (first.status_code, first.json()) == (200, second.json())
        assert review.ledger.revision == revision + 1


def test_a_stale_card_cannot_strip_a_groups_name(client, review):
    group = review.open_groups()[0]
    key, position = next(iter(group.members.items()))
    seen = review.version
    review.name_group(group.key, "assembly", group.members)
    refusal = client.post(f"/review/documents/{key}", json={"topics": ["billing"], "seen": seen})
    assert refusal.status_code == 409
    assert "“assembly”" in refusal.json()["detail"]
    assert review.ledger.topics[position] == ["assembly"]


def test_leads_are_shown_as_unproven_and_can_be_named(client, review):
    review.groups = [group._replace(is_lead=True) for group in review.groups]
    html = client.get("/").text
    assert "Nothing new stands out" in html
    assert html.count("Unproven") == len(review.groups)
    lead = review.open_groups(leads=True)[0]
    review.name_group(lead.key, "assembly", lead.members)
    assert client.get("/").text.count("Unproven") == len(review.groups) - 1
