"""Why a document got a topic."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topicset.rows import Floats, Indices, Integers


class Span(NamedTuple):
    """`text[start:end]` adds `weight` to the topic's score. For ready-made features, `start` is the column."""

    start: int
    end: int
    weight: float


@dataclass(frozen=True)
class Explanation:
    topic: str
    probability: float
    spans: list[Span]  # the evidence for the topic, strongest first


def spans_of(columns: Indices, evidence: Floats, occurrences: tuple[Integers, Integers, Integers]) -> list[Span]:
    """Share each feature's evidence among its occurrences, and keep what speaks for the topic.

    The character n-grams of a script without spaces overlap, so overlapping spans become one.
    """
    features, starts, ends = occurrences
    order = np.argsort(columns)
    entries = order[np.searchsorted(columns, features, sorter=order)]
    weights = evidence[entries] / np.bincount(entries)[entries]
    kept = np.flatnonzero(weights > 0)
    kept = kept[np.argsort(starts[kept], kind="stable")]
    if not len(kept):
        return []
    reach = np.maximum.accumulate(ends[kept])
    firsts = np.flatnonzero(np.append(True, starts[kept[1:]] >= reach[:-1]))
    merged = starts[kept[firsts]], np.maximum.reduceat(ends[kept], firsts), np.add.reduceat(weights[kept], firsts)
    strongest = np.argsort(-merged[2], kind="stable")
    return list(map(Span, *(part[strongest].tolist() for part in merged)))
