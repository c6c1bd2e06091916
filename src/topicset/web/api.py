"""The tagging API."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.responses import PlainTextResponse

from topicset.tagger import Tagger
from topicset.threads import thread_count
from topicset.web.monitoring import Metrics
from topicset.web.schemas import Health, Problem, TagRequest, TagResponse, TopicList

# Handing work to a thread costs more than tagging this much, so it is done on the event loop.
_SMALL_BODY = 16_000  # bytes

_REQUEST = {"required": True, "content": {"application/json": {"schema": TagRequest.model_json_schema()}}}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"model": Problem, "description": "The body is too large."},
    422: {"model": Problem, "description": "The request is malformed, or this model cannot answer it."},
}


class Service(NamedTuple):
    current: Callable[[], Tagger]  # its answer changes when the model is replaced
    metrics: Metrics
    min_precision: float | None = None  # for requests that name none

    def answer(self, tagger: Tagger, request: TagRequest) -> bytes:
        """Plain dicts in the shape of `TagResponse`: building its models would take longer than the tagging."""
        floor = request.min_precision or self.min_precision
        tags = tagger.tag(request.texts, request.goal, floor)
        if request.explain:
            topics = [_explained(tagger, text, request.goal, floor) for text in request.texts]
        else:
            pairs = map(zip, tags.topics, tags.probabilities)
            topics = [[{"topic": topic, "probability": chance} for topic, chance in own] for own in pairs]
        self.metrics.documents.inc(len(topics))
        if unsure := sum(tags.needs_review):
            self.metrics.unsure.inc(unsure)
        results = [{"topics": own, "needs_review": flag} for own, flag in zip(topics, tags.needs_review, strict=True)]
        return to_json({"results": results})


def add_api(app: FastAPI, service: Service) -> None:
    workers = ThreadPoolExecutor(thread_count(service.current().n_jobs), "tagging")

    @app.post("/v1/tag", response_model=TagResponse, responses=_RESPONSES, openapi_extra={"requestBody": _REQUEST})
    async def tag(request: Request) -> Response:
        """Give each text its topics."""
        body, tagger = await request.body(), service.current()
        asked = _parse(body)
        if len(body) <= _SMALL_BODY and not asked.explain and tagger.embeddings is None:
            content = service.answer(tagger, asked)
        else:
            content = await asyncio.get_running_loop().run_in_executor(workers, service.answer, tagger, asked)
        return Response(content, media_type="application/json")

    @app.get("/v1/topics")
    async def topics() -> TopicList:
        """The topics that the model knows."""
        tagger = service.current()
        return TopicList(topics=tagger.topics_, method=tagger.method, goal=tagger.goal)

    @app.get("/health")
    async def health() -> Health:
        """Answers only once the model is loaded and warm. It needs no token."""
        return Health()

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """Metrics for Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _parse(body: bytes) -> TagRequest:
    """In one pass, where FastAPI would take two; and whatever the Content-Type, since curl -d sends another."""
    try:
        return TagRequest.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from None


def _explained(tagger: Tagger, text: str, goal: str | None, floor: float | None) -> list[dict[str, Any]]:
    return [
        vars(own) | {"spans": [span._asdict() | {"text": text[span.start : span.end]} for span in own.spans]}
        for own in tagger.explain(text, goal, floor)
    ]
