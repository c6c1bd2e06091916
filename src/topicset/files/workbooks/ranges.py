"""Stretch a sheet's ranges over added columns: its extent, its column widths, and the filter or table around its rows.

A filter or table sorts only its own columns, so one that was left as it was would part the rows from their tags.
"""

import html
import re
from typing import NamedTuple

from topicset.files.workbooks.cell_xml import xml_text
from topicset.files.workbooks.sheet_xml import Area, SheetXml, attribute, column_letters, prefix_of, with_attribute


class AddedColumns(NamedTuple):
    """Columns that are added side by side, to the right of a table."""

    first: int
    names: list[str]
    widths: list[int]  # in characters
    header_row: int

    @property
    def last(self) -> int:
        """The index of the last."""
        return self.first + len(self.names) - 1

    def adjoin(self, area: Area | None) -> bool:
        """Whether an area starts at the table's header and ends just before these columns."""
        return area is not None and area.top == self.header_row and area.right == self.first - 1


def stretched_sheet(sheet: SheetXml, added: AddedColumns) -> bytes:
    """The sheet's XML, with the added columns in its extent and its filter, visible, and wide enough."""
    xml = sheet.xml
    rows_start = xml.index(b"<%ssheetData" % sheet.prefix)
    rows_end = xml.rindex(b"</%ssheetData" % sheet.prefix)
    head = sheet.pattern(rb"<{p}dimension\s[^>]*>").sub(lambda tag: _covering(tag[0], added), xml[:rows_start])
    tail = _with_stretched_ranges(xml[rows_end:], sheet.prefix, added)
    return b"".join([_with_widths(head, sheet, added), memoryview(xml)[rows_start:rows_end], tail])


def stretched_table(xml: bytes, added: AddedColumns) -> bytes:
    """An Excel table's XML with the added columns, if it adjoins them. A query's table has columns set by the query."""
    prefix = prefix_of(xml, b"table")
    table = re.search(rb"<%stable\s[^>]*>" % prefix, xml)
    if table is None or not added.adjoin(Area.of(attribute(table[0], b"ref"))):
        return xml
    columns = re.findall(rb"<%stableColumn\s[^>]*>" % prefix, xml)
    taken = {html.unescape((attribute(column, b"name") or b"").decode()).casefold() for column in columns}
    is_ordinary = attribute(table[0], b"tableType") in (None, b"worksheet")
    if not is_ordinary or attribute(table[0], b"headerRowCount") == b"0" or taken & set(map(str.casefold, added.names)):
        return xml
    first_id = 1 + max(int(attribute(column, b"id") or 0) for column in columns)
    elements = b"".join(
        b'<%stableColumn id="%d" name="%s"/>' % (prefix, number, xml_text(name))
        for number, name in enumerate(added.names, first_id)
    )
    count = b"%d" % (len(columns) + len(added.names))
    closing = b"</%stableColumns>" % prefix
    xml = re.sub(rb"<%stableColumns\b[^>]*>" % prefix, lambda tag: with_attribute(tag[0], b"count", count), xml)
    return _with_stretched_ranges(xml.replace(closing, elements + closing), prefix, added)


def stretched_filter_name(xml: bytes, sheet_position: int, added: AddedColumns) -> bytes:
    """The workbook's XML, which repeats the range of each sheet's filter under a hidden name."""

    def stretched(match: re.Match[bytes]) -> bytes:
        tag, sheet, reference = match.groups()
        area = Area.of(reference)
        if area is None or not added.adjoin(area) or attribute(tag, b"localSheetId") != b"%d" % sheet_position:
            return match[0]
        corners = column_letters(area.left), area.top, column_letters(added.last), area.bottom
        return tag + sheet + b"$%s$%d:$%s$%d" % corners

    return re.sub(rb"(<[^<>]*_xlnm\._FilterDatabase[^<>]*>)([^<]*!)([^<!]*)", stretched, xml)


def _covering(tag: bytes, added: AddedColumns) -> bytes:
    if (area := Area.of(attribute(tag, b"ref"))) is None:
        return tag
    return with_attribute(tag, b"ref", area._replace(right=max(area.right, added.last)).reference)


def _with_stretched_ranges(xml: bytes, prefix: bytes, added: AddedColumns) -> bytes:
    def stretched(tag: re.Match[bytes]) -> bytes:
        return _covering(tag[0], added) if added.adjoin(Area.of(attribute(tag[0], b"ref"))) else tag[0]

    return re.sub(rb"<%s(?:table|autoFilter)\s[^>]*>" % prefix, stretched, xml)


def _with_widths(head: bytes, sheet: SheetXml, added: AddedColumns) -> bytes:
    """A `col` element covers a run of columns, counted from 1. The added ones are cut out of any that covers them."""
    prefix = sheet.prefix
    elements = {}
    for tag in sheet.pattern(rb"<{p}col\s[^>]*>").findall(head):
        element = tag.removesuffix(b">").removesuffix(b"/") + b"/>"
        first = int(attribute(tag, b"min") or 1)
        last = int(attribute(tag, b"max") or first)
        for start, end in (first, min(last, added.first)), (max(first, added.last + 2), last):
            if start <= end:
                elements[start] = with_attribute(with_attribute(element, b"min", b"%d" % start), b"max", b"%d" % end)
    for number, width in enumerate(added.widths, added.first + 1):
        elements[number] = b'<%scol min="%d" max="%d" width="%d" customWidth="1"/>' % (prefix, number, number, width)
    without = sheet.pattern(rb"<{p}cols\s*/>|<{p}cols[\s>].*</{p}cols>").sub(b"", head)
    return b"%s<%scols>%s</%scols>" % (without, prefix, b"".join(elements[start] for start in sorted(elements)), prefix)
