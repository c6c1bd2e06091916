"""Put the guards, the API and the pages together."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from topicset.errors import InputError
from topicset.tagging.tagger import Tagger
from topicset.web.api import add_api
from topicset.web.capacity import Capacity
from topicset.web.guards import Guards
from topicset.web.monitoring import Timing
from topicset.web.pages import page, shared_routes
from topicset.web.rows import blank_row
from topicset.web.service import Service


def base_app(service: Service, token: str | None) -> FastAPI:
    """The app that `serve` and `review` both build on. FastAPI's docs pages are off, since they load from a CDN."""
    app = FastAPI(
        title="topicset",
        summary="Give each document its set of topics.",
        version=version("topicset"),
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its logs could quote a text
        generate_unique_id_function=lambda route: route.name,
    )
    add_api(app, service)
    app.include_router(shared_routes(service))
    for error_type in HTTPException, RequestValidationError, InputError, ClientDisconnect:
        app.add_exception_handler(error_type, _explain_refusal)
    app.add_middleware(Capacity)
    app.add_middleware(Guards, token=token)
    app.add_middleware(Timing, metrics=service.metrics)
    if token:
        spec = app.openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
        spec["paths"]["/health"]["get"]["security"] = []
    return app


def serving_app(service: Service, model_name: str, token: str | None = None) -> FastAPI:
    """The app of `topicset serve`: the API, and a page for trying a text."""
    app = base_app(service, token)

    @app.get("/", include_in_schema=False)
    def home(request: Request) -> Response:
        tagger = service.current()
        return page(
            "serve.html",
            name=model_name,
            tagger=tagger,
            blank_row=blank_row(tagger),
            checksum=_checksum(tagger),
            url=request.base_url,
            needs_token=bool(token),
        )

    @app.get("/checksum", include_in_schema=False)
    async def checksum() -> str:
        return _checksum(service.current())

    return app


def _checksum(tagger: Tagger) -> str:
    """What tells an open page that the model was replaced. A tagger that came from no file has none."""
    return getattr(tagger, "checksum_", "")


async def _explain_refusal(request: Request, error: Exception) -> Response:
    """One short message, which never repeats the client's texts; as a page, if a person followed a link."""
    status = 422
    detail = str(error)
    headers = None
    if isinstance(error, HTTPException):
        status = error.status_code
        detail = error.detail
        headers = error.headers
    elif isinstance(error, RequestValidationError):
        detail = _first_mistake(error)
    elif isinstance(error, ClientDisconnect):
        status = 408  # for the metrics: the body never came
    detail = detail.encode(errors="replace").decode()
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return page("refusal.html", status, detail=detail)
    return JSONResponse({"detail": detail}, status, headers)


def _first_mistake(error: RequestValidationError) -> str:
    mistakes = error.errors()
    if any(
        mistake["loc"] == ("text",) or (mistake["loc"], mistake["type"]) == (("texts",), "list_type")
        for mistake in mistakes
    ):
        return 'Send {"texts": ["..."]}: a list, even for one text.'
    if mistakes[0]["loc"][:1] == ("rows",) and mistakes[0]["type"] != "too_long":
        return 'Send {"rows": [{"column": 1.5}]}: a list of objects, whose cells are finite numbers, texts or null.'
    place = ".".join(str(part)[:50] for part in mistakes[0]["loc"] if part != "body")
    return f"{place or 'body'}: {mistakes[0]['msg']}."
