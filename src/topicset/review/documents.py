"""The documents of a review, in an order that does not depend on the order of their files' rows."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from topicset.core.progress import Progress, silent
from topicset.errors import InputError
from topicset.files.cells import tidied
from topicset.files.corrections import join
from topicset.files.dataset import Dataset, read_whole
from topicset.files.names import key_of
from topicset.files.options import Options
from topicset.files.topics.meanings import read_topics

Topics = list[str] | None  # None is not tagged yet


class ReviewFile(NamedTuple):
    """One of the two files of a review, and the columns that hold its topics."""

    dataset: Dataset
    topic_columns: list[str]

    @property
    def name(self) -> str:
        return Path(self.dataset.name).name or self.dataset.name


class Document(NamedTuple):
    """A row of either file. Copies of a text share its key."""

    key: str
    text: str
    topics: Topics  # as in its file
    is_new: bool  # or else it is from the reference
    row: int  # its position in its dataset, from 0


class ReviewDocuments:
    """The documents of the new file and of the reference, sorted by key."""

    def __init__(self, new: ReviewFile, reference: ReviewFile) -> None:
        self.new = new
        self.reference = reference
        self.all = sorted(
            [*_documents_of(new.dataset, is_new=True), *_documents_of(reference.dataset, is_new=False)],
            key=lambda document: (document.key, document.is_new, document.topics or []),
        )
        self.copies: dict[str, list[int]] = {}  # each key's positions in `all`
        for position, document in enumerate(self.all):
            self.copies.setdefault(document.key, []).append(position)

    def source_of(self, document: Document) -> ReviewFile:
        """The file that a document is from."""
        return self.new if document.is_new else self.reference

    def location_of(self, document: Document) -> tuple[str, int]:
        """Where a person finds a document: the name of its file, and the number that its row has there."""
        source = self.source_of(document)
        dataset = source.dataset
        part = dataset.file_of(document.row)
        name = source.name if part == dataset.name else Path(part).name
        return name, int(dataset.row_numbers[document.row])


def document_key(text: str) -> str:
    """A hash that names a text in stored decisions, whatever its row or its spacing."""
    return hashlib.sha256(tidied(text).encode()).hexdigest()[:32]


def read_documents(file: str, reference: str, options: Options, progress: Progress = silent) -> ReviewDocuments:
    """Read the new file, and the tagged reference that it is compared with."""
    known = read_whole(reference, options, progress=progress)
    new = read_whole(file, replace(options, topics=()), known.layout, None, progress)
    for dataset in known, new:
        if dataset.features is not None:
            raise InputError(f"{dataset.name}: a review needs texts, and this holds numbers. Use topicset discover.")
    known.check_topics()
    topics = set(chain.from_iterable(join([known]).topics))
    new_file = _with_tags(new, known.topic_columns, options.separator, topics)
    return ReviewDocuments(new_file, ReviewFile(known, known.topic_columns))


def _with_tags(new: Dataset, topic_columns: list[str], separator: str | None, known: Collection[str]) -> ReviewFile:
    """Read any tags in the new file. Only the reference's columns count: another may be about something else."""
    wanted = set(map(key_of, topic_columns))
    shared = [name for name in new.table.column_names if key_of(name) in wanted]
    if shared:
        new.cells = read_topics(new.table, shared, separator, known)
        new.found["topics"] = ", ".join(shared)
    return ReviewFile(new, shared)


def _documents_of(dataset: Dataset, *, is_new: bool) -> Iterator[Document]:
    for row, text in enumerate(dataset.texts):
        topics = dataset.topics[row] if dataset.topics else None
        yield Document(document_key(text), text, topics, is_new, row)
