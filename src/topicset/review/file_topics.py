"""Tell which topic each name in the files stands for.

A name alone does not say. After "a" is renamed to "b" and "c" to "a", the name "a" is one topic in the original file
and another in its export. So each name in a file that is read or exported is recorded with a sample of its documents.
"""

import heapq
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from topicset.files.topic_list import TopicList
from topicset.review.decisions import Identity, Renaming
from topicset.review.documents import ReviewDocuments, Topics, document_key
from topicset.review.listed_topics import ListedTopic
from topicset.review.store import NameUse, Store
from topicset.review.topic_names import TopicNames, first_name_of

_SAMPLE = 32  # documents. Those with the lowest keys are taken, so that similar files give similar samples
_KEY_DIGITS = 8


class Tally(NamedTuple):
    """The topics of all documents under their present names, and how many documents have each."""

    topics: list[Topics]
    by_name: Counter[str]
    by_identity: Counter[Identity]


class FileTopics:
    """The topics that the files give each document, and those of the starting list, as identities."""

    def __init__(self, documents: ReviewDocuments, store: Store, listed: Sequence[ListedTopic] = ()) -> None:
        by_name = _identify(_list_samples([topic.name for topic in listed if topic.id is None]), store)
        identities = [topic.id or by_name[topic.name] for topic in listed]
        self.listed = dict(zip(identities, listed, strict=True))
        self.names_of_ids = {topic.id: topic.name for topic in listed if topic.id is not None}
        self.starting_list = _as_topic_list(self.listed)
        self.meanings: dict[bool, dict[str, Identity]] = {}  # of the names in the reference, and in the new file
        for is_new in False, True:
            tagged = ((document.key, document.topics) for document in documents.all if document.is_new == is_new)
            self.meanings[is_new] = self._as_listed(_identify(_samples(tagged), store))
        self.identities: list[Topics] = [
            document.topics and [self.meanings[document.is_new][name] for name in document.topics]
            for document in documents.all
        ]
        self._counts = Counter(chain.from_iterable(filter(None, self.identities)))
        self._latest: tuple[list[str], Tally] | None = None

    def tally(self, names: TopicNames) -> Tally:
        """The files' topics under these names. The result is shared, since few decisions change a name."""
        present_names = list(map(names.name_of, self._counts))
        latest = self._latest
        if latest is None or latest[0] != present_names:
            name_of = dict(zip(self._counts, present_names, strict=True)).__getitem__
            topics = [topics and list(dict.fromkeys(map(name_of, topics))) for topics in self.identities]
            by_name = Counter(chain.from_iterable(filter(None, topics)))
            latest = self._latest = present_names, Tally(topics, by_name, self._counts)
        return latest[1]

    def _as_listed(self, meanings: dict[str, Identity]) -> dict[str, Identity]:
        """Map each name that no decision accounts for to the listed topic with that id or name, as training would."""
        if self.starting_list is None:
            return meanings
        return meanings | self.starting_list.spellings(name for name, topic in meanings.items() if name == topic)


def record_export(tagged: Iterable[tuple[str, Topics]], identity_of: Callable[[str], Identity], store: Store) -> None:
    """Remember what the names in an exported file stand for. `tagged` has each document's key and topics."""
    store.add_name_uses(NameUse(name, identity_of(name), sample) for name, sample in _samples(tagged).items())


def record_list_export(names: Collection[str], identity_of: Callable[[str], Identity], store: Store) -> None:
    """Remember what the names in an exported topic list stand for."""
    store.add_name_uses(NameUse(name, identity_of(name), sample) for name, sample in _list_samples(names).items())


def _as_topic_list(listed: Mapping[Identity, ListedTopic]) -> TopicList | None:
    topics = listed.values()
    names = [topic.name for topic in topics]
    return TopicList(list(listed), names, [topic.description for topic in topics]) if listed else None


def _list_samples(names: Collection[str]) -> dict[str, frozenset[str]]:
    """The samples of a topic list's names. It has no documents, so the names stand in for them."""
    sample = frozenset(heapq.nsmallest(_SAMPLE, (document_key(name)[:_KEY_DIGITS] for name in names)))
    return dict.fromkeys(names, sample)


def _samples(tagged: Iterable[tuple[str, Topics]]) -> dict[str, frozenset[str]]:
    keys = defaultdict(set)
    for key, topics in tagged:
        for name in topics or ():
            keys[name].add(key[:_KEY_DIGITS])
    return {name: frozenset(heapq.nsmallest(_SAMPLE, keys[name])) for name in keys}


def _identify(samples: Mapping[str, frozenset[str]], store: Store) -> dict[str, Identity]:
    """The topic that each name in one file stands for: as in the recorded use that is most like it, or the latest."""
    uses = defaultdict(list)
    for use in reversed(store.name_uses()):
        uses[use.name].append(use)
    renamings = [entry.decision for entry in store.entries() if isinstance(entry.decision, Renaming)]
    by_name_alone = _likeliest_meanings(samples.keys(), renamings)
    meanings = {}
    for name, sample in samples.items():
        if uses[name]:
            similarities = [len(sample & use.sample) / len(sample | use.sample) for use in uses[name]]
            meanings[name] = uses[name][similarities.index(max(similarities))].topic
        else:
            meanings[name] = by_name_alone.get(name, name)
    store.add_name_uses(NameUse(name, meanings[name], sample) for name, sample in samples.items())
    return meanings


def _likeliest_meanings(file_names: Collection[str], renamings: list[Renaming]) -> Mapping[str, Identity]:
    """What names meant at the point among the renamings when most of the file's names were in use."""
    topics = sorted({renaming.old for renaming in renamings}, reverse=True)  # the first to have a name comes last
    names = TopicNames()

    def meanings() -> dict[str, Identity]:
        unmerged = (topic for topic in topics if names.survivor_of(topic) == topic)
        return {name: topic for topic in unmerged if (name := names.name_of(topic)) in file_names}

    stages = [meanings()]
    for renaming in renamings:
        names.apply(renaming)
        stages.append(meanings())
    # A topic that took a name after another was brought in by a decision, so no original file speaks for it.
    stages.sort(key=lambda stage: -sum(first_name_of(topic) == topic for topic in stage.values()))
    return ChainMap(*stages)
