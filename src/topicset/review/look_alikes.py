"""Notice a new topic's name that is probably a known one, mistyped."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from topicset.files.topics.spellings import topic_key

_LEAST_SIMILARITY = 0.8
_BETWEEN_WORDS = re.compile(r"[\s_.,:;/&'’-]+")


def look_alike(name: str, known: Collection[str]) -> str | None:
    """The known topic that `name` resembles without being it. "tier 1" and "tier 2" differ on purpose."""
    if topic_key(name) in map(topic_key, known):
        return None
    numbers = re.findall(r"\d+", name)
    by_letters = {_letters(topic): topic for topic in sorted(known) if re.findall(r"\d+", topic) == numbers}
    letters = _letters(name)
    rearranged = [other for other in by_letters if len(other) == len(letters) and sorted(other) == sorted(letters)]
    matches = get_close_matches(letters, by_letters, 1, _LEAST_SIMILARITY) or rearranged
    return by_letters[matches[0]] if matches else None


def _letters(name: str) -> str:
    return _BETWEEN_WORDS.sub("", topic_key(name))
