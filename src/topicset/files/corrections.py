"""Join training files, letting later ones correct earlier ones, and find what would mislead in the result."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from topicset.errors import InputError
from topicset.files.cells import tidied
from topicset.files.columns import listing
from topicset.files.dataset import Dataset
from topicset.rows import fingerprints, rows_from_matrix


class Row(NamedTuple):
    file: str
    number: int  # from 1
    text: str
    topics: list[str]


@dataclass
class Corpus:
    """The tagged documents of one or more files."""

    texts: Any = None
    topics: list[list[str]] = field(default_factory=list)
    places: list[tuple[str, int]] = field(default_factory=list)  # the file and row (from 1) that gave the topics
    keys: list[Hashable] = field(default_factory=list)
    untagged: int = 0
    corrected: int = 0

    def row(self, position: int) -> Row:
        return Row(
            *self.places[position], self.texts[position] if isinstance(self.texts, list) else "", self.topics[position]
        )

    def conflicts(self) -> list[list[int]]:
        """Each run of identical documents that do not all have the same topics."""
        copies = defaultdict(list)
        for position, key in enumerate(self.keys):
            copies[key].append(position)
        return [run for run in copies.values() if len(run) > 1 and len({frozenset(self.topics[at]) for at in run}) > 1]


def document_keys(dataset: Dataset) -> list[Hashable]:
    """Equal for documents that differ at most in spacing or in how their accents are composed."""
    if dataset.features is not None:
        return list(fingerprints(rows_from_matrix(dataset.features)).tolist())
    return [hash(tidied(text)) for text in dataset.texts]


def no_topics(dataset: Dataset) -> InputError:
    hint = dataset.found.get("topics listed in")
    advice = f"It has {hint}." if hint else f"{listing(dataset.table.column_names)} Name one with --topics."
    return InputError(f"{dataset.name}: no column looks like topics. {advice}")


def join(datasets: Sequence[Dataset]) -> Corpus:
    """A row with the same text as one in an earlier file (and the same id, if both have one) replaces its topics."""
    corpus, kept = Corpus(), []
    earlier: dict[Hashable, list[tuple[int, str]]] = defaultdict(list)  # key -> (position, id)
    for dataset in datasets:
        if dataset.topics is None:
            raise no_topics(dataset)
        ids = [""] * len(dataset) if dataset.ids is None else dataset.ids.to_pylist()
        rows, before = [], len(corpus.topics)
        for row, (key, own_id, topics) in enumerate(zip(document_keys(dataset), ids, dataset.topics, strict=True)):
            if topics is None:
                corpus.untagged += 1
                continue
            same = [at for at, other_id in earlier.get(key, ()) if not own_id or not other_id or own_id == other_id]
            for position in same:
                corpus.corrected += set(corpus.topics[position]) != set(topics)
                corpus.topics[position], corpus.places[position] = topics, (dataset.name, row + 1)
            if not same:
                rows.append(row)
                corpus.topics.append(topics)
                corpus.places.append((dataset.name, row + 1))
                corpus.keys.append(key)
        if dataset is not datasets[-1]:
            for position, row in enumerate(rows, before):
                earlier[corpus.keys[position]].append((position, ids[row]))
        kept.append(rows)
    corpus.texts = _documents(datasets, kept)
    return corpus


def _documents(datasets: Sequence[Dataset], kept: list[list[int]]) -> Any:
    widths = {None if dataset.features is None else dataset.features.shape[1] for dataset in datasets}
    if len(widths) > 1:
        raise InputError("The training files must all hold texts, or all hold the same features.")
    if widths == {None}:
        return [dataset.texts[row] for dataset, rows in zip(datasets, kept, strict=True) for row in rows]
    from scipy.sparse import csr_array, vstack

    parts = [
        csr_array(dataset.features)[np.array(rows, np.int64)] for dataset, rows in zip(datasets, kept, strict=True)
    ]
    return vstack(parts, format="csr")
