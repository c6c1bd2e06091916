"""How long work reports its progress. The library never prints."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the name of the current stage and the share of it that is done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    """Report nothing."""


Report = Callable[[float], None]
"""Called with the share of one piece of work that is done."""


def step_of(report: Report, step: int, n_steps: int) -> Report:
    """Report one of several equal steps, counted from 0, as its part of the whole."""
    return lambda done: report((step + done) / n_steps)
