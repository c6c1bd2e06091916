"""Replay decisions over the files' tags. To undo one is to replay without it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from topicset.review.decisions import Dismissal, Entry, Naming, Renaming, Tagging
from topicset.review.documents import ReviewDocuments, Topics


class Ledger:
    """The state after some decisions. It never changes once built, so threads can share it."""

    def __init__(self, documents: ReviewDocuments, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.topics: list[Topics] = [document.topics for document in documents.all]
        self.checked: set[str] = set()  # documents whose whole set a person has confirmed
        self.grouped: set[str] = set()  # documents in a group that was named or dismissed
        for entry in entries:
            self._apply(entry, documents)
        self.topic_counts = Counter(chain.from_iterable(filter(None, self.topics)))
        self.renamings = [entry for entry in entries if isinstance(entry.decision, Renaming)]
        # The numbers of the decisions that change what a tagger learns.
        self.training_decisions = {entry.number for entry in entries if not isinstance(entry.decision, Dismissal)}

    def renamed(self, topics: Iterable[str], already: Collection[int] = ()) -> list[str]:
        """What the topics are called now, given the numbers of the decisions that they `already` reflect."""
        names = list(topics)
        for number, _, _, decision in self.renamings:
            if number not in already and isinstance(decision, Renaming):
                names = _renamed(names, decision)
        return names

    def _apply(self, entry: Entry, documents: ReviewDocuments) -> None:
        match entry.decision:
            case Tagging(key, topics):
                self.checked.add(key)
                for position in documents.copies.get(key, ()):
                    self.topics[position] = topics
            case Naming(topic, members, left_out):
                self.grouped.update(members, left_out)
                for key, likely in members.items():
                    for position in documents.copies.get(key, ()):
                        present = self.topics[position]
                        others = likely if present is None else present
                        self.topics[position] = list(dict.fromkeys([*others, topic]))
            case Dismissal(members):
                self.grouped.update(members)
            case Renaming() as renaming:
                self.topics = [topics and _renamed(topics, renaming) for topics in self.topics]


def _renamed(topics: list[str], renaming: Renaming) -> list[str]:
    if renaming.old not in topics:
        return topics
    return list(dict.fromkeys(renaming.new if topic == renaming.old else topic for topic in topics))
