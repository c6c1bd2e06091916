"""The review site's pages, the requests that its script sends, and its downloads."""

from typing import Annotated, Any, Literal, get_args
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Query, Response
from pydantic import Field

from topicset.reports.highlighting import evidence_pieces
from topicset.review.cards import card_for
from topicset.review.export import model_file, table_file
from topicset.review.retraining import Retraining
from topicset.review.session import Review
from topicset.web.app import base_app
from topicset.web.monitoring import Metrics
from topicset.web.pages import SHOWN_CHARACTERS, page
from topicset.web.reloading import warmed
from topicset.web.schemas import Body
from topicset.web.service import Service

Format = Literal["csv", "xlsx", "jsonl", "parquet"]
Name = Annotated[str, Field(max_length=1000)]
Offset = Annotated[int, Query(ge=0)]

_HISTORY_PAGE = 50


class GroupChoice(Body):
    topic: Name
    members: list[Name]
    keep_likely: bool = True


class TopicChoice(Body):
    topics: list[Name] = Field(max_length=1000)


class NameChoice(Body):
    old: Name
    new: Name


def review_app(review: Review, token: str | None = None) -> FastAPI:
    warmed(review.round.tagger)
    app = base_app(Service(lambda: review.round.tagger, Metrics()), token)
    retraining = Retraining(review)
    for router in _pages(review, retraining), _actions(review, retraining), _downloads(review):
        app.include_router(router, include_in_schema=False)
    return app


def _pages(review: Review, retraining: Retraining) -> APIRouter:
    router = APIRouter()

    def show(name: str, **values: Any) -> Response:
        return page(f"review/{name}.html", review=review, **values)

    def show_queue(name: str, queue: list[int], at: int) -> Response:
        at = min(at, len(queue) - 1)
        card = card_for(review, queue[at]) if queue else None
        pieces = evidence_pieces(card.document.text[:SHOWN_CHARACTERS], card.evidence) if card else []
        return show(name, card=card, pieces=pieces, at=at, waiting=len(queue))

    @router.get("/")
    def groups() -> Response:
        return show("groups")

    @router.get("/unsure")
    def unsure(at: Offset = 0) -> Response:
        return show_queue("unsure", review.unsure(), at)

    @router.get("/suspects")
    def suspects(at: Offset = 0) -> Response:
        return show_queue("suspects", review.suspects(), at)

    @router.get("/topics")
    def topics() -> Response:
        return show("topics")

    @router.get("/model")
    def model() -> Response:
        return show("model", status_now=retraining.status, formats=get_args(Format))

    @router.get("/try")
    def trial() -> Response:
        return show("try")

    @router.get("/history")
    def history(at: Offset = 0) -> Response:
        return show("history", at=at, size=_HISTORY_PAGE)

    return router


def _actions(review: Review, retraining: Retraining) -> APIRouter:
    router = APIRouter(prefix="/review")

    @router.post("/groups/{group}/name")
    def name_group(group: str, choice: GroupChoice) -> dict[str, int]:
        return {"decision": review.name_group(group, choice.topic, choice.members, keep_likely=choice.keep_likely)}

    @router.post("/groups/{group}/dismiss")
    def dismiss_group(group: str) -> dict[str, int]:
        return {"decision": review.dismiss_group(group)}

    @router.post("/documents/{document}")
    def tag_document(document: str, choice: TopicChoice) -> dict[str, int]:
        return {"decision": review.tag(document, choice.topics)}

    @router.post("/topics/{change}")
    def change_topic(change: Literal["rename", "merge"], choice: NameChoice) -> dict[str, int]:
        return {"decision": review.rename(choice.old, choice.new, merge=change == "merge")}

    @router.post("/decisions/{number}/undo")
    def undo(number: int) -> dict[str, int]:
        review.undo(number)
        return {"undone": number}

    @router.post("/training", status_code=202)
    def retrain() -> dict[str, Any]:
        retraining.start()
        return retraining.status._asdict()

    @router.get("/training")
    async def training() -> dict[str, Any]:
        return retraining.status._asdict()

    return router


def _downloads(review: Review) -> APIRouter:
    router = APIRouter(prefix="/export")
    documents = review.documents

    def download(content: bytes, after: str, ending: str) -> Response:
        name = quote(f"{after.partition('.')[0] or 'topicset'}-reviewed.{ending}", errors="replace")
        headers = {"content-disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(content, headers=headers, media_type="application/octet-stream")

    @router.get("/model")
    def model() -> Response:
        return download(model_file(review), documents.new.name, "topicset")

    @router.get("/{table}")
    def table(table: Literal["documents", "reference"], format: Format = "csv") -> Response:
        source = documents.new if table == "documents" else documents.reference
        return download(table_file(review, source, format), source.name, format)

    return router
