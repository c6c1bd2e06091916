"""Write the tokenizer's table of characters. Run it with Python 3.11, whose Unicode version the table follows.

    python -m scripts.character_table

Stored models depend on every entry, so another table needs another model format.
"""

import sys
import unicodedata

import numpy as np

from topicset.features.text.characters import (
    CLASS_SHIFT,
    GAP,
    KIND_SHIFT,
    LETTER,
    MARK,
    PUNCTUATION,
    SIGN,
    SYMBOL,
    TABLE_FILE,
    TABLE_SIZE,
    UNICODE_VERSION,
    UNSPACED,
)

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


def folded(character: str) -> str:
    """The characters that the tokenizer sees in place of this one."""
    category = unicodedata.category(character)
    if character in _STAND_INS:
        return _STAND_INS[character]
    if category == "Cf" or ord(character) in _VARIATION_SELECTORS:  # invisible, as are soft hyphens and joiners
        return ""
    if category in ("Pi", "Pf"):
        return character
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    if category == "So" and parts != character:  # "™" must not join the word before it
        return f" {parts} "
    return parts


def glyph(character: str) -> int:
    """A folded character's kind, combining class and code point, as one number."""
    code = min(ord(character), TABLE_SIZE - 1)
    character = chr(code)
    kind = _KIND_OF_CATEGORY.get(unicodedata.category(character), GAP)
    if kind == LETTER and any(first <= code <= last for first, last in _UNSPACED_SCRIPTS):
        kind = UNSPACED
    kind = _KIND_OF_CHARACTER.get(character, kind)
    return kind << KIND_SHIFT | unicodedata.combining(character) << CLASS_SHIFT | code


def table() -> dict[str, np.ndarray]:
    """How many glyphs each code point folds to, and each glyph's difference from the last, which compresses well."""
    folds = [folded(chr(code)) for code in range(TABLE_SIZE)]
    glyphs = np.array([glyph(character) for character in "".join(folds)], np.uint32)
    return {"lengths": np.array(list(map(len, folds)), np.uint8), "steps": np.diff(glyphs, prepend=np.uint32(0))}


if __name__ == "__main__":
    if unicodedata.unidata_version != UNICODE_VERSION:
        sys.exit(f"This Python has Unicode {unicodedata.unidata_version}, and the table needs {UNICODE_VERSION}.")
    np.savez_compressed(TABLE_FILE, **table())
