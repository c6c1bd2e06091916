"""Render the site's pages, and serve what they all need: the stylesheet, the scripts and the trial of one text."""

from importlib import resources
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from topicset.core import limits
from topicset.reports.highlighting import evidence_pieces, strongest_words
from topicset.reports.rendering import environment, stylesheet
from topicset.tagging.familiarity.drift import count_unfamiliar
from topicset.tagging.familiarity.scale import UNFAMILIAR
from topicset.web.schemas import Body
from topicset.web.service import Service

SHOWN_CHARACTERS = 50_000  # of one text

_MOST_OTHER_TOPICS = 4
_LEAST_SHOWN_PROBABILITY = 0.01

_templates = environment("topicset.web")
_templates.globals["SHOWN_CHARACTERS"] = SHOWN_CHARACTERS
_templates.globals["UNFAMILIAR"] = UNFAMILIAR


class TryRequest(Body):
    """A text that was typed into the page."""

    text: str = Field(max_length=limits.DOCUMENT_SIZE)


def page(template: str, status: int = 200, **values: Any) -> Response:
    """A template as an HTML response."""
    html = _templates.get_template(template).render(values)
    return Response(html.encode(errors="replace"), status, media_type="text/html")


def shared_routes(service: Service) -> APIRouter:
    """The routes that both sites' pages need."""
    router = APIRouter(include_in_schema=False)
    scripts = {file.name: file.read_bytes() for file in resources.files("topicset.web").joinpath("static").iterdir()}

    @router.get("/static/style.css")
    async def style() -> Response:
        return Response(stylesheet(), media_type="text/css")

    @router.get("/static/{name}")
    async def script(name: str) -> Response:
        if name not in scripts:
            raise HTTPException(404)
        return Response(scripts[name], media_type="text/javascript")

    @router.post("/try")
    def try_text(request: TryRequest) -> Response:
        text = request.text
        tagger = service.current()
        explanations = tagger.explain(text, min_precision=service.min_precision)
        tags = tagger.tag([text], min_precision=service.min_precision)
        probabilities = dict(zip(tagger.topics_, tagger.predict_proba([text])[0].tolist(), strict=True))
        return page(
            "tried.html",
            names=tagger.names_,
            given=explanations,
            words=[strongest_words(text, explanation) for explanation in explanations],
            others=_runners_up(probabilities, {explanation.topic for explanation in explanations}),
            needs_review=tags.needs_review[0],
            familiarity=tags.familiarity[0],
            is_unfamiliar=count_unfamiliar([text], tags.familiarity) > 0,
            has_known_words=any(probabilities.values()),
            pieces=evidence_pieces(text[:SHOWN_CHARACTERS], explanations),
            length=len(text),
        )

    return router


def _runners_up(probabilities: dict[str, float], given: set[str]) -> dict[str, float]:
    """The likeliest topics that were not given, with their probabilities."""
    others = [topic for topic in probabilities.keys() - given if probabilities[topic] >= _LEAST_SHOWN_PROBABILITY]
    others.sort(key=lambda topic: (-probabilities[topic], topic))
    return {topic: probabilities[topic] for topic in others[:_MOST_OTHER_TOPICS]}
