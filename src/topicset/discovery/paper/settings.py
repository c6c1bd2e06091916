"""The choices that both families share."""

from typing import Literal, NamedTuple

Search = Literal["local", "remove"]
Background = Literal["fitted", "uniform"]


class SearchSettings(NamedTuple):
    """The options of `MinorityDetector`, checked and with their defaults filled in."""

    search: Search
    background: Background
    beta: float
    n_starts: int  # these three are for the remove-only search
    start_size: int
    min_size: int
