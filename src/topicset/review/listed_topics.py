"""The topics that a review starts from, before any document has them: a person's list, or else proposed ones."""

from collections import Counter
from typing import NamedTuple

from topicset.core.progress import Progress
from topicset.discovery.proposals.propose import propose
from topicset.errors import naming
from topicset.files.topic_list import TopicList
from topicset.files.topics.spellings import topic_key
from topicset.review.documents import ReviewDocuments
from topicset.tagging.tagger import Tagger


class ListedTopic(NamedTuple):
    """A topic of the starting list. These fields are the stored format."""

    name: str
    description: str
    id: str | None = None  # by which files and models call it, if not by its name
    size: int | None = None  # of a proposed topic, in rows
    examples: list[str] | None = None  # the keys of a proposed topic's typical documents


def from_topic_list(topic_list: TopicList) -> list[ListedTopic]:
    """The starting topics of a person's list. Those that share a name are told apart by their ids."""
    uses = Counter(map(topic_key, topic_list.names))
    listed = []
    for topic, name, description in zip(*topic_list, strict=True):
        if str(topic) == name:
            listed.append(ListedTopic(name, description))
        else:
            shown = name if uses[topic_key(name)] == 1 else f"{name} ({topic})"
            listed.append(ListedTopic(shown, description, str(topic)))
    return listed


def proposed_topics(documents: ReviewDocuments, untrained: Tagger, progress: Progress) -> list[ListedTopic]:
    """Topics for what the file's own tags do not cover: one with a tagged member, or a tag's name, is left out."""
    every = documents.all
    tags = {topic_key(topic) for document in every for topic in document.topics or ()}
    if all(document.topics is not None for document in every):
        return []
    texts = [document.text for document in every]
    encoder = untrained.teacher or untrained.embeddings
    with naming(documents.new.name):
        proposed = propose(texts, encoder, None, untrained.n_jobs, untrained.random_state, progress=progress)
    listed = []
    for topic in proposed:
        members = [every[position] for position in topic.members.tolist()]
        if topic_key(topic.name) not in tags and not any(member.topics for member in members):
            examples = list(dict.fromkeys(member.key for member in members))[: len(topic.examples)]
            listed.append(ListedTopic(topic.name, ", ".join(topic.keywords), None, len(members), examples))
    return listed
