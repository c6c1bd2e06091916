"""Write a table as a new Excel workbook in which text stays text and dates stay dates."""

import datetime
import math
import re
from collections.abc import Iterable
from functools import cache
from typing import IO, Any

import pyarrow as pa

from topicset.errors import InputError
from topicset.files.cells import is_text, to_string, values_of
from topicset.files.headers import header_of
from topicset.files.scratch import scratch_folder
from topicset.files.topics.flattening import flattened

_ROWS = 1_048_576
_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_DATE_STYLES = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}
_NUMERAL = re.compile(r"(?=.{1,15}$)(?!-[0.]+$)-?(0|[1-9][0-9]*)(\.[0-9]+)?")  # that a number can show exactly
_OTHER_FORMATS = "Write .csv, .jsonl or .parquet instead."


def write_workbook(stream: IO[bytes], tables: Iterable[pa.Table], *, finds_numbers: bool = False) -> None:
    """Write batches of a table as the one sheet of a workbook, under a bold header.

    A CSV has only text. With `finds_numbers`, a column of numerals becomes numbers that show the same digits.
    """
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with scratch_folder() as scratch:
        workbook = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True})
        sheet = workbook.add_worksheet()
        styles = {kind: workbook.add_format({"num_format": style}) for kind, style in _DATE_STYLES.items()}
        with_decimals = cache(lambda n_decimals: workbook.add_format({"num_format": f"{0:.{n_decimals}f}"}))
        row = 0
        for table in tables:
            check_extent(1 + row + table.num_rows, table.num_columns)
            columns = [values_of(flattened(column)) for column in table.columns]
            if not row:
                _write_header(sheet, header_of(table), columns, workbook.add_format({"bold": True}))
            is_numeric = [finds_numbers and _holds_numerals(column) for column in table.columns]
            for record in zip(*columns, strict=True):
                row += 1
                for column, value in enumerate(record):
                    if is_numeric[column] and value:
                        sheet.write_number(row, column, float(value), with_decimals(len(value.partition(".")[2])))
                    else:
                        _write_cell(sheet, row, column, value, styles)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None


def check_extent(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too large for a sheet."""
    if n_rows > _ROWS or n_columns > _COLUMNS:
        raise InputError(f"XLSX holds at most {_ROWS:,} rows and {_COLUMNS:,} columns. {_OTHER_FORMATS}")


def check_cell_length(text: str, row_number: int) -> None:
    """Refuse a text that is too long for a cell. Excel counts UTF-16 units."""
    if len(text) > _CELL_LENGTH // 2 and len(text.encode("utf-16-le")) > 2 * _CELL_LENGTH:
        raise InputError(
            f"Row {row_number:,} of the output has a cell longer than the {_CELL_LENGTH:,} characters XLSX holds. "
            f"{_OTHER_FORMATS}"
        )


def width_of(name: str, values: list[Any]) -> int:
    """A column's width in characters, to suit its name and its first values."""
    return min(60, 2 + max(len(to_string(value)) for value in [name, *values[:50]]))


def _holds_numerals(column: pa.ChunkedArray) -> bool:
    return is_text(column) and all(map(_NUMERAL.fullmatch, filter(None, values_of(column))))


def _write_header(sheet: Any, names: list[str], columns: list[list[Any]], style: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, style)
    for column, (name, values) in enumerate(zip(names, columns, strict=True)):
        sheet.set_column(column, column, width_of(name, values))
        _write_text(sheet, 0, column, name)


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: dict[type, Any]) -> None:
    kind = type(value)
    if kind is bool:
        sheet.write_boolean(row, column, value)
    elif (kind is int and abs(value) < _EXACT_BELOW) or (kind is float and math.isfinite(value)):
        sheet.write_number(row, column, value)
    elif kind in styles and getattr(value, "tzinfo", None) is None and getattr(value, "year", 2000) > 1900:
        sheet.write_datetime(row, column, value, styles[kind])
    elif text := to_string(value):
        _write_text(sheet, row, column, text)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    check_cell_length(text, row + 1)
    sheet.write_string(row, column, text)
