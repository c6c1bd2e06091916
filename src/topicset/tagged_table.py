"""Add a tagger's answers to a table."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicset.explanation import Explanation
from topicset.files import names
from topicset.files.cells import TEXT
from topicset.files.dataset import Dataset
from topicset.files.writing import with_columns
from topicset.tagger import Tagger

_WORDS_SHOWN = 5


def tagged_table(
    tagger: Tagger, batch: Dataset, min_precision: float | None = None, *, explain: bool = False
) -> pa.Table:
    """The batch's rows and columns, followed by the predicted topics, their probabilities and the review flag."""
    tags = tagger.tag(batch.texts, min_precision=min_precision)
    probabilities = pa.array(tags.probabilities, pa.list_(pa.float64()))
    added = {
        names.PREDICTED: pa.array(tags.topics, pa.list_(pa.string())),
        names.PROBABILITIES: pa.ListArray.from_arrays(probabilities.offsets, pc.round(probabilities.values, 4)),
        names.NEEDS_REVIEW: pa.array(tags.needs_review, pa.bool_()),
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
