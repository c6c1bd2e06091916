"""Cut texts into words: UTF-8 bytes become folded glyphs, and glyphs become hashed tokens.

A token is one of
- a run of letters, digits and combining marks, with the signs of names such as C++ and C#;
- an emoji, a currency sign or another symbol;
- in a script without spaces, each character with its marks, and each pair of neighbouring characters.

Options add tokens that are derived from these.

A processor cannot predict where a word ends or how long it is, and each wrong guess costs as much as the word's own
work. So the steps are separate loops without such branches: a list grows by writing every item, and counting only
those that belong.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Indices, Integers
from topicset.core.simd import either
from topicset.features.text.characters import CODE_MASK, KIND_SHIFT, PUNCTUATION, SYMBOL, UNSPACED, FoldTable
from topicset.features.text.folding import fold
from topicset.features.text.word_bounds import word_bounds

Hashes = NDArray[np.uint64]

STEMS = 1  # the first 4 and 7 letters of a word, and the last 4 of a long one, for inflections and compounds
PAIRS = 2  # punctuation marks, and each pair of neighbouring tokens
DERIVED = np.uint64(1 << 63)  # this bit of the hash is set for stems and pairs
WORDLESS = np.uint64(1 << 62)  # and this one for punctuation and pairs, which do not show that a word is known
PAIR_FLAGS = DERIVED | WORDLESS

_NO_FLAG = np.uint64(0)
_SHORT_STEM = 4
_LONG_STEM = 7
_STRIDE = 4  # glyphs of a word that are hashed in one round
_SEED = np.uint64(0x243F6A8885A308D3)
_PAIR = np.uint64(1)
_BEGINNING = np.uint64(2)
_ENDING = np.uint64(3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Tokens(NamedTuple):
    """The tokens of some texts. Text i's begin at `starts[i]`.

    A word's token follows that of its pair with the word before, and is followed by its stems. Word w runs from glyph
    `begins[w]` up to glyph `ends[w]`.
    """

    starts: Integers
    hashes: Hashes
    begins: Indices
    ends: Indices


class _Words(NamedTuple):
    glyphs: Indices
    begins: Indices
    ends: Indices
    hashes: Hashes
    places: Indices  # among the tokens
    listed: Indices  # the words that a step still has to visit


def encode(texts: Sequence[str]) -> bytes:
    """The texts as the one buffer that `tokenize` reads."""
    return joined(encode_each(texts))


def encode_each(texts: Collection[str]) -> list[bytes]:
    """The first half of `encode`."""
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:  # half of a surrogate pair. Naming the handler for every text would take twice as long
        return [text.encode("utf-8", "surrogatepass") for text in texts]


def joined(encoded: list[bytes]) -> bytes:
    """The second half of `encode`."""
    return b"\xff".join([*encoded, b""])


@kernel
def tokenize(buffer: bytes, folds: FoldTable, options: int) -> Tokens:
    """The tokens of the texts that `encode` made `buffer` of."""
    glyphs, text_ends = fold(buffer, folds)
    n_glyphs = text_ends[-1] if len(text_ends) else 0
    begins, ends = word_bounds(glyphs, n_glyphs, PUNCTUATION if options & PAIRS else SYMBOL)
    n_words = len(begins)
    words = _Words(
        glyphs, begins, ends, np.empty(n_words, np.uint64), np.empty(n_words, np.uint32), np.empty(n_words, np.uint32)
    )
    starts = np.empty(len(text_ends) + 1, np.int64)
    hashes = np.empty(2 * n_glyphs, np.uint64)
    _hash_words(words, 2 * n_words > n_glyphs)
    n_stemmed = _add_words_and_pairs(words, text_ends, options, starts, hashes)
    _add_stems(words, n_stemmed, hashes)
    return Tokens(starts, hashes[: starts[-1]], begins, ends)


@in_place
def _hash_words(words: _Words, are_characters: bool) -> None:
    """Each round hashes a few more glyphs of the words that have any left; at first just one, if most have only one."""
    n_words = len(words.hashes)
    n_left = _hash_round(words, n_words, 0, 1) if are_characters else _hash_round(words, n_words, 0, _STRIDE)
    done = 1 if are_characters else _STRIDE
    while n_left:
        n_left = _hash_round(words, n_left, done, _STRIDE)
        done += _STRIDE


@inlined
def _hash_round(words: _Words, n_listed: int, done: int, stride: int) -> int:
    """Mix a whole stride into each listed word's hash, and keep the value as it was at the word's end.

    The first round takes every word. Lists those that go on, and returns how many.
    """
    n_left = 0
    for position in range(n_listed):
        word = words.listed[position] if done else np.uint32(position)
        begin = words.begins[word] + done
        length = words.ends[word] - begin
        value = kept = _mix_run(words.hashes[word] if done else _SEED, words.glyphs, begin, 1)
        for offset in range(1, stride):
            value = _mix_run(value, words.glyphs, begin + offset, 1)
            kept = either(offset < length, value, kept)
        words.hashes[word] = kept
        words.listed[np.uint64(n_left)] = word
        n_left += stride < length
    return n_left


@in_place
def _add_words_and_pairs(words: _Words, text_ends: Indices, options: int, starts: Integers, hashes: Hashes) -> int:
    """Leaves room for the stems, lists the words that have some, and returns how many they are."""
    has_pairs = options & PAIRS > 0
    has_stems = options & STEMS > 0
    word = count = n_stemmed = starts[0] = 0
    for text in range(len(text_ends)):
        previous = _SEED
        may_pair = False
        unspaced_end = np.int64(-1)
        while word < len(words.begins) and words.begins[np.uint64(word)] < text_ends[text]:
            begin = np.int64(words.begins[np.uint64(word)])
            end = np.int64(words.ends[np.uint64(word)])
            value = words.hashes[np.uint64(word)]
            kind = words.glyphs[np.uint64(begin)] >> KIND_SHIFT

            hashes[np.uint64(count)] = _mix(_mix(_PAIR, previous), value) | PAIR_FLAGS
            count += may_pair | (kind == UNSPACED) & (unspaced_end == begin)
            previous = value
            may_pair = has_pairs
            unspaced_end = end if kind == UNSPACED else np.int64(-1)

            hashes[np.uint64(count)] = value & ~PAIR_FLAGS | (WORDLESS if kind < SYMBOL else _NO_FLAG)
            words.places[np.uint64(word)] = count
            words.listed[np.uint64(n_stemmed)] = word
            length = int(end - begin) * has_stems
            n_stemmed += length >= _SHORT_STEM
            count += 1 + (length >= _SHORT_STEM) + 2 * (length >= _LONG_STEM)
            word += 1
        starts[text + 1] = count
    return n_stemmed


@in_place
def _add_stems(words: _Words, n_listed: int, hashes: Hashes) -> None:
    n_long = 0
    for position in range(n_listed):
        word = words.listed[position]
        stem = _mix_run(_BEGINNING, words.glyphs, words.begins[word], _SHORT_STEM)
        hashes[words.places[word] + np.uint32(1)] = stem & ~PAIR_FLAGS | DERIVED
        words.hashes[word] = stem
        words.listed[np.uint64(n_long)] = word
        n_long += words.begins[word] + _LONG_STEM <= words.ends[word]
    for position in range(n_long):
        word = words.listed[position]
        stem = _mix_run(words.hashes[word], words.glyphs, words.begins[word] + _SHORT_STEM, _LONG_STEM - _SHORT_STEM)
        ending = _mix_run(_ENDING, words.glyphs, words.ends[word] - _SHORT_STEM, _SHORT_STEM)
        hashes[words.places[word] + np.uint32(2)] = stem & ~PAIR_FLAGS | DERIVED
        hashes[words.places[word] + np.uint32(3)] = ending & ~PAIR_FLAGS | DERIVED


@inlined
def _mix(value: np.uint64, more: np.uint64) -> np.uint64:
    mixed = (value ^ more) * _MULTIPLIER
    return mixed ^ mixed >> np.uint64(32)


@inlined
def _mix_run(value: np.uint64, glyphs: Indices, begin: int, length: int) -> np.uint64:
    for offset in range(length):
        value = _mix(value, np.uint64(glyphs[np.uint64(begin + offset)] & CODE_MASK))
    return value
