"""Put the guards, the API and the pages together."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from topicset.errors import InputError
from topicset.web.api import add_api
from topicset.web.guards import Guards
from topicset.web.monitoring import Timing
from topicset.web.pages import page, shared_routes
from topicset.web.service import Service


def base_app(service: Service, token: str | None) -> FastAPI:
    """What `serve` and `review` have in common. FastAPI's own docs pages are off: they load from a CDN."""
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
    for kind in HTTPException, RequestValidationError, InputError, ClientDisconnect:
        app.add_exception_handler(kind, _explain_refusal)
    app.add_middleware(Guards, token=token)
    app.add_middleware(Timing, metrics=service.metrics)
    if token:
        spec = app.openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
        spec["paths"]["/health"]["get"]["security"] = []
    return app


def serving_app(service: Service, model_name: str, token: str | None = None) -> FastAPI:
    app = base_app(service, token)

    @app.get("/", include_in_schema=False)
    def home(request: Request) -> Response:
        return page("serve.html", name=model_name, tagger=service.current(), url=request.base_url, locked=bool(token))

    return app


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
    detail = detail.encode(errors="replace").decode()
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return page("refusal.html", status, detail=detail)
    return JSONResponse({"detail": detail}, status, headers)


def _first_mistake(error: RequestValidationError) -> str:
    mistakes = error.errors()
    if any(own["loc"] == ("texts",) and own["type"] in ("missing", "list_type") for own in mistakes):
        return 'Send {"texts": ["..."]}: a list, even for one text.'
    place = ".".join(str(part)[:50] for part in mistakes[0]["loc"] if part != "body")
    return f"{place or 'body'}: {mistakes[0]['msg']}."
