"""Fit a tagger to a review's documents, as they are tagged now."""

from collections.abc import Collection, Sequence
from copy import copy

from topicset.core.progress import Progress
from topicset.files.topic_list import TopicList
from topicset.review.documents import ReviewDocuments, Topics
from topicset.tagging.tagger import Tagger


def fit_tagger(
    untrained: Tagger,
    documents: ReviewDocuments,
    topics: Sequence[Topics],
    topic_list: TopicList | None,
    hidden: Collection[str],
    progress: Progress,
) -> Tagger:
    """Train a copy of `untrained`, on the untagged texts too. It sees neither the tags nor the texts of `hidden` keys.

    The rows of its suspects are positions among all the documents.
    """
    positions = [position for position, document in enumerate(documents.all) if document.key not in hidden]
    texts = [documents.all[position].text for position in positions]
    tagger = copy(untrained).fit(texts, [topics[position] for position in positions], topic_list, progress=progress)
    tagger.suspects_ = [suspect._replace(row=positions[suspect.row]) for suspect in tagger.suspects_]
    return tagger
