"""A review in progress: what waits for a decision, and the decisions themselves."""

import threading
from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.errors import InputError
from topicset.files.topic_cells import read_topics
from topicset.review.decisions import Decision, Dismissal, Naming, Renaming, Tagging
from topicset.review.documents import ReviewDocuments
from topicset.review.groups import Proposal, propose_groups
from topicset.review.ledger import Ledger
from topicset.review.store import Store
from topicset.review.training import train_round
from topicset.review.yardstick import Yardstick
from topicset.tagging.tagger import Tagger

_LIKELY = 0.9  # more than a half, since a tagger is overconfident about documents of a topic that it has never seen


class Review:
    """Each method that decides something stores it first, and returns its number, for `undo`."""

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
        self._yardstick = Yardstick(documents, store, untrained, progress)
        self.proposals = propose_groups(documents, untrained, alpha, progress)
        self.retrain(progress)

    def retrain(self, progress: Progress = silent) -> None:
        """Decisions made meanwhile wait for the next round."""
        self.round = train_round(self.documents, self.ledger, self._untrained, self._yardstick, progress)

    @property
    def unlearnt(self) -> int:
        """How many decisions were made or undone since the tagger was trained."""
        return len(self.ledger.lessons ^ self.round.ledger.lessons)

    def open_groups(self) -> list[Proposal]:
        """A group is settled once most of its members were in one that is, so a few new rows do not reopen it."""
        grouped = self.ledger.grouped
        return [own for own in self.proposals if 2 * len(own.members.keys() & grouped) <= len(own.members)]

    def unsure(self) -> list[int]:
        topics = self.ledger.topics
        return [position for position in self.round.unsure if topics[position] is None]

    def suspects(self) -> list[int]:
        ledger = self.ledger
        documents = self.documents.all
        unchecked = (position for position in self.round.suspects if documents[position].key not in ledger.checked)
        return [position for position in unchecked if ledger.topics[position] is not None]

    def current_names(self, topics: Iterable[str]) -> list[str]:
        """The tagger's topics as they are called now, without any that an undo has removed."""
        ledger = self.ledger
        return [name for name in ledger.renamed(topics, self.round.ledger.lessons) if name in ledger.uses]

    def likely_topics(self, proposal: Proposal) -> dict[str, list[str]]:
        """For each member, the topics that the tagger is sure of."""
        tags = self.round.tagger.tag([self.documents.all[position].text for position in proposal.members.values()])
        return {
            key: self.current_names(topic for topic, chance in zip(topics, chances, strict=True) if chance >= _LIKELY)
            for key, topics, chances in zip(proposal.members, tags.topics, tags.probabilities, strict=True)
        }

    def name_group(self, group: str, topic: str, members: Collection[str], *, keep_likely: bool = True) -> int:
        with self._deciding:
            proposal = self._open_group(group)
            ticked = set(members)
            if not ticked or not ticked <= proposal.members.keys():
                raise InputError("Tick at least one member of this group, and no other document.")
            likely = self.likely_topics(proposal)
            kept = {key: likely[key] if keep_likely else [] for key in proposal.members if key in ticked}
            left_out = [key for key in proposal.members if key not in ticked]
            return self._record(Naming(_one_name(topic, self.ledger.uses), kept, left_out, proposal.group.keywords))

    def dismiss_group(self, group: str) -> int:
        with self._deciding:
            proposal = self._open_group(group)
            return self._record(Dismissal(list(proposal.members), proposal.group.keywords))

    def tag(self, document: str, topics: Sequence[str]) -> int:
        with self._deciding:
            if document not in self.documents.copies:
                raise InputError("That document is not in this review. Reload the page.")
            return self._record(Tagging(document, _spelled(topics, self.ledger.uses)))

    def rename(self, old: str, new: str, *, merge: bool = False) -> int:
        with self._deciding:
            others = self.ledger.uses.keys() - {old}
            if old not in self.ledger.uses:
                raise InputError(f"There is no topic “{old}”. Reload the page.")
            new = _one_name(new, others)
            if new == old:
                raise InputError("That is the same topic.")
            if merge != (new in others):
                raise InputError(f"There is no topic “{new}”." if merge else f"“{new}” exists. Merge them instead.")
            return self._record(Renaming(old, new, merge))

    def undo(self, number: int) -> None:
        with self._deciding:
            if all(entry.number != number for entry in self.ledger.entries):
                raise InputError("That decision is undone already, or was never made.")
            self.store.undo(number)
            self._replay()

    def _open_group(self, key: str) -> Proposal:
        for proposal in self.open_groups():
            if proposal.key == key:
                return proposal
        raise InputError("That group is no longer open. Reload the page.")

    def _record(self, decision: Decision) -> int:
        number = self.store.add(decision)
        self._replay()
        return number

    def _replay(self) -> None:
        self.ledger = Ledger(self.documents, self.store.entries())


def _spelled(topics: Sequence[str], known: Collection[str]) -> list[str]:
    """As a file's topics are read: a name that differs from a known one only in case or spacing is that one."""
    return read_topics(pa.table({"topics": [list(topics)]}), ["topics"], None, known).sets()[0] or []


def _one_name(topic: str, known: Collection[str]) -> str:
    if not (names := _spelled([topic], known)):
        raise InputError("A topic needs a name.")
    return names[0]
