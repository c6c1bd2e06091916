"""Data in pieces, and the few things that an algorithm may do with them.

Algorithms are written over `Shards`. A local run has one shard, in this process; `distributed.cluster` keeps them on
Dask's workers instead, and recomputes a lost one. So a function that is mapped must give the same result when it is run
again, and must leave its arguments as they are. Only `update` may overwrite its shard.
"""

import copy
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeAlias, TypeVar

from topicset.core.run import Run

Item = TypeVar("Item")
Result = TypeVar("Result")


class Shards(Generic[Item]):
    """A value for each piece of the data, in order. `n_workers` is how many pieces `regrouped` leaves.

    The arguments that follow a function reach it after the shard. One that is itself `Shards` gives each shard its own
    item, or its only item to all.
    """

    def __init__(self, items: Sequence[Any], n_workers: int = 1) -> None:
        self.items = items
        self.n_workers = n_workers

    def __len__(self) -> int:
        return len(self.items)

    def map(self, function: Callable[..., Result], *given: Any) -> "Shards[Result]":
        return self._holding([self._call(at, function, self._arguments(at, given)) for at in range(len(self))])

    def update(self, function: Callable[..., Result], *given: Any) -> "Shards[Result]":
        """`map`, for a function that overwrites its shard. These shards must not be used afterwards."""
        return self.map(function if self._may_overwrite() else partial(_on_a_copy, function), *given)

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
        return run

    def waited(self, report: Callable[[float], None]) -> "Shards[Item]":
        """Report the share of the shards that are ready, until all are. In this process they already are."""
        return self

    def _may_overwrite(self) -> bool:
        """Several shards may share an array."""
        return len(self) == 1

    def _holding(self, items: Sequence[Any]) -> "Shards[Any]":
        return Shards(items, self.n_workers)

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


def _on_a_copy(function: Callable[..., Result], shard: Any, *given: Any) -> Result:
    return function(copy.deepcopy(shard), *given)


def _with_list(join: Callable[[list[Item]], Item], *items: Item) -> Item:
    return join(list(items))
