"""Find the parts of an XLSX package, which is a zip of XML files that name each other in relationships."""

import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

# The formats that a file may use without spelling them out, other than dates and those that depend on the locale.
_BUILT_IN_FORMATS = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "37": "#,##0 ;(#,##0)",
    "38": "#,##0 ;(#,##0)",
    "39": "#,##0.00;(#,##0.00)",
    "40": "#,##0.00;(#,##0.00)",
    "46": "[h]:mm:ss",
}


class SheetParts(NamedTuple):
    """The names in the zip of the parts that bear on one worksheet."""

    workbook: str
    sheet: str
    position: int  # of the sheet among the workbook's
    styles: str | None
    tables: list[str]


def sheet_parts(archive: zipfile.ZipFile, sheet_name: str) -> SheetParts | None:
    """The parts of a named sheet. None if the zip is another kind of spreadsheet, such as XLSB or ODS."""
    workbook = next(iter(related(archive, "", "officeDocument").values()), "")
    if not workbook.lower().endswith(".xml"):
        return None
    worksheets = related(archive, workbook, "worksheet")
    styles = next(iter(related(archive, workbook, "styles").values()), None)
    for position, element in enumerate(_parsed(archive, workbook).iterfind("{*}sheets/{*}sheet")):
        relationship = next((value for key, value in element.attrib.items() if key.endswith("}id")), "")
        if element.get("name") == sheet_name and (sheet := worksheets.get(relationship)):
            return SheetParts(workbook, sheet, position, styles, list(related(archive, sheet, "table").values()))
    return None


def number_formats(archive: zipfile.ZipFile, parts: SheetParts) -> dict[int, str]:
    """The number format of each cell style that has one, by the style's index."""
    if parts.styles is None:
        return {}
    styles = _parsed(archive, parts.styles)
    codes = dict(_BUILT_IN_FORMATS)
    for element in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[element.get("numFmtId", "")] = element.get("formatCode", "")
    used = (codes.get(style.get("numFmtId", "0")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {index: code for index, code in enumerate(used) if code}


def relationships_of(part: str) -> str:
    """The name of the part that lists what `part` refers to. The package itself is the part ""."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def related(archive: zipfile.ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that `part` refers to, by the relationship's id. Parts' names ignore case."""
    names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    listing = names.get(relationships_of(part.replace("\\", "/")).lower())
    found = {}
    for element in _parsed(archive, listing) if listing else ():
        target = posixpath.join("/", posixpath.dirname(part.replace("\\", "/")), unquote(element.get("Target", "")))
        name = names.get(posixpath.normpath(target).lstrip("/").lower())
        if name and element.get("Type", "").endswith(f"/{kind}"):
            found[element.get("Id", "")] = name
    return found


def _parsed(archive: zipfile.ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(part))
