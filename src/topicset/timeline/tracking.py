"""Follow topics through time: the way in for lists, and the steps that lists, files and clusters share."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from topicset.core import limits
from topicset.core.progress import Progress, silent
from topicset.core.rows import Doubles
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import checked_sets
from topicset.discovery.discover import check_alpha
from topicset.errors import InputError
from topicset.features.documents import Documents, as_documents, count_of, take
from topicset.files.days import DayCells, as_date_column, rows_by_day, settle_days
from topicset.files.topic_list import TopicList
from topicset.tagging.tagger import Tagger, confusion_of, table_features
from topicset.tagging.targets import topic_sets
from topicset.timeline.assembly import assemble
from topicset.timeline.batches import DatedBatch, DatedRows, Stream
from topicset.timeline.counts import corrected_counts
from topicset.timeline.new_groups import GroupTagger, follow_new_groups
from topicset.timeline.periods import Periods, check_every
from topicset.timeline.result import Trends
from topicset.timeline.sample import Sample
from topicset.timeline.sums import Summing, Sums

_GROUPS_SHARE = 0.15  # of `alpha`; rises and falls have the rest
_ROWS_PER_BATCH = 50_000


def trends(
    tagger: Tagger,
    texts: Any,
    dates: Any,
    every: str = "month",
    *,
    topics: Any = None,
    date_order: str | None = None,
    alpha: float = 0.05,
    new_groups: bool = True,
    random_state: int | None = 0,
    progress: Progress = silent,
) -> Trends:
    """Count each topic in each period, corrected for the tagger's errors, and find what changed.

    Args:
        texts: documents in any form that the tagger takes.
        dates: one for each document: a date, a time or its text. A document without one is left out.
        every: "day", "week", "month" or "quarter".
        topics: the true topics in any form that `Tagger.fit` takes, with None for a document that is not tagged.
        date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/26 whose column does not settle it.
        alpha: the chance of reporting any change at all, if nothing changed.
        new_groups: whether to look for groups of texts that earlier periods lack.
    """
    check_request(tagger, every, alpha)
    documents = as_documents(texts)
    cells = DayCells.of(as_date_column(dates))
    sets = None if topics is None else topic_sets(topics)
    for noun, values in ("dates", cells.positions), ("topic sets", sets):
        if values is not None and len(values) != count_of(documents):
            raise InputError(f"There are {count_of(documents):,} documents but {len(values):,} {noun}.")
    _, tagged_topics = checked_sets([names for names in sets or () if names is not None], "topics")
    if tagged_topics and isinstance(tagged_topics[0], str) != isinstance(tagger.topics_[0], str):
        raise InputError("The true topics and the tagger's must both be names, or both be integers.")
    uses = cells.uses()
    [day_of] = settle_days([("dates", uses)], date_order, 'date_order="{}"')
    streams = Shards[Stream]([partial(_batches, documents, cells.days(day_of), sets)])
    rows = DatedRows(streams, count_of(documents), rows_by_day(uses, day_of), tagged_topics)
    return track(tagger, rows, every, alpha, Run.of(random_state, tagger.n_jobs, progress), new_groups=new_groups)


def check_request(tagger: Tagger, every: str, alpha: float) -> None:
    """Refuse an untrained tagger or a bad option, before any work."""
    if not isinstance(tagger, Tagger):
        raise InputError("The first argument must be a trained Tagger.")
    confusion_of(tagger)
    check_every(every)
    check_alpha(alpha)


def track(tagger: Tagger, rows: DatedRows, every: str, alpha: float, run: Run, *, new_groups: bool) -> Trends:
    """Count the topics of rows in streams. Each is read twice: for a sample of its texts, then for its sums."""
    if not rows.day_counts:
        raise InputError("No document has a date.")
    rows = _with_ids(rows, tagger)
    periods = Periods.of(rows.day_counts, every)
    topics = [*tagger.topics_, *sorted(set(rows.tagged_topics).difference(tagger.topics_))]
    n_periods = len(periods.numbers)
    if n_periods * len(topics) > limits.COUNTS:
        raise InputError(
            f"{n_periods:,} periods of {len(topics):,} topics are too many counts; the limit is {limits.COUNTS:,}. "
            "Choose a longer period."
        )
    sample = None if table_features(tagger) else Sample.draw(rows, periods, tagger, topics, run)
    group_tagger = GroupTagger()
    if sample is not None and new_groups:
        group_tagger = follow_new_groups(sample, n_periods, _GROUPS_SHARE * alpha, run)

    worker_run = rows.streams.within(run)
    group_tagger = group_tagger._replace(tagger=group_tagger.tagger and _with_threads(group_tagger.tagger, worker_run))
    summing = Summing(_with_threads(tagger, worker_run), group_tagger, periods, topics, rows.n_rows)
    parts = rows.streams.map(_sums_of, rows.streams.each([summing]), worker_run)
    [sums] = parts.waited(partial(run.progress, "Counting")).summed().values()
    counts = corrected_counts(sums, tagger, periods, (1 - _GROUPS_SHARE) * alpha)
    return assemble(summing, sums, counts, sample)


def _batches(documents: Documents, days: Doubles, sets: list[Any] | None) -> Iterator[DatedBatch]:
    for start in range(0, len(days), _ROWS_PER_BATCH):
        rows = slice(start, start + _ROWS_PER_BATCH)
        positions = start + np.arange(len(days[rows]))
        batch = documents[rows] if isinstance(documents, list) else take(documents, positions)
        yield DatedBatch(positions, batch, days[rows], None if sets is None else sets[rows])


def _with_ids(rows: DatedRows, tagger: Tagger) -> DatedRows:
    """The rows with each true tag that gives a topic's name turned into its id."""
    if not tagger.names_:
        return rows
    ids = TopicList.of_model(tagger.topics_, tagger.names_).spellings(rows.tagged_topics)
    streams: Shards[Stream] = rows.streams.map(lambda stream: partial(_renamed, stream, ids))
    return rows._replace(streams=streams, tagged_topics=list(set(ids.values())))


def _renamed(stream: Stream, ids: dict[str, Any]) -> Iterator[DatedBatch]:
    for batch in stream():
        sets = [None if tags is None else list({ids.get(tag, tag) for tag in tags}) for tags in batch.topics or ()]
        yield batch._replace(topics=sets or None)


def _with_threads(tagger: Tagger, run: Run) -> Tagger:
    tagger = copy.copy(tagger)
    tagger.n_jobs = run.n_jobs
    return tagger


def _sums_of(stream: Stream, summing: Summing, run: Run) -> Sums:
    return summing.sums_of(stream, run)
