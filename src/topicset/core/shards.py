"""Data in pieces, and the few things that an algorithm may do with them.

Algorithms are written over `Shards`. A local run keeps them in this process; `distributed.cluster` keeps them on
Dask's workers instead, and recomputes a lost one. So a function that is mapped must give the same result when it is run
again, and must leave its arguments as they are. Only `update` may overwrite its shard.
"""

import operator
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeAlias, TypeVar

from topicset.core.progress import shared
from topicset.core.run import Run
from topicset.core.threads import thread_map

Item = TypeVar("Item")
Result = TypeVar("Result")


class Shards(Generic[Item]):
    """A value for each piece of the data, in order. `n_workers` is how many pieces `regrouped` leaves.

    The arguments that follow a function reach it after the shard. One that is itself `Shards` gives each shard its own
    item, or its only item to all. In this process, `n_jobs` threads work on the shards side by side.
    """

    def __init__(self, items: Sequence[Any], n_workers: int = 1, n_jobs: int = 1) -> None:
        self.items = items
        self.n_workers = n_workers
        self.n_jobs = n_jobs

    def __len__(self) -> int:
        return len(self.items)

    def map(self, function: Callable[..., Result], *given: Any) -> "Shards[Result]":
        def call(at: int) -> Any:
            return self._call(at, function, self._arguments(at, given))

        return self._holding(list(thread_map(call, range(len(self)), self.n_jobs)))

    def update(
        self, function: Callable[..., Result], *given: Any, copy: Callable[[Item], Item] = deepcopy
    ) -> "Shards[Result]":
        """`map`, for a function that overwrites its shard. These shards must not be used afterwards.

        Where the function may be run again it gets a `copy`, which can share all that it does not overwrite.
        """
        return self.map(function, *given)

    def values(self) -> list[Item]:
        """Bring the shards to this process."""
        return list(self.items)

    def gather(self, function: Callable[..., Result], *given: Any) -> list[Result]:
        return self.map(function, *given).values()

    def merged(self, join: Callable[[list[Item]], Item]) -> "Shards[Item]":
        """One shard, joined two by two."""
        shards = self
        while len(shards) > 1:
            shards = shards._joined(join, [*range(0, len(shards), 2), len(shards)])
        return shards

    def summed(self) -> "Shards[Item]":
        return self.merged(partial(reduce, operator.add))

    def total(self, function: Callable[..., Result], *given: Any) -> Result:
        """The sum of the function's results."""
        return self.map(function, *given).summed().values()[0]

    def regrouped(self, join: Callable[[list[Item]], Item]) -> "Shards[Item]":
        """One shard for each worker, each joined from a run of these."""
        count = min(self.n_workers, len(self))
        return self._joined(join, [-(-group * len(self) // count) for group in range(count + 1)])

    def exchanged(
        self, count: int, piece: Callable[..., Result], join: Callable[[list[Result]], Result], *given: Any
    ) -> "Shards[Result]":
        """`count` new shards. Shard j is joined from `piece(shard, j, *given)` of each of these."""
        targets = self._holding([None] * count)
        pieces = [self.map(piece, target, *given).items for target in range(count)]
        listed = partial(_with_list, join)
        return self._holding([targets._call(target, listed, list(pieces[target])) for target in range(count)])

    def on_threads(self, n_jobs: int) -> "Shards[Item]":
        """These shards, and all that are made from them, worked on by `n_jobs` threads if they are in this process."""
        return Shards(self.items, self.n_workers, n_jobs)

    def each(self, values: Sequence[Result]) -> "Shards[Result]":
        """Send one value for each shard; or a large one for all, so that it reaches each worker only once."""
        return self._holding(values)

    def only(self, at: int) -> "Shards[Item]":
        return self._holding([self.items[at]])

    def first_rows(self, count: Callable[[Item], int]) -> list[int]:
        """Where each shard's rows start among all rows, and where the last one's end."""
        return list(accumulate(self.gather(count), initial=0))

    def within(self, run: Run) -> Run:
        """The threads and the progress report that a mapped function may use."""
        return run._replace(n_jobs=-(-run.n_jobs // min(self.n_jobs, len(self))))

    def runs(self, run: Run) -> "Shards[Run]":
        """`within`, for each shard of one stage. The progress that they report is that of all together."""
        run = self.within(run)
        return Shards([run._replace(progress=progress) for progress in shared(run.progress, len(self))])

    def waited(self, report: Callable[[float], None]) -> "Shards[Item]":
        """Report the share of the shards that are ready, until all are. In this process they already are."""
        return self

    def _holding(self, items: Sequence[Any]) -> "Shards[Any]":
        return Shards(items, self.n_workers, self.n_jobs)

    def _call(self, at: int, function: Callable[..., Any], arguments: list[Any]) -> Any:
        """Start a call where shard `at` is."""
        return function(*arguments)

    def _arguments(self, at: int, given: Sequence[Any]) -> list[Any]:
        return [value.items[at % len(value)] if isinstance(value, Shards) else value for value in (self, *given)]

    def _joined(self, join: Callable[[list[Item]], Item], cuts: list[int]) -> "Shards[Item]":
        runs = {first: list(self.items[first:end]) for first, end in pairwise(cuts)}
        listed = partial(_with_list, join)
        return self._holding([run[0] if len(run) == 1 else self._call(at, listed, run) for at, run in runs.items()])


Sharded: TypeAlias = Item | Shards[Item]


def sharded(data: Sharded[Item]) -> Shards[Item]:
    """Anything that is not in shards yet is one shard."""
    return data if isinstance(data, Shards) else Shards([data])


def _with_list(join: Callable[[list[Item]], Item], *items: Item) -> Item:
    return join(list(items))
