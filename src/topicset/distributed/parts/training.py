"""Train on the tagged rows of all parts."""

from collections import Counter
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from topicset.core.progress import Progress
from topicset.core.rows import Integers
from topicset.core.topic_sets import TopicSets
from topicset.distributed.parts.reading import Part, PartedTable
from topicset.features.columns.table import Table
from topicset.features.documents import as_documents
from topicset.files.corrections import Row, no_topics
from topicset.tagging.tagger import Tagger, fit_shards


class Learnt(NamedTuple):
    documents: int
    untagged: int
    uses: Counter[str]  # of each topic
    suspects: list[Row]  # in the order of the tagger's `suspects_`


def train_on_parts(tagger: Tagger, parts: PartedTable, progress: Progress) -> Learnt:
    """The rows of the tagger's `suspects_` are positions among the rows of all parts."""
    if parts.meanings is None:
        raise no_topics(parts.first)
    names = parts.names
    listed = parts.sets()
    tagged = listed.map(lambda own: own[1])
    sets = listed.map(lambda own: own[0].take(own[1]))
    fit_shards(tagger, parts.shards.map(_documents, tagged), sets, names, progress)
    tagger.layout_ = asdict(parts.first.layout)

    firsts = tagged.first_rows(len)
    all_firsts = parts.first_rows()
    wanted = np.array([suspect.row for suspect in tagger.suspects_], np.int64)
    homes = np.searchsorted(firsts, wanted, side="right") - 1
    places = tagged.each([wanted[homes == at] - firsts[at] for at in range(len(tagged))])
    fetched = list(map(iter, parts.shards.gather(_rows, tagged, sets, places, names)))
    suspects = [next(fetched[home]) for home in homes]
    tagger.suspects_ = [
        suspect._replace(row=all_firsts[home] + row.number - 1)
        for suspect, home, row in zip(tagger.suspects_, homes, suspects, strict=True)
    ]
    uses = sets.total(lambda own: np.bincount(own.topics, minlength=len(names))).tolist()
    return Learnt(firsts[-1], all_firsts[-1] - firsts[-1], Counter(dict(zip(names, uses, strict=True))), suspects)


def _documents(part: Part, tagged: Integers) -> Any:
    if isinstance(part.data, Table):
        return as_documents(part.data.values[tagged])
    return part.data if len(tagged) == part.n_rows else part.data.take(tagged)


def _rows(part: Part, tagged: Integers, sets: TopicSets, places: Integers, names: list[str]) -> list[Row]:
    texts = [""] * len(places) if isinstance(part.data, Table) else part.data.take(tagged[places]).to_pylist()
    return [
        Row(part.name, *row)
        for row in zip((tagged[places] + 1).tolist(), texts, sets.take(places).named(names), strict=True)
    ]
