"""What people call their columns, and the names that a table gives them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import count

from topicset.core import limits

BODIES = {
    *("text", "texts", "body", "description", "content", "contents", "message", "comment", "comments", "abstract"),
    *("review", "document", "article", "question", "sentence", "utterance", "feedback", "response", "answer", "tweet"),
}
TITLES = {"subject", "title", "headline", "summary"}
TOPICS = {
    *("topics", "topic", "tags", "tag", "labels", "label", "categories", "category"),
    *("classes", "class", "subjects", "intents", "intent"),
}
# These name the topics only in a table of texts where nothing above does.
OTHER_TOPICS = {"cats", "accept", "choices", "annotations", "keywords", "themes", "codes"}
IDS = {"id", "identifier", "uuid", "key", "index", "row", "nr", "line", "file"}

# What topicset adds to a table. These are never taken as input unless they are named.
PREDICTED = "predicted_topics"
PREDICTED_NAMES = "predicted_names"
PROBABILITIES = "probabilities"
NEEDS_REVIEW = "needs_review"
EVIDENCE = "evidence"
FAMILIARITY = "familiarity"
GROUP = "group"
LEAD = "unproven_lead"
_ADDED_NAMES = PREDICTED, PREDICTED_NAMES, PROBABILITIES, NEEDS_REVIEW, EVIDENCE, FAMILIARITY, GROUP, LEAD
_ADDED = re.compile(rf"({'|'.join(_ADDED_NAMES)})(_\d+)?")

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST_NAME = 200  # characters that are looked at


def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name such as "Ticket Text", "ticket_text" or "ticketText"."""
    return _words(name[:_LONGEST_NAME])


@lru_cache(2 * limits.COLUMNS)
def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_HUMP.sub(" ", name).casefold()))


def key_of(name: str) -> str:
    """A key that is equal for names that differ only in case, spacing or punctuation."""
    return " ".join(words_of(name)) or name


def last_word(name: str) -> str:
    """The word that says what a column is, as "text" does in "Ticket text". Empty if the name has no words."""
    return words[-1] if (words := words_of(name)) else ""


def is_added(name: str) -> bool:
    """Whether a column is one that topicset adds to its output."""
    return _ADDED.fullmatch(name) is not None


def is_familiar(cell: str, given: Collection[str]) -> bool:
    """Whether a cell is a usual name for a column, or one of those that the user has `given`."""
    key = key_of(cell)
    return key in BODIES or key in TITLES or key in TOPICS or key == "id" or key in map(key_of, given)


def free_name(name: str, taken: Collection[str]) -> str:
    """The name itself, or else with the first number that makes it differ from those that are `taken`."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def column_names(header: Sequence[str]) -> list[str]:
    """The header, with a name for each blank cell and a number on each repeated name."""
    written = set(header)
    names: dict[str, None] = {}
    repeats = Counter[str]()
    for position, cell in enumerate(header, 1):
        stem = cell if cell.strip() else f"column_{position}"
        name = stem
        while name in names or (name != cell and name in written):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)
