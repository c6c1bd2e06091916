"""Hand a command's files to this process or to a cluster, part by part."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from topicset.core.shards import Shards
from topicset.errors import InputError
from topicset.files.options import Options
from topicset.files.parts import parts_of


@contextmanager
def spreading(
    cluster: str | None, jobs: int | None, *, settled: bool = True
) -> Iterator[Callable[[Sequence[Path]], Shards[Any]]]:
    """Gives a function that makes a shard of each file. `jobs` is the number of workers that "local" starts."""
    if cluster is None:
        yield lambda files: Shards([file.absolute() for file in files])
        return
    from topicset.distributed.cluster import ClusterShards, connected

    with connected(cluster, jobs) as client:
        spread = partial(ClusterShards.on, client, settled=settled)
        yield lambda files: spread([file.absolute() for file in files])


def files_of(name: str, options: Options) -> list[Path]:
    """The parts of a folder; or a single table, as the only part."""
    if parts := parts_of(name, options):
        return parts
    if not Path(name).is_file():
        raise InputError(f"{name}: this must be a table, or a folder of Parquet, JSONL or CSV parts.")
    return [Path(name)]
