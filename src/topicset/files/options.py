"""What a user can say about a file, and what was found in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from topicset.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read a file: the command line's flags. Each is found from the file when not given."""

    text: Sequence[str] = ()
    topics: Sequence[str] = ()
    id: str | None = None
    separator: str | None = None
    empty_is_no_topic: bool = False
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    ignore: Sequence[str] = ()
    date: str | None = None
    date_order: str | None = None
    is_search: bool = False  # for groups, which has no use for the topics of a table without text
    earlier_topics: Sequence[str] = ()  # not a flag: the topic columns of an earlier file, which are looked for first

    @classmethod
    def of(
        cls,
        *,
        text: str | Sequence[str] = (),
        topics: str | Sequence[str] = (),
        ignore: str | Sequence[str] = (),
        **others: Any,
    ) -> "Options":
        """Options from keyword arguments, in which a single column may be named without a list."""
        text, topics, ignore = ([names] if isinstance(names, str) else names for names in (text, topics, ignore))
        return cls(text=text, topics=topics, ignore=ignore, **others)


@dataclass(kw_only=True)
class Layout:
    """Where the documents are in a file. A model keeps its training file's, to read later files the same way."""

    text: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)  # the columns of a numeric table
    other_features: list[str] = field(default_factory=list)  # and those of its categories and dates
    first_feature: int | None = None  # whether a LIBSVM file counts from 0 or 1
    n_features: int | None = None

    @property
    def all_features(self) -> list[str]:
        """The columns of a table of features: its numbers, then its categories and dates."""
        return [*self.features, *self.other_features]

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Layout":
        """The layout that a model file records, checked."""
        text = stored.get("text", [])
        features = stored.get("features", [])
        others = stored.get("other_features", [])
        first = stored.get("first_feature")
        width = stored.get("n_features")
        lists = text, features, others
        has_names = all(type(names) is list and all(type(name) is str for name in names) for names in lists)
        has_width = width is None or (type(width) is int and 0 < width < 2**31)
        if not has_names or not has_width or first not in (None, 0, 1):
            raise InputError("The model's record of its training file is malformed.")
        return cls(text=text, features=features, other_features=others, first_feature=first, n_features=width)
