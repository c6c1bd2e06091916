"""Read topic sets from cells, however they are written, and write them so that they read back."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core import limits
from topicset.core.rows import Integers
from topicset.core.topic_sets import collector_paused
from topicset.errors import InputError
from topicset.files.cells import TEXT, is_text, strings_of, tidied, to_json, to_string, values_of

Filled = str | tuple[str, ...]  # a string is not split yet
Cell = Filled | None  # None is not tagged yet

_SEPARATORS = ("\n", "|", ";", ",")  # the least likely inside a topic's name comes first
_JOINT = "\0\x1f"  # between the names of a list, while lists are compared
_YES = ("1", "1.0", "true", "yes", "y", "x")
_NO = ("0", "0.0", "false", "no", "n")
_UNKNOWN = ("", "?")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_LIST = re.compile(rf"[\[({{]\s*+(?:{_QUOTED}\s*+,?\s*+)*+[\])}}]")


class Meanings(NamedTuple):
    topics: dict[Filled, list[str]]
    separators: list[str]
    respelled: dict[str, str]  # spellings that differ from their topic's only in case or spacing

    @property
    def names(self) -> list[str]:
        return sorted(set(chain.from_iterable(self.topics.values())))


class Cells(NamedTuple):
    """A table's topic cells. It has few distinct rows of them, so each is read once."""

    distinct: list[tuple[Cell, ...]]
    positions: Integers  # of each row in `distinct`

    def uses(self) -> Counter[Filled]:
        uses = Counter[Filled]()
        for row, count in zip(self.distinct, np.bincount(self.positions).tolist(), strict=True):
            for cell in row:
                if cell is not None:
                    uses[cell] += count
        return uses


class ReadTopics(NamedTuple):
    cells: Cells
    meanings: Meanings
    empty_is_no_topic: bool = False

    @collector_paused()
    def sets(self) -> list[list[str] | None]:
        """Each row's topics, or None if it is not tagged yet."""
        return [None if topics is None else topics.copy() for topics in self.shared_sets()]

    @collector_paused()
    def shared_sets(self) -> list[list[str] | None]:
        """Rows with the same cells share one list."""
        filled = ([self.meanings.topics[cell] for cell in row if cell is not None] for row in self.cells.distinct)
        distinct = [list(dict.fromkeys(chain(*cells))) if cells or self.empty_is_no_topic else None for cells in filled]
        return list(map(distinct.__getitem__, self.cells.positions.tolist()))


def is_yes_no(column: pa.ChunkedArray) -> bool:
    return all(
        pc.all(pc.is_in(_marks(cells), pa.array(_YES + _NO + _UNKNOWN)), min_count=0).as_py()
        for cells in (column[:20], column)
    )


def read_topics(table: pa.Table, names: Sequence[str], separator: str | None, known: Collection[str]) -> ReadTopics:
    """The topic sets in the named columns."""
    cells = cells_of(table, names)
    return ReadTopics(cells, meanings_of(cells.uses(), separator, known))


@collector_paused()
def cells_of(table: pa.Table, names: Sequence[str]) -> Cells:
    if len(names) == 1 and is_text(table[names[0]]):
        encoded = strings_of(table[names[0]]).combine_chunks().dictionary_encode()
        return Cells([(_cell(value),) for value in encoded.dictionary.to_pylist()], encoded.indices.to_numpy())
    if len(names) == 1 and _lists_names(table[names[0]]):
        joined = pc.binary_join(table[names[0]].cast(pa.large_list(TEXT)), pa.scalar(_JOINT, TEXT))
        encoded = joined.combine_chunks().dictionary_encode(null_encoding="encode")
        lists = encoded.dictionary.to_pylist()
        return Cells(
            [(None if one is None else tuple(one.split(_JOINT)),) for one in lists], encoded.indices.to_numpy()
        )
    marked = len(names) > 1 and all(is_yes_no(table[name]) for name in names)
    columns = [_from_marks(table, names)] if marked else [list(map(_cell, values_of(table[name]))) for name in names]
    numbers: dict[tuple[Cell, ...], int] = {}
    positions = [numbers.setdefault(row, len(numbers)) for row in zip(*columns, strict=True)]
    return Cells(list(numbers), np.array(positions, np.int64))


@collector_paused()
def meanings_of(uses: Counter[Filled], separator: str | None, known: Collection[str] = ()) -> Meanings:
    """Settled by all the cells together. Topics in `known` keep that spelling, and are never split."""
    known_keys = {_key(topic): topic for topic in known}
    written, separators = _written_topics(uses, separator, known_keys)

    spellings = Counter[str]()
    for cell, topics in written.items():
        for topic in topics:
            spellings[topic] += uses[cell]
    chosen = dict(known_keys)
    for spelling, _ in spellings.most_common():
        chosen.setdefault(_key(spelling), tidied(spelling))
    if len(chosen) > limits.TOPICS:
        raise InputError(f"it has {len(chosen):,} different topics; the limit is {limits.TOPICS:,}.")
    proper = {spelling: chosen[_key(spelling)] for spelling in spellings if spelling.strip()}
    topics_in = {cell: [proper[topic] for topic in topics if topic in proper] for cell, topics in written.items()}
    return Meanings(topics_in, separators, {wrong: right for wrong, right in proper.items() if wrong != right})


def _lists_names(column: pa.ChunkedArray) -> bool:
    is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    return is_list and is_text(names := pc.list_flatten(column)) and not names.null_count


def _written_topics(
    cells: Iterable[Filled], separator: str | None, known: Collection[str]
) -> tuple[dict[Filled, tuple[str, ...]], list[str]]:
    """Each cell's topics as they are spelled there, and the separators that were used."""
    parsed = {cell: _as_list(cell) if isinstance(cell, str) else cell for cell in cells}
    written = {cell: content for cell, content in parsed.items() if isinstance(content, tuple)}
    written |= {
        cell: (content,) for cell, content in parsed.items() if isinstance(content, str) and _key(content) in known
    }
    unsplit = [cell for cell in parsed if cell not in written and isinstance(cell, str)]
    if separator is None:
        separators = _find_separators(unsplit, {*known, *map(_key, set(chain.from_iterable(written.values())))})
    else:
        separators = [] if separator == "none" else [{"space": " ", "tab": "\t"}.get(separator, separator)]
    written |= {cell: _split(cell, separators) for cell in unsplit}
    return {cell: written[cell] for cell in parsed}, separators


def flattened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of lists as cells that a person can read and edit: "a; b", or JSON if that would be misread."""
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        return column
    if pa.types.is_floating(column.type.value_type):
        return pc.binary_join(column.cast(pa.large_list(TEXT)), pa.scalar("; ", TEXT))
    if column.type.value_type not in (pa.string(), TEXT):
        return column
    lists = column.cast(pa.large_list(TEXT)).combine_chunks()
    cells = pc.binary_join(lists, pa.scalar("; ", TEXT))
    misread = pc.fill_null(pc.match_substring_regex(lists.flatten(), r"[\n|;,]|^[\[({?]|^$"), True)
    as_json = pc.fill_null(pc.equal(pc.list_value_length(lists), 0), False).to_numpy(zero_copy_only=False)
    as_json[pc.list_parent_indices(lists).filter(misread).to_numpy()] = True
    return pa.chunked_array(
        [pc.replace_with_mask(cells, as_json, pa.array(map(to_json, lists.filter(as_json).to_pylist()), TEXT))]
    )


def _marks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_trim_whitespace(strings_of(column)))


def _from_marks(table: pa.Table, names: Sequence[str]) -> list[Cell]:
    marks = [_marks(table[name]) for name in names]
    yes = np.column_stack([pc.is_in(cells, pa.array(_YES)) for cells in marks])
    known = np.column_stack([pc.is_in(cells, pa.array(_YES + _NO)) for cells in marks])
    return [tuple(compress(names, row)) if filled.any() else None for row, filled in zip(yes, known, strict=True)]


def _cell(value: Any) -> Cell:
    if isinstance(value, list):
        if set(map(type, value)) == {str}:
            return tuple(value)
        if any(isinstance(topic, list | dict | tuple) for topic in value):
            raise InputError(f"the topics {value!r:.60} are not a list of names.")
        return tuple(map(to_string, value))
    if isinstance(value, dict):
        raise InputError(f"the topics {value!r:.60} are not a list of names.")
    text = to_string(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    return None if text in _UNKNOWN else text


def _as_list(cell: str) -> Filled:
    """A list as JSON, Python or NumPy prints it; any other cell is returned as it is."""
    if cell[0] not in "[({":
        return cell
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
    for separator in separators[1:]:
        cell = cell.replace(separator, separators[0])
    return tuple(filter(None, map(str.strip, cell.split(separators[0]) if separators and separators[0] else [cell])))


@lru_cache(limits.TOPICS)
def _key(topic: str) -> str:
    return tidied(unicodedata.normalize("NFKC", topic)).casefold()
