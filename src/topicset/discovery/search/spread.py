"""Rows in shards, numbered through, and what a search may ask of them.

A search runs in one process, the driver. It sees only sums, the best few rows under a score, and rows that it names.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from topicset.core.rows import Integers, starts_of
from topicset.core.run import Run
from topicset.core.shards import Item, Result, Shards
from topicset.core.threads import thread_map
from topicset.discovery.search.groups import best_first
from topicset.discovery.search.lockstep import Ask, Seed, in_lockstep

Ranking = tuple[Integers, NDArray[Any]]  # rows, best first, and their scores


def height(rows: Any) -> int:
    return int(rows.shape[0])


@dataclass(frozen=True)
class Spread(Generic[Item]):
    shards: Shards[Item]
    firsts: Integers  # where each shard's rows start, and where the last one's end
    line: Ask | None = None  # for a search that shares its round trips with others

    @classmethod
    def of(cls, shards: Shards[Item], count: Callable[[Item], int] = height) -> "Spread[Item]":
        return cls(shards, starts_of(np.array(shards.gather(count))))

    @property
    def n_rows(self) -> int:
        return int(self.firsts[-1])

    def holding(self, shards: Shards[Result]) -> "Spread[Result]":
        """Something else about the same rows."""
        return Spread(shards, self.firsts)

    def map(self, function: Callable[..., Result], *given: Any) -> "Spread[Result]":
        return self.holding(self.shards.map(function, *given))

    def ask(self, function: Callable[..., Result], *given: Any) -> list[Result]:
        """Each shard's answer."""
        return self.line(function, *given) if self.line else self.shards.gather(function, *given)

    def owners(self, rows: Integers) -> Integers:
        return self.firsts[1:].searchsorted(rows, "right")

    def split(self, rows: Integers) -> Shards[Integers]:
        """An argument that gives each shard its own among these rows, in its own numbering."""
        owners = self.owners(rows)
        return Shards([rows[owners == at] - self.firsts[at] for at in range(len(self.shards))])

    def numbered(self, own_rows: Sequence[Integers]) -> Integers:
        """The reverse of `split`."""
        return np.concatenate([rows + first for rows, first in zip(own_rows, self.firsts, strict=False)])

    def at(self, function: Callable[..., Any], rows: Integers, *given: Any, join: Any = np.concatenate) -> Any:
        """A value for each of these rows, in their order. `function` is given a shard and its own among them."""
        parts = self.ask(function, self.split(rows), *given)
        return parts[0] if len(parts) == 1 else join(parts)[self.owners(rows).argsort(kind="stable").argsort()]

    def best(self, score: Callable[..., NDArray[Any]], count: int, *given: Any) -> Ranking:
        """The best rows under a function that scores all of a shard's."""
        return self.best_of(self.ask(_best, score, count, *given), count)

    def best_of(self, rankings: Sequence[Ranking], count: int) -> Ranking:
        rows, scores = zip(*rankings, strict=True)
        best, scores_of_best = ranking(np.concatenate(scores), count)
        return self.numbered(rows)[best], scores_of_best

    def side_by_side(
        self, search: Callable[["Spread[Item]", Seed], Result], seeds: Sequence[Seed], run: Run
    ) -> Iterator[Result]:
        """Search from each seed. If the shards are elsewhere, all run at once so that they can share round trips."""
        if self.shards.within(run) is run:
            return thread_map(partial(search, self), seeds, run.n_jobs)
        return iter(in_lockstep(lambda ask, seed: search(replace(self, line=ask), seed), seeds, self.shards))


def ranking(scores: NDArray[Any], count: int) -> Ranking:
    return (best := best_first(scores, count)), scores[best]


def map_randomly(shards: Shards[Any], function: Callable[..., Result], run: Run, *given: Any) -> Shards[Result]:
    """`map`, for a function that draws from a `Run`, its last argument. The first shard continues `run`'s stream."""
    streams = [run.random, *run.random.spawn(len(shards) - 1)]
    results = shards.map(
        _drawing, function, Shards([shards.within(run)._replace(random=one) for one in streams]), *given
    )
    run.random.bit_generator.state = results.gather(itemgetter(1))[0]
    return results.map(itemgetter(0))


def _drawing(shard: Any, function: Callable[..., Result], run: Run, *given: Any) -> tuple[Result, Any]:
    random = copy.deepcopy(run.random)
    return function(shard, *given, run._replace(random=random)), random.bit_generator.state


def _best(shard: Any, score: Callable[..., NDArray[Any]], count: int, *given: Any) -> Ranking:
    return ranking(score(shard, *given), count)
