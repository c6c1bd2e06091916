"""What `Tagger.tag` gives."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from topicset.core.frames import ShownAsFrame

if TYPE_CHECKING:
    import pandas as pd


class _Lists(NamedTuple):
    topics: list[list[Any]]
    probabilities: list[list[float]]
    needs_review: list[bool]


class Tags(_Lists, ShownAsFrame):
    """The tags of some documents, as lists with an entry for each document. It unpacks as the first three.

    Attributes:
        topics: the document's topics, best first.
        probabilities: their probabilities.
        needs_review: whether a person should look at it.
        familiarity: the share of held-out training documents that were less like the rest than this one is. Under
            0.08 it is unfamiliar: it needs review, and its probabilities are lowered. It is None from a model that
            topicset 0.1 saved.
        names: the topics' names, if the model's topics are ids from a topic list; and otherwise None.
    """

    names: list[list[str]] | None = None

    @cached_property
    def familiarity(self) -> list[float | None]:
        """Unknown, for tags that were built from the first three lists, as by `_replace`."""
        return [None] * len(self.topics)

    @classmethod
    def empty(cls) -> Self:
        """The tags of no documents, to be extended."""
        tags = cls([], [], [])
        tags.familiarity = []
        return tags

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, familiarity={self.familiarity!r})"

    def to_frame(self) -> "pd.DataFrame":
        """A pandas data frame with a row for each document, and the attributes as columns."""
        names = {} if self.names is None else {"names": self.names}
        return self._frame({"topics": self.topics} | names | self._asdict() | {"familiarity": self.familiarity})
