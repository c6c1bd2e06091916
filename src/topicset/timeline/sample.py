"""A bounded sample of the texts, in which to look for new groups and for examples."""

from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.core.run import Run
from topicset.core.topic_sets import TopicSets
from topicset.features.documents import as_texts
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.tagging.tagger import Tagger
from topicset.timeline.batches import DatedBatch, DatedRows, Predictions, Stream, reported
from topicset.timeline.periods import NO_PERIOD, Periods

MOST_TEXTS = 30_000

_LONGEST = 4_000  # characters that are kept of each
_LIKELY = 0.5
_LOOKED_AT = 20  # texts, to find a few different ones


class Sample(NamedTuple):
    """Dated texts in the order of their rows, with what the tagger makes of them."""

    texts: list[str]
    periods: Integers
    familiarity: Floats
    may_be_trained_on: Flags  # a text that was cut short can no longer be recognised
    likeliest: Integers  # each text's likeliest known topic
    topics: TopicSets  # its true topics if it is tagged, and otherwise its likely ones
    probabilities: Floats  # of each entry of `topics.topics`

    @classmethod
    def draw(cls, rows: DatedRows, periods: Periods, tagger: Tagger, topics: list[Any], run: Run) -> "Sample":
        """Draw the sample. A row's chance depends only on its position, so parts and batches do not matter."""
        salt = run.random.integers(2**63, dtype=np.uint64)
        parts = rows.streams.gather(_drawn, rows.n_rows, periods, salt, rows.streams.within(run))
        batches = [batch for part in parts for batch in part]
        texts = [text for batch in batches for text in as_texts(batch.documents)]
        tags = [names for batch in batches for names in batch.topics or [None] * len(batch.days)]
        days = np.concatenate([np.empty(0), *(batch.days for batch in batches)])
        is_tagged, truth = DatedBatch(np.arange(len(texts)), texts, days, tags).truth(topics)

        (candidates, probabilities), familiarity, is_foreign, was_trained_on = Predictions.of(tagger, texts)
        documents = candidates.documents
        likeliest = np.zeros(len(texts), np.int64)
        order = np.argsort(probabilities, kind="stable")
        likeliest[documents[order]] = candidates.topics[order]
        is_likely = ~(is_tagged | is_foreign)[documents] & (probabilities >= _LIKELY)
        pairs = np.union1d(truth.pairs, candidates.pairs[is_likely])
        chosen = TopicSets((pairs >> 32).searchsorted(np.arange(len(texts) + 1)), pairs.astype(np.uint32))
        is_chosen = candidates.is_in(chosen)
        chosen_probabilities = np.zeros(len(pairs), np.float32)
        chosen_probabilities[pairs.searchsorted(candidates.pairs[is_chosen])] = probabilities[is_chosen]
        is_cut = np.array([len(text) == _LONGEST for text in texts], np.bool_)
        return cls(
            texts,
            periods.positions(days),
            familiarity,
            was_trained_on | is_cut,
            likeliest,
            chosen,
            chosen_probabilities,
        )

    def examples_of(self, topic: int, count: int, start: int, end: int) -> list[str]:
        """The surest texts of a topic from one period up to another."""
        entries = np.flatnonzero(self.topics.topics == topic)
        rows = self.topics.starts.searchsorted(entries, "right") - 1
        is_inside = (self.periods[rows] >= start) & (self.periods[rows] < end)
        return self.examples(rows[is_inside], self.probabilities[entries[is_inside]], count)

    def examples(self, rows: Integers, scores: Floats | Doubles, count: int) -> list[str]:
        """The different texts among these rows that score highest, without markup, signatures and quoted replies."""
        best = rows[np.argsort(-scores, kind="stable")[:_LOOKED_AT]]
        messages = (" ".join(text.split()) for text in Cleaner().plain([self.texts[row] for row in best.tolist()]))
        return list(dict.fromkeys(filter(None, messages)))[:count]


def some_of(flags: Flags, most: int, run: Run) -> Integers:
    """The positions of at most so many of the flagged texts."""
    return np.sort(run.random.permutation(np.flatnonzero(flags))[:most])


def _drawn(stream: Stream, n_rows: int, periods: Periods, salt: np.uint64, run: Run) -> list[DatedBatch]:
    drawn = []
    for batch in reported(stream, n_rows, "Sampling", run.progress):
        is_drawn = _are_drawn(batch.positions, salt, MOST_TEXTS / n_rows)
        batch = batch.keep(is_drawn & (periods.positions(batch.days) != NO_PERIOD))
        drawn.append(batch._replace(documents=[text[:_LONGEST] for text in as_texts(batch.documents)]))
    return drawn


def _are_drawn(positions: Integers, salt: np.uint64, rate: float) -> Flags:
    hashes = positions.astype(np.uint64) + salt
    for _ in range(2):
        hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return hashes / 2.0**64 <= rate
