"""Put values into the cells of a worksheet's XML, leaving every other cell's bytes as they are."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any
from xml.sax.saxutils import escape

from topicset.errors import InputError
from topicset.files.cells import to_string
from topicset.files.workbook_writer import check_cell_length
from topicset.files.workbooks.sheet_xml import SheetXml, attribute, column_index, column_letters, with_attribute

# XML cannot hold these characters, so XLSX writes each as _xHHHH_, and likewise the _ of text that looks like that.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Cells = Mapping[int, Any]  # values by column


def xml_text(text: str) -> bytes:
    """A text as it is written in an element or a double-quoted attribute."""
    return escape(_NEEDS_CODE.sub(lambda match: f"_x{ord(match[0]):04X}_", text), {'"': "&quot;"}).encode()


def with_cells(sheet: SheetXml, rows: Mapping[int, Cells], header_row: int, first_added: int) -> Iterator[bytes]:
    """The sheet's XML in pieces, with cells set in rows that it has already.

    A cell before the column `first_added` keeps its style. An added cell has none, but in the header it takes that of
    the cell before it.
    """
    xml = sheet.xml
    closing = b"</%srow>" % sheet.prefix
    cell_tags = sheet.pattern(rb"""<{p}c(?=\s)[^>]*?\sr=["']([A-Z]+)[^>]*>""")
    copied_to = 0
    for row in sheet.pattern(rb"""<{p}row(?=\s)[^>]*?\sr=["'](\d+)[^>]*(?<!/)>""").finditer(xml):
        number = int(row[1])
        if values := rows.get(number):
            end = xml.index(closing, row.end())
            yield xml[copied_to : row.start()]
            yield with_attribute(row[0], b"spans", None)  # a hint of the row's extent, which is optional
            yield _row_with(xml[row.end() : end], values, number, number == header_row, first_added, sheet, cell_tags)
            copied_to = end
    yield xml[copied_to:]


def _row_with(
    content: bytes,
    values: Cells,
    row: int,
    is_header: bool,
    first_added: int,
    sheet: SheetXml,
    cell_tags: re.Pattern[bytes],
) -> bytes:
    """A row's XML with some cells set. It works back from the end, where the cells to set nearly always are."""
    prefix = sheet.prefix
    opening = b"<%sc" % prefix
    extensions_start = content.find(b"<%sextLst" % prefix, max(content.rfind(b"</%sc>" % prefix), 0))
    end = len(content) if extensions_start < 0 else extensions_start
    after = content[end:]
    cells = dict[int, bytes]()
    styles = dict[int, bytes | None]()
    first_set = min(values)
    start = end
    while (start := content.rfind(opening, 0, start)) >= 0:
        if (tag := cell_tags.match(content, start)) is None:
            continue  # another element whose name starts alike, such as color
        column = column_index(tag[1])
        if column < first_set and not is_header:
            break
        cells[column] = content[start:end]
        styles[column] = attribute(tag[0], b"s")
        end = start
    added_style = styles.get(first_added - 1) if is_header else None
    for column, value in values.items():
        reference = b"%s%d" % (column_letters(column), row)
        if b"<%sf" % prefix in cells.get(column, b"").partition(b"<%sis" % prefix)[0]:
            raise InputError(f"The cell {reference.decode()} holds a formula, which would be lost. Write .csv instead.")
        if isinstance(value, str):
            check_cell_length(value, row)
        cells[column] = _cell(prefix, reference, value, styles.get(column) if column < first_added else added_style)
    return content[:end] + b"".join(cells[column] for column in sorted(cells)) + after


def _cell(prefix: bytes, reference: bytes, value: Any, style: bytes | None) -> bytes:
    """A cell's XML. Text is inline, so it is never a formula, and the shared strings do not change."""
    opening = b'<%sc r="%s"%s' % (prefix, reference, b' s="%s"' % style if style else b"")
    if value is None or value == "":
        return opening + b"/>"
    if isinstance(value, bool):
        return b'%s t="b"><%sv>%d</%sv></%sc>' % (opening, prefix, value, prefix, prefix)
    if isinstance(value, int | float) and math.isfinite(value):
        return b"%s><%sv>%r</%sv></%sc>" % (opening, prefix, value, prefix, prefix)
    text = b'<%st xml:space="preserve">%s</%st>' % (prefix, xml_text(to_string(value)), prefix)
    return b'%s t="inlineStr"><%sis>%s</%sis></%sc>' % (opening, prefix, text, prefix, prefix)
