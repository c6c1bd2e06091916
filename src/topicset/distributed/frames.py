"""Dask DataFrames. A partition is read like a part of a file, so the options are those of `topicset.read`."""

import copy
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from topicset.core.progress import Progress, silent
from topicset.core.run import Run
from topicset.discovery.discover import Group
from topicset.distributed.cluster import ClusterShards, sending_large_values
from topicset.distributed.parts.discovery import discover_in_parts
from topicset.distributed.parts.reading import PartedTable, opened_part, read_parts, same_columns
from topicset.distributed.parts.training import train_on_parts
from topicset.errors import InputError, missing_extra
from topicset.files.dataset import dataset_of
from topicset.files.options import Layout, Options
from topicset.files.topic_cells import flattened
from topicset.tagging.tagged_table import tagged_table
from topicset.tagging.tagger import Tagger, check_options

with missing_extra("dask"):
    import dask
    import pandas as pd
    from distributed import get_client

_HEAD = 1000  # rows that the columns are told from


@sending_large_values()
def train(frame: Any, tagger: Tagger | None = None, *, progress: Progress = silent, **options: Any) -> Tagger:
    """Fit `tagger`, by default `Tagger()`, on the workers of the current client."""
    tagger = tagger or Tagger()
    check_options(tagger, on_cluster=True)
    train_on_parts(tagger, _read(frame, Options.of(**options), None, with_topics=True), progress)
    return tagger


@dataclass
class _Tagging:
    tagger: Tagger
    options: Options
    layout: Layout
    min_precision: float | None
    explain: bool
    lists: bool


def tag(
    tagger: Tagger,
    frame: Any,
    *,
    min_precision: float | None = None,
    explain: bool = False,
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
    tagging = _Tagging(tagger, same_columns(given, first), first.layout, min_precision, explain, lists)
    return frame.map_partitions(_tagged, dask.delayed(tagging, traverse=False), meta=_tagged(head.iloc[:0], tagging))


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
) -> list[Group]:
    """`topicset.discover` on the workers of the current client. Members are positions in the frame, not its index."""
    known = None if reference is None else _read(reference, Options.of(**options), None, with_topics=True)
    own = Options.of(**options if known is None else options | {"topics": ()})
    table = _read(frame, own, None if known is None else known.first.layout, with_topics=False)
    return discover_in_parts(table, known, alpha, embeddings, Run.of(random_state, None, progress))


def _read(frame: Any, options: Options, layout: Layout | None, *, with_topics: bool) -> PartedTable:
    try:
        client = get_client()
    except ValueError:
        raise InputError("Start a dask.distributed Client first.") from None
    partitions = ClusterShards.on(client, client.compute(list(_as_frame(frame).to_delayed())))
    return read_parts(partitions.map(_as_table), options, layout, with_topics=with_topics)


def _as_frame(data: Any) -> Any:
    if not hasattr(data, "map_partitions"):
        raise InputError(f"Give a Dask DataFrame, not {type(data).__name__}.")
    return data if data.ndim == 2 else data.to_frame("text")


def _as_table(partition: Any) -> pa.Table:
    try:
        return pa.Table.from_pandas(partition, preserve_index=False, nthreads=1)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"Cannot read this data frame: {error}") from None


def _tagged(partition: Any, how: _Tagging) -> Any:
    batch = dataset_of(*opened_part(_as_table(partition), how.options, how.layout), with_topics=False)
    table = tagged_table(how.tagger, batch, how.min_precision, explain=how.explain)
    added = {
        name: table[name] if how.lists else flattened(table[name]) for name in table.column_names[partition.shape[1] :]
    }
    return partition.assign(**{name: pd.arrays.ArrowExtensionArray(column) for name, column in added.items()})
