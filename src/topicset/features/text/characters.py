"""What each Unicode character becomes before words are cut out: its folded form, and the kind of each part.

Folding is compatibility decomposition (NFKD) with case folding. Decomposed text needs no context to compute,
so a table can do it, and every folded character still knows where it came from.

The table is a file, written by scripts/character_table.py, because each Python knows another version of Unicode and a
model must tag alike on all of them. A character that is newer than the table counts as a space.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Indices, starts_of

# A folded character is one 32-bit "glyph": kind (3 bits), canonical combining class (8 bits), code point (21 bits).
GAP = 0
PUNCTUATION, SIGN, SYMBOL, UNSPACED, LETTER, MARK = range(2, 8)
KIND_SHIFT = 29
CLASS_SHIFT = 21
CODE_MASK = (1 << 21) - 1

UNICODE_VERSION = "14.0.0"
TABLE_FILE = Path(__file__).with_name("characters.npz")
TABLE_SIZE = 0x20000  # two planes; beyond them lie only rare ideographs, invisible tags and private use
LAST_IDEOGRAPH = 0x3FFFF
LONGEST_FOLD = 20  # U+FDFA becomes 18 characters


class FoldTable(NamedTuple):
    """Code point c folds to `glyphs[starts[c]:starts[c + 1]]`. An ASCII character c folds to `glyphs[c]`."""

    starts: Indices
    glyphs: Indices


@functools.cache
def folds() -> FoldTable:
    """The table of folded characters, read once."""
    with np.load(TABLE_FILE) as table:
        starts = starts_of(table["lengths"].astype(np.int64)).astype(np.uint32)
        return FoldTable(starts, np.cumsum(table["steps"], dtype=np.uint32))
