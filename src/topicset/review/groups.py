"""The groups in the new file that the reference lacks."""

from collections import Counter
from typing import NamedTuple

from topicset.core.progress import Progress
from topicset.discovery.discover import discover
from topicset.discovery.groups import Group
from topicset.review.documents import ReviewDocuments, document_key
from topicset.review.ledger import Ledger
from topicset.tagging.tagger import Tagger


class ReviewGroup(NamedTuple):
    """A discovered group, which a person may name or dismiss."""

    key: str  # of its members together, so that a page left open over a restart cannot decide on another group
    number: int
    group: Group
    members: dict[str, int]  # a position for each different text, by key, best fit first
    is_lead: bool  # whether its evidence falls short of alpha


class OpenGroup(NamedTuple):
    """The part of a group that waits for a decision."""

    key: str
    number: int
    group: Group
    members: dict[str, int]  # those that are still open
    is_lead: bool
    settled: list[str]  # the keys of the others
    named_as: Counter[str]  # how many of those were given each topic
    newcomers: set[str]  # if it has been named, the open members that it did not have then

    @property
    def state(self) -> str:
        """A key that changes whenever its open members do."""
        return document_key(" ".join([self.key, *self.members]))


def open_part(review_group: ReviewGroup, ledger: Ledger) -> OpenGroup | None:
    """What is left to decide of a group. A few new rows do not reopen one that was mostly dismissed."""
    key, number, group, members, is_lead = review_group
    named = [member for member in members if member in ledger.named]
    dismissed = members.keys() & ledger.dismissed
    waiting = members.keys() - named - dismissed
    if 2 * len(dismissed) > len(members):
        waiting &= ledger.shown
    if not waiting:
        return None
    open_members = {member: position for member, position in members.items() if member in waiting}
    settled = [member for member in members if member not in waiting]
    named_as = Counter(ledger.names.name_of(ledger.named[member]) for member in named)
    was_shown = 2 * len(members.keys() & ledger.shown) > len(members)
    newcomers = waiting - ledger.shown if named and was_shown else set()
    return OpenGroup(key, number, group, open_members, is_lead, settled, named_as, newcomers)


def find_review_groups(
    documents: ReviewDocuments, untrained: Tagger, alpha: float, progress: Progress
) -> list[ReviewGroup]:
    """Discover groups with the options of `untrained`. Only the files are searched, so decisions change nothing."""
    new = [position for position, document in enumerate(documents.all) if document.is_new]
    known = [document for document in documents.all if not document.is_new]
    groups = discover(
        [documents.all[position].text for position in new],
        [document.text for document in known],
        [document.topics for document in known],
        alpha,
        untrained.embeddings,
        untrained.n_jobs,
        untrained.random_state,
        progress=progress,
    )
    review_groups = []
    for number, group in [*enumerate(groups, 1), *enumerate(groups.leads, 1)]:
        positions = [new[member] for member in group.members.tolist()]
        members = {documents.all[position].key: position for position in positions}
        key = document_key(" ".join(sorted(members)))
        review_groups.append(ReviewGroup(key, number, group, members, is_lead=group in groups.leads))
    return review_groups
