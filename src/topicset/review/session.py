"""A review in progress: what waits for a decision, and the decisions themselves."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from topicset.core import limits
from topicset.core.progress import Progress, silent
from topicset.errors import InputError
from topicset.files.topic_list import TopicList
from topicset.files.topics.spellings import choose_spellings
from topicset.review import history
from topicset.review.decisions import Confirmation, Dismissal, Dropping, Entry, Naming, Renaming, Tagging, documents_in
from topicset.review.documents import ReviewDocuments, document_key
from topicset.review.file_topics import FileTopics
from topicset.review.groups import OpenGroup, ReviewGroup, find_review_groups, open_part
from topicset.review.holdout import Holdout
from topicset.review.ledger import Ledger
from topicset.review.listed_topics import ListedTopic, from_topic_list, proposed_topics
from topicset.review.queue import TeachingOrder
from topicset.review.spot_checks import SpotChecks
from topicset.review.store import Store
from topicset.review.training import train_checked_round, train_round
from topicset.tagging.tagger import Tagger


class StaleError(InputError):
    """An action was chosen on a page that no longer shows the present state."""


class SideEffectsError(InputError):
    """An undo involves more than its own decision, and a person has not agreed to that."""


class Review:
    """The state of a review: its documents, groups, queues, decisions and latest tagger.

    Each action is stored before it returns the number of its decision. Its `seen` is the `version` at which a person
    chose it: if what it concerns has changed since, it raises `StaleError`. Repeating an action changes nothing.
    """

    def __init__(
        self,
        documents: ReviewDocuments,
        store: Store,
        untrained: Tagger,
        alpha: float = 0.01,
        progress: Progress = silent,
        topic_list: TopicList | None = None,
    ) -> None:
        self.documents = documents
        self.store = store
        self._untrained = untrained
        self._deciding = threading.Lock()
        listed = self._starting_topics(topic_list, progress)
        self.ledger = Ledger(documents, FileTopics(documents, store, listed), store.history())
        self.spot_checks: SpotChecks | None = None
        self.groups = list[ReviewGroup]()
        if documents.reference is None:
            self.spot_checks = SpotChecks(documents, store)
            self._order = TeachingOrder(documents, set(self.spot_checks.keys), untrained, progress)
        else:
            self._holdout = Holdout(self.ledger, store, untrained, progress)
            self.groups = find_review_groups(documents, untrained, alpha, progress)
        self.retrain(progress)

    def retrain(self, progress: Progress = silent) -> None:
        """Train on the decisions so far. Those made meanwhile wait for the next round."""
        if self.spot_checks is None:
            self.round = train_round(self.ledger, self._untrained, self._holdout, progress)
        else:
            self.round = train_checked_round(self.ledger, self._untrained, self.spot_checks, self._order, progress)

    @property
    def version(self) -> str:
        """Names the present state of the files and the decisions."""
        return f"{self.documents.fingerprint}-{self.ledger.revision}"

    @property
    def unlearnt(self) -> int:
        """How many decisions were made or undone since the tagger was trained."""
        return len(self.ledger.training_decisions ^ self.round.ledger.training_decisions)

    def open_groups(self, *, leads: bool = False) -> list[OpenGroup]:
        """The groups, or else the leads, that have members which wait for a decision."""
        ledger = self.ledger
        parts = (open_part(group, ledger) for group in self.groups if group.is_lead == leads)
        return [part for part in parts if part is not None]

    def unsure(self) -> list[int]:
        """The positions of the documents that are still untagged, in the order in which they should be tagged."""
        topics = self.ledger.topics
        return [position for position in self.round.unsure if topics[position] is None]

    def unchecked(self) -> list[int]:
        """The positions of the randomly drawn documents that wait for a spot check."""
        return self.spot_checks.waiting(self.ledger) if self.spot_checks else []

    def suspects(self) -> list[int]:
        """The positions of the unchecked documents whose tags are probably wrong or lack a new topic."""
        ledger = self.ledger
        documents = self.documents.all
        return [
            position
            for position, correction in self.round.suspects.items()
            if ledger.topics[position] is not None
            and ledger.checked.get(documents[position].key, -1) < correction.since
        ]

    def current_names(self, topics: Iterable[str]) -> list[str]:
        """The tagger's topics as they are called now, without any that an undo has removed."""
        ledger = self.ledger
        names = ledger.names.names_of(map(self.round.ledger.identity_of, topics))
        return [name for name in names if name in ledger.topic_counts]

    def name_group(self, group: str, topic: str, members: Collection[str], *, seen: str | None = None) -> int:
        """Add a topic to the ticked `members`, and nothing else. The group's other members stay open."""

        def act(request: str) -> list[Entry]:
            part = self._open_group(group)
            ticked = set(members)
            if not ticked or not ticked <= part.members.keys():
                raise InputError("Tick at least one member of this group, and no other document.")
            identity = self.ledger.identity_of(_normalised_name(topic, self.ledger.topic_counts))
            named = {key: list[str]() for key in part.members if key in ticked}
            left_open = [key for key in part.members if key not in ticked]
            return [self.store.add(Naming(identity, named, [], part.group.keywords, left_open), request)]

        return self._once(("name", group, topic, sorted(members)), members, seen, act)

    def dismiss_group(self, group: str, *, seen: str | None = None) -> int:
        """Decide that the open members of a group are not a topic."""

        def act(request: str) -> list[Entry]:
            part = self._open_group(group)
            return [self.store.add(Dismissal(list(part.members), part.group.keywords, part.settled), request)]

        members = {key for candidate in self.groups if candidate.key == group for key in candidate.members}
        return self._once(("dismiss", group), members, seen, act)

    def tag(self, document: str, topics: Sequence[str], *, seen: str | None = None) -> int:
        """Give every copy of the document with this key exactly these topics."""

        def act(request: str) -> list[Entry]:
            self._check_document(document)
            names = _normalised_names(topics, self.ledger.topic_counts)
            return [self.store.add(Tagging(document, list(map(self.ledger.identity_of, names))), request)]

        return self._once(("tag", document, list(topics)), [document], seen, act)

    def keep(self, document: str, *, seen: str | None = None) -> int:
        """Confirm a document's tags. No copy of it changes."""

        def act(request: str) -> list[Entry]:
            self._check_document(document)
            return [self.store.add(Confirmation(document), request)]

        return self._once(("keep", document), [document], seen, act)

    def rename(self, old: str, new: str, *, merge: bool = False, seen: str | None = None) -> int:
        """Rename a topic or, with `merge`, fold it into one that exists."""

        def act(request: str) -> list[Entry]:
            ledger = self.ledger
            if old not in ledger.topic_counts:
                raise StaleError(f"There is no topic “{old}”.")
            others = ledger.topic_counts.keys() - {old}
            name = _normalised_name(new, others)
            if name == old:
                raise InputError("That is the same topic.")
            if not merge and name in ledger.files.names_of_ids:
                raise InputError(f"“{name}” is a topic's id.")
            if merge != (name in others):
                raise InputError(f"There is no topic “{name}”." if merge else f"“{name}” exists. Merge them instead.")
            target = ledger.identity_of(name) if merge else name
            return [self.store.add(Renaming(ledger.identity_of(old), target, merge), request)]

        return self._once(("rename", old, new, merge), [], seen, act)

    def drop(self, topic: str, *, seen: str | None = None) -> int:
        """Take a topic that no document has off the list."""

        def act(request: str) -> list[Entry]:
            ledger = self.ledger
            if topic not in ledger.topic_counts:
                raise StaleError(f"There is no topic “{topic}”.")
            if ledger.topic_counts[topic]:
                raise InputError(f"Some documents have “{topic}”. Merge it into another topic instead.")
            if len(ledger.listed) == 1:
                raise InputError("The last topic of the list cannot be dropped. Rename it instead.")
            return [self.store.add(Dropping(ledger.identity_of(topic)), request)]

        return self._once(("drop", topic), [], seen, act)

    def undo(self, number: int, *, seen: str | None = None, if_latest: bool = False, agreed: str = "") -> int:
        """Withdraw a decision. If that involves others, `agreed` must be the message of its `SideEffectsError`."""

        def act(request: str) -> list[Entry]:
            entry = self.entry(number)
            if entry.is_undone:
                raise StaleError("That decision is undone already.")
            latest = history.next_to_undo(self.ledger)
            if if_latest and latest and latest != entry:
                raise StaleError(f"Nothing was undone. There is a newer decision: {self.describe(latest)}.")
            plan = history.plan_undo(self.ledger, entry)
            if plan.effects and agreed != (message := " ".join(plan.effects)):
                raise SideEffectsError(message)
            return self.store.mark(plan.entries, request, undone=True)

        return self._once(("undo", number), documents_in(self.entry(number).decision), seen, act)

    def redo(self, number: int, *, seen: str | None = None) -> int:
        """Put an undone decision back in force, with any that were undone together with it."""

        def act(request: str) -> list[Entry]:
            entry = self.entry(number)
            if entry not in history.redoable(self.ledger):
                raise StaleError("That decision is not one that can be redone.")
            return self.store.mark(history.plan_redo(self.ledger, entry), request, undone=False)

        return self._once(("redo", number), documents_in(self.entry(number).decision), seen, act)

    def entry(self, number: int) -> Entry:
        """The decision with this number, undone or not."""
        for entry in reversed(self.ledger.history):
            if entry.number == number:
                return entry
        raise InputError("That decision was never made.")

    def describe(self, entry: Entry) -> str:
        """A decision in a few words."""
        return history.describe(self.ledger, entry)

    def _starting_topics(self, given: TopicList | None, progress: Progress) -> list[ListedTopic]:
        """The given list, or else the last one. Topics are proposed only once, since decisions refer to them."""
        listed = self.store.listed_topics() if given is None else from_topic_list(given)
        if not listed and self.documents.reference is None:
            listed = proposed_topics(self.documents, self._untrained, progress)
        self.store.list_topics(listed)
        return listed

    def _once(
        self, action: object, documents: Collection[str], seen: str | None, act: Callable[[str], list[Entry]]
    ) -> int:
        """Store an action that concerns `documents`, unless it is a repeat or its page was out of date."""
        request = document_key(ascii((action, seen)))
        with self._deciding:
            done = next((entry for entry in self.ledger.history if entry.request == request), None)
            if done and not history.changes_since(self.ledger, done.revision, set(documents)):
                return done.number
            if seen is not None:
                self._check_unchanged(set(documents), seen)
            changed = act(request)
            self.ledger = self.ledger.with_changed(changed)
            return changed[0].number

    def _check_unchanged(self, documents: set[str], seen: str) -> None:
        fingerprint, _, revision = seen.partition("-")
        if (
            fingerprint != self.documents.fingerprint
            or not revision.isdecimal()
            or int(revision) > self.ledger.revision
        ):
            raise StaleError("Nothing was changed: the review was started again on other files. Please look again.")
        if changes := history.changes_since(self.ledger, int(revision), documents):
            last = max(changes, key=lambda entry: entry.revision)
            happened = "this was undone" if last.is_undone else "this was decided"
            raise StaleError(f"Nothing was changed, since {happened} elsewhere: {self.describe(last)}.")

    def _check_document(self, key: str) -> None:
        if key not in self.documents.copies:
            raise StaleError("That document is not in this review.")

    def _open_group(self, key: str) -> OpenGroup:
        for group in self.groups:
            if group.key == key and (part := open_part(group, self.ledger)):
                return part
        raise StaleError("That group is no longer open.")


def _normalised_names(topics: Sequence[str], known: Collection[str]) -> list[str]:
    """As a file's topics are read: a name that differs from a known one only in case or spacing is that one."""
    spellings = choose_spellings(Counter(topics), known)
    names = list(dict.fromkeys(spellings[topic] for topic in topics if topic in spellings))
    if len({*known, *names}) > limits.TOPICS:
        raise InputError(f"There would be over {limits.TOPICS:,} topics, which is the limit.")
    return names


def _normalised_name(topic: str, known: Collection[str]) -> str:
    if not (names := _normalised_names([topic], known)):
        raise InputError("A topic needs a name.")
    return names[0]
