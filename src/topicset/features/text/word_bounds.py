"""Find where words begin and end among glyphs, 64 at a time.

Each kind of glyph becomes a mask with a bit for each position, so that a rule such as "a letter after a letter" is a
shift and an AND.
"""

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Indices
from topicset.core.simd import BITS, at_least, list_bits, lowest_bit
from topicset.features.text.characters import CODE_MASK, KIND_SHIFT, LETTER, MARK, SIGN, SYMBOL

Mask = np.uint64

_ONE = Mask(1)
_FIRST_LETTER, _LAST_LETTER = b"az"


@kernel
def word_bounds(glyphs: Indices, n_glyphs: int, least_kind: int) -> tuple[Indices, Indices]:
    """Where each word begins, and where it ends. `glyphs` is from `fold`.

    A word is a run of letters, or one glyph of another kind from `least_kind` up. Marks go with the glyph before.
    """
    begins = np.empty(n_glyphs + BITS, np.uint32)
    ends = np.empty(n_glyphs + BITS, np.uint32)
    _join_signs(glyphs, n_glyphs)
    n_words = _list_bounds(glyphs, n_glyphs, least_kind, begins, ends)
    return begins[:n_words], ends[:n_words]


@in_place
def _list_bounds(glyphs: Indices, n_glyphs: int, least_kind: int, begins: Indices, ends: Indices) -> int:
    n_begun = n_ended = 0
    in_letters = in_words = Mask(0)
    for block in range(0, n_glyphs, BITS):
        marks = at_least(glyphs, block, MARK << KIND_SHIFT)
        letters = at_least(glyphs, block, LETTER << KIND_SHIFT) & ~marks
        bases = at_least(glyphs, block, least_kind << KIND_SHIFT) & ~marks
        in_letters, after_letters = _with_marks(letters, marks, in_letters)
        in_words, after_words = _with_marks(bases, marks, in_words)
        openings = bases & ~(letters & after_letters)
        n_begun = list_bits(openings, block, begins, n_begun)
        n_ended = list_bits(after_words & (openings | ~in_words), block, ends, n_ended)
    return n_begun


@inlined
def _with_marks(bases: Mask, marks: Mask, block_before: Mask) -> tuple[Mask, Mask]:
    """The bases with the marks that follow them; and the positions just after any of those."""
    carried = block_before >> Mask(BITS - 1)
    first_marks = (bases << _ONE | carried) & marks
    covered = bases | marks & ~(marks + first_marks)  # adding 1 to a run of ones clears it
    return covered, covered << _ONE | carried


@in_place
def _join_signs(glyphs: Indices, n_glyphs: int) -> None:
    """Make a name such as C++ or C# one word: its lone letter becomes a symbol, and its one or two signs marks."""
    for block in range(0, n_glyphs, BITS):
        signs = at_least(glyphs, block, SIGN << KIND_SHIFT) & ~at_least(glyphs, block, (SIGN + 1) << KIND_SHIFT)
        while signs:
            at = block + lowest_bit(signs)
            signs &= signs - _ONE
            if at and _is_lone_letter(glyphs, at - 1):
                sign = glyphs[at]
                glyphs[at - 1] = SYMBOL << KIND_SHIFT | glyphs[at - 1] & CODE_MASK
                glyphs[at] = MARK << KIND_SHIFT | sign & CODE_MASK
                if glyphs[at + 1] == sign:
                    glyphs[at + 1] = glyphs[at]


@inlined
def _is_lone_letter(glyphs: Indices, at: int) -> bool:
    if not _FIRST_LETTER <= glyphs[at] & CODE_MASK <= _LAST_LETTER:
        return False
    before = at - 1
    while before >= 0 and glyphs[before] >> KIND_SHIFT == MARK:
        before -= 1
    return before < 0 or glyphs[before] >> KIND_SHIFT != LETTER
