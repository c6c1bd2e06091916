"""How long work reports its progress. The library never prints."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the name of the current stage and the share of it that is done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    """Report nothing."""
