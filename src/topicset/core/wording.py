"""Phrases that the command line and the pages share."""

from collections.abc import Iterable, Mapping
from typing import Any


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def abridged(names: Iterable[str], most: int = 8, between: str = ", ") -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    return between.join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def with_name(topic: object, names: Mapping[Any, str]) -> str:
    """A topic as a person should see it: "Late delivery (T4)" if it is an id with a name, and otherwise as it is."""
    if topic not in names:
        return str(topic)
    short_id = str(topic).rstrip("/").rpartition("/")[2] if "://" in str(topic) else topic  # the end of a URI
    return f"{names[topic]} ({short_id})"
