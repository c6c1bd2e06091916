"""The routes of the tagging API."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.responses import PlainTextResponse

from topicset.errors import InputError
from topicset.web.rows import column_names
from topicset.web.schemas import Health, Problem, TagRequest, TagResponse, TopicList
from topicset.web.service import Service


class _DirectRoute(APIRoute):
    """A route in the spec like any other, whose endpoint gets the raw request and parses the body itself."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def add_api(app: FastAPI, service: Service) -> None:
    """Add the routes that programs call: tagging, the topics, health and metrics."""

    async def tag(request: Request) -> Response:
        """Give each text or row its topics."""
        return Response(await service.answer(_parse(await request.body())), media_type="application/json")

    body = {"required": True, "content": {"application/json": {"schema": TagRequest.model_json_schema()}}}
    app.router.add_api_route(
        "/v1/tag",
        tag,
        methods=["POST"],
        route_class_override=_DirectRoute,
        openapi_extra={"requestBody": body},
        response_model=TagResponse,
        responses={
            408: {"model": Problem, "description": "The body came too slowly."},
            413: {"model": Problem, "description": "The body is too large."},
            422: {"model": Problem, "description": "The request is malformed, or this model cannot answer it."},
            503: {"model": Problem, "description": "The server is full. Try again shortly."},
        },
    )

    @app.get("/v1/topics", response_model_exclude_none=True)
    async def topics() -> TopicList:
        """The topics that the model knows."""
        tagger = service.current()
        return TopicList(
            topics=tagger.topics_,
            names=tagger.names_ or None,
            method=tagger.method,
            goal=tagger.goal,
            columns=column_names(tagger),
        )

    @app.get("/health")
    async def health() -> Health:
        """Answers only once the model is loaded and warm. It needs no token."""
        return Health()

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """Metrics for Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _parse(body: bytes) -> TagRequest:
    """Validate a body in one pass, where FastAPI takes two. Content-Type is ignored, since curl -d sends another."""
    try:
        request = TagRequest.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from None
    given = request.model_fields_set
    if ("texts" in given) == ("rows" in given):
        raise InputError(
            'Send {"texts": ["..."]}: a list, even for one text. For a model of a table, send rows instead.'
        )
    return request
