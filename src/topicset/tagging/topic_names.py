"""Join the topics of the tags with those of a topic list."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, checked_sets
from topicset.files.model_file import Contents, require
from topicset.files.topic_list import TopicList


class Listed(NamedTuple):
    """All the topics, sorted, and the tagged documents' sets in their numbers."""

    topic_list: TopicList
    sets: Shards[TopicSets]


def with_list(topics: list[Any], sets: Shards[TopicSets], topic_list: TopicList) -> Listed:
    """A tag may give a listed topic's id or its name. One that gives neither is a further topic."""
    spellings = topic_list.spellings(topics)
    _, joined = checked_sets([[*topic_list.topics, *spellings.values()]], "topic_list with topics")
    names = dict(zip(topic_list.topics, topic_list.names, strict=True))
    descriptions = dict(zip(topic_list.topics, topic_list.descriptions, strict=True))
    whole = TopicList(
        joined, [names.get(topic, str(topic)) for topic in joined], [descriptions.get(topic, "") for topic in joined]
    )
    numbers = {topic: number for number, topic in enumerate(joined)}
    return Listed(whole, sets.map(_renumbered, np.array([numbers[spellings[topic]] for topic in topics], np.int64)))


def as_ids(sets: Sequence[Collection[Any]], topics: list[Any], names: dict[Any, str]) -> Sequence[Collection[Any]]:
    """True tags as a model spells them, where they give a topic's name in place of its id."""
    if not names:
        return sets
    spellings = TopicList.of_model(topics, names).spellings(set(chain.from_iterable(sets)))
    return [list(dict.fromkeys(spellings[tag] for tag in tags)) for tags in sets]


def store_names(names: dict[Any, str], topics: list[Any], contents: Contents) -> None:
    """Nothing is stored if every topic is its own name."""
    if names:
        contents.values["names"] = [names.get(topic, "") for topic in topics]


def restore_names(contents: Contents, topics: list[Any]) -> dict[Any, str]:
    """Read what `store_names` wrote."""
    if "names" not in contents.values:
        return {}
    names = contents.value("names", list)
    require(len(names) == len(topics) and all(type(name) is str for name in names), "its topics' names are malformed")
    return {topic: name for topic, name in zip(topics, names, strict=True) if name}


def _renumbered(sets: TopicSets, numbers: Integers) -> TopicSets:
    return TopicSets.from_pairs(sets.documents, numbers[sets.topics], len(sets.sizes))
