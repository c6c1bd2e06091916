"""The place of a table in its workbook, and its cells as the workbook shows them."""

import datetime
import io
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from topicset.files.cells import TEXT, column_of, kinds_of, to_string, values_of
from topicset.files.workbooks.number_formats import formatted_duration, formatted_number, is_shown_format, plain_number
from topicset.files.workbooks.package import SheetParts, number_formats
from topicset.files.workbooks.sheet_xml import SheetXml


@dataclass
class Sheet:
    """The worksheet that a table was read from."""

    workbook: bytes  # the whole file
    parts: SheetParts
    header_row: int  # 0 if it has none
    rows: list[int]  # the number of each row under the header that is not blank
    columns: dict[str, int]  # the index in the sheet of each of the table's columns
    first_free_column: int
    durations: dict[tuple[int, int], datetime.timedelta]  # by row and column. The table has them as text
    unsaved_formulas: dict[tuple[int, int], str]  # the table has empty cells for these

    def archive(self) -> zipfile.ZipFile:
        """Open the workbook's package."""
        return zipfile.ZipFile(io.BytesIO(self.workbook))

    def with_formulas(self, table: pa.Table) -> pa.Table:
        """The table, with the text of each formula that has no saved result. It must have all of `rows`."""
        positions = {row: position for position, row in enumerate(self.rows)}
        formulas = defaultdict[int, dict[int, str]](dict)
        for (row, column), formula in self.unsaved_formulas.items():
            if row in positions:
                formulas[column][positions[row]] = formula
        replaced = {}
        for name, column in self.columns.items():
            if column in formulas:
                values = [
                    formulas[column].get(position, value) for position, value in enumerate(values_of(table[name]))
                ]
                replaced[name] = column_of(values, kinds_of(values))
        return _with_replaced(table, replaced)

    def as_shown(self, table: pa.Table) -> pa.Table:
        """The table, with its numbers as the text that their formats show. It must have all of `rows`."""
        with self.archive() as archive:
            codes = {
                style: code for style, code in number_formats(archive, self.parts).items() if is_shown_format(code)
            }
            styled = SheetXml(archive.read(self.parts.sheet)).styled_cells(codes) if codes else ()
        formats = defaultdict[int, dict[int, str]](dict)
        for row, column, style in styled:
            formats[column][row] = codes[style]
        replaced = {}
        for name, column in self.columns.items():
            if column in formats or table[name].type not in (TEXT, pa.int64()):
                cells = zip(self.rows, values_of(table[name]), strict=True)
                shown = [
                    _shown(self.durations.get((row, column), value), formats[column].get(row)) for row, value in cells
                ]
                replaced[name] = pa.array(shown, TEXT)
        return _with_replaced(table, replaced)


def _with_replaced(table: pa.Table, replaced: dict[str, pa.Array]) -> pa.Table:
    columns = [replaced.get(name, column) for name, column in zip(table.column_names, table.columns, strict=True)]
    return pa.table(columns, table.column_names, metadata=table.schema.metadata)


def _shown(value: Any, code: str | None) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return formatted_number(value, code) if code else plain_number(value)
    if isinstance(value, datetime.timedelta):
        return formatted_duration(value, code) if code else formatted_duration(value)
    return to_string(value)
