"""Add a tagger's answers to a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from topicset.explanation import Explanation
from topicset.files import names
from topicset.files.cells import TEXT
from topicset.files.dataset import Dataset
from topicset.files.writing import with_columns
from topicset.labeling.labeler import stack_labels
from topicset.tagger import Tagger

_WORDS_SHOWN = 5


def tagged_table(
    tagger: Tagger, batch: Dataset, min_precision: float | None = None, *, explain: bool = False
) -> pa.Table:
    """The batch's rows and columns, followed by the predicted topics, their probabilities and the review flag."""
    parts = list(tagger.label(batch.texts, min_precision=min_precision))
    sets, chances = stack_labels([labels for labels, _ in parts])
    offsets = pa.array(sets.starts, pa.int32())
    added = {
        names.PREDICTED: pa.ListArray.from_arrays(offsets, pa.array(tagger.topics_, pa.string()).take(sets.topics)),
        names.PROBABILITIES: pa.ListArray.from_arrays(offsets, chances.astype(np.float64).round(4)),
        names.NEEDS_REVIEW: pa.array(np.concatenate([unsure for _, unsure in parts])),
    }
    if explain:
        documents = batch.texts if batch.features is None else (batch.features[[row]] for row in range(len(batch)))
        added[names.EVIDENCE] = pa.array(
            (_evidence(tagger.explain(one, None, min_precision), one, batch) for one in documents), TEXT
        )
    return with_columns(batch.table, added)


def _evidence(explanations: list[Explanation], document: Any, batch: Dataset) -> str:
    """Such as "billing: invoice, charged | returns: refund"."""

    def words(explanation: Explanation) -> str:
        if isinstance(document, str):
            found = (document[start:end] for start, end, _ in explanation.spans)
        elif batch.layout.features:
            found = (batch.layout.features[span.start] for span in explanation.spans)
        else:
            found = (f"feature {span.start + (batch.layout.first_feature or 0)}" for span in explanation.spans)
        return ", ".join(list({word.casefold(): word for word in found}.values())[:_WORDS_SHOWN])

    return " | ".join(f"{explanation.topic}: {words(explanation)}" for explanation in explanations)
