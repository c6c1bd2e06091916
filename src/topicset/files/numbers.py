"""Read columns of numbers as people write them."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import Doubles, Flags
from topicset.errors import InputError
from topicset.files.cells import column_groups

MISSING = re.compile(r"(?i)^(|na|n/a|#[a-z/0]+[!?]?|nan|null|none|\?|-)$")

_DECORATION = r"[\s'’$€£¥%]"
_NEGATIVE = r"^(?:−(.+)|\(([\d.,]+)\)|([\d.,]+)-)$"  # with a true minus sign, or as accountants write it
_EXPONENT = r"([eE][-+]?\d+)?$"
_WITH_POINT = rf"^[-+]?(([1-9]\d{{0,2}}(,\d{{3}})+|\d+)(\.\d*)?|\.\d+){_EXPONENT}"
_WITH_COMMA = rf"^[-+]?(([1-9]\d{{0,2}}(\.\d{{3}})+|\d+)(,\d*)?|,\d+){_EXPONENT}"
_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_MOSTLY = 0.8
_SAMPLE = 2000  # rows
_FIRST_ROWS = 100  # in which the wrong decimal mark nearly always fails


class _Written(NamedTuple):
    """Some columns of numbers that are written as text."""

    names: Sequence[str]
    cells: pa.Array  # one column after another, without currency signs and the like. Null where missing
    values: pa.Array | None  # if every cell is as a program would write it

    def by_column(self, flags: pa.Array) -> Flags:
        return np.asarray(flags).reshape(len(self.names), len(flags) // len(self.names))

    def fit(self, pattern: str) -> Flags:
        """For each column, whether all its filled cells match."""
        if len(self.names) == 1 and not pc.all(_match(self.cells[:_FIRST_ROWS], pattern), min_count=0).as_py():
            return np.array([False])
        return np.asarray(self.by_column(_match(self.cells, pattern)).all(axis=1))


def numeric_columns(table: pa.Table, names: Sequence[str], share: float = _MOSTLY) -> list[str]:
    """The columns in which that share of the first filled cells are numbers. Reading refuses the other cells."""
    typed, as_text = _by_type(table, names)
    numeric = {name for name in typed if table[name].null_count < len(table)}
    as_text = [name for name in as_text if not pa.types.is_nested(table.schema.field(name).type)]
    for group, cells in column_groups(table[:_SAMPLE], as_text):
        written = _written(group, cells)
        n_filled = written.by_column(written.cells.is_valid()).sum(axis=1)
        n_numbers = n_filled
        if written.values is None:
            is_number = pc.match_substring_regex(written.cells, f"{_WITH_POINT}|{_WITH_COMMA}").fill_null(False)
            n_numbers = written.by_column(is_number).sum(axis=1)
        numeric.update(compress(group, (n_filled > 0) & (n_numbers >= share * n_filled)))
    return [name for name in names if name in numeric]


def numbers_of(table: pa.Table, names: list[str], decimal_comma: bool) -> Doubles:
    """The named columns as a matrix, with NaN for empty cells.

    Each column has one decimal mark. Where it could be either, as in 1,234, the other columns decide, and failing
    them `decimal_comma`.
    """
    matrix = np.empty((len(table), len(names)))
    positions = {name: position for position, name in enumerate(names)}
    typed, as_text = _by_type(table, names)
    flags = {name for name in as_text if pa.types.is_boolean(table[name].type)}
    as_text = [name for name in as_text if name not in flags]
    for name in [*typed, *flags]:
        matrix[:, positions[name]] = _typed_values(table[name])

    groups = [_written(group, cells) for group, cells in column_groups(table, as_text)]
    for written, has_comma in zip(groups, _decimal_commas(groups, decimal_comma), strict=True):
        values = written.values
        if values is None or has_comma.any():
            without_points = pc.replace_substring(pc.replace_substring(written.cells, ".", ""), ",", ".")
            cells = pc.if_else(
                has_comma.repeat(len(table)), without_points, pc.replace_substring(written.cells, ",", "")
            )
            values = pc.ascii_ltrim(cells, "+").cast(pa.float64(), safe=False)
        by_column = values.to_numpy(zero_copy_only=False).reshape(len(written.names), len(table))
        matrix[:, [positions[name] for name in written.names]] = by_column.T
    return matrix


def _by_type(table: pa.Table, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that Arrow holds as numbers, and the others."""
    types = dict(zip(table.column_names, table.schema.types, strict=True))
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration, pa.types.is_time
    numeric = {kind for kind in set(types.values()) if any(check(kind) for check in checks)}
    return [name for name in names if types[name] in numeric], [name for name in names if types[name] not in numeric]


def _typed_values(column: pa.ChunkedArray) -> Doubles:
    """A duration, or a time of day, is its seconds."""
    if not pa.types.is_temporal(column.type):
        return np.asarray(column.cast(pa.float64(), safe=False))
    ticks = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return _typed_values(ticks) / _TICKS_PER_SECOND[column.type.unit]


def _written(names: Sequence[str], cells: pa.Array) -> _Written:
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    if (values := _plain_values(cells)) is None:
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), _DECORATION, "")
        cells = pc.replace_substring_regex(cells, _NEGATIVE, r"-\1\2\3")
        cells = pc.if_else(pc.match_substring_regex(cells, MISSING.pattern), None, cells)
    return _Written(names, cells, values)


def _plain_values(cells: pa.Array) -> pa.Array | None:
    """The values, if all are written as a program would write them. Arrow tells that far sooner than patterns do."""
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return values if pc.all(pc.is_finite(values), min_count=0).as_py() else None


def _decimal_commas(groups: list[_Written], by_default: bool) -> list[Flags]:
    """For each column of each group, whether its decimal mark is a comma."""
    if not by_default and all(written.values is not None for written in groups):
        return [np.zeros(len(written.names), np.bool_) for written in groups]
    fits = [_fitting_marks(written) for written in groups]
    some_need_point = any((point & ~comma).any() for point, comma in fits)
    some_need_comma = any((comma & ~point).any() for point, comma in fits)
    usual_is_comma = by_default if some_need_point == some_need_comma else some_need_comma
    return [comma if usual_is_comma else ~point for point, comma in fits]


def _fitting_marks(written: _Written) -> tuple[Flags, Flags]:
    """For each column, whether every cell is a number with a decimal point; and with a decimal comma."""
    point = written.fit(_WITH_POINT) if written.values is None else np.ones(len(written.names), np.bool_)
    comma = written.fit(_WITH_COMMA)
    for column in np.flatnonzero(~point & ~comma).tolist():
        matches = [written.by_column(_match(written.cells, pattern))[column] for pattern in (_WITH_POINT, _WITH_COMMA)]
        row = int(max(matches, key=np.count_nonzero).argmin())
        cell = written.cells[column * len(matches[0]) + row].as_py()
        raise InputError(f"the column {written.names[column]!r} holds numbers, but has {cell!r:.40} among them.")
    return point, comma


def _match(cells: pa.Array, pattern: str) -> pa.Array:
    """Whether each cell matches a pattern, or is missing."""
    return pc.match_substring_regex(cells, pattern).fill_null(True)
