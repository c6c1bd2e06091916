"""Add a tagger's answers to a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from topicset.files import names
from topicset.files.cells import TEXT
from topicset.files.dataset import Dataset
from topicset.files.options import Layout
from topicset.files.writing import with_columns
from topicset.tagging.explanation import Explained
from topicset.tagging.familiarity.drift import count_unfamiliar
from topicset.tagging.labeler import stack_labels
from topicset.tagging.model import Labelled
from topicset.tagging.tagger import Tagger, has_familiarity, label_batches

_WORDS_SHOWN = 5


@dataclass
class TableTagger:
    """A tagger, and the choices that settle which columns it adds to a table and what they hold."""

    tagger: Tagger
    min_precision: float | None = None
    explain: bool = False
    top: int | None = None

    def __call__(self, batch: Dataset, counts: Counter[str]) -> pa.Table:
        """The batch's table with the columns added. `counts` gains the rows that need review, or are unfamiliar."""
        added = self.columns(batch)
        counts["needs_review"] += added[names.NEEDS_REVIEW].true_count
        if names.FAMILIARITY in added:
            counts["unfamiliar"] += count_unfamiliar(batch.texts, added[names.FAMILIARITY].to_numpy())
        return with_columns(batch.table, added)

    @property
    def settings(self) -> object:
        """All that the added columns depend on, for a tagger that was loaded from a file."""
        return self.tagger.checksum_, self.tagger.goal, self.min_precision, self.explain, self.top

    def columns(self, batch: Dataset) -> dict[str, pa.Array]:
        """The predicted topics, their probabilities, the review flag, any evidence, and the familiarity."""
        tagger = self.tagger
        topic_names = [tagger.names_.get(topic, str(topic)) for topic in tagger.topics_]
        labelled = list[Labelled]()
        evidence = list[str]()
        if self.explain:
            for part in tagger.label_explained(batch.texts, None, self.min_precision, self.top):
                labelled.append(Labelled(part.labels, part.needs_review, part.familiarity))
                evidence += _evidence(part, topic_names, batch.layout)
        else:
            labelled += label_batches(tagger, batch.texts, None, self.min_precision, self.top)
        sets, probabilities = stack_labels([part.labels for part in labelled])
        offsets = pa.array(sets.starts, pa.int32())
        spelt = {names.PREDICTED: list(map(str, tagger.topics_))}
        if tagger.names_:
            spelt[names.PREDICTED_NAMES] = topic_names
        added = {
            column: pa.ListArray.from_arrays(offsets, pa.array(words, pa.string()).take(sets.topics))
            for column, words in spelt.items()
        }
        added |= {
            names.PROBABILITIES: pa.ListArray.from_arrays(offsets, probabilities.astype(np.float64).round(4)),
            names.NEEDS_REVIEW: pa.array(np.concatenate([part.needs_review for part in labelled])),
        }
        if self.explain:
            added[names.EVIDENCE] = pa.array(evidence, TEXT)
        if has_familiarity(tagger):
            familiarity = np.concatenate([part.familiarity for part in labelled], dtype=np.float64)
            added[names.FAMILIARITY] = pa.array(np.floor(1e4 * familiarity) / 1e4)
        return added


def tagged_table(tagger: Tagger, batch: Dataset) -> pa.Table:
    """The batch's rows and columns, followed by the predicted topics, their probabilities and the review flag."""
    return with_columns(batch.table, TableTagger(tagger).columns(batch))


def _evidence(part: Explained, topics: list[str], layout: Layout) -> Iterator[str]:
    """For each document, such as "billing: invoice, charged | returns: refund"."""
    sets = part.labels.sets
    found = _quoted(part, layout)
    tags = [
        f"{topics[topic]}: {_first_distinct(found[first:last])}"
        for topic, (first, last) in zip(sets.topics.tolist(), pairwise(part.spans.firsts.tolist()), strict=True)
    ]
    return map(" | ".join, sets.split(tags))


def _first_distinct(words: list[str]) -> str:
    return ", ".join(islice({word.casefold(): word for word in words}.values(), _WORDS_SHOWN))


def _quoted(part: Explained, layout: Layout) -> list[str]:
    if isinstance(part.documents, list):
        return part.quotes()
    if columns := layout.all_features:
        return [columns[column] for column in part.spans.starts.tolist()]
    return [f"feature {column + (layout.first_feature or 0)}" for column in part.spans.starts.tolist()]
