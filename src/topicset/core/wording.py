"""Phrases that the command line and the pages share."""

from collections.abc import Mapping
from typing import Any


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_name(topic: object, names: Mapping[Any, str]) -> str:
    """A topic as a person should see it: "Late delivery (T4)" if it is an id with a name, and otherwise as it is."""
    if topic not in names:
        return str(topic)
    short_id = str(topic).rstrip("/").rpartition("/")[2] if "://" in str(topic) else topic  # the end of a URI
    return f"{names[topic]} ({short_id})"
