"""What a person can decide. Documents are named by key and topics by identity, never by position or present name.

These fields are the stored format: a change to them needs a step in migrations.py.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

Identity = str  # of a topic; see topic_names.py


@dataclass(frozen=True)
class Naming:
    """Some members of a group have a topic."""

    topic: Identity
    members: dict[str, list[Identity]]  # by key. Format 1 also gave an untagged member the topics in its list
    left_out: list[str]  # the unticked members, which format 1 set aside
    keywords: list[str]
    left_open: list[str] = field(default_factory=list)  # the unticked members, which still wait for a decision


@dataclass(frozen=True)
class Dismissal:
    """The members of a group that were still open are not a topic."""

    members: list[str]
    keywords: list[str]
    settled: list[str] = field(default_factory=list)  # the group's other members


@dataclass(frozen=True)
class Tagging:
    """Every copy of a document has exactly these topics."""

    document: str
    topics: list[Identity]


@dataclass(frozen=True)
class Confirmation:
    """Every copy of a document keeps the topics that it has."""

    document: str


@dataclass(frozen=True)
class Renaming:
    """A topic has a new name, or becomes part of another."""

    old: Identity
    new: str  # a name; or, if it merges, the other topic's identity
    merges: bool


@dataclass(frozen=True)
class Dropping:
    """A topic leaves the starting list, with any that were merged into it. No document's topics change."""

    topic: Identity


Decision = Naming | Dismissal | Tagging | Confirmation | Renaming | Dropping

KINDS: dict[str, type[Decision]] = {
    "naming": Naming,
    "dismissal": Dismissal,
    "tagging": Tagging,
    "confirmation": Confirmation,
    "renaming": Renaming,
    "dropping": Dropping,
}


class Entry(NamedTuple):
    """A decision as it is stored. To make, undo or redo one is an action, and each action has the next revision."""

    number: int
    made_at: str  # ISO 8601, in UTC
    kind: str
    decision: Decision
    is_undone: bool
    revision: int  # of the last action on it; 0 if it was undone in format 1
    request: str  # a hash of that action, by which a repeat is known


def documents_in(decision: Decision) -> set[str]:
    """The keys of the documents that a decision settles."""
    match decision:
        case Tagging(key) | Confirmation(key):
            return {key}
        case Naming() | Dismissal():
            return set(decision.members)
    return set()
