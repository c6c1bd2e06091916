"""Find which of a table's first rows is its header: there may be titles above it, or no header at all."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest

from topicset.files.names import BODIES, TITLES, TOPICS, is_familiar, last_word, words_of

Row = Sequence[str]

HEADER_WITHIN = 50  # rows
NUMBER_OR_DATE = re.compile(r"[-+$€£]?\d[-+\d.,:/ TZ]*(%|[AaPp][Mm]|UTC)?(?: GMT[-+]\d+)?")

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_YEAR = re.compile(r"(19|20)\d\d")
_ROLES = {*BODIES, *TITLES, *TOPICS, "id"}
_COLUMNS_COMPARED = 60


def find_header(rows: Sequence[Row], given: Collection[str]) -> int:
    """The position of the header. Titles above it have fewer filled cells than a usual row."""
    n_filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    counts = Counter(n for n in n_filled if n > 1) or Counter([1])
    usual = max(counts, key=lambda n: (counts[n], n))
    first_full = next((position for position, n in enumerate(n_filled) if n >= usual), 0)
    if first_full == 0:
        return 0

    def likeness(position: int) -> tuple[int, bool]:
        """How like a header a row is. One may lack a name, as over an index column, and so be shorter."""
        n_familiar = sum(is_familiar(cell, given) for cell in rows[position])
        adjoins = all(n_filled[position:first_full])
        if position == first_full:
            return n_familiar, True
        if n_filled[position] > 1:
            return n_familiar, adjoins and 3 * n_filled[position] >= 2 * usual and not rows[position][0].strip()
        return (n_familiar if adjoins else 0), False

    position = max(range(first_full + 1), key=likeness)
    top = position
    while top and n_filled[top - 1]:
        top -= 1
    if top < position and _is_second_header(rows[position], rows[position - 1]):
        return position - 1
    if top < position and _is_like_the_rows_below(rows[position:], position - top, given):
        return next((above for above in range(top, position) if any(map(_names_a_role, rows[above]))), top)
    return position


def is_data(row: Row) -> bool:
    """Whether the row that stands where a header should is a row of numbers. "0, 1, 2" is a header."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if not all(map(_NUMBER.fullmatch, cells)):
        return False
    counts_up = all(map(str.isdecimal, cells)) and cells == [str(int(cells[0]) + n) for n in range(len(cells))]
    return not counts_up


def _names_a_role(cell: str) -> bool:
    return len(words_of(cell)) <= 3 and last_word(cell) in _ROLES


def _is_second_header(row: Row, above: Row) -> bool:
    """Whether a row lists a survey's options under its questions. It is blank under the respondent's id."""
    names = [cell for cell in above if cell.strip()]
    has_id_or_question = last_word(above[0]) == "id" or any(cell.strip().endswith("?") for cell in names)
    return not row[0].strip() and bool(above[0].strip()) and len(names) > 1 and has_id_or_question


def _is_like_the_rows_below(rows: Sequence[Row], n_above: int, given: Collection[str]) -> bool:
    """Whether the first full row is data, as when only later rows fill the columns that have no name."""
    is_alike = False
    for cell, *column in zip_longest(*(row[:_COLUMNS_COMPARED] for row in rows), fillvalue=""):
        below = [other for other in column if other.strip()]
        if not cell.strip() or not below:
            continue
        is_number = NUMBER_OR_DATE.fullmatch(cell) is not None
        if cell in below[2:] and not is_number:
            is_alike = True
        elif is_familiar(cell, given) or _names_a_role(cell) or cell.endswith("?"):
            if n_above == 1 or not cell.endswith("?"):
                return False
        elif not is_number and all(map(NUMBER_OR_DATE.fullmatch, below)):
            return False
        elif len(cell.split()) >= (4 if n_above == 1 else 3):
            is_alike |= 2 * sum(len(other.split()) >= 3 for other in below) > len(below)
        elif n_above > 1 and not _YEAR.match(cell):
            is_alike |= _without_digits(cell) in map(_without_digits, below)
    return is_alike


def _without_digits(cell: str) -> str:
    return re.sub(r"\d", "0", cell)
