"""Give each document its set of topics, and find the topic that nobody has named yet."""

import importlib
from typing import TYPE_CHECKING, Any

from topicset.errors import InputError, ModelFileError

if TYPE_CHECKING:
    from topicset.discovery.discover import discover
    from topicset.files.dataset import read
    from topicset.metrics import evaluate
    from topicset.tagging.tagger import Tagger

__all__ = ["InputError", "ModelFileError", "Tagger", "discover", "evaluate", "read"]

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {"Tagger": "tagging.tagger", "discover": "discovery.discover", "evaluate": "metrics", "read": "files.dataset"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("topicset")
    if name not in _HOMES:
        raise AttributeError(f"module 'topicset' has no attribute {name!r}")
    return getattr(importlib.import_module(f"topicset.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
