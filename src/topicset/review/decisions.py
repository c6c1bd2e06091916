"""What a person can decide. Documents are named by key, never by position.

These fields are the stored format: a change to them needs a migration in store.py.
"""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Naming:
    """A group is a topic."""

    topic: str
    members: dict[str, list[str]]  # for each key, the topics to start from if the document is not tagged
    left_out: list[str]
    keywords: list[str]


@dataclass(frozen=True)
class Dismissal:
    """A group is not a topic."""

    members: list[str]
    keywords: list[str]


@dataclass(frozen=True)
class Tagging:
    """A document has exactly these topics."""

    document: str
    topics: list[str]


@dataclass(frozen=True)
class Renaming:
    """A topic has a new name. If another has that name already, the two become one."""

    old: str
    new: str
    merges: bool


Decision = Naming | Dismissal | Tagging | Renaming

KINDS: dict[str, type[Decision]] = {"naming": Naming, "dismissal": Dismissal, "tagging": Tagging, "renaming": Renaming}


class Entry(NamedTuple):
    """A decision as it is stored, with its number and time."""

    number: int
    made_at: str  # ISO 8601, in UTC
    kind: str
    decision: Decision
