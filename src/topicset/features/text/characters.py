"""What each Unicode character becomes before words are cut out: its folded form, and the kind of each part.

Folding is compatibility decomposition (NFKD) with case folding. Decomposed text needs no context to compute,
so a table can do it, and every folded character still knows where it came from.
"""

import functools
import unicodedata
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Indices, starts_of

# A folded character is one 32-bit "glyph": kind (3 bits), canonical combining class (8 bits), code point (21 bits).
GAP, END, PUNCTUATION, SIGN, SYMBOL, UNSPACED, LETTER, MARK = range(8)
KIND_SHIFT = 29
CLASS_SHIFT = 21
CODE_MASK = (1 << 21) - 1

TABLE_SIZE = 0x20000  # two planes; beyond them lie only rare ideographs, invisible tags and private use
LAST_IDEOGRAPH = 0x3FFFF
LONGEST_FOLD = 20  # U+FDFA becomes 18 characters

_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x3005, 0x312F),  # kana, Bopomofo
    (0x31F0, 0x31FF),  # small katakana
    (0x3400, 0xA48F),  # ideographs, Yi
    (0xF900, 0xFAFF),  # compatibility ideographs
)
_KIND_OF_CATEGORY = {
    **dict.fromkeys(("Lu", "Ll", "Lt", "Lm", "Lo", "Nd", "Nl", "No"), LETTER),
    **dict.fromkeys(("Mn", "Mc", "Me"), MARK),
    **dict.fromkeys(("So", "Sc"), SYMBOL),
    **dict.fromkeys(("Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm"), PUNCTUATION),
}
_KIND_OF_CHARACTER = {"+": SIGN, "#": SIGN, "\ufffd": GAP}
_STAND_INS = {"\u200b": " ", "‘": "'", "’": "'", "“": '"', "”": '"'}  # for the zero-width space and curly quotes
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)


class Folds(NamedTuple):
    """Code point c folds to `glyphs[starts[c]:starts[c + 1]]`. An ASCII character c folds to `glyphs[c]`."""

    starts: Indices
    glyphs: Indices


@functools.cache
def folds() -> Folds:
    characters = list(np.arange(TABLE_SIZE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass"))
    categories = list(map(unicodedata.category, characters))
    folded = _folded(characters, categories)

    kinds = np.fromiter(map(_KIND_OF_CATEGORY.get, categories, repeat(GAP)), np.uint32)
    for first, last in _UNSPACED_SCRIPTS:
        script = kinds[first : last + 1]
        script[script == LETTER] = UNSPACED
    for character, kind in _KIND_OF_CHARACTER.items():
        kinds[ord(character)] = kind
    classes = np.fromiter(map(unicodedata.combining, characters), np.uint32)

    codes = np.minimum(np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32), TABLE_SIZE - 1)
    glyphs = kinds[codes] << KIND_SHIFT | classes[codes] << CLASS_SHIFT | codes
    return Folds(starts_of(np.fromiter(map(len, folded), np.int64)).astype(np.uint32), glyphs)


def _folded(characters: list[str], categories: list[str]) -> list[str]:
    """All are folded in one string, which is quicker. A null keeps them apart."""
    decomposed = unicodedata.normalize("NFKD", "\0".join(characters[1:]))
    folded = ["\0", *unicodedata.normalize("NFKD", decomposed.casefold()).split("\0")]
    for code in compress(range(TABLE_SIZE), map({"Cf", "Pi", "Pf", "So"}.__contains__, categories)):
        character = characters[code]
        category = categories[code]
        if category != "So":  # soft hyphens, joiners and direction marks are invisible
            folded[code] = _STAND_INS.get(character, "" if category == "Cf" else character)
        elif folded[code] != character:  # "™" must not join the word before it
            folded[code] = f" {folded[code]} "
    for selector in _VARIATION_SELECTORS:
        folded[selector] = ""
    return folded
