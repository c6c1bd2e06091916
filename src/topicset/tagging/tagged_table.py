"""Add a tagger's answers to a table."""

from collections.abc import Iterator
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


def tagged_table(
    tagger: Tagger, batch: Dataset, min_precision: float | None = None, *, explain: bool = False
) -> pa.Table:
    """The batch's rows and columns, followed by the predicted topics, their probabilities and the review flag."""
    labelled = []
    evidence = list[str]()
    if explain:
        for part in tagger.label_explained(batch.texts, min_precision=min_precision):
            labelled.append((part.labels, part.needs_review))
            evidence += _evidence(part, tagger.topics_, batch.layout)
    else:
        labelled += tagger.label(batch.texts, min_precision=min_precision)
    sets, probabilities = stack_labels([labels for labels, _ in labelled])
    offsets = pa.array(sets.starts, pa.int32())
    added = {
        names.PREDICTED: pa.ListArray.from_arrays(offsets, pa.array(tagger.topics_, pa.string()).take(sets.topics)),
        names.PROBABILITIES: pa.ListArray.from_arrays(offsets, probabilities.astype(np.float64).round(4)),
        names.NEEDS_REVIEW: pa.array(np.concatenate([unsure for _, unsure in labelled])),
    }
    if explain:
        added[names.EVIDENCE] = pa.array(evidence, TEXT)
    return with_columns(batch.table, added)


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
