"""The review site's pages and downloads."""

from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, HTTPException, Query, Response

from topicset.reports.highlighting import evidence_pieces
from topicset.review import history
from topicset.review.cards import blind_card_for, card_for, copies_of
from topicset.review.export import formats_for, model_file, table_file, topic_list_file
from topicset.review.retraining import Retraining
from topicset.review.session import Review
from topicset.web.app import base_app
from topicset.web.monitoring import Metrics
from topicset.web.pages import SHOWN_CHARACTERS, page
from topicset.web.reloading import warmed
from topicset.web.review_actions import add_actions
from topicset.web.service import Service

Format = Literal["csv", "tsv", "xlsx", "xlsm", "json", "jsonl", "parquet"]
Offset = Annotated[int, Query(ge=0, alias="at")]

_HISTORY_PAGE = 50


def review_app(review: Review, token: str | None = None) -> FastAPI:
    """The app of `topicset review`: its pages and downloads, beside the tagging API."""
    warmed(review.round.tagger)
    app = base_app(Service(lambda: review.round.tagger, Metrics()), token)
    retraining = Retraining(review)
    add_actions(app, review, retraining)
    for router in _pages(review, retraining), _downloads(review):
        app.include_router(router, include_in_schema=False)
    return app


def _pages(review: Review, retraining: Retraining) -> APIRouter:
    router = APIRouter()

    def show(name: str, version: str | None = None, **values: Any) -> Response:
        """The version is read before anything that the page shows, so it never claims a newer state than that."""
        version = version or review.version
        return page(f"review/{name}.html", review=review, version=version, history=history, **values)

    def show_queue(name: str, positions: Callable[[], list[int]], offset: int, *, blind: bool = False) -> Response:
        version = review.version
        queue = positions()
        offset = min(offset, len(queue) - 1)
        card = (blind_card_for if blind else card_for)(review, queue[offset]) if queue else None
        pieces = evidence_pieces(card.document.text[:SHOWN_CHARACTERS], card.evidence) if card else []
        return show(name, version, card=card, pieces=pieces, offset=offset, waiting=len(queue), blind=blind)

    @router.get("/")
    def start() -> Response:
        return show("groups", copies_of=copies_of) if review.documents.reference else show("topics")

    @router.get("/unsure")
    def unsure(offset: Offset = 0) -> Response:
        return show_queue("unsure", review.unsure, offset)

    @router.get("/checks")
    def checks() -> Response:
        if review.spot_checks is None:
            raise HTTPException(404, "With a reference, quality is measured on a part of that.")
        return show_queue("checks", review.unchecked, 0, blind=True)

    @router.get("/suspects")
    def suspects(offset: Offset = 0) -> Response:
        return show_queue("suspects", review.suspects, offset)

    @router.get("/review/documents/{document}")
    def whole_text(document: str) -> Response:
        if document not in review.documents.copies:
            raise HTTPException(404, "That document is not in this review.")
        text = review.documents.text_of(document)
        return page("review/whole_text.html", pieces=evidence_pieces(text[:SHOWN_CHARACTERS], []), length=len(text))

    @router.get("/topics")
    def topics() -> Response:
        return show("topics")

    @router.get("/model")
    def model() -> Response:
        estimates = review.spot_checks.estimates(review.ledger) if review.spot_checks else []
        return show("model", training=retraining.status, formats_for=formats_for, estimates=estimates)

    @router.get("/try")
    def try_text() -> Response:
        return show("try")

    @router.get("/history")
    def decisions(offset: Offset = 0) -> Response:
        return show("history", offset=offset, page_size=_HISTORY_PAGE)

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

    @router.get("/topics")
    def topics() -> Response:
        return download(topic_list_file(review), "topics", "csv")

    @router.get("/{table}")
    def table(table: Literal["documents", "reference"], format: Format = "csv") -> Response:
        source = documents.new if table == "documents" else documents.reference
        if source is None:
            raise HTTPException(404, "This review has no reference.")
        return download(table_file(review, source, format), source.name, format)

    return router
