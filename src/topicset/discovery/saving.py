"""Train a tagger that knows the discovered groups in later rows or texts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.progress import Progress
from topicset.core.rows import Doubles, Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.discovery.groups import Group
from topicset.discovery.inputs import SearchInput, as_data
from topicset.discovery.table_input import is_table
from topicset.discovery.texts.known_topics import known_topics
from topicset.features.columns.schema import TableSchema
from topicset.features.documents import Documents, Frame, Matrix, as_documents, take
from topicset.features.fitting import fit_plain
from topicset.files.dates import seconds_of
from topicset.tagging.rare_topics import Rarity
from topicset.tagging.tagger import Tagger, fit_shards

_MOST_MEMBERS = 5_000  # of each group that are learnt from; each then stands for several
_MOST_OTHERS = 50_000
_TEXT_THRESHOLD = 0.15  # members are a topic's most typical texts, so its other texts get lower probabilities
_WEEK = 7 * 24 * 3600


class _Sample(NamedTuple):
    """Some rows of the data or of its reference."""

    documents: Documents
    sets: TopicSets
    weights: Doubles  # how many rows each stands for


def fit_to_groups(
    tagger: Tagger, groups: Sequence[Group], batch: SearchInput, known: SearchInput | None, progress: Progress
) -> None:
    """Fit a tagger whose topics are "group 1", "group 2" and so on, and which gives any other document none."""
    random = np.random.default_rng(tagger.random_state)
    schema = batch.schema.table
    others = np.setdiff1d(np.arange(batch.n_rows), np.concatenate([group.members for group in groups]))
    samples = []
    for number, group in enumerate(groups):
        members = _sample(batch, group.members, _MOST_MEMBERS, schema, random)
        samples.append(members._replace(sets=TopicSets.one_each(np.full(len(members.weights), number))))

    if batch.schema.kind is Frame:
        samples.append(_sample(batch, others, _MOST_OTHERS, schema, random))
        n_rivals = 0
    else:
        ordinary = [_sample(known, np.arange(known.n_rows), _MOST_OTHERS, schema, random)] if known else []
        if known is None or known.n_rows < batch.n_rows:  # a large reference is better alone, as it hides no member
            ordinary.append(_sample(batch, others, _MOST_OTHERS, schema, random))
        rivals = _joined(ordinary)
        sets = _rival_topics(rivals, random, tagger.n_jobs)
        samples.append(rivals._replace(sets=sets._replace(topics=sets.topics + len(groups))))
        n_rivals = int(sets.topics.max()) + 1

    documents, sets, weights = _joined(samples)
    if isinstance(documents, Frame):
        documents = Frame(_with_scattered_dates(documents.table, schema, random))
    rarity = Rarity(len(groups), _TEXT_THRESHOLD if n_rivals else None)
    topics = [f"group {number}" for number in range(1, len(groups) + 1)] + [""] * n_rivals
    relative_weights = weights / weights.mean() if np.ptp(weights) else None
    fit_shards(tagger, Shards([documents]), Shards([sets]), topics, progress, relative_weights, rarity)


def _sample(
    source: SearchInput, rows: Integers, most: int, schema: TableSchema, random: np.random.Generator
) -> _Sample:
    """At most so many of these rows, with their known topics if they have any."""
    chosen = np.sort(random.permutation(rows)[:most])
    weight = len(rows) / max(len(chosen), 1)
    return _joined(source.gather_at(chosen, _rows_of_part, Shards(source.sets), schema, weight))


def _rows_of_part(part: Any, rows: Integers, sets: TopicSets | None, schema: TableSchema, weight: float) -> _Sample:
    data = as_data(part)
    documents = as_documents(data[rows]) if is_table(data) and not isinstance(data, Frame) else take(data, rows)
    if isinstance(documents, Frame):
        documents = Frame(documents.table.select(schema.positions(documents.table)).rename_columns(schema.used))
    no_topics = TopicSets.empty(len(rows))
    return _Sample(documents, no_topics if sets is None else sets.take(rows), np.full(len(rows), weight))


def _joined(samples: Sequence[_Sample]) -> _Sample:
    parts: list[Any] = [sample.documents for sample in samples]
    first = parts[0]
    documents = first.stacked(parts) if isinstance(first, Frame | Matrix) else [text for part in parts for text in part]
    sets = stack_sets([sample.sets for sample in samples])
    return _Sample(documents, sets, np.concatenate([sample.weights for sample in samples]))


def _rival_topics(sample: _Sample, random: np.random.Generator, n_jobs: int | None) -> TopicSets:
    """The documents' known topics, numbered from 0. A document that has none gets its cluster."""
    featurizer, rows = fit_plain(sample.documents, "tfidf", n_jobs=n_jobs)
    features = rows.to_scipy(max(featurizer.n_features, 1))
    return known_topics(features, np.zeros(rows.n_rows, np.bool_), sample.sets, random)[0]


def _with_scattered_dates(table: pa.Table, schema: TableSchema, random: np.random.Generator) -> pa.Table:
    """Move each row by some whole weeks, so that the tagger learns hours and weekdays, which recur, and not dates.

    They are written day first if they came so, since the model reads later dates as it read these.
    """
    for name, day_first in schema.dates.items():
        seconds = seconds_of(table[name], day_first) + _WEEK * random.integers(104, size=len(table))
        times = pa.array(np.nan_to_num(seconds).astype(np.int64), pa.timestamp("s"), mask=np.isnan(seconds))
        written = pc.strftime(times, "%d/%m/%Y %H:%M:%S" if day_first else "%Y-%m-%d %H:%M:%S")
        table = table.set_column(table.column_names.index(name), name, written)
    return table
