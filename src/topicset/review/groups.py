"""The groups in the new file that the reference lacks."""

from typing import NamedTuple

from topicset.core.progress import Progress
from topicset.discovery.discover import discover
from topicset.discovery.groups import Group
from topicset.review.documents import ReviewDocuments, document_key
from topicset.tagging.tagger import Tagger


class ReviewGroup(NamedTuple):
    """A discovered group, which a person may name or dismiss."""

    key: str  # of its members together, so that a page left open over a restart cannot decide on another group
    number: int
    group: Group
    members: dict[str, int]  # a position for each different text, by key, best fit first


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
    for number, group in enumerate(groups, 1):
        positions = [new[member] for member in group.members.tolist()]
        members = {documents.all[position].key: position for position in positions}
        key = document_key(" ".join(sorted(members)))
        review_groups.append(ReviewGroup(key, number, group, members))
    return review_groups
