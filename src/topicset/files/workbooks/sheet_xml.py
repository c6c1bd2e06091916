"""Find rows and cells in a worksheet's XML by their bytes.

A parser would take several times as long as reading the sheet's values does, and writing its tree back would rename
the namespace prefixes that Excel's extensions refer to by name.
"""

import html
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

_SECTION_OR_COMMENT = re.compile(rb"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->", re.DOTALL)
_AREA = re.compile(rb"\$?([A-Z]+)\$?(\d+)(?::\$?([A-Z]+)\$?(\d+))?")


class Area(NamedTuple):
    """A rectangle of cells, edges included. Rows count from 1 and columns from 0, here and in all of this package."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, reference: bytes | None) -> "Area | None":
        """The area that a reference such as A1:C9 names, if it is one."""
        if (match := _AREA.fullmatch(reference or b"")) is None:
            return None
        left, top, right, bottom = match.groups()
        return cls(int(top), column_index(left), int(bottom or top), column_index(right or left))

    @property
    def reference(self) -> bytes:
        """The area as A1:C9."""
        return b"%s%d:%s%d" % (column_letters(self.left), self.top, column_letters(self.right), self.bottom)


class SheetXml:
    """A worksheet's XML, in which every row and cell states its place."""

    def __init__(self, xml: bytes) -> None:
        if b"<!" in xml:
            xml = _SECTION_OR_COMMENT.sub(_as_plain_text, xml)
        self.xml = xml
        self.prefix = prefix_of(xml, b"sheetData")
        if self.pattern(rb"""<{p}(?:c|row)(?:[/>]|\s(?!r=|[^>]*?\sr\s*=))""").search(xml):
            self.xml = self._with_places()

    def pattern(self, source: bytes) -> re.Pattern[bytes]:
        """A pattern in which {p} stands for the prefix of the sheet's elements."""
        return re.compile(source.replace(b"{p}", re.escape(self.prefix)), re.DOTALL)

    def styled_cells(self, styles: Collection[int]) -> Iterator[tuple[int, int, int]]:
        """The row, column and style of each cell that has one of these styles."""
        if not styles:
            return
        wanted = b"|".join(b"%d" % style for style in styles)
        cells = self.pattern(rb"""<{p}c(?=[^>]*?\ss=["'](%s)["'])[^>]*?\sr=["']([A-Z]+)(\d+)""" % wanted)
        for style, letters, row in cells.findall(self.xml):
            yield int(row), column_index(letters), int(style)
        if 0 in styles:
            for letters, row in self.pattern(rb"""<{p}c(?![^>]*?\ss=)[^>]*?\sr=["']([A-Z]+)(\d+)""").findall(self.xml):
                yield int(row), column_index(letters), 0

    def unsaved_formulas(self) -> dict[tuple[int, int], str]:
        """By row and column, the formulas that have no saved result, as when a program and not Excel wrote them."""
        formula = rb"<{p}f(?:\s[^>]*)?(?:/>|>([^<]*)</{p}f>)\s*(?:<{p}v\s*/>|<{p}v></{p}v>)?\s*</{p}c>"
        found = {}
        for match in self.pattern(formula).finditer(self.xml):
            opening = self.xml[self.xml.rfind(b"<%sc" % self.prefix, 0, match.start()) : match.start()]
            place = Area.of(attribute(opening, b"r"))
            if place and attribute(opening, b"t") != b"str":  # whose result is an empty text
                found[place.top, place.left] = "=" + html.unescape((match[1] or b"").decode())
        return found

    def merged_areas(self) -> list[Area]:
        """The areas of merged cells."""
        after_rows = max(self.xml.rfind(b"sheetData>"), 0)
        elements = self.pattern(rb"<{p}mergeCell\s[^>]*>").findall(self.xml, after_rows)
        return [area for element in elements if (area := Area.of(attribute(element, b"ref")))]

    def _with_places(self) -> bytes:
        """A row or cell may leave its place out if it follows the one before."""
        row = 0
        column = 0

        def placed(match: re.Match[bytes]) -> bytes:
            nonlocal row, column
            given = attribute(match[0], b"r")
            if match[1] == b"row":
                row = int(given) if given else row + 1
                column = -1
                return with_attribute(match[0], b"r", b"%d" % row)
            place = Area.of(given)
            column = place.left if place else column + 1
            return with_attribute(match[0], b"r", b"%s%d" % (column_letters(column), row))

        return self.pattern(rb"<{p}(row|c)(?=[\s/>])[^>]*>").sub(placed, self.xml)


def prefix_of(xml: bytes, element: bytes) -> bytes:
    """The namespace prefix, such as "x:", that a document gives an element. Most give none."""
    match = re.search(rb"<([\w.-]+:)?%s[\s/>]" % element, xml)
    return (match[1] or b"") if match else b""


def attribute(tag: bytes, name: bytes) -> bytes | None:
    """The value of an attribute in an opening tag."""
    match = _attribute_pattern(name).search(tag)
    return match[2] if match else None


def with_attribute(tag: bytes, name: bytes, value: bytes | None) -> bytes:
    """An opening tag with an attribute set, or removed for None."""
    written = b"" if value is None else b' %s="%s"' % (name, value)
    if match := _attribute_pattern(name).search(tag):
        return tag[: match.start()] + written + tag[match.end() :]
    end = len(tag) - (2 if tag.endswith(b"/>") else 1)
    return tag[:end] + written + tag[end:]


@cache
def column_index(letters: bytes) -> int:
    """0 for A, and 26 for AA."""
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(reversed(letters))) - 1


@cache
def column_letters(index: int) -> bytes:
    """A for 0, and AA for 26."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else b"") + bytes([ord("A") + last])


@cache
def _attribute_pattern(name: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"""\s%s\s*=\s*(["'])(.*?)\1""" % name)


def _as_plain_text(match: re.Match[bytes]) -> bytes:
    return (match[1] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")
