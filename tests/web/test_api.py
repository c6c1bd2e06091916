import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from topicset import Tagger
from topicset.cli.request import ModelRequest
from topicset.errors import InputError
from topicset.web.monitoring import Metrics
from topicset.web.reloading import warmed
from topicset.web.schemas import BATCH_TEXTS, TagRequest, TagResponse
from topicset.web.service import Service


def tag(client, texts, **options):
    response = client.post("/v1/tag", json={"texts": texts, **options})
    assert response.status_code == 200, response.text
    TagResponse.model_validate_json(response.content)
    return response.json()["results"]


def topics_of(results):
    return [[own["topic"] for own in result["topics"]] for result in results]


@pytest.mark.parametrize("count", [0, 1, 140])
@pytest.mark.parametrize("options", [{}, {"goal": "exact_match"}, {"min_precision": 0.95}, {"top": 3}, {"top": 10**30}])
@pytest.mark.parametrize("explain", [False, True])
def test_answers_as_the_library_does(serving, tagger, inbox, count, options, explain):
    texts = inbox.texts[:count]
    results, expected = tag(serving(), texts, explain=explain, **options), tagger.tag(texts, **options)
    assert topics_of(results) == expected.topics
    assert [[own["probability"] for own in result["topics"]] for result in results] == expected.probabilities
    assert [result["needs_review"] for result in results] == expected.needs_review
    assert [result["familiarity"] for result in results] == expected.familiarity


def test_the_servers_floor_is_a_default(serving, tagger, inbox):
    client = serving(min_precision=0.97)
    assert topics_of(tag(client, inbox.texts)) == tagger.predict(inbox.texts, min_precision=0.97)
    assert topics_of(tag(client, inbox.texts, min_precision=0.5)) == tagger.predict(inbox.texts, min_precision=0.5)


def test_spans_count_code_points_and_an_empty_text_is_flagged(serving):
    text = "😀😀 how do I return this"
    explained, empty = tag(serving(), [text, ""], explain=True)
    strongest = explained["topics"][0]["spans"][0]
    assert strongest["text"] == text[strongest["start"] : strongest["end"]] == "return"
    assert empty == {"topics": [], "needs_review": True, "familiarity": 0}


def test_requests_that_arrive_together_get_their_own_answers(tagger, inbox):
    service = Service(lambda: tagger, Metrics())
    requests = [TagRequest(texts=inbox.texts[n : n + n % 3], min_precision=[None, 0.97][n % 2]) for n in range(60)]

    async def together():
        abandoned, *tasks = [asyncio.create_task(service.answer(own)) for own in [requests[2], *requests]]
        await asyncio.sleep(0)
        abandoned.cancel()
        return await asyncio.gather(*tasks)

    for request, answer in zip(requests, asyncio.run(together()), strict=True):
        assert topics_of(json.loads(answer)["results"]) == tagger.predict(request.texts, None, request.min_precision)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"texts": "secret"}', "a list, even for one"),
        (b'{"text": "secret"}', "a list, even for one"),
        (b'{"texts": ["secret", 1]}', "texts.1"),
        (b'{"texts": ["secret"], "explian": true}', "explian"),
        (b'{"texts": ["secret"], "goal": "best"}', "example_f1"),
        (b'{"texts": ["secret"], "min_precision": NaN}', "min_precision"),
        (b'{"texts": ["secret"], "top": 0}', "top"),
        (b'{"texts": ["secret \\ud800"]}', "Invalid JSON"),
        (b'{"texts": ["secret \xff"]}', "Invalid JSON"),
        (b"[" * 10_000, "Invalid JSON"),
        (b"", "Invalid JSON"),
        (json.dumps({"texts": [""] * (BATCH_TEXTS + 1)}).encode(), str(BATCH_TEXTS)),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_gets_one_message_without_the_text(serving, body, message):
    response = serving().post("/v1/tag", content=body)
    assert response.status_code == 422
    assert message in response.json()["detail"]
    assert "secret" not in response.text


def test_a_goal_that_the_method_lacks_is_refused(serving, shop):
    client = serving(own=Tagger("mml").fit(shop.texts, shop.topics))
    response = client.post("/v1/tag", json={"texts": ["late"], "goal": "micro_f1"})
    assert response.status_code == 422
    assert "Only auto takes a goal" in response.json()["detail"]


def test_health_topics_and_metrics(serving, tagger):
    client = serving()
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/v1/topics").json()["topics"] == tagger.topics_
    tag(client, ["how do I return this", ""])
    assert client.get("/no/such/page").status_code == 404
    metrics = client.get("/metrics").text
    assert "topicset_documents_total 2.0" in metrics
    assert "topicset_documents_for_review_total 1.0" in metrics
    assert 'topicset_request_seconds_count{route="/v1/tag",status="200"} 1.0' in metrics
    assert 'topicset_request_seconds_count{route="other",status="404"} 1.0' in metrics


@pytest.mark.parametrize("explain", [False, True])
def test_unfamiliar_texts_are_flagged_and_counted(serving, explain):
    client = serving()
    known, foreign, _ = tag(client, ["how do I return this", "What is the capital of France?", " "], explain=explain)
    assert foreign["familiarity"] < 0.08 < known["familiarity"]
    assert foreign["needs_review"]
    assert "topicset_documents_unfamiliar_total 1.0" in client.get("/metrics").text


@pytest.mark.parametrize("explain", [False, True])
def test_a_released_model_has_no_familiarity(serving, explain):
    client = serving(own=Tagger.load(Path(__file__).parents[1] / "released" / "format_1" / "auto.topicset"))
    assert tag(client, ["What is the capital of France?"], explain=explain)[0]["familiarity"] is None
    assert "topicset_documents_unfamiliar_total 0.0" in client.get("/metrics").text
    assert "amiliar" not in client.post("/try", json={"text": "What is the capital of France?"}).text


def test_top_cannot_ask_for_an_endless_answer(serving, monkeypatch):
    monkeypatch.setattr("topicset.web.service.RANKED_TOPICS", 5)
    response = serving().post("/v1/tag", json={"texts": ["late", "broken"], "top": 3})
    assert response.status_code == 422
    assert "the limit is 5" in response.json()["detail"]


def test_topics_that_are_integers_are_served_as_text(serving, shop, tmp_path):
    Tagger().fit(shop.texts, [10 if "returns" in topics else 2 for topics in shop.topics]).save(tmp_path / "numbered")
    client = serving(own=warmed(ModelRequest(tmp_path / "numbered").load()))
    assert client.get("/v1/topics").json()["topics"] == ["2", "10"]
    for explain in False, True:
        assert topics_of(tag(client, ["how do I return this"], explain=explain)) == [["10"]]
    assert "knows 2 topics" in client.get("/").text
    assert ">10</bdi>" in client.post("/try", json={"text": "how do I return this"}).text


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_spec(launch, model, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = "--checks", checks, "--max-examples", "200", "--seed", "0", "--suppress-health-check", "all"
    command = sys.executable, "-m", "schemathesis.cli", "run", f"{launch('serve', model).url}/openapi.json", *options
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Tested: 4" in run.stdout


def test_serving_does_not_import_scikit_learn(model):
    script = (
        "import sys, pathlib, topicset.cli.serve as s;"
        f"r = s.ModelRequest(pathlib.Path({str(model)!r})); m = s.WatchedModel(r.model, r.load, s.Metrics());"
        "s.serving_app(s.Service(lambda: m.tagger, s.Metrics()), 'name'); print('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize("command", ["serve", "review"])
def test_a_missing_extra_is_named(monkeypatch, command):
    for name in [name for name in sys.modules if name.startswith(("topicset.web", f"topicset.cli.{command}"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "topicset.web", None)
    with pytest.raises(InputError, match=r"pip install .*\[web\]"):
        __import__(f"topicset.cli.{command}")
