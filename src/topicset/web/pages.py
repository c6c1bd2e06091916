"""Render the site's pages, and serve what they all need: the stylesheet, the script and the trial of one text."""

from importlib import resources
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from topicset.core import limits
from topicset.reports.highlighting import evidence_pieces
from topicset.reports.rendering import environment, stylesheet
from topicset.web.schemas import Body
from topicset.web.service import Service

SHOWN_CHARACTERS = 50_000  # of one text

_RUNNERS_UP = 4
_WORTH_SHOWING = 0.01

_templates = environment("topicset.web")
_templates.globals["SHOWN_CHARACTERS"] = SHOWN_CHARACTERS


class TryRequest(Body):
    text: str = Field(max_length=limits.DOCUMENT_SIZE)


def page(template: str, status: int = 200, **values: Any) -> Response:
    html = _templates.get_template(template).render(values)
    return Response(html.encode(errors="replace"), status, media_type="text/html")


def shared_routes(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    script = resources.files("topicset.web").joinpath("static", "site.js").read_bytes()

    @router.get("/static/style.css")
    async def style() -> Response:
        return Response(stylesheet(), media_type="text/css")

    @router.get("/static/site.js")
    async def site_script() -> Response:
        return Response(script, media_type="text/javascript")

    @router.post("/try")
    def try_text(trial: TryRequest) -> Response:
        tagger = service.current()
        given = tagger.explain(trial.text, min_precision=service.min_precision)
        chances = dict(zip(tagger.topics_, tagger.predict_proba([trial.text])[0].tolist(), strict=True))
        others = sorted(chances.keys() - {own.topic for own in given}, key=lambda topic: (-chances[topic], topic))
        return page(
            "tried.html",
            given=given,
            others={topic: chances[topic] for topic in others[:_RUNNERS_UP] if chances[topic] >= _WORTH_SHOWING},
            unsure=tagger.tag([trial.text], min_precision=service.min_precision).needs_review[0],
            known=any(chances.values()),
            pieces=evidence_pieces(trial.text[:SHOWN_CHARACTERS], given),
            length=len(trial.text),
        )

    return router
