"""Dated documents, as a stream that can be read more than once."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from topicset.core.progress import Progress
from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.documents import Documents, count_of, take
from topicset.tagging.familiarity.scale import FOREIGN
from topicset.tagging.labeler import Labels, stack_labels
from topicset.tagging.tagger import Tagger, candidate_batches, has_familiarity


class DatedBatch(NamedTuple):
    """Some rows, with their days and any true topics."""

    positions: Integers  # among all rows
    documents: Documents
    days: Doubles  # since 1970, or NaN
    topics: Sequence[Collection[Any] | None] | None = None  # None for a row that is not tagged, or for all

    def keep(self, flags: Flags) -> "DatedBatch":
        """A batch of the flagged rows."""
        if flags.all():
            return self
        rows = np.flatnonzero(flags)
        topics = None if self.topics is None else [self.topics[row] for row in rows.tolist()]
        return DatedBatch(self.positions[rows], take(self.documents, rows), self.days[rows], topics)

    def truth(self, topics: Sequence[Any]) -> tuple[Flags, TopicSets]:
        """Which rows are tagged, and every row's topics by their place in `topics`."""
        if self.topics is None:
            return np.zeros(len(self.days), np.bool_), TopicSets.empty(len(self.days))
        is_tagged = np.array([names is not None for names in self.topics], np.bool_)
        return is_tagged, TopicSets.from_names([() if names is None else names for names in self.topics], topics)


Stream = Callable[[], Iterator[DatedBatch]]
"""Reads some rows from their start."""


class DatedRows(NamedTuple):
    """All the rows to count, and what a first look at them showed."""

    streams: Shards[Stream]
    n_rows: int
    day_counts: Mapping[int, int]  # the rows on each day
    tagged_topics: Collection[Any] = ()  # those that occur in true tags


class Predictions(NamedTuple):
    """What a tagger makes of some documents."""

    candidates: Labels
    familiarity: Floats  # NaN from a model that does not measure it
    is_foreign: Flags
    was_trained_on: Flags

    @classmethod
    def of(cls, tagger: Tagger, documents: Documents) -> "Predictions":
        """Run a tagger. If it does not measure familiarity, only documents with no features are foreign."""
        nothing = np.empty(0, np.float32)
        batches = [(Labels(TopicSets.empty(0), nothing), nothing, np.empty(0, np.bool_))]
        if count_of(documents):
            batches += candidate_batches(tagger, documents)
        labels, familiarities, flags = zip(*batches, strict=True)
        candidates = stack_labels(list(labels))
        familiarity = np.concatenate(familiarities)
        was_trained_on = np.concatenate(flags)
        is_foreign = familiarity < FOREIGN
        if not has_familiarity(tagger):
            totals = np.bincount(candidates.sets.documents, candidates.probabilities, len(familiarity))
            is_foreign = (totals == 0) & (candidates.sets.sizes > 0)
        return cls(candidates, familiarity, is_foreign & ~was_trained_on, was_trained_on)


def reported(stream: Stream, n_rows: int, stage: str, progress: Progress) -> Iterator[DatedBatch]:
    """A stream's batches, with the progress through all rows reported after each."""
    for batch in stream():
        yield batch
        if len(batch.positions):
            progress(stage, float(batch.positions[-1] + 1) / n_rows)
