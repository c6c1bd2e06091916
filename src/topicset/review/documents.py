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
from topicset.files.corrections import no_topics
from topicset.files.dataset import Dataset, whole_dataset
from topicset.files.names import PREDICTED, key_of
from topicset.files.options import Options
from topicset.files.reading import read_table
from topicset.files.source import Source
from topicset.files.topics.columns import columns_like
from topicset.files.topics.meanings import read_topics

Topics = list[str] | None  # None is not tagged yet


class ReviewFile(NamedTuple):
    """A file of a review, and the columns that hold its topics."""

    dataset: Dataset
    topic_columns: list[str]
    origin: Source  # how it was read, which an export follows
    known_topics: Collection[str] = ()  # from another file, by which its cells were read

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
    """The documents of the new file and of any reference, sorted by key."""

    def __init__(self, new: ReviewFile, reference: ReviewFile | None) -> None:
        self.new = new
        self.reference = reference
        self.first = reference or new  # the file that settles the columns and the spellings of topics
        known = _documents_of(reference.dataset, is_new=False) if reference else ()
        self.all = sorted(
            [*_documents_of(new.dataset, is_new=True), *known],
            key=lambda document: (document.key, document.is_new, document.topics or []),
        )
        self.copies: dict[str, list[int]] = {}  # each key's positions in `all`
        for position, document in enumerate(self.all):
            self.copies.setdefault(document.key, []).append(position)
        self.written = [key for key in self.copies if self.text_of(key).strip()]  # the keys of all but a blank text
        tags = ascii([(document.key, document.topics) for document in self.all])
        self.fingerprint = hashlib.sha256(tags.encode()).hexdigest()[:12]

    def text_of(self, key: str) -> str:
        """The text that has this key."""
        return self.all[self.copies[key][0]].text

    def source_of(self, document: Document) -> ReviewFile:
        """The file that a document is from."""
        return self.new if document.is_new else self.first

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


def read_documents(
    file: str, reference: str | None, options: Options, progress: Progress = silent, listed: Collection[str] = ()
) -> ReviewDocuments:
    """Read the new file, and any tagged reference that it is compared with. `listed` has a topic list's spellings."""
    origin, rows = read_table(reference or file, options, None, progress)
    known = _with_texts(whole_dataset(origin, rows, listed))
    known.check_topics()
    first = ReviewFile(known, known.topic_columns, origin, listed)
    if reference is None:
        if not any(map(str.strip, known.texts)):
            raise InputError(f"{known.name}: there is no text to review.")
        return ReviewDocuments(first, None)
    new_origin, new_rows = read_table(file, replace(options, topics=()), known.layout, progress)
    new = _with_texts(whole_dataset(new_origin, new_rows, None))
    if known.cells is None and len(known):
        raise no_topics(known)
    topics = {*listed, *chain.from_iterable(filter(None, known.topics or ()))}
    shared = _read_tags(new, known.topic_columns, options.separator, topics)
    return ReviewDocuments(ReviewFile(new, shared, new_origin, topics), first)


def _with_texts(dataset: Dataset) -> Dataset:
    if dataset.features is not None:
        raise InputError(f"{dataset.name}: a review needs texts, and this holds numbers. Use topicset discover.")
    return dataset


def _read_tags(new: Dataset, topic_columns: list[str], separator: str | None, known: Collection[str]) -> list[str]:
    """Read any tags in the new file, and return their columns. Only the reference's count: others may mean anything."""
    wanted = set(map(key_of, topic_columns))
    shared = [name for name in new.table.column_names if key_of(name) in wanted]
    if PREDICTED in new.table.column_names:  # an export, which may have gained columns of topics
        shared = columns_like(new.table, topic_columns, new.layout.text) or shared
    if shared:
        new.cells = read_topics(new.table, shared, separator, known)
        new.found["topics"] = ", ".join(shared)
    return shared


def _documents_of(dataset: Dataset, *, is_new: bool) -> Iterator[Document]:
    for row, text in enumerate(dataset.texts):
        topics = dataset.topics[row] if dataset.topics else None
        yield Document(document_key(text), text, topics, is_new, row)
