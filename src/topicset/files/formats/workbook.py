"""Excel workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from topicset.core import limits
from topicset.files.cells import column_of, kinds_of, to_string
from topicset.files.headers import table_with_header
from topicset.files.names import HEADER_WITHIN, find_header, is_data, is_familiar
from topicset.files.source import BLOCK, Batch, Source

_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,7})(\d{1,10})["'][^>]*+(?<!/)>""")


def read_workbook(source: Source) -> Iterator[Batch]:
    with source.seekable() as stream:
        try:
            _check_size(source, stream)
            stream.seek(0)
            cells = _chosen_sheet(source, calamine.CalamineWorkbook.from_filelike(stream))
        except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise source.error(f"it is not a whole, unprotected XLSX workbook ({error}).") from None
    top = next(number for number, row in enumerate(cells) if any(cell != "" for cell in row) or row is cells[-1])
    head = [[to_string(_value(cell)) for cell in row] for row in cells[: top + HEADER_WITHIN]]
    at = top + find_header(head[top:], source.given_names)
    source.header_row = 0 if is_data(head[at]) else at + 1
    header, start = (head[at], at + 1) if source.header_row else ([""] * len(head[at]), at)
    filled = [row for row in range(start, len(cells)) if any(to_string(cell).strip() for cell in cells[row])]
    rows = [cells[row] for row in filled]
    columns = [(name, [_value(row[position]) for row in rows]) for position, name in enumerate(header)]
    columns = [(name, values) for name, values in columns if name or any(value is not None for value in values)]
    table = table_with_header([_column(values) for _, values in columns], [name for name, _ in columns])
    yield Batch(table, row_numbers=np.array(filled, np.int64) + 1)


def sheet_names(path: Path) -> list[str]:
    """The names of a workbook's sheets. A file that is no workbook has none."""
    try:
        with path.open("rb") as stream:
            return calamine.CalamineWorkbook.from_filelike(stream).sheet_names
    except calamine.CalamineError:
        return []


def _check_size(source: Source, stream: IO[bytes]) -> None:
    """calamine allocates a sheet's whole rectangle and aborts the process if it cannot, so measure that first."""
    with zipfile.ZipFile(stream) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        source.check_expansion(unpacked)
        source.check_whole(unpacked)
        for name in archive.namelist():
            letters = set[bytes]()
            last_row = 0
            tail = b""
            with archive.open(name) as part:
                while block := part.read(BLOCK):
                    if found := _FILLED_CELL.findall(tail + block):
                        letters.update(column for column, _ in found)
                        last_row = max(last_row, *(int(row) for _, row in found))
                    tail = block[-200:]
            widths = (sum((code - 64) * 26**place for place, code in enumerate(column[::-1])) for column in letters)
            if last_row * max(widths, default=0) > limits.SHEET_CELLS:
                raise source.error(f"a sheet spans over {limits.SHEET_CELLS:,} cells, which is the limit. Use CSV.")


def _chosen_sheet(source: Source, workbook: calamine.CalamineWorkbook) -> list[list[Any]]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    if (wanted := source.options.sheet) is None:
        names = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    elif not (names := [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]):
        raise source.error(f"it has no sheet {wanted!r}. Its sheets are: {', '.join(sheet.name for sheet in sheets)}.")
    filled = {
        name: sheet for name in names if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height
    }
    tables = {name: sheet for name, sheet in filled.items() if not _is_note(sheet, source.given_names)} or filled
    if len(tables) > 1:
        raise source.error(f"several sheets have data: {', '.join(tables)}. Choose one with --sheet.")
    if not tables:
        raise source.error("it is empty.")
    [(source.found["sheet"], sheet)] = tables.items()
    return sheet.to_python(skip_empty_area=False)


def _is_note(sheet: calamine.CalamineSheet, given: list[str]) -> bool:
    """One row; or a few lines in one column, with no familiar header."""
    if sheet.width > 1 or sheet.height > HEADER_WITHIN:
        return sheet.height == 1
    return not any(is_familiar(to_string(cell), given) for [cell] in sheet.to_python())


def _value(cell: Any) -> Any:
    """A workbook has no missing values and no integers, only empty strings and floats."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _column(values: list[Any]) -> pa.Array:
    kinds = kinds_of(values)
    if kinds == {datetime.date, datetime.datetime}:  # a time of midnight is read as a plain date
        midnight = datetime.time()
        values = [datetime.datetime.combine(day, midnight) if type(day) is datetime.date else day for day in values]
        return column_of(values, {datetime.datetime})
    return column_of(values, {float} if kinds == {int, float} else kinds)
