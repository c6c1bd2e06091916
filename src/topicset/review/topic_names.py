"""Tell what each topic is called after some renamings and merges.

A topic's identity never changes. It is the topic's first name, followed by a line break and a number if another topic
had that name before. No name holds a line break. A listed topic that has an id has that for its identity.
"""

from collections.abc import Iterable, Mapping
from itertools import chain, count

from topicset.review.decisions import Identity, Renaming


def first_name_of(topic: Identity) -> str:
    """What a topic was called before any renaming."""
    return topic.partition("\n")[0]


class TopicNames:
    """The topics' names, and which topics have become part of others."""

    def __init__(self, renamings: Iterable[Renaming] = (), names_of_ids: Mapping[Identity, str] = {}) -> None:
        self._names = dict(names_of_ids)
        self._merged_into: dict[Identity, Identity] = {}
        for renaming in renamings:
            self.apply(renaming)

    def can_apply(self, renaming: Renaming) -> bool:
        """Whether the topic is still one of its own, and would not be merged into itself."""
        is_circular = renaming.merges and self.survivor_of(renaming.new) == renaming.old
        return renaming.old not in self._merged_into and not is_circular

    def apply(self, renaming: Renaming) -> None:
        """Rename or merge a topic."""
        if self.can_apply(renaming):
            changes = self._merged_into if renaming.merges else self._names
            changes[renaming.old] = renaming.new

    def survivor_of(self, topic: Identity) -> Identity:
        """The topic itself, or the one that it has become part of."""
        while topic in self._merged_into:
            topic = self._merged_into[topic]
        return topic

    def name_of(self, topic: Identity) -> str:
        """What a topic is called."""
        survivor = self.survivor_of(topic)
        return self._names.get(survivor) or first_name_of(survivor)

    def names_of(self, topics: Iterable[Identity]) -> list[str]:
        """What some topics are called, with each name once."""
        return list(dict.fromkeys(map(self.name_of, topics)))

    def identity_of(self, name: str) -> Identity:
        """The topic that has this name, or else a new identity for it."""
        numbered = (f"{name}\n{number}" for number in count(2))
        candidates = chain(self._names, [name], numbered)
        return next(topic for topic in candidates if topic not in self._merged_into and self.name_of(topic) == name)
