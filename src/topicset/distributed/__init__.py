"""Train, tag and discover on Dask DataFrames. This needs the dask extra."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topicset.distributed.frames import discover, tag, train

__all__ = ["discover", "tag", "train"]


def __getattr__(name: str) -> Any:
    """The command line uses this package too, and need not wait for dask.dataframe."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.frames"), name)
