"""Topics given as yes or no for each: in a column each, in a map, or by position in a list."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import Flags
from topicset.errors import InputError
from topicset.files.cells import column_groups

Names = tuple[str, ...]

YES = ("1", "1.", "1.0", "true", "yes", "y", "x")
NO = ("0", "0.", "0.0", "false", "no", "n")
NOT_SCORED = ("-1", "-1.", "-1.0", "−1")
EMPTY = ("", "?", "na", "n/a", "#n/a", "nan", "null")
MARKS = YES + NO + NOT_SCORED + EMPTY

_FIRST_ROWS = 20  # which rule out most columns
_WITH_DECIMALS = r"^\+?(-?[01])([.,]0*)?(e[-+]?0+)?$"


def mark_columns(table: pa.Table, names: Sequence[str], marks: Sequence[str] = MARKS) -> list[str]:
    """The named columns whose every cell is one of `marks`."""
    names = [name for name in names if not pa.types.is_nested(table.schema.field(name).type)]
    for rows in table[:_FIRST_ROWS], table:
        only_marks = (np.asarray(found.all(axis=1)) for [found] in find_marks(rows, names, marks))
        names = list(compress(names, chain.from_iterable(only_marks)))
    return names


def check_marks(table: pa.Table, names: Sequence[str]) -> None:
    """Refuse a column that is one of marks but for a cell or so. Leaving it out would lose its topic."""
    names = [name for name in names if not pa.types.is_nested(table.schema.field(name).type)]
    for name in compress(names, _are_mostly_marks(table[:_FIRST_ROWS], names)):
        [[[is_yes], [is_no], [is_mark]]] = find_marks(table, [name], YES, NO, MARKS)
        odd = np.flatnonzero(~is_mark)
        if 0 < len(odd) <= max(int(np.count_nonzero(is_yes | is_no)) // 100, 1) and is_yes.any():
            raise InputError(
                f"the column {name!r:.50} marks a topic with 0 or 1, but has {table[name][odd[0]].as_py()!r:.40} among "
                "them. Correct that cell or remove its row; or name the topics' columns with --topics."
            )


def _are_mostly_marks(table: pa.Table, names: Sequence[str]) -> Iterator[bool]:
    for is_filled_mark, is_mark in find_marks(table, names, YES + NO, MARKS):
        yield from (is_filled_mark.sum(axis=1) >= 4) & ((~is_mark).sum(axis=1) <= 1)


def find_marks(table: pa.Table, names: Sequence[str], *kinds: Sequence[str]) -> Iterator[list[Flags]]:
    """For each group of the named columns, and each kind of mark: columns x rows, true where a cell is of that kind."""
    for group, cells in column_groups(table, names):
        marks = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        if not pc.all(pc.is_in(marks, pa.array(MARKS))).as_py():
            marks = pc.replace_substring_regex(pc.utf8_normalize(marks, "NFKC"), _WITH_DECIMALS, r"\1")
        yield [np.asarray(pc.is_in(marks, pa.array(kind))).reshape(len(group), len(table)) for kind in kinds]


def from_columns(table: pa.Table, names: Sequence[str]) -> list[Names | None]:
    """Each row's topics, from one column of marks for each topic."""
    yes, no, not_scored = map(np.vstack, zip(*find_marks(table, names, YES, NO, NOT_SCORED), strict=True))
    tagged = _is_tagged(yes.any(axis=0), no.any(axis=0), not_scored.any(axis=0))
    return [tuple(compress(names, row)) if is_tagged else None for row, is_tagged in zip(yes.T, tagged, strict=True)]


def from_marks(names: Sequence[str], marks: Sequence[str]) -> Names | None:
    """The topics that one row marks, or None if it is not tagged yet."""
    marks = [mark.lower() for mark in marks]
    has_yes, has_no, has_not_scored = (np.bool_(set(marks) & set(kind)) for kind in (YES, NO, NOT_SCORED))
    if not _is_tagged(has_yes, has_no, has_not_scored):
        return None
    return tuple(name for name, mark in zip(names, marks, strict=True) if mark in YES)


def are_mark_lists(lists: Collection[Names]) -> bool:
    """Whether lists are equally long and hold only marks, so that a position in them stands for a topic."""
    filled = [marks for marks in lists if marks]
    if not filled or len(filled[0]) < 2:
        return False
    digits = {*YES, *NO, *NOT_SCORED} - {"x", "y", "n"}
    return all(len(marks) == len(filled[0]) and digits.issuperset(map(str.lower, marks)) for marks in filled)


def _is_tagged(has_yes: Flags | np.bool_, has_no: Flags | np.bool_, has_not_scored: Flags | np.bool_) -> Flags:
    """Whether a row is tagged. Beside a 0, a -1 says that it is not fully scored; beside 1s alone, it means no."""
    return np.asarray((has_yes | has_no) & ~(has_no & has_not_scored))
