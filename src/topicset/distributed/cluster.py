"""Shards on the workers of a Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from importlib.metadata import version
from itertools import chain, groupby
from typing import Any, Generic, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from topicset.core.progress import silent
from topicset.core.run import Run
from topicset.core.shards import Item, Result, Shards
from topicset.core.threads import thread_count
from topicset.core.topic_sets import collector_paused
from topicset.errors import InputError, missing_extra
from topicset.files.scratch import scratch_folder

with missing_extra("dask"):
    import dask
    from distributed import Client, Future, KilledWorker, LocalCluster, as_completed
    from distributed.protocol import pickle

_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
_BUNDLE = 32  # shards in one task, where only a summary of each is wanted
_PATIENCE = 30  # seconds, for a scheduler to answer and to have a worker


class ClusterShards(Shards[Item], Generic[Item]):
    """Shards that are kept on a Dask cluster's workers.

    Each shard's work goes to its worker in `homes`, while that lives. With no homes, it goes to any that is free.
    """

    def __init__(self, items: Sequence[Any], client: Client, homes: Sequence[str]) -> None:
        super().__init__(items, len(homes))
        self.client = client
        self.homes = homes

    @classmethod
    def on(cls, client: Client, items: Sequence[Any], *, pinned: bool = True) -> "ClusterShards[Any]":
        """A shard for each item. Those not `pinned` to a worker cannot be regrouped, but keep all busy to the end."""
        return cls(items, client, sorted(client.nthreads()) if pinned else ())

    def update(
        self, function: Callable[..., Result], *given: Any, copy: Callable[[Item], Item] = deepcopy
    ) -> Shards[Result]:
        """The function gets a copy to overwrite, since Dask may run it again."""
        return self.map(_named_like(function, lambda shard, *others: function(copy(shard), *others)), *given)

    def gather(self, function: Callable[..., Result], *given: Any) -> list[Result]:
        return list(chain.from_iterable(self._in_bundles(Shards.gather, function, given).values()))

    def total(self, function: Callable[..., Result], *given: Any) -> Result:
        return cast(Result, self._in_bundles(Shards.total, function, given).summed().values()[0])

    def on_threads(self, n_jobs: int) -> Shards[Item]:
        """The workers run side by side as it is."""
        return self

    def values(self) -> list[Item]:
        """Fetch the shards from the workers."""
        return self.client.gather(list(self.items))

    def each(self, values: Sequence[Result]) -> Shards[Result]:
        """Send values to the workers. The scheduler keeps them, unlike scattered ones, and so can send them again.

        They travel as bytes, or the scheduler would rebuild each on the way.
        """
        packed = [value if isinstance(value, Future) else _Packed.of(value) for value in values]
        return self._holding(packed).map(_unpacked)

    def within(self, run: Run) -> Run:
        """A mapped function has one thread, and nowhere to report its progress."""
        return run._replace(n_jobs=1, progress=silent)

    def waited(self, report: Callable[[float], None]) -> Shards[Item]:
        """Wait for all the shards, reporting the share that are ready. The first error is raised at once."""
        for done, future in enumerate(as_completed(self.items, loop=self.client.loop), 1):
            if future.status == "error":
                future.result()
            report(done / len(self))
        return self

    def _home(self, index: int) -> str | None:
        return self.homes[index * len(self.homes) // len(self)] if self.homes else None

    def _in_bundles(
        self, method: Callable[..., Any], function: Callable[..., Any], given: Sequence[Any]
    ) -> Shards[Any]:
        """Call a method of `Shards` on runs of one worker's shards, a task for each run.

        A task costs the scheduler about a millisecond, which is more than most summaries of a part take.
        """
        n_arguments = 1 + len(given)

        def on_bundle(*arguments: Any) -> Any:
            shards, *others = (Shards[Any](arguments[place::n_arguments]) for place in range(n_arguments))
            return method(shards, function, *others)

        size = _BUNDLE if self.homes else 1
        tasks = []
        for _, run in groupby(range(len(self)), lambda index: (self._home(index), index // size)):
            indices = list(run)
            arguments = [argument for index in indices for argument in self._arguments(index, given)]
            tasks.append(self._call(indices[0], _named_like(function, on_bundle), arguments))
        return self._holding(tasks)

    def _holding(self, items: Sequence[Any]) -> Shards[Any]:
        return ClusterShards(items, self.client, self.homes)

    def _call(self, index: int, function: Callable[..., Any], arguments: list[Any]) -> Any:
        """Only futures are shown to Dask, which would take other tuples and lists apart."""
        places = [place for place, argument in enumerate(arguments) if isinstance(argument, Future)]
        plain = [None if isinstance(argument, Future) else argument for argument in arguments]

        def step(*fetched: Any) -> Any:
            known = dict(zip(places, fetched, strict=True))
            return function(*(known.get(place, argument) for place, argument in enumerate(plain)))

        home = self._home(index)
        futures = (arguments[place] for place in places)
        return self.client.submit(
            _named_like(function, step), *futures, workers=home, allow_other_workers=bool(home), pure=False
        )


def _named_like(function: Any, wrapper: Callable[..., Result]) -> Callable[..., Result]:
    """Dask shows tasks by name, and expects those of one name to take equally long."""
    name = getattr(function, "__name__", None) or getattr(getattr(function, "func", None), "__name__", "step")
    wrapper.__name__ = name.strip("_<>")
    return wrapper


class _Packed(NamedTuple):
    pickled: NDArray[np.uint8]  # Dask sends an array without copying it

    @classmethod
    def of(cls, value: Any) -> "_Packed":
        return cls(np.frombuffer(pickle.dumps(value), np.uint8))


@collector_paused()
def _unpacked(value: Any) -> Any:
    return pickle.loads(value.pickled) if isinstance(value, _Packed) else value


@contextmanager
def connected(address: str, n_workers: int | None = None) -> Iterator[Client]:
    """A scheduler's client. The address "local" starts worker processes on loopback, one for each core by default."""
    with ExitStack() as stack:
        stack.enter_context(sending_large_values())
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        target = stack.enter_context(local_cluster(n_workers)) if address == "local" else address
        try:
            client = stack.enter_context(Client(target, timeout=_PATIENCE, set_as_default=False))
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use a Dask scheduler at {address}: {error}") from None
        check_installed(client)
        try:
            yield client
        except KilledWorker:
            raise InputError(
                "One step kept killing its worker. Use smaller parts, or workers with more memory."
            ) from None


@contextmanager
def sending_large_values() -> Iterator[None]:
    """Silence Dask's warning of a large graph: `ClusterShards.each` sends models through the scheduler on purpose."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


@contextmanager
def local_cluster(n_workers: int | None = None, memory_limit: int = 0) -> Iterator[LocalCluster]:
    """Start a scheduler and single-threaded worker processes that listen only on loopback.

    Dask's status pages listen on every interface unless they are given an address, even when they are off. Its setting
    for malloc is dropped: it makes every large array fresh pages, which costs a fifth of the time.
    """
    environment = {name: value for name, value in dask.config.get(_ENVIRONMENT).items() if "MALLOC" not in name}
    with (
        dask.config.set({_ENVIRONMENT: environment}),
        scratch_folder() as private,
        LocalCluster(
            n_workers=thread_count(n_workers),
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=memory_limit,
            local_directory=str(private),
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def check_installed(client: Client) -> None:
    """Refuse a cluster unless its scheduler, which unpickles every task, and its workers have this topicset."""
    ours = version("topicset")
    try:
        on_scheduler = client.run_on_scheduler(version, "topicset")
    except ImportError:
        on_scheduler = None
    on_workers = client.run(version, "topicset", on_error="return")
    lacking = [f"the worker {address}" for address, theirs in on_workers.items() if theirs != ours]
    if on_scheduler != ours:
        lacking.insert(0, f"the scheduler {client.scheduler.address}")
    if lacking:
        raise InputError(f"Dask's scheduler and every worker need topicset {ours}. Install it on {lacking[0]}.")
