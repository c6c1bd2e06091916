"""Read columns of numbers as people write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import Doubles
from topicset.errors import InputError
from topicset.files.cells import strings_of

_DECORATION = r"[\s'’$€£¥%]"
_NEGATIVE = r"^(?:−(.+)|\(([\d.,]+)\)|([\d.,]+)-)$"  # with a true minus sign, or as accountants write it
MISSING = re.compile(r"(?i)^(|na|n/a|#[a-z/0]+[!?]?|nan|null|none|\?|-)$")
_EXPONENT = r"([eE][-+]?\d+)?$"
_WITH_POINT = rf"^[-+]?(([1-9]\d{{0,2}}(,\d{{3}})+|\d+)(\.\d*)?|\.\d+){_EXPONENT}"
_WITH_COMMA = rf"^[-+]?(([1-9]\d{{0,2}}(\.\d{{3}})+|\d+)(,\d*)?|,\d+){_EXPONENT}"
_MOSTLY = 0.8


def holds_numbers(column: pa.ChunkedArray) -> bool:
    """Whether most of the first filled cells are numbers. Reading the column then refuses those that are not."""
    if _is_numeric(column.type):
        return bool(column.null_count < len(column))
    cells = _cells(column[:2000]).drop_null()
    if _plain(cells) is not None:
        return len(cells) > 0
    cells = _bare(cells).drop_null()
    numeric = pc.or_(pc.match_substring_regex(cells, _WITH_POINT), pc.match_substring_regex(cells, _WITH_COMMA))
    return bool(len(cells) and pc.sum(numeric).as_py() >= _MOSTLY * len(cells))


def numbers_of(table: pa.Table, names: list[str], decimal_comma: bool) -> Doubles:
    """The named columns as a matrix, with NaN for empty cells.

    Each column has one decimal mark. Where it could be either, as in 1,234, the other columns decide, and failing
    them `decimal_comma`.
    """
    texts = {name: _cells(table[name]) for name in names if not _is_numeric(table[name].type)}
    plain = {name: values for name, cells in texts.items() if (values := _plain(cells)) is not None}
    written = {name: cells if name in plain else _bare(cells) for name, cells in texts.items()}
    marks = {name: _decimal_marks(name, cells, name in plain) for name, cells in written.items()}
    certain = {fitting for fitting in marks.values() if len(fitting) == 1}
    usual = certain.pop() if len(certain) == 1 else "," if decimal_comma else "."
    matrix = np.empty((table.num_rows, len(names)))
    for at, name in enumerate(names):
        cells = plain.get(name, table[name])
        if name in written:
            mark = usual if usual in marks[name] else marks[name]
            if mark == "," or name not in plain:
                cells = pc.replace_substring(pc.replace_substring(written[name], ",."[mark == ","], ""), ",", ".")
                cells = pc.ascii_ltrim(cells, "+")
        matrix[:, at] = cells.cast(pa.float64(), safe=False).to_numpy()
    return matrix


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = strings_of(column)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The values, if all are written as a program would write them. Arrow tells that far sooner than patterns do."""
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return values if pc.all(pc.is_finite(values), min_count=0).as_py() else None


def _bare(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), _DECORATION, "")
    cells = pc.replace_substring_regex(cells, _NEGATIVE, r"-\1\2\3")
    return pc.if_else(pc.match_substring_regex(cells, MISSING.pattern), None, cells)


def _decimal_marks(name: str, cells: pa.ChunkedArray, is_plain: bool) -> str:
    """The decimal marks under which every cell is a number."""
    if marks := "." * (is_plain or _all_match(cells, _WITH_POINT)) + "," * _all_match(cells, _WITH_COMMA):
        return marks
    fits = [pc.match_substring_regex(cells, pattern) for pattern in (_WITH_POINT, _WITH_COMMA)]
    row = pc.index(max(fits, key=lambda matches: pc.sum(matches).as_py()), False).as_py()
    raise InputError(f"the column {name!r} holds numbers, but has {cells[row].as_py()!r:.40} among them.")


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    """The wrong decimal mark nearly always fails in the first few cells."""
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:100], cells))
