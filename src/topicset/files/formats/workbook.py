"""Excel workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from topicset.core import limits
from topicset.files.cells import column_of, kinds_of, to_string
from topicset.files.header_row import HEADER_WITHIN, find_header, is_data
from topicset.files.headers import table_with_header
from topicset.files.names import is_familiar
from topicset.files.source import BLOCK, Batch, Source
from topicset.files.workbooks.number_formats import formatted_duration, formatted_number, is_code_format
from topicset.files.workbooks.package import SheetParts, number_formats, sheet_parts
from topicset.files.workbooks.sheet import Sheet
from topicset.files.workbooks.sheet_xml import Area, SheetXml, column_index

Grid = list[list[Any]]  # a sheet's rows from the first, each with all its columns. An empty cell is ""

_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,7})(\d{1,10})["'][^>]*+(?<!/)>""")
_DAMAGE = calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, UnicodeError


class _Markup(NamedTuple):
    """What a sheet's XML says that calamine does not report, or would read the sheet again for."""

    parts: SheetParts | None
    merged: list[Area]
    code_cells: list[tuple[int, int, str]]  # row, column and a format such as 00000
    unsaved_formulas: dict[tuple[int, int], str]


def read_workbook(source: Source) -> Iterator[Batch]:
    """The table in a workbook, as one batch. `source.sheet` then says where its cells are."""
    with source.seekable() as stream:
        try:
            _check_size(source, stream)
            stream.seek(0)
            grid = _chosen_sheet(source, calamine.CalamineWorkbook.from_filelike(stream))
            markup = _read_markup(stream, source.found["sheet"])
        except _DAMAGE as error:
            raise source.error(f"it is not a whole, unprotected XLSX workbook ({error}).") from None
        stream.seek(0)
        workbook = stream.read()
    source.header_row, first_row = _header_row(grid, source.given_names)
    rows = [number for number, row in enumerate(grid, 1) if number >= first_row and not _is_blank(row)]
    _write_out_codes(grid, markup.code_cells)
    _fill_merged_down(grid, markup.merged, source.header_row)

    cells = zip(*(grid[number - 1] for number in rows), strict=True) if rows else [()] * len(grid[0])
    header = [to_string(_value(cell)) for cell in grid[source.header_row - 1]] if source.header_row else None
    columns = {
        index: column
        for index, column in enumerate(cells)
        if (header and header[index]) or column.count("") < len(column)
    }
    names = _with_merged_names(header, markup.merged, source.header_row) if header else [""] * len(grid[0])
    table = table_with_header(list(map(_column, columns.values())), [names[index] for index in columns])
    if markup.parts is not None:
        indices = dict(zip(table.column_names, columns, strict=True))
        first_free = _first_free_column(columns, markup, source.header_row)
        durations = _durations(columns, rows)
        source.sheet = Sheet(
            workbook, markup.parts, source.header_row, rows, indices, first_free, durations, markup.unsaved_formulas
        )
    if unsaved := sorted({row for row, _ in markup.unsaved_formulas}):
        source.notices.add_rows("row", "Formulas with no saved result are read as empty, in", unsaved)
    yield Batch(table, row_numbers=np.array(rows, np.int64))


def sheet_names(path: Path) -> list[str]:
    """The names of a workbook's sheets. A file that is no workbook has none."""
    try:
        with path.open("rb") as stream:
            return calamine.CalamineWorkbook.from_filelike(stream).sheet_names
    except calamine.CalamineError:
        return []


def _read_markup(stream: IO[bytes], sheet_name: str) -> _Markup:
    with zipfile.ZipFile(stream) as archive:
        if (parts := sheet_parts(archive, sheet_name)) is None:
            return _Markup(None, [], [], {})
        xml = SheetXml(archive.read(parts.sheet))
        codes = {style: code for style, code in number_formats(archive, parts).items() if is_code_format(code)}
    code_cells = [(row, column, codes[style]) for row, column, style in xml.styled_cells(codes)]
    return _Markup(parts, xml.merged_areas(), code_cells, xml.unsaved_formulas())


def _header_row(grid: Grid, given_names: list[str]) -> tuple[int, int]:
    """The number of the header's row, which is 0 for a table of numbers alone; and that of the table's first row."""
    top = next((index for index, row in enumerate(grid) if not _is_blank(row)), 0)
    head = [[to_string(_value(cell)) for cell in row] for row in grid[top : top + HEADER_WITHIN]]
    index = find_header(head, given_names)
    number = top + index + 1
    return (0, number) if is_data(head[index]) else (number, number + 1)


def _is_blank(row: list[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _write_out_codes(grid: Grid, code_cells: list[tuple[int, int, str]]) -> None:
    """A postcode that is stored as 501 and shown as 00501 is the text 00501."""
    for row, column, code in code_cells:
        if 0 < row <= len(grid) and column < len(grid[0]) and type(value := grid[row - 1][column]) in (int, float):
            grid[row - 1][column] = formatted_number(value, code)


def _fill_merged_down(grid: Grid, merged: list[Area], header_row: int) -> None:
    """A cell that is merged over several rows belongs to each, though the file has its value in the first alone."""
    for area in merged:
        if header_row < area.top <= len(grid) and area.left < len(grid[0]):
            for row in grid[area.top : area.bottom]:
                row[area.left] = grid[area.top - 1][area.left]


def _with_merged_names(header: list[str], merged: list[Area], header_row: int) -> list[str]:
    """A name that is merged over several columns belongs to each."""
    names = list(header)
    for area in merged:
        if area.top == header_row:
            for column in range(area.left + 1, min(area.right + 1, len(names))):
                names[column] = names[area.left]
    return names


def _first_free_column(columns: Collection[int], markup: _Markup, header_row: int) -> int:
    merged = (area.right for area in markup.merged if area.bottom >= header_row)
    formulas = (column for row, column in markup.unsaved_formulas if row >= header_row)
    return 1 + max([*columns, *merged, *formulas], default=-1)


def _durations(columns: Mapping[int, Sequence[Any]], rows: list[int]) -> dict[tuple[int, int], datetime.timedelta]:
    return {
        (row, index): cell
        for index, column in columns.items()
        if datetime.timedelta in set(map(type, column))
        for row, cell in zip(rows, column, strict=True)
        if isinstance(cell, datetime.timedelta)
    }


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
                        letters.update(map(itemgetter(0), found))
                        last_row = max(last_row, *map(int, set(map(itemgetter(1), found))))
                    tail = block[-200:]
            if last_row * (1 + max(map(column_index, letters), default=0)) > limits.SHEET_CELLS:
                raise source.error(f"a sheet spans over {limits.SHEET_CELLS:,} cells, which is the limit. Use CSV.")


def _chosen_sheet(source: Source, workbook: calamine.CalamineWorkbook) -> Grid:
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
    return sheet.to_python(skip_empty_area=False, preserve_errors=True)


def _is_note(sheet: calamine.CalamineSheet, given: list[str]) -> bool:
    """Whether a sheet is only a note: one row, or a few lines in one column with no familiar header."""
    if sheet.width > 1 or sheet.height > HEADER_WITHIN:
        return sheet.height == 1
    return not any(is_familiar(to_string(cell), given) for [cell] in sheet.to_python())


def _value(cell: Any) -> Any:
    """A cell as a Python value. A workbook has no missing values or integers, only empty strings and floats."""
    kind = type(cell)
    if kind is str:
        return cell or None
    if kind is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if kind is datetime.timedelta:
        return formatted_duration(cell)
    return cell.value if kind is calamine.CellError else cell


def _column(cells: Sequence[Any]) -> pa.Array:
    values = list(map(_value, cells))
    kinds = kinds_of(values)
    if kinds == {datetime.date, datetime.datetime}:  # a time of midnight is read as a plain date
        midnight = datetime.time()
        values = [datetime.datetime.combine(day, midnight) if type(day) is datetime.date else day for day in values]
        return column_of(values, {datetime.datetime})
    return column_of(values, {float} if kinds == {int, float} else kinds)
