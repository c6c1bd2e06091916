"""The results of a review, as files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from topicset.files.cells import TEXT
from topicset.files.scratch import scratch_folder
from topicset.files.writing import with_columns, write_file
from topicset.review.documents import ReviewFile, Topics
from topicset.review.session import Review
from topicset.tagging.tagged_table import tagged_table


def corrected_table(review: Review, source: ReviewFile) -> pa.Table:
    """The file's rows and columns, in order, with one column of topics in place of any that it had."""
    topics: list[Topics] = [None] * len(source.dataset)
    for document, decided in zip(review.documents.all, review.ledger.topics, strict=True):
        if review.documents.source_of(document) is source:
            topics[document.row] = decided
    table = source.dataset.table
    column = pa.array(topics, pa.list_(TEXT))
    if len(source.topic_columns) == 1:
        [name] = source.topic_columns
        return table.set_column(table.column_names.index(name), name, column)
    reference = review.documents.reference.topic_columns
    name = reference[0] if len(reference) == 1 else "topics"
    return with_columns(table.drop_columns(source.topic_columns), {name: column})


def table_file(review: Review, source: ReviewFile, suffix: str) -> bytes:
    """A file with its corrected topics, in the format of `suffix`. The new file also gets the tagger's answers."""
    table = corrected_table(review, source)
    if source is review.documents.new:
        table = tagged_table(review.round.tagger, replace(source.dataset, table=table))
    return _written(suffix, lambda path: write_file(path, [table], source.dataset.found))


def model_file(review: Review) -> bytes:
    """The latest tagger, as a model file."""
    return _written("topicset", review.round.tagger.save)


def _written(suffix: str, write: Callable[[Path], None]) -> bytes:
    with scratch_folder() as folder:
        path = folder / f"export.{suffix}"
        write(path)
        return path.read_bytes()
