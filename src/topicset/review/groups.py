"""The groups in the new file that the reference lacks."""

from typing import NamedTuple

from topicset.core.progress import Progress
from topicset.discovery.discover import Group, discover
from topicset.review.documents import ReviewDocuments, document_key
from topicset.tagging.tagger import Tagger


class Proposal(NamedTuple):
    key: str  # of its members together, so that a page left open over a restart cannot decide on another group
    number: int
    group: Group
    members: dict[str, int]  # a position for each different text, by key, best fit first


def propose_groups(documents: ReviewDocuments, like: Tagger, alpha: float, progress: Progress) -> list[Proposal]:
    """Only the files are searched, so decisions and restarts do not change the groups."""
    new = [position for position, document in enumerate(documents.all) if document.is_new]
    known = [document for document in documents.all if not document.is_new]
    groups = discover(
        [documents.all[position].text for position in new],
        [document.text for document in known],
        [document.topics for document in known],
        alpha,
        like.embeddings,
        like.n_jobs,
        like.random_state,
        progress=progress,
    )
    proposals = []
    for number, group in enumerate(groups, 1):
        members = {documents.all[new[member]].key: new[member] for member in group.members.tolist()}
        proposals.append(Proposal(document_key(" ".join(sorted(members))), number, group, members))
    return proposals
