"""Turn UTF-8 bytes into folded glyphs, as `characters.py` describes them."""

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Indices, Integers
from topicset.core.simd import BITS
from topicset.features.text.characters import (
    CLASS_SHIFT,
    GAP,
    KIND_SHIFT,
    LAST_IDEOGRAPH,
    LONGEST_FOLD,
    TABLE_SIZE,
    UNSPACED,
    FoldTable,
)

END_OF_TEXT = 0xFF  # a byte that UTF-8 never uses

_LONGEST_MARK_RUN = 30  # Unicode's stream-safe limit; it keeps the sorting of marks linear
_SLACK = BITS + LONGEST_FOLD


@kernel
def fold(buffer: bytes, folds: FoldTable) -> tuple[Indices, Indices]:
    """The glyphs, with a gap after each text and at least `BITS` more at the end; and where each text's gap ends."""
    n_texts = 0
    for at in range(len(buffer)):
        n_texts += buffer[at] == END_OF_TEXT
    text_ends = np.empty(n_texts, np.uint32)
    glyphs = np.empty(len(buffer) + _SLACK, np.uint32)
    while not _fold_into(buffer, folds, glyphs, text_ends):  # a few characters have more glyphs than bytes
        glyphs = np.empty(4 * len(glyphs), np.uint32)
    return glyphs, text_ends


def origins(text: str, folds: FoldTable) -> Integers:
    """For each glyph of `text`, the position of the character that it came from."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    listed = np.minimum(codes, TABLE_SIZE - 1)
    return np.repeat(np.arange(len(text)), folds.starts[listed + 1] - folds.starts[listed])


@in_place
def _fold_into(buffer: bytes, folds: FoldTable, glyphs: Indices, text_ends: Indices) -> bool:
    """Returns whether there was room."""
    at = size = 0
    for text in range(len(text_ends)):
        while True:
            while buffer[np.uint64(at)] < 0x80:
                glyphs[np.uint64(size)] = folds.glyphs[buffer[np.uint64(at)]]
                at += 1
                size += 1
            if buffer[np.uint64(at)] == END_OF_TEXT:
                break
            if size + len(buffer) - at + _SLACK > len(glyphs):
                return False
            code, at = _decode(buffer, at)
            size = _append(code, folds, glyphs, size)
        glyphs[size] = GAP
        at += 1
        size += 1
        text_ends[text] = size
    for offset in range(BITS):
        glyphs[size + offset] = GAP
    return True


@inlined
def _decode(buffer: bytes, at: int) -> tuple[np.int64, int]:
    """The code point of several bytes that starts here, and where the next starts."""
    lead = np.int64(buffer[np.uint64(at)])
    code = lead << 6 | buffer[np.uint64(at + 1)] & 0x3F
    if lead < 0xE0:
        return code & 0x7FF, at + 2
    code = code << 6 | buffer[np.uint64(at + 2)] & 0x3F
    if lead < 0xF0:
        return code & 0xFFFF, at + 3
    return (code << 6 | buffer[np.uint64(at + 3)] & 0x3F) & 0x1FFFFF, at + 4


@inlined
def _append(code: np.int64, folds: FoldTable, glyphs: Indices, size: int) -> int:
    """Returns the new size."""
    if code >= TABLE_SIZE:
        glyphs[size] = (UNSPACED if code <= LAST_IDEOGRAPH else GAP) << KIND_SHIFT | code
        return size + 1
    first = folds.starts[np.uint64(code)]
    length = np.int64(folds.starts[np.uint64(code + 1)]) - first
    if length <= 2 and not _combining_class(folds.glyphs[first]):  # nearly always, and then they are in order
        glyphs[np.uint64(size)] = folds.glyphs[first]
        glyphs[np.uint64(size + 1)] = folds.glyphs[first + np.uint32(length == 2)]
        return size + length
    for part in range(length):
        _insert_in_canonical_order(glyphs, size + part, folds.glyphs[first + part])
    return size + length


@inlined
def _insert_in_canonical_order(glyphs: Indices, size: int, glyph: np.uint32) -> None:
    """Marks typed in either order mean the same, so Unicode sorts them by combining class."""
    place = size
    rank = _combining_class(glyph)
    while rank and place > 0 and size - place < _LONGEST_MARK_RUN and _combining_class(glyphs[place - 1]) > rank:
        glyphs[place] = glyphs[place - 1]
        place -= 1
    glyphs[place] = glyph


@inlined
def _combining_class(glyph: np.uint32) -> np.uint32:
    return glyph >> CLASS_SHIFT & 0xFF
