"""Run kernels side by side. Work is cut up without regard to the thread count, so that it never changes a result."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from topicset.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` asks for.

    None is every core that the process may use, within its container's CPU quota. Negative numbers count back from
    that as in scikit-learn: -1 is every core too.
    """
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0. Use None for every core.")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    import joblib  # not at the top: a run too short for threads should not wait for it

    return max(1, joblib.cpu_count() + 1 + (n_jobs or -1))


def thread_map(function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, working only a few items ahead of the consumer."""
    threads = min(thread_count(n_jobs), len(items)) if len(items) > 1 else 1
    return map(function, items) if threads == 1 else _map_on_pool(function, items, threads)


def _map_on_pool(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> Iterator[Result]:
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
