"""Find the small coherent groups, in texts or numeric tables, that nobody has named yet."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import vstack

from topicset.descriptions import KEYWORDS, Difference, differences, keywords, word_gains
from topicset.errors import InputError
from topicset.progress import Progress, silent
from topicset.rows import Integers
from topicset.run import Run
from topicset.shards import Shards
from topicset.table import Table, as_table, is_table
from topicset.text.counting import count_words
from topicset.text.documents import Matrix, as_documents, count_of
from topicset.text.encoder import Encoder
from topicset.topic_sets import TopicSets, checked_sets, listed_sets

_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Group:
    members: Integers = field(repr=False)  # row positions, best fit first
    score: float  # what the groups of one search are ranked by
    p_value: float  # a bound on the chance of finding so strong a group where there is none
    description: str
    keywords: list[str] = field(default_factory=list, repr=False)  # for texts
    examples: list[str] = field(default_factory=list, repr=False)  # the most typical texts
    differences: list[Difference] = field(default_factory=list, repr=False)  # for tables

    def __len__(self) -> int:
        return len(self.members)


def discover(
    data: Any,
    reference: Any = None,
    reference_topics: Iterable[Collection[str] | None] | None = None,
    alpha: float = 0.01,
    embeddings: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    *,
    progress: Progress = silent,
) -> list[Group]:
    """Distinct groups with a p-value within `alpha`, best first. There may be none; `alpha=1` gives every candidate.

    Args:
        data: texts; a numeric array or data frame; or a sparse matrix of word counts.
        reference: more of the same kind that is already known. Only what it lacks is then reported.
        reference_topics: the topic set of each reference text, or None for one that is not tagged.
        embeddings: an ONNX sentence encoder to use beside the words: a Hugging Face name, or a folder.
    """
    if not 0 < alpha <= 1:
        raise InputError(f"alpha must be above 0 and at most 1, not {alpha}.")
    if reference is None and reference_topics is not None:
        raise InputError("reference_topics are the topics of a reference, but there is no reference.")
    run, documents = Run.of(random_state, n_jobs, progress), _as_data(data)
    known = None if reference is None else _as_data(reference)
    if known is not None and (type(known) is not type(documents) or not _count(known)):
        raise InputError("The reference must be of the same kind as the data (texts, or numbers), and not empty.")
    if embeddings is not None and not isinstance(documents, list):
        raise InputError("Embeddings need texts.")
    if isinstance(documents, Table):
        return _in_table(documents, known, alpha, run)
    return _in_words(documents, known, reference_topics, embeddings, alpha, run)


def _as_data(data: Any) -> Any:
    if is_table(data):
        return as_table(data)
    documents = as_documents(data)
    if isinstance(documents, Matrix) and (documents.rows.values < 0).any():
        raise InputError("A sparse matrix is read as word counts, but this has negative values. Pass it as an array.")
    return documents


def _count(data: Any) -> int:
    return len(data.values) if isinstance(data, Table) else count_of(data)


def _in_table(table: Table, known: Table | None, alpha: float, run: Run) -> list[Group]:
    from topicset.minority.numeric.discovery import find_groups

    values, reference = table.completed(), None if known is None else known.like(table).completed()
    groups = []
    for members, score, p_value in find_groups(values, reference, alpha, run):
        others = np.delete(values, members, axis=0) if reference is None else reference
        found = differences(values[members], others[:: 1 + len(others) // 100_000], table.names)
        groups.append(Group(members, score, p_value, "; ".join(map(str, found)), differences=found))
    return groups


def _in_words(documents: Any, known: Any, topics: Any, embeddings: Any, alpha: float, run: Run) -> list[Group]:
    from topicset.minority.words.discovery import find_groups

    sets = None if topics is None else _known_sets(topics, count_of(known))
    if isinstance(documents, Matrix):
        if known is not None and known.n_features != documents.n_features:
            raise InputError(f"The data has {documents.n_features:,} features, and the reference {known.n_features:,}.")
        parts = [part.rows.to_scipy(part.n_features) for part in (documents, known) if part is not None]
        counts, vectors = vstack(parts, format="csr"), None
    else:
        texts = documents + (known or [])
        vocabulary, rows = count_words(Shards([texts]), run)
        counts = rows.values()[0].to_scipy(max(len(vocabulary), 1))
        vectors = None if embeddings is None else Encoder(os.fspath(embeddings)).embed(texts, run.n_jobs, run.progress)
    vectors = np.empty((counts.shape[0], 0), np.float32) if vectors is None else vectors
    groups = []
    for members, score, p_value in find_groups(counts, count_of(documents), sets, vectors, alpha, run):
        gains = word_gains(counts, members)
        if isinstance(documents, Matrix):
            words, examples = [f"feature {column}" for column in np.argsort(-gains)[:KEYWORDS] if gains[column]], []
        else:
            typical = list(dict.fromkeys(documents[member] for member in members))
            words, examples = keywords(typical, gains, vocabulary), typical[:_EXAMPLES]
        groups.append(Group(members, score, p_value, ", ".join(words), words, examples))
    return groups


def _known_sets(topics: Any, n_documents: int) -> TopicSets:
    listed = [() if own is None else own for own in listed_sets(topics, "reference_topics")]
    sets, names = checked_sets(listed, "reference_topics")
    if len(sets) != n_documents:
        raise InputError(f"The reference has {n_documents:,} documents but {len(sets):,} topic sets.")
    return TopicSets.from_names(sets, {name: number for number, name in enumerate(names)})
