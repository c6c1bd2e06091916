"""The tagged rows of training files, in which later files correct earlier ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topicset.core.rows import Integers, fingerprints, rows_from_matrix
from topicset.errors import InputError
from topicset.files.cells import TEXT, stacked, stacked_tables, strings_of, tidied
from topicset.files.columns import listing
from topicset.files.dataset import Dataset


class NoTagsError(InputError):
    """No row of the files is tagged."""


class TaggedRow(NamedTuple):
    """A tagged document, and the row that gave it its topics."""

    file: str
    number: int  # as the user sees it in the file
    position: int  # among all the rows of the file's table, from 0
    id: str  # empty if it has none
    text: str
    topics: list[str]


@dataclass
class TaggedCorpus:
    """The tagged documents of one or more files."""

    documents: Any  # an Arrow column of texts, or a matrix
    topics: list[list[str]]  # rows may share a list
    ids: pa.ChunkedArray  # null where a file has none
    origins: pa.Table  # the file, number and position of the row that gave each document its topics
    untagged: int  # rows that are not tagged yet
    untagged_texts: pa.ChunkedArray  # theirs; none in a table of features
    corrected: int = 0  # documents whose topics a later file changed

    def __len__(self) -> int:
        return len(self.topics)

    @cached_property
    def texts(self) -> Any:
        """The documents as a list of texts, a table or a matrix."""
        return self.documents.to_pylist() if _are_texts(self.documents) else self.documents

    @cached_property
    def keys(self) -> Integers:
        """A hash of each document, equal for texts that differ at most in spacing or in how accents are composed."""
        if isinstance(self.documents, pa.Table):
            return _row_hashes(self.documents)
        if not _are_texts(self.documents):
            return fingerprints(rows_from_matrix(self.documents)).view(np.int64)
        texts = chain.from_iterable(chunk.to_pylist() for chunk in self.documents.chunks)
        return np.fromiter(map(hash, map(tidied, texts)), np.int64, len(self))

    def row(self, index: int) -> TaggedRow:
        """One document, and where it came from."""
        [origin] = self.origins.slice(index, 1).to_pylist()
        text = self.documents[index].as_py() if _are_texts(self.documents) else ""
        return TaggedRow(**origin, id=self.ids[index].as_py() or "", text=text, topics=self.topics[index])

    def conflicts(self) -> list[list[int]]:
        """The indices of each set of identical documents that do not all have the same topics."""
        _, numbers, counts = np.unique(self.keys, return_inverse=True, return_counts=True)
        copies = defaultdict(list)
        for index in np.flatnonzero(counts[numbers] > 1).tolist():
            copies[numbers[index]].append(index)
        return [same for same in copies.values() if len({frozenset(self.topics[index]) for index in same}) > 1]


def no_topics(dataset: Dataset) -> NoTagsError:
    """The complaint about a training file that has no column of topics."""
    hint = dataset.found.get("topics listed in")
    advice = f"It has {hint}." if hint else f"{listing(dataset.table.column_names)} Name one with --topics."
    return NoTagsError(f"{dataset.name}: no column looks like topics. {advice}")


def tagged_rows(dataset: Dataset, first_position: int = 0) -> TaggedCorpus:
    """The rows of a file or part, parted into tagged and not. `first_position` is where a part starts in its table."""
    sets = dataset.cells.shared_sets() if dataset.cells else [None] * len(dataset)
    is_tagged = np.array([topics is not None for topics in sets], np.bool_)
    rows = np.flatnonzero(is_tagged)
    documents = dataset.text_column if dataset.features is None else dataset.texts
    ids = pa.chunked_array([pa.nulls(len(dataset), TEXT)]) if dataset.ids is None else dataset.ids
    origins = {
        "file": pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int32), [dataset.name]),
        "number": np.asarray(dataset.row_numbers, np.int64)[rows],
        "position": first_position + rows,
    }
    tagged = [topics for topics in sets if topics is not None]
    others = np.flatnonzero(~is_tagged)
    untagged = _take(documents, others) if _are_texts(documents) else pa.chunked_array([], TEXT)
    return TaggedCorpus(_take(documents, rows), tagged, _take(ids, rows), pa.table(origins), len(others), untagged)


def stack_corpora(corpora: Sequence[TaggedCorpus]) -> TaggedCorpus:
    """One corpus after another, with no corrections."""
    if len(corpora) == 1:
        return corpora[0]
    return TaggedCorpus(
        _stack([corpus.documents for corpus in corpora]),
        list(chain.from_iterable(corpus.topics for corpus in corpora)),
        _stack([corpus.ids for corpus in corpora]),
        pa.concat_tables(corpus.origins for corpus in corpora),
        sum(corpus.untagged for corpus in corpora),
        _stack([corpus.untagged_texts for corpus in corpora]),
        sum(corpus.corrected for corpus in corpora),
    )


def with_corrections(earlier: TaggedCorpus, later: TaggedCorpus) -> TaggedCorpus:
    """Join two corpora. A later row with an earlier one's text (and id, if both have one) replaces its topics."""
    both = stack_corpora([earlier, later])
    ids = both.ids.to_pylist()
    keys = np.append(earlier.keys, later.keys)
    earlier_copies = defaultdict(list)
    for index in np.flatnonzero(np.isin(earlier.keys, later.keys)).tolist():
        earlier_copies[keys[index]].append(index)

    deciding_rows = np.arange(len(both))
    is_kept = np.ones(len(both), np.bool_)
    corrected = both.corrected
    for correction in (len(earlier) + np.flatnonzero(np.isin(later.keys, earlier.keys))).tolist():
        for index in earlier_copies[keys[correction]]:
            if not ids[correction] or not ids[index] or ids[correction] == ids[index]:
                corrected += set(both.topics[deciding_rows[index]]) != set(both.topics[correction])
                deciding_rows[index] = correction
                is_kept[correction] = False

    kept = np.flatnonzero(is_kept)
    topics = [both.topics[row] for row in deciding_rows[kept].tolist()]
    origins = both.origins.take(deciding_rows[kept])
    documents = _take(both.documents, kept)
    corpus = replace(
        both, documents=documents, topics=topics, ids=_take(both.ids, kept), origins=origins, corrected=corrected
    )
    corpus.keys = keys[kept]
    return corpus


def _are_texts(documents: Any) -> bool:
    return isinstance(documents, pa.ChunkedArray)


def _row_hashes(table: pa.Table) -> Integers:
    hashes = np.zeros(len(table), np.int64)
    for column in table.columns:
        if pa.types.is_float64(column.type):
            cells = np.asarray(column).view(np.int64)
        else:
            cells = np.fromiter(map(hash, strings_of(column).to_pylist()), np.int64, len(table))
        hashes = (hashes ^ cells ^ cells >> 32) * 0x2545F4914F6CDD1D
    return hashes


def _take(documents: Any, rows: Integers) -> Any:
    """The rows, which are in order, of an Arrow column or table, or of a matrix."""
    if isinstance(documents, pa.ChunkedArray | pa.Table):
        return documents if len(rows) == len(documents) else documents.take(rows)
    return documents if len(rows) == documents.shape[0] else documents[rows]


def _stack(pieces: list[Any]) -> Any:
    if all(isinstance(piece, pa.Table) for piece in pieces):
        return stacked_tables(pieces)
    widths = {None if _are_texts(piece) else piece.shape[1] for piece in pieces}
    if len(widths) > 1 or any(isinstance(piece, pa.Table) for piece in pieces):
        raise InputError("The training files must all hold texts, or all hold the same features.")
    if widths == {None}:
        return stacked(pieces)
    from scipy.sparse import vstack

    return vstack(pieces, format="csr")
