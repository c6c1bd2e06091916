"""Many searches that share their round trips to shards on other machines.

Each is ordinary code on a thread of its own. When all that are still running have asked something, the questions go
out together.
"""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Any, TypeVar

from topicset.core.shards import Result, Shards

Seed = TypeVar("Seed")
Ask = Callable[..., list[Any]]  # as `Shards.gather`, but any `Shards` among the arguments must be in this process
_Question = tuple[Any, ...]  # a function, and its arguments after the shard


def in_lockstep(search: Callable[[Ask, Seed], Result], seeds: Sequence[Seed], shards: Shards[Any]) -> list[Result]:
    calls, stopped = SimpleQueue[tuple[_Question, Future[list[Any]]] | None](), Future[list[Any]]()

    def ask(*question: Any) -> list[Any]:
        calls.put((question, answer := Future[list[Any]]()))
        return wait([answer, stopped], return_when="FIRST_COMPLETED").done.pop().result()

    with ThreadPoolExecutor(max(len(seeds), 1)) as threads:
        try:
            searches, n_running = [threads.submit(search, ask, seed) for seed in seeds], len(seeds)
            for one in searches:
                one.add_done_callback(lambda _: calls.put(None))
            while asked := [call for _ in range(n_running) if (call := calls.get())]:
                (questions, answers), n_running = zip(*asked, strict=True), len(asked)
                for answer, *replies in zip(answers, *_send(questions, shards), strict=True):
                    answer.set_result(replies)
        finally:  # after an error or an interrupt, no thread is left waiting
            stopped.set_exception(InterruptedError())
    return [one.result() for one in searches]


def _send(questions: Sequence[_Question], shards: Shards[Any]) -> list[list[Any]]:
    """Each shard's replies. They travel as bytes, since Dask is slow to handle many small arrays."""
    letters = [
        pickle.dumps([[one.items[at] if isinstance(one, Shards) else one for one in own] for own in questions])
        for at in range(len(shards))
    ]
    return list(map(pickle.loads, shards.gather(_reply, Shards(letters))))


def _reply(shard: Any, letter: bytes) -> bytes:
    return pickle.dumps([function(shard, *given) for function, *given in pickle.loads(letter)])
