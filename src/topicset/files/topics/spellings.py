"""Take different spellings of a topic for one topic."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from topicset.core import limits
from topicset.files.cells import tidied

_STRAY_MARK = re.compile(r"(?<=\w[\w)])\s?[.。]$|(?<=[^\W\d]{3})\s?[,;、]$")


@lru_cache(limits.TOPICS)
def topic_key(topic: str) -> str:
    """A key that is equal for spellings that differ only in case, spacing or the form of their characters."""
    return tidied(unicodedata.normalize("NFKC", topic)).casefold()


def choose_spellings(uses: Counter[str], known: Collection[str]) -> dict[str, str]:
    """The topic that each spelling stands for: a known one, or else the commonest spelling of it.

    A comma or full stop after a name is dropped if the name also occurs without it.
    """
    chosen = {topic_key(topic): topic for topic in known}
    keys = {*chosen, *map(topic_key, uses)}
    topics = {}
    ends_in_mark = {spelling: _has_stray_mark(tidied(spelling), keys, chosen) for spelling in uses}
    for spelling, _ in sorted(uses.most_common(), key=lambda use: ends_in_mark[use[0]]):
        if name := tidied(spelling):
            name = _STRAY_MARK.sub("", name) if ends_in_mark[spelling] else name
            topics[spelling] = chosen.setdefault(topic_key(name), name)
    return topics


def _has_stray_mark(name: str, keys: Collection[str], known_keys: Collection[str]) -> bool:
    if not name.endswith((".", ",", ";", "。", "、")) or topic_key(name) in known_keys:
        return False
    bare = _STRAY_MARK.sub("", name)
    return bare != name and topic_key(bare) in keys
