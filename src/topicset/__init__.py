"""Give each document its set of topics, and find the topic that nobody has named yet."""

import importlib
from typing import TYPE_CHECKING, Any

from topicset.errors import InputError, ModelFileError

if TYPE_CHECKING:
    from topicset.discovery.discover import discover
    from topicset.discovery.groups import Group, Groups
    from topicset.discovery.proposals.propose import ProposedTopic, propose
    from topicset.files.dataset import Dataset, read
    from topicset.metrics import Quality, RankingQuality, TopicQuality, evaluate, evaluate_ranking
    from topicset.tagging.explanation import Explanation, Span
    from topicset.tagging.suspects import Suspect
    from topicset.tagging.tagger import Tagger
    from topicset.tagging.tags import Tags
    from topicset.timeline.result import Change, Trends
    from topicset.timeline.tracking import trends

    __version__: str

__all__ = [
    "Change",
    "Dataset",
    "Explanation",
    "Group",
    "Groups",
    "InputError",
    "ModelFileError",
    "ProposedTopic",
    "Quality",
    "RankingQuality",
    "Span",
    "Suspect",
    "Tagger",
    "Tags",
    "TopicQuality",
    "Trends",
    "discover",
    "evaluate",
    "evaluate_ranking",
    "propose",
    "read",
    "trends",
]

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "discovery.discover": ("discover",),
    "discovery.groups": ("Group", "Groups"),
    "discovery.proposals.propose": ("ProposedTopic", "propose"),
    "files.dataset": ("Dataset", "read"),
    "metrics": ("Quality", "RankingQuality", "TopicQuality", "evaluate", "evaluate_ranking"),
    "tagging.explanation": ("Explanation", "Span"),
    "tagging.suspects": ("Suspect",),
    "tagging.tagger": ("Tagger",),
    "tagging.tags": ("Tags",),
    "timeline.result": ("Change", "Trends"),
    "timeline.tracking": ("trends",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("topicset")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"topicset.{home}"), name)
    raise AttributeError(f"module 'topicset' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
