"""Tell further header rows from documents. Survey tools put the questions, or their codes, under the first header."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from topicset.files.cells import MIXED, is_text, strings_of
from topicset.files.header_row import NUMBER_OR_DATE
from topicset.files.headers import header_of
from topicset.files.names import BODIES, TOPICS, words_of
from topicset.files.numbers import MISSING

_MOST_EXTRA_ROWS = 2
_SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 60
_CODE = re.compile(r"[A-Za-z_-]{0,8}\d\S{0,40}")  # such as Q1 or R_2x
_JSON_OBJECT = re.compile(r'\{\s*".*\}')


class _Column(NamedTuple):
    name: str
    cell: str  # in the row that may be a header
    below: list[str]


def count_extra_header_rows(table: pa.Table) -> int:
    """How many of a table's first rows are headers, and not documents."""
    sample = table.select(range(min(table.num_columns, _SAMPLE_COLUMNS)))[:_SAMPLE_ROWS]
    cells = {}
    for position, column in enumerate(sample.columns):
        if is_text(column) or column.type == MIXED:
            cells[position] = [cell.strip() for cell in strings_of(column).to_pylist()]
        elif column[:1].null_count:
            cells[position] = ["" if is_null else "0" for is_null in column.is_null().to_pylist()]
        else:  # the first row has a number, a date or a list, as the others do
            return 0
    header = header_of(sample)
    for n_rows in range(min(_MOST_EXTRA_ROWS, len(sample) - 1), 0, -1):
        rows = [
            [_Column(header[position], column[row], column[n_rows:]) for position, column in cells.items()]
            for row in range(n_rows)
        ]
        if _holds_objects(rows[-1]) or all(map(_is_header, rows)):
            return n_rows
    return 0


def _holds_objects(row: Sequence[_Column]) -> bool:
    """Whether most cells are JSON objects, and the cells below them are not."""
    filled = [column for column in row if column.cell]
    objects = [column for column in filled if _JSON_OBJECT.fullmatch(column.cell)]
    n_over_others = sum(bool(column.below[0]) and not _JSON_OBJECT.fullmatch(column.below[0]) for column in objects)
    are_alike = len({column.cell.partition(":")[0] for column in objects}) == 1
    return n_over_others > 1 and are_alike and 2 * len(objects) > len(filled)


def _is_header(row: Sequence[_Column]) -> bool:
    """Whether a row is a header: two signs, one of them strong, and no number or date where rows below have one."""
    numeric = [column for column in row if _all_match(NUMBER_OR_DATE, column.below)]
    if any(NUMBER_OR_DATE.fullmatch(column.cell) for column in numeric):
        return False
    coded = [column for column in row if _all_match(_CODE, column.below)]
    unusual = [column for column in row if not MISSING.fullmatch(column.cell) and column.cell not in column.below]
    strong = {
        column.cell
        for column in unusual
        if _repeats_name(column) or column in numeric or (column in coded and not re.search(r"\d", column.cell))
    }
    weak = {column.cell for column in unusual if _reads_like_a_name(column)} - strong
    lacks_an_id = any(not column.cell and all(column.below) for column in numeric + coded)
    n_strong = len(strong) + lacks_an_id
    return n_strong >= 1 and n_strong + len(weak) >= 2


def _all_match(pattern: re.Pattern[str], cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 and all(map(pattern.fullmatch, filled))


def _repeats_name(column: _Column) -> bool:
    name = "".join(words_of(column.name))
    return bool(name) and "".join(words_of(column.cell)) == name


def _reads_like_a_name(column: _Column) -> bool:
    """Whether a cell is like "Open-Ended Response", or is a question under a code with no questions below it."""
    words = words_of(column.cell)
    if 0 < len(words) <= 3 and words[-1] in BODIES | TOPICS and column.cell[0].isupper():
        return True
    is_question = column.cell.endswith("?") and not any(cell.endswith("?") for cell in column.below[:3])
    return is_question and _CODE.fullmatch(column.name) is not None
