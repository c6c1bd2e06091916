"""Hand a table's parts to this process or to a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from topicset.core.progress import Progress
from topicset.core.run import Run
from topicset.core.shards import Shards


class Workers(NamedTuple):
    """Who does the work: a Dask client's workers or, with no client, this process."""

    client: Any = None

    @property
    def is_cluster(self) -> bool:
        return self.client is not None

    def shards(self, items: Sequence[Any], *, pinned: bool = True) -> Shards[Any]:
        """A shard for each item. Shards that are not `pinned` to a worker go to any that is free."""
        if self.client is None:
            return Shards(items)
        from topicset.distributed.cluster import ClusterShards

        return ClusterShards.on(self.client, items, pinned=pinned)


THIS_PROCESS = Workers()


@contextmanager
def workers_at(cluster: str | None, n_jobs: int | None) -> Iterator[Workers]:
    """The workers of a scheduler's address; of "local", which starts `n_jobs`; or of None, which is this process."""
    if cluster is None:
        yield THIS_PROCESS
        return
    from topicset.distributed.cluster import connected

    with connected(cluster, n_jobs) as client:
        yield Workers(client)


def progress_of_each(shards: Shards[Any], progress: Progress) -> Shards[Progress]:
    """For each shard, a callback that reports its progress as a share of all. On a cluster it reports nothing."""
    overall = shards.within(Run.of(0, 1, progress)).progress
    return Shards([partial(_report_share, overall, index, len(shards)) for index in range(len(shards))])


def _report_share(progress: Progress, index: int, n_shards: int, stage: str, done: float) -> None:
    progress(stage, (index + done) / n_shards)
