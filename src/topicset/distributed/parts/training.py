"""Train on the tagged rows of all parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.progress import Progress
from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.distributed.parts.reading import PartedTable
from topicset.distributed.parts.workers import Workers
from topicset.features.documents import as_documents
from topicset.files.cells import TEXT
from topicset.files.corrections import TaggedCorpus, TaggedRow, no_topics, stack_corpora, tagged_rows, with_corrections
from topicset.files.dataset import Dataset
from topicset.files.outputs import SUSPECT_COLUMNS
from topicset.files.topic_list import TopicList
from topicset.tagging.suspects import Suspect
from topicset.tagging.tagger import Tagger, fit_shards
from topicset.tagging.training_data import UntaggedUse


class TaggedParts(NamedTuple):
    """The tagged rows of one or more tables."""

    shards: Shards[TaggedCorpus]
    first: Dataset  # the first table's columns, without its rows


class TrainingSummary(NamedTuple):
    """What a tagger was trained on."""

    documents: int  # tagged ones
    untagged: int
    use: UntaggedUse  # of those
    uses: Counter[str]  # of each topic
    suspects: pa.Table  # the rows whose tags are probably wrong, surest first


def training_set(tables: Sequence[PartedTable], workers: Workers, *, needs_tags: bool = True) -> TaggedParts:
    """Each worker of a cluster joins its parts of one table. This process lets later tables correct earlier ones.

    Once one table has topics, or without `needs_tags`, a table of texts need not: its rows are not tagged yet.
    """
    needs_tags &= not any(table.first.topic_columns for table in tables)
    sets = [_tagged_parts(table, needs_tags=needs_tags) for table in tables]
    if workers.is_cluster:
        [only] = sets
        return only
    corpus = reduce(with_corrections, chain.from_iterable(tagged.shards.values() for tagged in sets))
    return TaggedParts(Shards([corpus]), sets[0].first)


def train_on_parts(
    tagger: Tagger, table: PartedTable, progress: Progress, topic_list: TopicList | None = None
) -> TrainingSummary:
    """Fit a tagger to one table, with its parts left where they are."""
    return train_on(tagger, _tagged_parts(table, needs_tags=topic_list is None), progress, topic_list)


def train_on(
    tagger: Tagger, training: TaggedParts, progress: Progress, topic_list: TopicList | None = None
) -> TrainingSummary:
    """Fit a tagger. The rows of its `suspects_` are positions among all the rows of their table."""
    corpora = training.shards
    pa.default_memory_pool().release_unused()  # Arrow would hold on to the room that the other columns took
    uses = corpora.total(lambda corpus: Counter(chain.from_iterable(corpus.topics)))
    topics = sorted(uses)
    sets = corpora.map(lambda corpus, names: TopicSets.from_names(corpus.topics, names), corpora.each([topics]))
    untagged = corpora.map(lambda corpus: corpus.untagged_texts)
    use = fit_shards(tagger, corpora.map(_documents), sets, topics, progress, untagged=untagged, topic_list=topic_list)
    tagger.layout_ = asdict(training.first.layout)

    first_rows = corpora.first_rows(len)
    rows = _rows_at(corpora, first_rows, np.array([suspect.row for suspect in tagger.suspects_], np.int64))
    tagger.suspects_ = [suspect._replace(row=row.position) for suspect, row in zip(tagger.suspects_, rows, strict=True)]
    spellings = topic_list.spellings(topics) if topic_list else {topic: topic for topic in topics}
    rows = [row._replace(topics=[spellings[topic] for topic in row.topics]) for row in rows]
    suspects = _suspects_table(tagger.suspects_, rows, training.first.found.get("id"))
    listed_uses = Counter(dict.fromkeys(tagger.topics_, 0))
    for topic, count in uses.items():
        listed_uses[spellings[topic]] += count
    return TrainingSummary(first_rows[-1], corpora.total(lambda corpus: corpus.untagged), use, listed_uses, suspects)


def _tagged_parts(table: PartedTable, *, needs_tags: bool) -> TaggedParts:
    may_be_untagged = not needs_tags and table.first.layout.text and "topics listed in" not in table.first.found
    if not table.first.topic_columns and not may_be_untagged:
        raise no_topics(table.first)
    table.first.check_topics()
    corpora = table.parts.map(tagged_rows, Shards[int](table.first_rows()[:-1]))
    return TaggedParts(corpora.regrouped(stack_corpora), table.first)


def _documents(corpus: TaggedCorpus) -> Any:
    return corpus.documents if isinstance(corpus.documents, pa.ChunkedArray) else as_documents(corpus.documents)


def _rows_at(corpora: Shards[TaggedCorpus], first_rows: list[int], indices: Integers) -> list[TaggedRow]:
    """The rows at these indices among the documents of all shards."""
    owners = np.searchsorted(first_rows, indices, side="right") - 1
    wanted = Shards[list[int]](
        [(indices[owners == shard] - first_rows[shard]).tolist() for shard in range(len(corpora))]
    )
    fetched = list(map(iter, corpora.gather(lambda corpus, rows: list(map(corpus.row, rows)), wanted)))
    return [next(fetched[owner]) for owner in owners]


def _suspects_table(suspects: list[Suspect], rows: list[TaggedRow], id_column: str | None) -> pa.Table:
    """With its topics put right, it can follow the training files as a corrections file."""
    suggested = [
        [topic for topic in row.topics if topic not in suspect.doubtful] + suspect.missing
        for suspect, row in zip(suspects, rows, strict=True)
    ]
    columns = [
        pa.array([row.file for row in rows], TEXT),
        pa.array([row.number for row in rows], pa.int64()),
        pa.array([row.text for row in rows], TEXT),
        pa.array([row.topics for row in rows], pa.list_(TEXT)),
        pa.array(suggested, pa.list_(TEXT)),
        pa.array([round(suspect.confidence, 4) for suspect in suspects], pa.float64()),
    ]
    table = pa.table(columns, list(SUSPECT_COLUMNS))
    if id_column is None and not any(row.id for row in rows):
        return table
    name = "id" if id_column is None or id_column in SUSPECT_COLUMNS else id_column
    return table.add_column(SUSPECT_COLUMNS.index("row") + 1, name, pa.array([row.id for row in rows], TEXT))
