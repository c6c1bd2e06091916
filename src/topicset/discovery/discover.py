"""Find the small coherent groups, in texts or numeric tables, that nobody has named yet."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from operator import getitem
from typing import Any

import numpy as np

from topicset.core.progress import Progress, silent
from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.core.shards import Shards, sharded
from topicset.core.topic_sets import TopicSets, checked_sets, listed_sets
from topicset.discovery.descriptions import KEYWORDS, MEMBERS_READ, Difference, differences, keywords, word_gains
from topicset.discovery.inputs import SearchInput, as_data, corpus_of, distinct_texts, table_of
from topicset.discovery.search.spread import Spread
from topicset.discovery.texts.corpus import Corpus
from topicset.errors import InputError
from topicset.features.columns.table import Table

_EXAMPLES = 3
_MOST_ROWS_DESCRIBED = 100_000  # inside a group and outside it, that its differences are measured on


@dataclass(frozen=True, eq=False)
class Group:
    """A small coherent set of rows that stands out from the rest. Its `len` is its number of members.

    Attributes:
        members: the positions of its rows in the data, from 0, best fit first.
        score: what the groups of one search are ranked by, highest first. It means nothing across searches.
        p_value: a bound on the probability of finding so strong a group in data that has none.
        description: one line that says what sets it apart: its keywords, or its differences.
        keywords: for texts and word counts, the words that its members have far more often than other rows.
        examples: for texts, the most typical different ones.
        differences: for a table, the columns in which it differs most, strongest first.
    """

    members: Integers = field(repr=False)
    score: float
    p_value: float
    description: str
    keywords: list[str] = field(default_factory=list, repr=False)
    examples: list[str] = field(default_factory=list, repr=False)
    differences: list[Difference] = field(default_factory=list, repr=False)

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
    documents = sharded(as_data(data))
    known = None if reference is None else sharded(as_data(reference))
    sets = None if reference_topics is None else sharded(_numbered(reference_topics))
    run = Run.of(random_state, n_jobs, progress)
    return discover_shards(documents, known, sets, alpha=alpha, embeddings=embeddings, run=run)


def discover_shards(
    data: Shards[Any],
    reference: Shards[Any] | None,
    reference_sets: Shards[TopicSets] | None,
    *,
    alpha: float,
    embeddings: str | os.PathLike[str] | None,
    run: Run,
) -> list[Group]:
    """`discover`, for data in parts. Members are positions among all rows of `data`, in the order of its parts.

    `reference_sets` has a shard for each of the reference's, with topics numbered alike in all.
    """
    if not 0 < alpha <= 1:
        raise InputError(f"alpha must be above 0 and at most 1, not {alpha}.")
    if reference is None and reference_sets is not None:
        raise InputError("reference_topics are the topics of a reference, but there is no reference.")
    batch = SearchInput.of(data)
    known = None if reference is None else SearchInput.of(reference, reference_sets)
    if known and (not known.n_rows or (batch.n_rows and known.schema.kind is not batch.schema.kind)):
        raise InputError("The reference must be of the same kind as the data (texts, or numbers), and not empty.")
    if not batch.n_rows:
        return []
    if embeddings is not None and batch.schema.kind is not list:
        raise InputError("Embeddings need texts.")
    if batch.schema.kind is Table:
        return _groups_in_table(batch, known, alpha, run)
    return _groups_in_texts(batch, known, None if embeddings is None else os.fspath(embeddings), alpha, run)


def _numbered(topics: Any) -> TopicSets:
    listed = [() if topic_set is None else topic_set for topic_set in listed_sets(topics, "reference_topics")]
    sets, names = checked_sets(listed, "reference_topics")
    return TopicSets.from_names(sets, names)


def _groups_in_table(batch: SearchInput, known: SearchInput | None, alpha: float, run: Run) -> list[Group]:
    from topicset.discovery.tables.discovery import find_groups

    table = table_of(batch, batch.schema)
    reference = known and table_of(known, batch.schema)
    groups = []
    for members, score, p_value in find_groups(table, reference, alpha, run):
        stride = 1 + len(members) // _MOST_ROWS_DESCRIBED
        inside = table.at(getitem, members[::stride])
        outside = _rows_outside(reference, members[:0]) if reference else _rows_outside(table, members)
        found = differences(inside, outside, batch.schema.names)
        description = "; ".join(map(str, found))
        groups.append(Group(members, score, p_value, description, differences=found))
    return groups


def _rows_outside(table: Spread[Doubles], members: Integers) -> Doubles:
    """Evenly spaced rows that are not members."""
    count = table.n_rows - len(members)
    ranks = np.arange(0, count, 1 + count // _MOST_ROWS_DESCRIBED)
    others_before_member = np.sort(members) - np.arange(len(members))
    members_before = others_before_member.searchsorted(ranks, "right")
    return table.at(getitem, ranks + members_before)


def _groups_in_texts(
    batch: SearchInput, known: SearchInput | None, embeddings: str | None, alpha: float, run: Run
) -> list[Group]:
    from topicset.discovery.texts.discovery import find_groups

    vocabulary, corpus = corpus_of(batch, known, embeddings, run)
    groups = []
    overall_frequencies = corpus.total(Corpus.frequencies)
    n_rows = batch.n_rows + (known.n_rows if known else 0)
    for members, score, p_value in find_groups(corpus, batch.n_rows, alpha, run):
        member_frequencies = corpus.total(Corpus.frequencies, members)
        gains = word_gains(member_frequencies, len(members), overall_frequencies, n_rows)
        if vocabulary is None:
            words = [f"feature {column}" for column in np.argsort(-gains)[:KEYWORDS] if gains[column]]
            examples = []
        else:
            typical = distinct_texts(batch, members, MEMBERS_READ)
            words = keywords(typical, gains, vocabulary)
            examples = typical[:_EXAMPLES]
        groups.append(Group(members, score, p_value, ", ".join(words), words, examples))
    return groups
