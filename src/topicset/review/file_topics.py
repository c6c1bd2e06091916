"""Tell which topic each name in the files stands for.

A name alone does not say. After "a" is renamed to "b" and "c" to "a", the name "a" is one topic in the original file
and another in its export. So each name in a file that is read or exported is recorded with a sample of its documents.
"""

import heapq
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from topicset.review.decisions import Identity, Renaming
from topicset.review.documents import ReviewDocuments, Topics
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
    """The topics that the files give each document, as identities."""

    def __init__(self, documents: ReviewDocuments, store: Store) -> None:
        self.meanings: dict[bool, dict[str, Identity]] = {}  # of the names in the reference, and in the new file
        for is_new in False, True:
            tagged = ((document.key, document.topics) for document in documents.all if document.is_new == is_new)
            self.meanings[is_new] = _identify(_samples(tagged), store)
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


def record_export(tagged: Iterable[tuple[str, Topics]], identity_of: Callable[[str], Identity], store: Store) -> None:
    """Remember what the names in an exported file stand for. `tagged` has each document's key and topics."""
    store.add_name_uses(NameUse(name, identity_of(name), sample) for name, sample in _samples(tagged).items())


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
