"""A review in progress: what waits for a decision, and the decisions themselves."""

import threading
from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.errors import InputError
from topicset.files.topics.meanings import read_topics
from topicset.review.decisions import Decision, Dismissal, Naming, Renaming, Tagging
from topicset.review.documents import ReviewDocuments
from topicset.review.groups import ReviewGroup, find_review_groups
from topicset.review.holdout import Holdout
from topicset.review.ledger import Ledger
from topicset.review.store import Store
from topicset.review.training import train_round
from topicset.tagging.tagger import Tagger

_LIKELY = 0.9  # more than a half, since a tagger is overconfident about documents of a topic that it has never seen


class Review:
    """The state of a review: its documents, groups, queues, decisions and latest tagger.

    Each method that decides something stores it first, and returns its number, for `undo`.
    """

    def __init__(
        self,
        documents: ReviewDocuments,
        store: Store,
        untrained: Tagger,
        alpha: float = 0.01,
        progress: Progress = silent,
    ) -> None:
        self.documents = documents
        self.store = store
        self._untrained = untrained
        self._deciding = threading.Lock()
        self._replay()
        self._holdout = Holdout(documents, store, untrained, progress)
        self.groups = find_review_groups(documents, untrained, alpha, progress)
        self.retrain(progress)

    def retrain(self, progress: Progress = silent) -> None:
        """Train on the decisions so far. Those made meanwhile wait for the next round."""
        self.round = train_round(self.documents, self.ledger, self._untrained, self._holdout, progress)

    @property
    def unlearnt(self) -> int:
        """How many decisions were made or undone since the tagger was trained."""
        return len(self.ledger.training_decisions ^ self.round.ledger.training_decisions)

    def open_groups(self) -> list[ReviewGroup]:
        """The groups that wait for a decision.

        A group is settled once most of its members were in one that is, so a few new rows do not reopen it.
        """
        grouped = self.ledger.grouped
        return [group for group in self.groups if 2 * len(group.members.keys() & grouped) <= len(group.members)]

    def unsure(self) -> list[int]:
        """The positions of the documents that are still untagged, least certain first."""
        topics = self.ledger.topics
        return [position for position in self.round.unsure if topics[position] is None]

    def suspects(self) -> list[int]:
        """The positions of the unchecked documents whose tags are probably wrong, surest first."""
        ledger = self.ledger
        documents = self.documents.all
        unchecked = (position for position in self.round.suspects if documents[position].key not in ledger.checked)
        return [position for position in unchecked if ledger.topics[position] is not None]

    def current_names(self, topics: Iterable[str]) -> list[str]:
        """The tagger's topics as they are called now, without any that an undo has removed."""
        ledger = self.ledger
        names = ledger.renamed(topics, self.round.ledger.training_decisions)
        return [name for name in names if name in ledger.topic_counts]

    def likely_topics(self, review_group: ReviewGroup) -> dict[str, list[str]]:
        """For each member, the topics that the tagger is sure of."""
        texts = [self.documents.all[position].text for position in review_group.members.values()]
        tags = self.round.tagger.tag(texts)
        likely = {}
        for key, topics, probabilities in zip(review_group.members, tags.topics, tags.probabilities, strict=True):
            sure = [topic for topic, probability in zip(topics, probabilities, strict=True) if probability >= _LIKELY]
            likely[key] = self.current_names(sure)
        return likely

    def name_group(self, group: str, topic: str, members: Collection[str], *, keep_likely: bool = True) -> int:
        """Give a topic to the ticked `members`. With `keep_likely`, untagged ones also get their likely topics."""
        with self._deciding:
            review_group = self._open_group(group)
            ticked = set(members)
            if not ticked or not ticked <= review_group.members.keys():
                raise InputError("Tick at least one member of this group, and no other document.")
            likely = self.likely_topics(review_group)
            kept = {key: likely[key] if keep_likely else [] for key in review_group.members if key in ticked}
            left_out = [key for key in review_group.members if key not in ticked]
            name = _normalised_name(topic, self.ledger.topic_counts)
            return self._record(Naming(name, kept, left_out, review_group.group.keywords))

    def dismiss_group(self, group: str) -> int:
        """Decide that a group is not a topic."""
        with self._deciding:
            review_group = self._open_group(group)
            return self._record(Dismissal(list(review_group.members), review_group.group.keywords))

    def tag(self, document: str, topics: Sequence[str]) -> int:
        """Give the document with this key exactly these topics."""
        with self._deciding:
            if document not in self.documents.copies:
                raise InputError("That document is not in this review. Reload the page.")
            return self._record(Tagging(document, _normalised_names(topics, self.ledger.topic_counts)))

    def rename(self, old: str, new: str, *, merge: bool = False) -> int:
        """Rename a topic or, with `merge`, fold it into one that exists."""
        with self._deciding:
            others = self.ledger.topic_counts.keys() - {old}
            if old not in self.ledger.topic_counts:
                raise InputError(f"There is no topic “{old}”. Reload the page.")
            new = _normalised_name(new, others)
            if new == old:
                raise InputError("That is the same topic.")
            if merge != (new in others):
                raise InputError(f"There is no topic “{new}”." if merge else f"“{new}” exists. Merge them instead.")
            return self._record(Renaming(old, new, merge))

    def undo(self, number: int) -> None:
        """Withdraw a decision. Later ones stay in force."""
        with self._deciding:
            if all(entry.number != number for entry in self.ledger.entries):
                raise InputError("That decision is undone already, or was never made.")
            self.store.undo(number)
            self._replay()

    def _open_group(self, key: str) -> ReviewGroup:
        for review_group in self.open_groups():
            if review_group.key == key:
                return review_group
        raise InputError("That group is no longer open. Reload the page.")

    def _record(self, decision: Decision) -> int:
        number = self.store.add(decision)
        self._replay()
        return number

    def _replay(self) -> None:
        self.ledger = Ledger(self.documents, self.store.entries())


def _normalised_names(topics: Sequence[str], known: Collection[str]) -> list[str]:
    """As a file's topics are read: a name that differs from a known one only in case or spacing is that one."""
    return read_topics(pa.table({"topics": [list(topics)]}), ["topics"], None, known).sets()[0] or []


def _normalised_name(topic: str, known: Collection[str]) -> str:
    if not (names := _normalised_names([topic], known)):
        raise InputError("A topic needs a name.")
    return names[0]
