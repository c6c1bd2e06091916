"""How long work reports its progress. The library never prints."""

from collections.abc import Callable
from functools import partial
from threading import Lock

Progress = Callable[[str, float], None]
"""Called with the name of the current stage and the share of it that is done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    """Report nothing."""


Report = Callable[[float], None]
"""Called with the share of one piece of work that is done."""


def step_of(report: Report, step: int, n_steps: int) -> Report:
    """Report one of several equal steps, counted from 0, as its part of the whole."""
    return lambda done: report((step + done) / n_steps)


def shared(progress: Progress, n_jobs: int) -> list[Progress]:
    """A callback for each of several equal jobs, in turn or side by side, that reports how far all of them are."""
    if progress is silent:
        return [silent] * n_jobs
    lock = Lock()
    shares = [0.0] * n_jobs
    total = 0.0

    def report(job: int, stage: str, done: float) -> None:
        nonlocal total
        with lock:
            total += max(done - shares[job], 0)
            shares[job] = max(done, shares[job])
            progress(stage, min(total / n_jobs, 1))

    return [partial(report, job) for job in range(n_jobs)]
