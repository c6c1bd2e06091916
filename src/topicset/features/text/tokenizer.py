"""Cut texts into words: UTF-8 bytes become folded glyphs, and glyphs become hashed tokens.

A token is one of
- a run of letters, digits and combining marks, with the signs of names such as C++ and C#;
- an emoji, a currency sign or another symbol;
- in a script without spaces, each character with its marks, and each pair of neighbouring characters.

Options add tokens that are derived from these.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Indices, Integers
from topicset.features.text.characters import (
    CLASS_SHIFT,
    CODE_MASK,
    END,
    GAP,
    KIND_SHIFT,
    LAST_IDEOGRAPH,
    LETTER,
    LONGEST_FOLD,
    MARK,
    PUNCTUATION,
    SIGN,
    SYMBOL,
    TABLE_SIZE,
    UNSPACED,
    Folds,
)

Hashes = NDArray[np.uint64]

STEMS = 1  # the first 4 and 7 letters of a word, and the last 4 of a long one, for inflections and compounds
PAIRS = 2  # punctuation marks, and each pair of neighbouring tokens
DERIVED = np.uint64(1 << 63)  # this bit of the hash is set for stems and pairs
WORDLESS = np.uint64(1 << 62)  # and this one for punctuation and pairs, which do not show that a word is known

_FLAGS = DERIVED | WORDLESS
_NO_FLAG = np.uint64(0)
_SHORT_STEM = 4
_LONG_STEM = 7
END_OF_TEXT = 0xFF  # a byte that UTF-8 never uses
_LONGEST_MARK_RUN = 30  # Unicode's stream-safe limit; it keeps the sorting of marks linear
_SEED = np.uint64(0x243F6A8885A308D3)
_PAIR = np.uint64(1)
_BEGINNING = np.uint64(2)
_ENDING = np.uint64(3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Tokens(NamedTuple):
    """The tokens of some texts. Token t is `glyphs[begins[t]:ends[t]]`; text i's tokens begin at `starts[i]`."""

    starts: Integers
    hashes: Hashes
    begins: Indices
    ends: Indices
    glyphs: Indices


def encode(texts: Sequence[str]) -> bytes:
    """The texts as the one buffer that `tokenize` reads."""
    return b"\xff".join([*[text.encode("utf-8", "surrogatepass") for text in texts], b""])


@kernel
def tokenize(buffer: bytes, folds: Folds, options: int) -> Tokens:
    """The tokens of the texts that `encode` made `buffer` of."""
    glyphs, n_texts = _fold(buffer, folds)
    starts = np.zeros(n_texts + 1, np.int64)
    room = 2 * len(glyphs)
    hashes = np.empty(room, np.uint64)
    begins = np.empty(room, np.uint32)
    ends = np.empty(room, np.uint32)
    least_kind = PUNCTUATION if options & PAIRS else SYMBOL
    text = count = at = 0
    previous = _SEED
    previous_begin = -1
    unspaced_end = -1
    while at < len(glyphs):
        begin = at
        kind = _kind(glyphs, at)
        at += 1
        if kind == END:
            text = text + 1
            previous_begin = -1
            starts[text] = count
        if kind < least_kind or kind == MARK:
            continue
        value = _mix(_SEED, glyphs[np.uint64(begin)] & CODE_MASK)
        continues = LETTER if kind == LETTER else MARK
        while _kind(glyphs, at) >= continues:
            value = _mix(value, glyphs[np.uint64(at)] & CODE_MASK)
            at += 1
        if _kind(glyphs, at) == SIGN and at == begin + 1 and ord("a") <= glyphs[begin] & CODE_MASK <= ord("z"):
            at += 2 if glyphs[at + 1] == glyphs[at] else 1
            value = _hash(_SEED, glyphs, begin, at)

        if (options & PAIRS and previous_begin >= 0) or (kind == UNSPACED and unspaced_end == begin):
            hashes[count] = _mix(_mix(_PAIR, previous), value) | _FLAGS
            begins[count] = previous_begin
            ends[count] = at
            count += 1
        previous = value
        previous_begin = begin
        unspaced_end = at if kind == UNSPACED else -1
        hashes[count] = value & ~_FLAGS | (WORDLESS if kind < SYMBOL else _NO_FLAG)
        begins[count] = begin
        ends[count] = at
        count += 1
        if options & STEMS and at - begin >= _SHORT_STEM:
            stem = _hash(_BEGINNING, glyphs, begin, begin + _SHORT_STEM)
            hashes[count] = stem & ~_FLAGS | DERIVED
            begins[count] = begin
            ends[count] = at
            count += 1
            if at - begin >= _LONG_STEM:
                hashes[count] = _hash(stem, glyphs, begin + _SHORT_STEM, begin + _LONG_STEM) & ~_FLAGS | DERIVED
                hashes[count + 1] = _hash(_ENDING, glyphs, at - _SHORT_STEM, at) & ~_FLAGS | DERIVED
                begins[count] = begin
                ends[count] = at
                begins[count + 1] = begin
                ends[count + 1] = at
                count += 2
    return Tokens(starts, hashes[:count], begins[:count], ends[:count], glyphs)


def origins(text: str, folds: Folds) -> Integers:
    """For each glyph of `text`, the position of the character that it came from."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    listed = np.minimum(codes, TABLE_SIZE - 1)
    return np.repeat(np.arange(len(text)), folds.starts[listed + 1] - folds.starts[listed])


@kernel
def _fold(buffer: bytes, folds: Folds) -> tuple[Indices, int]:
    glyphs = np.empty(len(buffer) + LONGEST_FOLD, np.uint32)
    at = size = n_texts = 0
    while True:
        at, size, ended = _fold_while_there_is_room(buffer, at, folds, glyphs, size)
        n_texts += ended
        if at == len(buffer):
            return glyphs[:size], n_texts
        larger = np.empty(2 * len(glyphs), np.uint32)
        for kept in range(size):
            larger[kept] = glyphs[kept]
        glyphs = larger


@kernel
def _fold_while_there_is_room(buffer: bytes, at: int, folds: Folds, glyphs: Indices, size: int) -> tuple[int, int, int]:
    n_texts = 0
    while at < len(buffer):
        byte = buffer[at]
        if byte < 0x80:
            glyphs[np.uint64(size)] = folds.glyphs[byte]
            at = at + 1
            size = size + 1
        elif byte == END_OF_TEXT:
            glyphs[size] = END << KIND_SHIFT
            at = at + 1
            size = size + 1
            n_texts = n_texts + 1
        elif size + LONGEST_FOLD + len(buffer) - at > len(glyphs):
            break
        else:
            length = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
            code = byte & (0x7F >> length)
            for following in range(at + 1, at + length):
                code = code << 6 | buffer[following] & 0x3F
            at += length
            if code >= TABLE_SIZE:
                glyphs[size] = (UNSPACED if code <= LAST_IDEOGRAPH else GAP) << KIND_SHIFT | code
                size += 1
                continue
            for part in range(folds.starts[code], folds.starts[code + 1]):
                _append_in_canonical_order(glyphs, size, folds.glyphs[part])
                size += 1
    return at, size, n_texts


@inlined
def _append_in_canonical_order(glyphs: Indices, size: int, glyph: np.uint32) -> None:
    """Marks typed in either order mean the same, so Unicode sorts them by combining class."""
    place = size
    rank = glyph >> CLASS_SHIFT & 0xFF
    while rank and place > max(0, size - _LONGEST_MARK_RUN) and glyphs[place - 1] >> CLASS_SHIFT & 0xFF > rank:
        glyphs[place] = glyphs[place - 1]
        place -= 1
    glyphs[place] = glyph


@inlined
def _kind(glyphs: Indices, at: int) -> np.int64:
    return np.int64(glyphs[np.uint64(at)] >> KIND_SHIFT)


@inlined
def _mix(value: np.uint64, more: Any) -> np.uint64:
    value = (value ^ np.uint64(more)) * _MULTIPLIER
    return value ^ value >> np.uint64(32)


@inlined
def _hash(value: np.uint64, glyphs: Indices, begin: int, end: int) -> np.uint64:
    for at in range(begin, end):
        value = _mix(value, glyphs[np.uint64(at)] & CODE_MASK)
    return value
