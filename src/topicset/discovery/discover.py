"""Find the small coherent groups, in texts or tables, that nobody has named yet."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from topicset.core.progress import Progress, silent
from topicset.core.run import Run
from topicset.core.shards import Shards, sharded
from topicset.core.topic_sets import TopicSets, checked_sets, listed_sets
from topicset.discovery.groups import Groups
from topicset.discovery.inputs import SearchInput, as_data
from topicset.errors import InputError
from topicset.features.documents import Frame


def discover(
    data: Any,
    reference: Any = None,
    reference_topics: Iterable[Collection[str] | None] | None = None,
    alpha: float = 0.01,
    embeddings: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    *,
    ignore: str | Sequence[str] = (),
    progress: Progress = silent,
) -> Groups:
    """Distinct groups with a p-value within `alpha`, best first. There may be none; `alpha=1` gives every candidate.

    The result is a list. Its `leads` are the best few candidates that fall short of `alpha`.

    Args:
        data: texts; a data frame of numbers, categories and dates; a numeric array; or a sparse matrix of word counts.
        reference: more of the same kind that is already known. Only what it lacks is then reported.
        reference_topics: the topic set of each reference text, or None for one that is not tagged.
        embeddings: an ONNX sentence encoder to use beside the words: a Hugging Face name, or a folder.
        ignore: columns of a data frame to leave out.
    """
    documents = sharded(as_data(data))
    known = None if reference is None else sharded(as_data(reference))
    sets, topics = (None, []) if reference_topics is None else _numbered(reference_topics)
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    run = Run.of(random_state, n_jobs, progress)
    return discover_shards(
        documents, known, sets, alpha=alpha, embeddings=embeddings, run=run, topics=topics, ignore=ignored
    )


def discover_shards(
    data: Shards[Any],
    reference: Shards[Any] | None,
    reference_sets: Shards[TopicSets] | None,
    *,
    alpha: float,
    embeddings: str | os.PathLike[str] | None,
    run: Run,
    topics: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Groups:
    """Find the groups in data that is in parts. Members are positions among all rows, in the parts' order.

    `reference_sets` has a shard for each of the reference's, in which a topic is its position in `topics`.
    """
    check_alpha(alpha)
    if reference is None and reference_sets is not None:
        raise InputError("reference_topics are the topics of a reference, but there is no reference.")
    batch = SearchInput.of(data, ignore=ignore)
    known = None if reference is None else SearchInput.of(reference, reference_sets, topics)
    if known and (not known.n_rows or (batch.n_rows and known.schema.kind is not batch.schema.kind)):
        raise InputError("The reference must be of the same kind as the data (texts, or a table), and not empty.")
    if not batch.n_rows:
        return Groups()
    if embeddings is not None and batch.schema.kind is not list:
        raise InputError("Embeddings need texts.")
    if batch.schema.kind is Frame:
        from topicset.discovery.tables.entry import search_table

        return search_table(batch, known, alpha, run)
    from topicset.discovery.texts.entry import search_texts

    encoder = None if embeddings is None else os.fspath(embeddings)
    return search_texts(batch, known, encoder, alpha, run)


def check_alpha(alpha: float) -> None:
    """Refuse a level of significance that is no probability."""
    if not 0 < alpha <= 1:
        raise InputError(f"alpha must be above 0 and at most 1, not {alpha}.")


def _numbered(topics: Any) -> tuple[Shards[TopicSets], Sequence[str]]:
    listed = [() if topic_set is None else topic_set for topic_set in listed_sets(topics, "reference_topics")]
    sets, names = checked_sets(listed, "reference_topics")
    return sharded(TopicSets.from_names(sets, names)), names
