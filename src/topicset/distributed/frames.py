"""Dask DataFrames. A partition is read like a part of a file, so the options are those of `topicset.read`."""

import copy
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.groups import Groups
from topicset.distributed.cluster import ClusterShards, check_installed, sending_large_values
from topicset.distributed.parts.discovery import discover_in_parts, read_searched
from topicset.distributed.parts.reading import Origin, opened_part, read_parts, same_columns
from topicset.distributed.parts.training import train_on_parts
from topicset.errors import InputError, missing_extra
from topicset.files.dataset import dataset_of
from topicset.files.names import free_name
from topicset.files.options import Layout, Options
from topicset.files.topic_list import as_topic_list
from topicset.files.topics.flattening import flattened
from topicset.tagging.tagged_table import TableTagger
from topicset.tagging.tagger import Tagger, check_options

with missing_extra("dask"):
    import dask
    import pandas as pd
    from distributed import get_client

_HEAD = 1000  # rows that the columns are told from


@sending_large_values()
def train(
    frame: Any, tagger: Tagger | None = None, *, topic_list: Any = None, progress: Progress = silent, **options: Any
) -> Tagger:
    """Fit `tagger`, by default `Tagger()`, on the workers of the current client."""
    tagger = tagger or Tagger()
    check_options(tagger, on_cluster=True)
    table = read_parts(_partitions(frame), Options.of(**options), None, needs_topics=True)
    train_on_parts(tagger, table, progress, None if topic_list is None else as_topic_list(topic_list))
    return tagger


@dataclass
class _PartitionTagger:
    tagging: TableTagger
    options: Options
    layout: Layout
    lists: bool


def tag(
    tagger: Tagger,
    frame: Any,
    *,
    min_precision: float | None = None,
    explain: bool = False,
    top: int | None = None,
    lists: bool = False,
    **options: Any,
) -> Any:
    """The frame with the columns that `topicset tag` adds. Like any Dask DataFrame, it is computed on demand.

    Topics are written as in a CSV, "a; b". `lists` gives Arrow lists, which pandas cannot read back from Parquet.
    """
    tagger = copy.copy(tagger)
    frame = _as_frame(frame)
    given = Options.of(**options)
    tagger.predict([], min_precision=min_precision)  # refuses an untrained tagger or a bad floor now
    tagger.n_jobs = 1
    head = frame.partitions[0].map_partitions(pd.DataFrame.head, _HEAD).compute()
    first = dataset_of(*opened_part(_as_table(head), given, Layout.from_stored(tagger.layout_)), with_topics=False)
    tagging = TableTagger(tagger, min_precision, explain, top)
    job = _PartitionTagger(tagging, same_columns(given, first), first.layout, lists)
    return frame.map_partitions(_tagged, dask.delayed(job, traverse=False), meta=_tagged(head.iloc[:0], job))


@sending_large_values()
def discover(
    frame: Any,
    reference: Any = None,
    *,
    alpha: float = 0.01,
    embeddings: str | None = None,
    random_state: int | None = 0,
    progress: Progress = silent,
    **options: Any,
) -> Groups:
    """`topicset.discover` on the workers of the current client. Members are positions in the frame, not its index."""
    given = Options.of(**options, is_search=True)
    run = Run.of(random_state, None, progress)
    references = [] if reference is None else [read_parts(_partitions(reference), given, None)]
    table = read_searched(_partitions(frame), given, references, run)
    return discover_in_parts(table, references, alpha, embeddings, run)


def _partitions(frame: Any) -> Shards[Origin]:
    try:
        client = get_client()
    except ValueError:
        raise InputError("Start a dask.distributed Client first.") from None
    check_installed(client)
    partitions = ClusterShards.on(client, client.compute(list(_as_frame(frame).to_delayed())))
    return partitions.map(_as_table)


def _as_frame(data: Any) -> Any:
    if not hasattr(data, "map_partitions"):
        raise InputError(f"Give a Dask DataFrame, not {type(data).__name__}.")
    return data if data.ndim == 2 else data.to_frame("text")


def _as_table(partition: Any) -> pa.Table:
    try:
        return pa.Table.from_pandas(partition, preserve_index=False, nthreads=1)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"Cannot read this data frame: {error}") from None


def _tagged(partition: Any, job: _PartitionTagger) -> Any:
    batch = dataset_of(*opened_part(_as_table(partition), job.options, job.layout), with_topics=False)
    added = {}
    for name, cells in job.tagging.columns(batch).items():
        column = pa.chunked_array([cells])
        free = free_name(name, batch.table.column_names)
        added[free] = pd.arrays.ArrowExtensionArray(column if job.lists else flattened(column))
    return partition.assign(**added)
