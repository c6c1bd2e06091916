"""Pick out, at the speed of one pass over the bytes, the few texts that cleaning might change."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined
from topicset.core.simd import BYTES_AT_ONCE, first_of
from topicset.features.text.cleaning import markup, phrases
from topicset.features.text.cleaning.footers import ends_like_a_footer
from topicset.features.text.folding import END_OF_TEXT
from topicset.features.text.tokenizer import Hashes

NOTHING, FOOTERS, MESSAGE, MARKUP = range(4)
"""The first step of cleaning that a text may need, from the last step to the first."""

_SPACE, _LINE_FEED, _COLON, _LESS, _AMPERSAND = b" \n:<&"
_BREAK_OR_MARKUP = _LINE_FEED, _LESS, _AMPERSAND
_STOPS = *_BREAK_OR_MARKUP, END_OF_TEXT
_ANCHOR = 4  # bytes at the start of a phrase that are looked for in every place
_ANCHORS = tuple(tuple(phrase.encode()[:_ANCHOR]) for phrase in phrases.INSIDE_LINES)
_IS_DECORATION = np.isin(np.arange(256), [*range(_SPACE), *phrases.DECORATION.encode()])
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)


class _Phrases(NamedTuple):
    letters: NDArray[np.uint8]  # a phrase in each row, ended by a 0; sorted
    rows: NDArray[np.uint8]  # for any two bytes, the first row that may start with them, and the end of those rows

    @classmethod
    def of(cls, texts: Iterable[str]) -> "_Phrases":
        encoded = sorted(text.encode() for text in texts)
        padded = np.array(encoded, f"S{max(map(len, encoded)) + 1}")
        rows = np.zeros((256, 256, 2), np.uint8)
        for row, phrase in enumerate(encoded):
            bounds = rows[phrase[0], phrase[1] : phrase[1] + 1] if len(phrase) > 1 else rows[phrase[0]]
            bounds[bounds[:, 1] == 0, 0] = row
            bounds[:, 1] = row + 1
        return cls(padded.view(np.uint8).reshape(len(encoded), -1), rows)


_OPENINGS, _OPENING_ROWS = _Phrases.of(phrases.LINE_OPENINGS)
_WROTE, _WROTE_ROWS = _Phrases.of(phrases.WROTE)
_INSIDE, _INSIDE_ROWS = _Phrases.of(map(str.lower, phrases.INSIDE_LINES))
_MARKUP, _MARKUP_ROWS = _Phrases.of(markup.SIGNS)


def may_need_cleaning(buffer: bytes, n_texts: int, footers: Hashes) -> dict[int, int]:
    """The positions of such texts, among those that `encode` made this buffer of, each with the first step to take."""
    steps = np.empty(n_texts, np.uint8)
    if not _screen(buffer, footers, steps):
        return {}
    return {position: int(steps[position]) for position in np.flatnonzero(steps).tolist()}


@in_place
def _screen(buffer: bytes, footers: Hashes, steps: NDArray[np.uint8]) -> bool:
    """Returns whether any text may need cleaning."""
    if _next_of(buffer, 0, _BREAK_OR_MARKUP) == len(buffer) and not _has_phrase(buffer, 0, len(buffer)):
        return False
    position = 0
    any_flagged = False
    for text in range(len(steps)):
        text_start = line_start = last_line = position
        has_markup = is_mail = False
        while True:
            position = _next_of(buffer, position, _STOPS)
            byte = buffer[position]
            if (byte == _LESS) | (byte == _AMPERSAND):
                has_markup = has_markup or _starts_with(buffer, position, _MARKUP, _MARKUP_ROWS)
            else:
                is_only_line = byte == END_OF_TEXT and line_start == text_start
                is_mail = is_mail or (not is_only_line and _is_stock_line(buffer, line_start, position))
                last_line = line_start if line_start < position else last_line
                line_start = position + 1
            position += 1
            if byte == END_OF_TEXT:
                break
        if has_markup:
            steps[text] = MARKUP
        elif is_mail or _has_phrase(buffer, last_line, position):
            steps[text] = MESSAGE
        elif len(footers) and ends_like_a_footer(buffer, text_start, position - 1, footers):
            steps[text] = FOOTERS
        else:
            steps[text] = NOTHING
        any_flagged |= steps[text] != NOTHING
    return any_flagged


@inlined
def _next_of(buffer: bytes, position: int, wanted: tuple[int, ...]) -> int:
    """Where the next of these bytes is, or the buffer's length."""
    while position + BYTES_AT_ONCE <= len(buffer):
        offset = first_of(buffer, position, wanted)
        if offset < BYTES_AT_ONCE:
            return int(position + offset)
        position += BYTES_AT_ONCE  # not `offset`, for which the next block would have to wait
    while position < len(buffer) and buffer[position] not in wanted:
        position += 1
    return position


@inlined
def _has_phrase(buffer: bytes, position: int, end: int) -> bool:
    """Whether one of the stock phrases that may stand inside a line starts before `end`."""
    while position < end and position + BYTES_AT_ONCE + _ANCHOR <= len(buffer):
        offset = first_of(buffer, position, _ANCHORS)
        if offset == BYTES_AT_ONCE:
            position += BYTES_AT_ONCE
        elif position + offset < end and _starts_with(buffer, position + offset, _INSIDE, _INSIDE_ROWS):
            return True
        else:
            position += offset + 1
    end = min(end, len(buffer) - _ANCHOR)
    while position < end and not _starts_with(buffer, position, _INSIDE, _INSIDE_ROWS):
        position += 1
    return position < end


@inlined
def _is_stock_line(buffer: bytes, start: int, end: int) -> bool:
    while start < end and buffer[start] <= _SPACE:
        start += 1
    while start < end and buffer[end - 1] <= _SPACE:
        end -= 1
    if start == end:
        return False
    if buffer[end - 1] == _COLON:
        for position in range(start, end):
            if _starts_with(buffer, position, _WROTE, _WROTE_ROWS):
                return True
    if _starts_with(buffer, start, _OPENINGS, _OPENING_ROWS):
        return True
    bare = start
    while bare < end and _IS_DECORATION[buffer[bare]]:
        bare += 1
    return start < bare < end and _starts_with(buffer, bare, _OPENINGS, _OPENING_ROWS)


@inlined
def _starts_with(buffer: bytes, position: int, letters: NDArray[np.uint8], rows: NDArray[np.uint8]) -> bool:
    """No phrase holds the byte that ends a text, so no comparison runs past it."""
    first = _LOWER[buffer[position]]
    second = _LOWER[buffer[position + 1]]
    for phrase in range(rows[first, second, 0], rows[first, second, 1]):
        length = 0
        while letters[phrase, length] and letters[phrase, length] == _LOWER[buffer[position + length]]:
            length += 1
        if not letters[phrase, length]:
            return True
    return False
