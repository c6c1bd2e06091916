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
Offset = Annotated[int, Query(ge=0, alias="at")]

_HISTORY_PAGE = 50


class GroupChoice(Body):
    """The name that a person gave a group, and the members that they left ticked."""

    topic: Name
    members: list[Name]
    keep_likely: bool = True


class TopicChoice(Body):
    """The topics that a person chose for a document."""

    topics: list[Name] = Field(max_length=1000)


class NameChoice(Body):
    """A topic to rename or merge, and its new name."""

    old: Name
    new: Name


def review_app(review: Review, token: str | None = None) -> FastAPI:
    """The app of `topicset review`: its pages and downloads, beside the tagging API."""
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

    def show_queue(name: str, queue: list[int], offset: int) -> Response:
        offset = min(offset, len(queue) - 1)
        card = card_for(review, queue[offset]) if queue else None
        pieces = evidence_pieces(card.document.text[:SHOWN_CHARACTERS], card.evidence) if card else []
        return show(name, card=card, pieces=pieces, offset=offset, waiting=len(queue))

    @router.get("/")
    def groups() -> Response:
        return show("groups")

    @router.get("/unsure")
    def unsure(offset: Offset = 0) -> Response:
        return show_queue("unsure", review.unsure(), offset)

    @router.get("/suspects")
    def suspects(offset: Offset = 0) -> Response:
        return show_queue("suspects", review.suspects(), offset)

    @router.get("/topics")
    def topics() -> Response:
        return show("topics")

    @router.get("/model")
    def model() -> Response:
        return show("model", training=retraining.status, formats=get_args(Format))

    @router.get("/try")
    def try_text() -> Response:
        return show("try")

    @router.get("/history")
    def history(offset: Offset = 0) -> Response:
        return show("history", offset=offset, page_size=_HISTORY_PAGE)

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

    def download(content: bytes, source_name: str, suffix: str) -> Response:
        stem = source_name.partition(".")[0] or "topicset"
        name = quote(f"{stem}-reviewed.{suffix}", errors="replace")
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
