"""Replay decisions over the files' tags. To undo one is to replay without it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from topicset.files.topic_list import TopicList
from topicset.files.topics.spellings import topic_key
from topicset.review.decisions import Confirmation, Dismissal, Dropping, Entry, Identity, Naming, Renaming, Tagging
from topicset.review.documents import ReviewDocuments, Topics
from topicset.review.file_topics import FileTopics
from topicset.review.listed_topics import ListedTopic
from topicset.review.topic_names import TopicNames


class Ledger:
    """The state after some decisions. It never changes once built, so threads can share it.

    Attributes:
        history: every decision, undone or not, oldest first.
        entries: those in force.
        topics: each document's topics, by their present names.
        topic_counts: how many documents have each of those names. A listed topic may have none.
        listed: by present name, the topics of the starting list that have become that topic and are not dropped.
    """

    def __init__(self, documents: ReviewDocuments, files: FileTopics, history: Sequence[Entry]) -> None:
        self.documents = documents
        self.files = files
        self.history = history
        self.entries = [entry for entry in history if not entry.is_undone]
        self.revision = max((entry.revision for entry in history), default=0)
        self.names = TopicNames(names_of_ids=files.names_of_ids)
        self.decided: dict[int, list[Identity]] = {}  # by position, the topics that decisions have set
        self.checked: dict[str, int] = {}  # by key, the last decision that confirmed a document's whole set
        self.named: dict[str, Identity] = {}  # by key, the topic that a member of a group was given
        self.dismissed: set[str] = set()
        self.shown: set[str] = set()  # documents that were in a group when it was decided on
        self.void: set[int] = set()  # renamings of a topic that an earlier merge has done away with
        self._dropped: set[Identity] = set()
        for entry in self.entries:
            self._apply(entry)
        self._tally()
        # The numbers of the decisions that change what a tagger learns.
        self.training_decisions = {entry.number for entry in self.entries if not isinstance(entry.decision, Dismissal)}

    def with_changed(self, changed: Sequence[Entry]) -> "Ledger":
        """The state with these entries added, or in place of those that have their numbers."""
        by_number = {entry.number: entry for entry in [*self.history, *changed]}
        return Ledger(self.documents, self.files, list(by_number.values()))

    def identity_of(self, name: str) -> Identity:
        """The topic that has this name or id, or else a new identity for it."""
        if name in self._in_use:
            return self._in_use[name]
        return name if name in self.files.names_of_ids else self.names.identity_of(name)

    def topics_of(self, key: str) -> Topics:
        """The topics of the first copy of a document that is tagged, if any is."""
        copies = (self.topics[position] for position in self.documents.copies[key])
        return next((topics for topics in copies if topics is not None), None)

    def tag_of(self, name: str) -> str:
        """What files and models call the topic with this name: its id, if it has one."""
        topic = self.identity_of(name)
        return topic if topic in self.files.names_of_ids else name

    def as_tags(self, topics: Sequence[Topics]) -> list[Topics]:
        """Some documents' topics, as files and models call them."""
        if not self.files.names_of_ids:
            return list(topics)
        return [names and list(map(self.tag_of, names)) for names in topics]

    def description_of(self, name: str) -> str:
        """A listed topic's description. After a merge it has those of all the topics, or else their names."""
        topics = self.listed.get(name, [])
        if len(topics) == 1:
            return topics[0].description
        return "; ".join(topic.description or topic.name for topic in topics)

    def topic_list(self) -> TopicList | None:
        """Every topic as it is now, if the review started from a list."""
        names = sorted(self.topic_counts)
        tags = list(map(self.tag_of, names))
        return TopicList(tags, names, list(map(self.description_of, names))) if self.listed else None

    def namesakes(self) -> set[Identity]:
        """The topics in use whose name is also another's, so that a file could not tell them apart."""
        by_key = defaultdict(set)
        for topic in self._survivors:
            by_key[topic_key(self.names.name_of(topic))].add(topic)
        return {topic for topics in by_key.values() if len(topics) > 1 for topic in topics}

    def _apply(self, entry: Entry) -> None:
        copies = self.documents.copies
        match entry.decision:
            case Tagging(key, topics):
                self.checked[key] = entry.number
                for position in copies.get(key, ()):
                    self.decided[position] = topics
            case Confirmation(key):
                self.checked[key] = entry.number
            case Naming(topic, members, left_out, _, left_open):
                self.named |= dict.fromkeys(members, topic)
                self.dismissed.update(left_out)
                self.shown.update(members, left_out, left_open)
                for key, guessed in members.items():
                    for position in copies.get(key, ()):
                        present = self.decided.get(position, self.files.identities[position])
                        others = guessed if present is None else present
                        self.decided[position] = [*others, topic]
            case Dismissal(members, _, settled):
                self.dismissed.update(members)
                self.shown.update(members, settled)
            case Renaming() as renaming:
                if not self.names.can_apply(renaming):
                    self.void.add(entry.number)
                self.names.apply(renaming)
            case Dropping(topic):
                self._dropped.update(one for one in self.files.listed if self.names.survivor_of(one) == topic)

    def _tally(self) -> None:
        """Count the topics, from the files' tally, so that the work grows with the decisions and not with the files."""
        in_files = self.files.tally(self.names)
        self.topics = in_files.topics.copy()
        removed_names = list[str]()
        removed_topics = list[Identity]()
        added_names = list[str]()
        added_topics = list[Identity]()
        named_sets: dict[tuple[Identity, ...], list[str]] = {}
        for position, topics in self.decided.items():
            topic_set = tuple(topics)
            if topic_set not in named_sets:
                named_sets[topic_set] = self.names.names_of(topics)
            removed_names += self.topics[position] or ()
            removed_topics += self.files.identities[position] or ()
            added_names += named_sets[topic_set]
            added_topics += topics
            self.topics[position] = named_sets[topic_set]
        self.topic_counts = in_files.by_name + Counter(added_names) - Counter(removed_names)
        in_use = in_files.by_identity + Counter(added_topics) - Counter(removed_topics)
        # A shorter list, given at a restart, may have only dropped topics. Training needs some.
        kept = [topic for topic in self.files.listed if topic not in self._dropped] or list(self.files.listed)
        self.listed: dict[str, list[ListedTopic]] = {}
        for topic in kept:
            self.listed.setdefault(self.names.name_of(topic), []).append(self.files.listed[topic])
        self.topic_counts.update(dict.fromkeys(self.listed, 0))
        self._survivors = sorted(set(map(self.names.survivor_of, [*in_use, *kept])))
        self._in_use = {self.names.name_of(topic): topic for topic in self._survivors}
