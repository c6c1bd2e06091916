"""Why a document got a topic."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topicset.rows import Floats, Indices
from topicset.text.vocabulary import Occurrences

_FAINT = 0.1  # of the strongest word's weight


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


def feature_spans(columns: Indices, evidence: Floats) -> list[Span]:
    strongest = [at for at in np.argsort(-evidence, kind="stable").tolist() if evidence[at] > 0]
    return [Span(int(columns[at]), int(columns[at]) + 1, float(evidence[at])) for at in strongest]


def word_spans(columns: Indices, evidence: Floats, found: Occurrences) -> list[Span]:
    """Share each feature's evidence among its occurrences and their words, and keep what speaks for the topic.

    Words that touch, as in a script without spaces, become one span.
    """
    order, n_words = np.argsort(columns), len(found.word_starts)
    entries = order[np.searchsorted(columns, found.features, sorter=order)]
    halves = evidence[entries] / np.bincount(entries)[entries] / 2
    weights = np.bincount(found.firsts, halves, n_words) + np.bincount(found.lasts, halves, n_words)
    kept = np.flatnonzero(weights > _FAINT * weights.max(initial=0))
    if not len(kept):
        return []
    starts, ends = found.word_starts[kept], found.word_ends[kept]
    firsts = np.flatnonzero(np.append(True, starts[1:] > ends[:-1]))
    merged = starts[firsts], np.maximum.reduceat(ends, firsts), np.add.reduceat(weights[kept], firsts)
    strongest = np.argsort(-merged[2], kind="stable")
    return list(map(Span, *(part[strongest].tolist() for part in merged)))
