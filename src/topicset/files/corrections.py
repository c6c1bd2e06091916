"""Join training files, letting later ones correct earlier ones, and find what would mislead in the result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.rows import Integers, fingerprints, rows_from_matrix
from topicset.errors import InputError
from topicset.files.cells import TEXT, tidied
from topicset.files.columns import listing
from topicset.files.dataset import Dataset


class Row(NamedTuple):
    file: str
    number: int  # from 1
    text: str
    topics: list[str]


@dataclass
class TaggedCorpus:
    """The tagged documents of one or more files."""

    documents: Any  # an Arrow column of texts, or a matrix
    topics: list[list[str]]  # rows may share a list
    files: list[str]
    places: Integers  # documents x (the file, and its row from 0, that gave the topics)
    keys: Integers
    untagged: int
    corrected: int

    @cached_property
    def texts(self) -> Any:
        return self.documents.to_pylist() if isinstance(self.documents, pa.ChunkedArray) else self.documents

    def row(self, position: int) -> Row:
        file, row = self.places[position].tolist()
        text = self.documents[position].as_py() if isinstance(self.documents, pa.ChunkedArray) else ""
        return Row(self.files[file], row + 1, text, self.topics[position])

    def conflicts(self) -> list[list[int]]:
        """Each run of identical documents that do not all have the same topics."""
        _, numbers, counts = np.unique(self.keys, return_inverse=True, return_counts=True)
        copies = defaultdict(list)
        for position in np.flatnonzero(counts[numbers] > 1).tolist():
            copies[numbers[position]].append(position)
        return [run for run in copies.values() if len({frozenset(self.topics[at]) for at in run}) > 1]


def no_topics(dataset: Dataset) -> InputError:
    hint = dataset.found.get("topics listed in")
    advice = f"It has {hint}." if hint else f"{listing(dataset.table.column_names)} Name one with --topics."
    return InputError(f"{dataset.name}: no column looks like topics. {advice}")


def join(datasets: Sequence[Dataset]) -> TaggedCorpus:
    """A row with the same text as one in an earlier file (and the same id, if both have one) replaces its topics."""
    nothing = np.empty(0, np.int64)
    corpus = TaggedCorpus(None, [], [dataset.name for dataset in datasets], nothing.reshape(0, 2), nothing, 0, 0)
    kept = []
    ids = list[str]()
    for file, dataset in enumerate(datasets):
        if dataset.cells is None:
            raise no_topics(dataset)
        keys = _keys(dataset)
        topics = dataset.cells.shared_sets()
        own_ids = [""] * len(dataset) if dataset.ids is None or len(datasets) == 1 else dataset.ids.to_pylist()
        is_new = np.array([own is not None for own in topics], np.bool_)
        corpus.untagged += int(np.count_nonzero(~is_new))
        earlier = defaultdict(list)
        for position in np.flatnonzero(np.isin(corpus.keys, keys)).tolist():
            earlier[corpus.keys[position]].append(position)
        for row in np.flatnonzero(is_new & np.isin(keys, corpus.keys)).tolist():
            for position in earlier[keys[row]]:
                if not own_ids[row] or ids[position] in ("", own_ids[row]):
                    corpus.corrected += set(corpus.topics[position]) != set(correction := topics[row] or [])
                    corpus.topics[position] = correction
                    corpus.places[position] = (file, row)
                    is_new[row] = False
        kept.append(rows := np.flatnonzero(is_new))
        corpus.topics += (own or [] for own in compress(topics, is_new))
        corpus.places = np.vstack([corpus.places, np.column_stack([np.full(len(rows), file), rows])])
        corpus.keys = np.append(corpus.keys, keys[rows])
        ids += compress(own_ids, is_new)
    corpus.documents = _documents(datasets, kept)
    return corpus


def _keys(dataset: Dataset) -> Integers:
    """Equal for documents that differ at most in spacing or in how their accents are composed."""
    if dataset.features is not None:
        return fingerprints(rows_from_matrix(dataset.features)).view(np.int64)
    texts = chain.from_iterable(chunk.to_pylist() for chunk in dataset.text_column.chunks)
    return np.fromiter(map(hash, map(tidied, texts)), np.int64, len(dataset))


def _documents(datasets: Sequence[Dataset], kept: list[Integers]) -> Any:
    widths = {None if dataset.features is None else dataset.features.shape[1] for dataset in datasets}
    if len(widths) > 1:
        raise InputError("The training files must all hold texts, or all hold the same features.")
    pairs = zip(datasets, kept, strict=True)
    if widths == {None}:
        columns = (one.text_column if len(rows) == len(one) else one.text_column.take(rows) for one, rows in pairs)
        return pa.chunked_array([chunk for column in columns for chunk in column.chunks], TEXT)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(dataset.features)[rows] for dataset, rows in pairs], format="csr")
