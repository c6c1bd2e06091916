"""What to learn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from topicset.core.rows import Doubles
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.encoder import Encoder
from topicset.tagging.rare_topics import Rarity


class Task(NamedTuple):
    """The documents and topics to learn from, and the method."""

    method: str
    documents: Shards[Any]  # the tagged ones: columns of texts, `Matrix`es or `Frame`s
    sets: Shards[TopicSets]
    names: list[str]  # of the topics
    goal: int
    encoder: Encoder | None
    weights: Doubles | None = None  # of the documents of all shards
    rarity: Rarity | None = None  # for the blend, if only its first topics are to be given
    descriptions: Sequence[str] = ()  # of the topics, if they come from a list
    untagged: Shards[Any] | None = None  # columns of texts
    teacher: Encoder | None = None
