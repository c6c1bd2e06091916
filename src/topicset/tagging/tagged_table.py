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
from topicset.tagging.labeler import stack_labels
from topicset.tagging.tagger import Tagger

_WORDS_SHOWN = 5


@dataclass
class TableTagger:
    """A tagger, and the choices that settle which columns it adds to a table and what they hold."""

    tagger: Tagger
    min_precision: float | None = None
    explain: bool = False

    def __call__(self, batch: Dataset, counts: Counter[str]) -> pa.Table:
        """The batch's table with the columns added. `counts` gains the rows that need review."""
        added = self.columns(batch)
        counts["needs_review"] += added[names.NEEDS_REVIEW].true_count
        return with_columns(batch.table, added)

    @property
    def settings(self) -> object:
        """All that the added columns depend on, for a tagger that was loaded from a file."""
        return self.tagger.checksum_, self.tagger.goal, self.min_precision, self.explain

    def columns(self, batch: Dataset) -> dict[str, pa.Array]:
        """The predicted topics, their probabilities, the review flag and, if asked for, the evidence."""
        tagger = self.tagger
        labelled = []
        evidence = list[str]()
        if self.explain:
            for part in tagger.label_explained(batch.texts, min_precision=self.min_precision):
                labelled.append((part.labels, part.needs_review))
                evidence += _evidence(part, tagger.topics_, batch.layout)
        else:
            labelled += tagger.label(batch.texts, min_precision=self.min_precision)
        sets, probabilities = stack_labels([labels for labels, _ in labelled])
        offsets = pa.array(sets.starts, pa.int32())
        topics = pa.array(tagger.topics_, pa.string()).take(sets.topics)
        added = {
            names.PREDICTED: pa.ListArray.from_arrays(offsets, topics),
            names.PROBABILITIES: pa.ListArray.from_arrays(offsets, probabilities.astype(np.float64).round(4)),
            names.NEEDS_REVIEW: pa.array(np.concatenate([flags for _, flags in labelled])),
        }
        if self.explain:
            added[names.EVIDENCE] = pa.array(evidence, TEXT)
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
    if layout.features:
        return [layout.features[column] for column in part.spans.starts.tolist()]
    return [f"feature {column + (layout.first_feature or 0)}" for column in part.spans.starts.tolist()]
