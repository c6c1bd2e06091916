"""Read a cell of text that holds a list or an object, as JSON, Python, NumPy, R or PostgreSQL prints it."""

import ast
import json
import re
import warnings
from typing import Any

from topicset.errors import InputError
from topicset.files.cells import to_string
from topicset.files.topics.marks import Names
from topicset.files.topics.objects import names_in

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_LIST = re.compile(rf"(?:[\[({{]|c\()\s*+(?:{_QUOTED}\s*+,?\s*+)*+[\])}}]|set\(\)|character\(0\)")
_OBJECT = re.compile(rf"[\[\s]*+\{{\s*+(?:{_QUOTED}|\d+)\s*+:")
_BRACED_ITEM = rf"""{_QUOTED}|[^{{}}",\s][^{{}}",]*+"""
_BRACED_LIST = re.compile(rf"\{{\s*+(?:(?:{_BRACED_ITEM})\s*+,?\s*+)++\}}")
_BRACKETED = re.compile(r"(?:\[[^\[\]]*+\][\s,;]*+)++")
_NUMBER = re.compile(r"-?\d+\.?\d*(e[-+]\d+)?|True|False")
_NUMPY_SYNTAX = re.compile(rf"({_QUOTED})|\barray\(|,\s*dtype=\w+\)|(?<=\}})(\s+)(?=\{{)")
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")


def parse_cell(cell: str, *, strict: bool) -> Names | str | None:
    """The names in a list or an object, or None if it says "not tagged yet". Other text is returned, to be split.

    If `strict`, text that starts like an object must be one.
    """
    if not cell.startswith(("[", "(", "{", "c(", "set(", "character(")):
        return cell
    if "np." in cell and not _QUOTED_LIST.fullmatch(cell):
        cell = _NUMPY_SCALAR.sub(r"\1", cell)
    try:
        if _QUOTED_LIST.fullmatch(cell):
            return tuple(map(_unquoted, re.findall(_QUOTED, cell)))
        if re.match(r"\[\s*[\"']", cell):
            raise ValueError(cell)
    except (ValueError, SyntaxError):
        raise InputError(f"the topics {cell!r:.60} look like a list, but are not a valid one.") from None
    if _OBJECT.match(cell):
        if (value := _literal(cell)) is None and strict:
            raise InputError(
                f"the topics {cell!r:.60} look like JSON, but are not. If it is a name, use --separator none."
            )
        return cell if value is None else names_in(value)
    if _BRACED_LIST.fullmatch(cell):
        return tuple(item.strip().strip('"') for item in re.findall(_BRACED_ITEM, cell))
    return _in_brackets(cell) if _BRACKETED.fullmatch(cell) else cell


def _in_brackets(cell: str) -> Names | str:
    """The names in `[a][b]`, `[a, b]` or `[3 4]`. What else one pair of brackets holds is plain text."""
    groups = [group.strip() for group in re.findall(r"\[([^\[\]]*)\]", cell)]
    if len(groups) > 1:
        return tuple(groups)
    if "," in groups[0]:
        return tuple(filter(None, map(str.strip, groups[0].split(","))))
    words = groups[0].split()
    return tuple(words) if all(map(_NUMBER.fullmatch, words)) else groups[0]


def _literal(cell: str) -> Any:
    """The value of JSON or of a Python literal, or None if the cell is neither."""
    try:
        value = json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        plain = _NUMPY_SYNTAX.sub(lambda match: match[1] or ("," if match[2] else ""), cell)
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(plain)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None
    has_half_a_character = "\\u" in cell and re.search("[\ud800-\udfff]", to_string(value))
    return value if isinstance(value, list | dict) and not has_half_a_character else None


def _unquoted(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    with warnings.catch_warnings(action="ignore"):
        topic: str = json.loads(quoted, strict=False) if quoted[0] == '"' else ast.literal_eval(quoted)
    return topic.encode().decode()  # refuses half of a surrogate pair
