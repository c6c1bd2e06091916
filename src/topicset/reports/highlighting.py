"""Cut a text into plain and marked pieces, for a template to escape and show."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from topicset.tagging.explanation import Explanation


class Piece(NamedTuple):
    """A stretch of a text, plain or highlighted."""

    text: str
    mark: int | None = None  # the position of the topic that it speaks for


def evidence_pieces(text: str, explanations: Sequence[Explanation]) -> list[Piece]:
    """Highlight the words that speak for each topic. One that speaks for several goes to the one it helps most."""
    spans = ((span, mark) for mark, explanation in enumerate(explanations) for span in explanation.spans)
    ordered = sorted(spans, key=lambda marked: (marked[0].start, -marked[0].weight))
    return _cut(text, ((span.start, span.end, mark) for span, mark in ordered))


def keyword_pieces(text: str, keywords: Sequence[str]) -> list[Piece]:
    """Highlight the keywords in a text, whatever their case."""
    if not keywords:
        return [Piece(text)]
    # \b would miss every keyword in a script without spaces.
    choices = "|".join(map(re.escape, sorted(keywords, key=len, reverse=True)))
    matches = re.finditer(rf"(?<![a-zà-ÿ])(?:{choices})(?![a-zà-ÿ])", text, re.IGNORECASE)
    return _cut(text, ((*match.span(), 0) for match in matches))


def _cut(text: str, marks: Iterable[tuple[int, int, int]]) -> list[Piece]:
    pieces = []
    position = 0
    for start, end, mark in marks:
        if end > position:
            pieces.append(Piece(text[position:start]))
            pieces.append(Piece(text[max(start, position) : end], mark))
            position = end
    pieces.append(Piece(text[position:]))
    return [piece for piece in pieces if piece.text]
