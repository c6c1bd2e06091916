"""The shapes of the tagging API, as its OpenAPI spec states them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from topicset.tagging.blend.goals import GOALS
from topicset.tagging.familiarity.scale import UNFAMILIAR

BATCH_TEXTS = 100_000
RANKED_TOPICS = 1_000_000  # that `top` may ask for, over all the texts of a request

Goal: Any = Literal[tuple(GOALS)]
Row = dict[str, bool | int | FiniteFloat | str | None] | list[FiniteFloat]


class Body(BaseModel):
    """The body of a request, in which a misspelt field is an error and not an option silently ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)


class TagRequest(Body):
    """Texts or rows to tag, and how."""

    model_config = ConfigDict(json_schema_extra={"oneOf": [{"required": ["texts"]}, {"required": ["rows"]}]})

    texts: list[str] = Field(
        default_factory=list,
        max_length=BATCH_TEXTS,
        fail_fast=True,
        description="One text or many.",
        examples=[["Where is my parcel?"]],
    )
    rows: list[Row] = Field(
        default_factory=list,
        max_length=BATCH_TEXTS,
        fail_fast=True,
        description="In place of texts, for a model of a table: objects by column name, with null for an empty cell; "
        "or lists of numbers, if its columns have no names.",
    )
    explain: bool = Field(default=False, description="Add the words or columns that speak for each topic.")
    goal: Goal | None = Field(default=None, description="What to choose sets for. Only the method auto takes one.")
    min_precision: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        default=None, description="Withhold unsure tags to reach this precision."
    )
    top: Annotated[int, Field(ge=1)] | None = Field(
        default=None, description="Give so many of the likeliest topics, in place of the chosen set."
    )


class Span(BaseModel):
    """A stretch of a text that speaks for a topic; or a row's column, with its name as `text`."""

    start: int = Field(description="In Unicode code points. For a row, the column's position among the model's.")
    end: int
    text: str
    weight: float = Field(description="What it adds to the topic's score.")


class Tag(BaseModel):
    """A topic that a text was given."""

    topic: str
    name: str | None = Field(default=None, description="Present only if the topic is an id from a topic list.")
    probability: float
    spans: list[Span] = Field(default_factory=list, description="Strongest first. Present only with explain.")


class Result(BaseModel):
    """One text's tags."""

    topics: list[Tag] = Field(description="Best first.")
    needs_review: bool = Field(
        description="The text is unfamiliar, no tag is more likely than not, or min_precision withheld one."
    )
    familiarity: float | None = Field(
        description=f"How much the text resembles the training documents, from 0 to 1. Under {UNFAMILIAR} it is "
        "unfamiliar. Null from a model of discovered groups, or one that topicset 0.1 saved."
    )


class TagResponse(BaseModel):
    """The tags of all the texts in a request."""

    results: list[Result] = Field(description="One for each text, in order.")


class TopicList(BaseModel):
    """The model's topics, method and goal."""

    topics: list[str]
    names: dict[str, str] | None = Field(default=None, description="Of the topics that are ids from a topic list.")
    method: str
    goal: str
    columns: list[str] | None = Field(default=None, description="Those that each row needs, for a model of a table.")


class Health(BaseModel):
    """The answer of a server that is ready."""

    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    """Why a request was refused."""

    detail: str
