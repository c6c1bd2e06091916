"""Read topic sets from cells, however they are written, and write them so that they read back."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset import limits
from topicset.errors import InputError
from topicset.files.cells import TEXT, strings_of, to_json, to_string, values_of

Cell = str | tuple[str, ...] | None  # a string is not split yet; None is not tagged yet

_SEPARATORS = ("\n", "|", ";", ",")  # the least likely inside a topic's name comes first
_YES = ("1", "1.0", "true", "yes", "y", "x")
_NO = ("0", "0.0", "false", "no", "n")
_UNKNOWN = ("", "?")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_LIST = re.compile(rf"[\[({{]\s*+(?:{_QUOTED}\s*+,?\s*+)*+[\])}}]")


class ReadTopics(NamedTuple):
    sets: list[list[str] | None]
    separators: list[str]
    respelled: dict[str, str]  # spellings that differ from their topic's only in case or spacing


def is_yes_no(column: pa.ChunkedArray) -> bool:
    return all(
        pc.all(pc.is_in(_marks(cells), pa.array(_YES + _NO + _UNKNOWN)), min_count=0).as_py()
        for cells in (column[:20], column)
    )


def read_topics(table: pa.Table, names: Sequence[str], separator: str | None, known: Collection[str]) -> ReadTopics:
    """The topic sets in the named columns. Topics in `known` keep that spelling, and are never split."""
    if len(names) > 1 and all(is_yes_no(table[name]) for name in names):
        columns = [_from_marks(table, names)]
    else:
        columns = [list(map(_cell, values_of(table[name]))) for name in names]
    uses = Counter(chain.from_iterable(columns))
    parsed = {cell: _as_list(cell) if isinstance(cell, str) else cell for cell in uses if cell is not None}
    known_keys = {_key(topic): topic for topic in known}
    loose = [cell for cell in parsed.values() if isinstance(cell, str) and _key(cell) not in known_keys]
    if separator is None:
        separators = _find_separators(
            loose, {*known_keys, *(_key(t) for c in parsed.values() if type(c) is tuple for t in c)}
        )
    else:
        separators = [] if separator == "none" else [{"space": " ", "tab": "\t"}.get(separator, separator)]
    written = {
        cell: content
        if isinstance(content, tuple)
        else _split(content, [] if _key(content) in known_keys else separators)
        for cell, content in parsed.items()
    }

    spellings = Counter[str]()
    for cell, topics in written.items():
        for topic in topics:
            spellings[topic] += uses[cell]
    chosen = dict(known_keys)
    for spelling, _ in spellings.most_common():
        chosen.setdefault(_key(spelling), _tidy(spelling))
    if len(chosen) > limits.TOPICS:
        raise InputError(f"it has {len(chosen):,} different topics; the limit is {limits.TOPICS:,}.")
    proper = {spelling: chosen[_key(spelling)] for spelling in spellings if spelling.strip()}
    sets = {cell: [proper[topic] for topic in topics if topic in proper] for cell, topics in written.items()}
    rows = [
        None if all(cell is None for cell in cells) else list(dict.fromkeys(chain(*(sets.get(c, ()) for c in cells))))
        for cells in zip(*columns, strict=True)
    ]
    return ReadTopics(rows, separators, {wrong: right for wrong, right in proper.items() if wrong != right})


def flattened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of lists as cells that a person can read and edit."""
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        return column
    if pa.types.is_floating(column.type.value_type):
        return pc.binary_join(column.cast(pa.large_list(TEXT)), pa.scalar("; ", TEXT))
    if column.type.value_type not in (pa.string(), TEXT):
        return column
    rows = [None if row is None else tuple(row) for row in column.to_pylist()]
    cells = {row: to_json(row) if None in row else _joined(row) for row in set(rows) if row is not None}
    return pa.chunked_array([pa.array([None if row is None else cells[row] for row in rows], TEXT)])


def _joined(topics: Sequence[str]) -> str:
    plain = topics and not any(re.search(r"[\n|;,]|^[\[({?]|^$", topic) for topic in topics)
    return "; ".join(topics) if plain else to_json(topics)


def _marks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_trim_whitespace(strings_of(column)))


def _from_marks(table: pa.Table, names: Sequence[str]) -> list[Cell]:
    marks = [_marks(table[name]) for name in names]
    yes = np.column_stack([pc.is_in(cells, pa.array(_YES)) for cells in marks])
    known = np.column_stack([pc.is_in(cells, pa.array(_YES + _NO)) for cells in marks])
    return [tuple(compress(names, row)) if filled.any() else None for row, filled in zip(yes, known, strict=True)]


def _cell(value: Any) -> Cell:
    if isinstance(value, list):
        if any(isinstance(topic, list | dict | tuple) for topic in value):
            raise InputError(f"the topics {value!r:.60} are not a list of names.")
        return tuple(map(to_string, value))
    if isinstance(value, dict):
        raise InputError(f"the topics {value!r:.60} are not a list of names.")
    text = to_string(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    return None if text in _UNKNOWN else text


def _as_list(cell: str) -> str | tuple[str, ...]:
    """A list as JSON, Python or NumPy prints it; any other cell is returned as it is."""
    if _QUOTED_LIST.fullmatch(cell):
        try:
            return tuple(map(_unquote, re.findall(_QUOTED, cell)))
        except (ValueError, SyntaxError):
            raise InputError(f"the topics {cell!r:.60} look like a list, but are not a valid one.") from None
    if re.match(r"""\[\s*["']""", cell):
        raise InputError(f"the topics {cell!r:.60} look like a list, but are not a valid one.")
    if re.fullmatch(r"\[[^\[\]]*\]", cell):
        return _split(cell[1:-1], [","])
    return cell


def _unquote(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    with warnings.catch_warnings(action="ignore"):
        topic: str = json.loads(quoted, strict=False) if quoted[0] == '"' else ast.literal_eval(quoted)
    return topic.encode().decode()  # refuses half of a surrogate pair


def _find_separators(cells: Sequence[str], known: set[str]) -> list[str]:
    """The rarest sign that occurs separates. A commoner one does too if it mostly yields topics seen elsewhere."""
    present = [sign for sign in _SEPARATORS if any(sign in cell for cell in cells)]
    separators = present[:1]
    for sign in present[1:]:
        pieces = {_key(piece) for cell in cells for piece in _split(cell, separators)}
        parts = [_key(part) for piece in pieces if sign in piece for part in _split(piece, [sign])]
        if 2 * sum(part in pieces or part in known for part in parts) > len(parts):
            separators.append(sign)
    return separators


def _split(cell: str, separators: Sequence[str]) -> tuple[str, ...]:
    pieces = re.split("|".join(map(re.escape, separators)), cell) if separators else [cell]
    return tuple(filter(None, map(str.strip, pieces)))


def _tidy(topic: str) -> str:
    return " ".join(unicodedata.normalize("NFC", topic).split())


def _key(topic: str) -> str:
    return _tidy(topic).casefold()
