"""Cut a text into plain and marked pieces, for a template to escape and show."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from topicset.tagging.explanation import Explanation, Span

_STRONGEST_WORDS = 5


class Piece(NamedTuple):
    """A stretch of a text, plain or highlighted."""

    text: str
    marks: tuple[int, ...] = ()  # the positions of the topics that it speaks for, the one it helps most first


def evidence_pieces(text: str, explanations: Sequence[Explanation]) -> list[Piece]:
    """Highlight the words that speak for each topic. One that speaks for several is marked for each of them."""
    return _cut(text, [(span, mark) for mark, explanation in enumerate(explanations) for span in explanation.spans])


def strongest_words(text: str, explanation: Explanation) -> list[str]:
    """The few different words that speak most for a topic."""
    words: dict[str, str] = {}
    for start, end, _ in explanation.spans:
        word = text[start:end]
        words.setdefault(word.casefold(), word)
    return list(words.values())[:_STRONGEST_WORDS]


def keyword_pieces(text: str, keywords: Sequence[str]) -> list[Piece]:
    """Highlight the keywords in a text, whatever their case."""
    if not keywords:
        return [Piece(text)]
    # \b would miss every keyword in a script without spaces.
    choices = "|".join(map(re.escape, sorted(keywords, key=len, reverse=True)))
    matches = re.finditer(rf"(?<![a-zà-ÿ])(?:{choices})(?![a-zà-ÿ])", text, re.IGNORECASE)
    return _cut(text, [(Span(*match.span(), 1), 0) for match in matches])


def _cut(text: str, marked_spans: Iterable[tuple[Span, int]]) -> list[Piece]:
    """Cut wherever a span starts or ends. Spans may overlap, or lie beyond a text that was shortened."""
    shown = [(span, mark) for span, mark in marked_spans if span.start < len(text)]
    edges = (min(edge, len(text)) for span, _ in shown for edge in (span.start, span.end))
    cuts = sorted({0, len(text), *edges})
    marks: list[list[int]] = [[] for _ in cuts[1:]]
    for span, mark in sorted(shown, key=lambda marked: -marked[0].weight):
        for piece in range(bisect_left(cuts, span.start), bisect_left(cuts, min(span.end, len(text)))):
            marks[piece].append(mark)
    return [
        Piece(text[start:end], tuple(of_piece)) for (start, end), of_piece in zip(pairwise(cuts), marks, strict=True)
    ]
