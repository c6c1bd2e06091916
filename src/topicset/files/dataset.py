"""A file as documents and their topics."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core import limits
from topicset.core.rows import Integers
from topicset.errors import InputError, naming
from topicset.files import columns
from topicset.files.cells import strings_of
from topicset.files.column_roles import choose_columns
from topicset.files.notices import Notices
from topicset.files.numbers import numbers_of
from topicset.files.options import Layout, Options
from topicset.files.reading import batches_of, read_table
from topicset.files.source import Batch, Source
from topicset.files.texts import texts_in
from topicset.files.topics.meanings import Meanings, ReadTopics, read_topics


@dataclass
class Dataset:
    """The documents of a file, with their topics if it has any; or one batch of them."""

    name: str
    table: pa.Table = field(repr=False)  # every document's row, unchanged
    layout: Layout = field(repr=False)
    found: dict[str, str]  # what was worked out about the file: its format, encoding, columns and so on
    row_numbers: Integers = field(repr=False)  # of each row, as the user sees it in the file that `file_of` names
    skipped: Notices = field(repr=False)  # shared by the batches of a file
    features: Any = field(default=None, repr=False)  # a matrix, if the file holds numbers instead of texts
    ids: pa.ChunkedArray | None = field(default=None, repr=False)
    topic_columns: list[str] = field(default_factory=list, repr=False)
    respelled: dict[str, str] = field(default_factory=dict, repr=False)  # topics' other spellings, and the right ones
    topic_notices: list[str] = field(default_factory=list, repr=False)
    doubt: str | None = field(default=None, repr=False)  # why the topics look misread
    cells: ReadTopics | None = field(default=None, repr=False)
    part_starts: dict[str, int] = field(default_factory=dict, repr=False)  # each part's first position

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def head(self, n_rows: int) -> "Dataset":
        """The first documents, without their topics."""
        features = None if self.features is None else self.features[:n_rows]
        row_numbers = self.row_numbers[:n_rows]
        return Dataset(self.name, self.table[:n_rows], self.layout, self.found, row_numbers, self.skipped, features)

    @property
    def notices(self) -> list[str]:
        """Sentences that count and name what was skipped or set aside. For a batch, in all that is read so far."""
        doubts = [] if self.doubt is None else [self.doubt[0].upper() + self.doubt[1:]]
        return [*self.skipped.sentences(), *self.topic_notices, *doubts]

    def check_topics(self) -> None:
        """Refuse topics that look misread, before anything is learnt from them or measured against them."""
        if self.doubt is not None:
            raise InputError(f"{self.name}: {self.doubt}")

    def file_of(self, position: int) -> str:
        """The name of the file that holds a row: in a folder of parts, that of its part."""
        return next((part for part, start in reversed(self.part_starts.items()) if start <= position), self.name)

    def note(self, meanings: Meanings) -> None:
        """Record how the topic cells were read."""
        self.respelled = meanings.respelled
        self.topic_notices = meanings.notices
        self.doubt = meanings.doubt
        self.found.pop("separator", None)
        if meanings.separators:
            self.found["separator"] = " ".join(map(repr, meanings.separators))

    @cached_property
    def topics(self) -> list[list[str] | None] | None:
        """Each row's topics, or None for a row that is not tagged yet. None if the file has no topics at all."""
        return None if self.cells is None else self.cells.sets()

    @cached_property
    def texts(self) -> Any:
        """The documents as `Tagger` and `discover` take them: a list of texts, an Arrow table, or a sparse matrix."""
        if self.features is None:
            return self.text_column.to_pylist()
        if not self.layout.all_features:
            return self.features
        others = (self.table[name] for name in self.layout.other_features)
        return pa.table([*self.features.T, *others], self.layout.all_features)

    @cached_property
    def text_column(self) -> pa.ChunkedArray:
        """The texts as an Arrow column."""
        texts = texts_in(self.table, self.layout.text)
        if (pc.max(pc.binary_length(texts)).as_py() or 0) > limits.DOCUMENT_SIZE:
            raise InputError(f"{self.name}: a text is over {limits.DOCUMENT_SIZE // 10**6} MB, which is the limit.")
        return texts


def read(
    path: str | os.PathLike[str],
    *,
    text: str | Sequence[str] = (),
    topics: str | Sequence[str] = (),
    like: Dataset | None = None,
    **options: Any,
) -> Dataset:
    """Read a table of texts or features, with their topics if it has any.

    `text` and `topics` name columns. `like` is a dataset whose columns, features and topic spellings this one should
    share, such as the training set. The other options are those of the command line: `id`, `separator`,
    `empty_is_no_topic`, `format`, `encoding`, `delimiter` and `sheet`.
    """
    known = {topic for names in like.topics or () for topic in names or ()} if like else set()
    source, batch = read_table(path, Options.of(text=text, topics=topics, **options), like.layout if like else None)
    return whole_dataset(source, batch, known)


def whole_dataset(source: Source, batch: Batch, known_topics: Collection[str] | None) -> Dataset:
    """All the rows of a file or part, with their ids and, unless `known_topics` is None, their topics."""
    options = source.options
    dataset = dataset_of(source, batch, with_topics=known_topics is not None)
    with naming(source.name):
        if id_column := columns.id_column(batch.table, options.id):
            dataset.ids = strings_of(batch.table[id_column])
            source.found["id"] = id_column
        if dataset.topic_columns and known_topics is not None:
            topics = read_topics(batch.table, dataset.topic_columns, options.separator, known_topics)
            dataset.cells = topics._replace(empty_is_no_topic=options.empty_is_no_topic)
            dataset.note(topics.meanings)
    return dataset


def dataset_of(source: Source, batch: Batch, *, with_topics: bool) -> Dataset:
    """Find the columns of a table. Its topics are not read yet."""
    with naming(source.name):
        names = choose_columns(source, batch, with_topics=with_topics)
        return replace(_dataset(source, batch), topic_columns=names)


def read_batches(source: Source, *, with_topics: bool = False) -> Iterator[Dataset]:
    """The documents a batch at a time, without their topics. `with_topics`, the first names the columns of those."""
    batches = batches_of(source)
    yield dataset_of(source, next(batches), with_topics=with_topics)
    for batch in batches:
        with naming(source.name):
            dataset = _dataset(source, batch)
        yield dataset


def _dataset(source: Source, batch: Batch) -> Dataset:
    features = batch.features
    if features is None and not source.layout.text:
        features = numbers_of(batch.table, source.layout.features, source.found.get("delimiter") == "semicolon")
    row_numbers = np.arange(1, len(batch.table) + 1) if batch.row_numbers is None else batch.row_numbers
    dataset = Dataset(source.name, batch.table, source.layout, source.found, row_numbers, source.notices, features)
    dataset.part_starts = source.part_starts
    return dataset
