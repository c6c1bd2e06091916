"""Write a workbook back with columns added or replaced. Every part that this does not touch is copied byte for byte.

A library that loads a workbook and saves it again keeps only what it models, and drops the saved results of formulas.
"""

import posixpath
import re
import shutil
import zipfile
from collections.abc import Collection, Iterable, Mapping
from typing import IO, Any

import pyarrow as pa

from topicset.files.cells import values_of
from topicset.files.topics.flattening import flattened
from topicset.files.workbook_writer import check_extent, width_of
from topicset.files.workbooks.cell_xml import Cells, with_cells
from topicset.files.workbooks.package import related, relationships_of
from topicset.files.workbooks.ranges import AddedColumns, stretched_filter_name, stretched_sheet, stretched_table
from topicset.files.workbooks.sheet import Sheet
from topicset.files.workbooks.sheet_xml import SheetXml

_CONTENT_TYPES = "[Content_Types].xml"
_MAIN_TYPE = re.compile(rb"application/vnd\.[\w.-]+\.(?:sheet|template)(?:\.macroEnabled)?\.main\+xml")
_WITH_MACROS = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_WITHOUT_MACROS = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_MACRO_ENTRY = re.compile(rb"<(?:\w+:)?(?:Relationship|Override)\s[^>]*vbaProject[^>]*/>")


def write_patched(
    stream: IO[bytes],
    sheet: Sheet,
    table: pa.Table,
    *,
    replaced: Collection[str] = (),
    headers: Mapping[str, str] = {},
    macros: bool = False,
) -> None:
    """Write the sheet's workbook with the columns of `table` that the sheet lacks.

    Args:
        table: has a row for each of `sheet.rows`.
        replaced: columns of the sheet that take the table's values. An empty value leaves its cell as it is.
        headers: new headers for columns of the sheet.
        macros: whether the file is named .xlsm. Excel opens a workbook with macros under no other name.
    """
    added_names = [name for name in table.column_names if name not in sheet.columns]
    indices = {name: sheet.columns[name] for name in replaced}
    indices |= {name: index for index, name in enumerate(added_names, sheet.first_free_column)}
    check_extent(0, sheet.first_free_column + len(added_names))
    values = {name: values_of(flattened(table[name])) for name in indices}
    rows = _cells_by_row(sheet.rows, {indices[name]: cells for name, cells in values.items()})
    if sheet.header_row:
        renamed = {sheet.columns[name]: header for name, header in headers.items()}
        rows[sheet.header_row] = renamed | {indices[name]: name for name in added_names}

    with sheet.archive() as archive:
        parts = sheet.parts
        xml = SheetXml(archive.read(parts.sheet))
        changed = _for_file_name(archive, parts.workbook, macros)
        if added_names:
            widths = [width_of(name, values[name]) for name in added_names]
            added = AddedColumns(sheet.first_free_column, added_names, widths, sheet.header_row)
            xml.xml = stretched_sheet(xml, added)
            changed[parts.workbook] = [stretched_filter_name(archive.read(parts.workbook), parts.position, added)]
            changed |= {name: [stretched_table(archive.read(name), added)] for name in parts.tables}
        changed[parts.sheet] = with_cells(xml, rows, sheet.header_row, sheet.first_free_column)
        _copy(archive, stream, changed)


def has_macros(sheet: Sheet) -> bool:
    """Whether the sheet's workbook holds a VBA project."""
    with sheet.archive() as archive:
        return bool(related(archive, sheet.parts.workbook, "vbaProject"))


def _cells_by_row(row_numbers: list[int], columns: Mapping[int, list[Any]]) -> dict[int, Cells]:
    rows: dict[int, Cells] = {}
    for row, *values in zip(row_numbers, *columns.values(), strict=True):
        rows[row] = {column: value for column, value in zip(columns, values, strict=True) if value is not None}
    return rows


def _for_file_name(archive: zipfile.ZipFile, workbook: str, macros: bool) -> dict[str, Iterable[bytes] | None]:
    """The parts to change, or to leave out, for the package to be of the kind that its name says."""
    changed: dict[str, Iterable[bytes] | None] = {}
    if _CONTENT_TYPES not in archive.namelist():
        return changed
    types = _MAIN_TYPE.sub(_WITH_MACROS if macros else _WITHOUT_MACROS, archive.read(_CONTENT_TYPES))
    if not macros and related(archive, workbook, "vbaProject"):
        types = _MACRO_ENTRY.sub(b"", types)
        listing = relationships_of(workbook)
        changed[listing] = [_MACRO_ENTRY.sub(b"", archive.read(listing))]
        changed |= {name: None for name in archive.namelist() if posixpath.basename(name).startswith("vbaProject")}
    changed[_CONTENT_TYPES] = [types]
    return changed


def _copy(archive: zipfile.ZipFile, stream: IO[bytes], changed: Mapping[str, Iterable[bytes] | None]) -> None:
    with zipfile.ZipFile(stream, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            if name in changed and changed[name] is None:
                continue
            entry = zipfile.ZipInfo(name, archive.getinfo(name).date_time)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with copy.open(entry, "w") as target:
                if pieces := changed.get(name):
                    _write_in_blocks(target, pieces)
                else:
                    with archive.open(name) as part:
                        shutil.copyfileobj(part, target)


def _write_in_blocks(target: IO[bytes], pieces: Iterable[bytes]) -> None:
    """Each write to a zip has a cost of its own, and a sheet comes in several pieces for each row."""
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) > 1 << 20:
            target.write(block)
            block.clear()
    target.write(block)
