"""The requests by which the review site's script decides, undoes and retrains.

An action that is not applied answers 409: with a `question` if a person must agree first, or else because the page was
out of date.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Request, Response
from pydantic import Field
from starlette.responses import JSONResponse

from topicset.errors import InputError
from topicset.review.look_alikes import look_alike
from topicset.review.retraining import Retraining
from topicset.review.session import Review, SideEffectsError, StaleError
from topicset.web.schemas import Body

Name = Annotated[str, Field(max_length=1000)]
Answer = dict[str, Any]


class Action(Body):
    """What every action sends: the version of the page that it was chosen on. Without one, it is the present."""

    seen: Annotated[str, Field(max_length=100)] | None = None


class NamingAction(Action):
    """An action that may bring in new topics. `meant` lists the names that a person has said are no typo."""

    meant: list[Name] = Field(default_factory=list, max_length=1000)


class GroupChoice(NamingAction):
    """The name that a person gave a group, and the members that they left ticked."""

    topic: Name
    members: list[Name]


class TopicChoice(NamingAction):
    """The topics that a person chose for a document."""

    topics: list[Name] = Field(max_length=1000)


class NameChoice(NamingAction):
    """A topic to rename or merge, and its new name."""

    old: Name
    new: Name


class DropChoice(Action):
    """A topic to take off the list."""

    old: Name


class UndoChoice(Action):
    """An undo, with the side effects that a person has agreed to. By key, it must be of the latest decision."""

    agreed: str = ""
    if_latest: bool = False


class LookAlikeError(InputError):
    """A new topic's name resembles a known one."""

    def __init__(self, name: str, known: str) -> None:
        super().__init__(f"“{name}” would be a new topic, and it looks like “{known}”.")
        self.name = name
        self.known = known


def add_actions(app: FastAPI, review: Review, retraining: Retraining) -> None:
    """Add the routes under /review that change something."""
    router = APIRouter(prefix="/review")

    def check_spelling(names: Iterable[str], action: NamingAction, renamed: str | None = None) -> None:
        known = review.ledger.topic_counts.keys() - {renamed}
        for name in names:
            if name not in known and name not in action.meant and (similar := look_alike(name, known)):
                raise LookAlikeError(name, similar)

    def answer(number: int) -> Answer:
        return {"decision": number, "description": review.describe(review.entry(number))}

    @router.post("/groups/{group}/name")
    def name_group(group: str, choice: GroupChoice) -> Answer:
        check_spelling([choice.topic], choice)
        return answer(review.name_group(group, choice.topic, choice.members, seen=choice.seen))

    @router.post("/groups/{group}/dismiss")
    def dismiss_group(group: str, action: Action) -> Answer:
        return answer(review.dismiss_group(group, seen=action.seen))

    @router.post("/documents/{document}")
    def tag_document(document: str, choice: TopicChoice) -> Answer:
        check_spelling(choice.topics, choice)
        return answer(review.tag(document, choice.topics, seen=choice.seen))

    @router.post("/documents/{document}/keep")
    def keep_tags(document: str, action: Action) -> Answer:
        return answer(review.keep(document, seen=action.seen))

    @router.post("/topics/drop")
    def drop_topic(choice: DropChoice) -> Answer:
        return answer(review.drop(choice.old, seen=choice.seen))

    @router.post("/topics/{change}")
    def change_topic(change: Literal["rename", "merge"], choice: NameChoice) -> Answer:
        if change == "rename":
            check_spelling([choice.new], choice, renamed=choice.old)
        return answer(review.rename(choice.old, choice.new, merge=change == "merge", seen=choice.seen))

    @router.post("/decisions/{number}/undo")
    def undo(number: int, choice: UndoChoice) -> Answer:
        return answer(review.undo(number, seen=choice.seen, if_latest=choice.if_latest, agreed=choice.agreed))

    @router.post("/decisions/{number}/redo")
    def redo(number: int, action: Action) -> Answer:
        return answer(review.redo(number, seen=action.seen))

    @router.post("/training", status_code=202)
    def retrain() -> Answer:
        retraining.start()
        return retraining.status._asdict()

    @router.get("/training")
    async def training() -> Answer:
        return retraining.status._asdict()

    app.include_router(router, include_in_schema=False)
    for error_type in StaleError, SideEffectsError, LookAlikeError:
        app.add_exception_handler(error_type, _conflict)


async def _conflict(request: Request, error: Exception) -> Response:
    problem = {"detail": str(error)}
    if isinstance(error, SideEffectsError):
        problem["question"] = "side effects"
    elif isinstance(error, LookAlikeError):
        problem |= {"question": "look-alike", "name": error.name, "known": error.known}
    return JSONResponse(problem, 409)
