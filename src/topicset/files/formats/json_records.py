"""JSON and JSON Lines."""

import json
import pickle
import tempfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from topicset.core import limits
from topicset.core.topic_sets import collector_paused
from topicset.files.cells import column_of, kinds_of, type_of, values_of
from topicset.files.source import Batch, Source, filled_lines

Kinds = dict[str, set[type]]  # the types seen under each key

_FEWEST_ROWS = 100
_LARGEST_BATCH = 32_000_000  # characters
_HELD_IN_MEMORY = 16_000_000  # bytes
_TOO_DEEP = f"the JSON is nested over {limits.NESTING} levels deep, which is the limit."


def read_json_lines(source: Source) -> Iterator[Batch]:
    """An object or a text on each line.

    Any record may bring a new key or type, so the batches wait in a temporary file until all have been seen.
    """
    kinds: Kinds = {}
    with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as spool:
        shares = []
        for first, lines in _long_enough(source.line_batches()):
            with collector_paused():
                numbers, filled = filled_lines(first, lines)
                values = [_parse(source, line, number) for number, line in zip(numbers.tolist(), filled, strict=True)]
                pickle.dump((numbers, _columns(source, values, kinds)), spool, pickle.HIGHEST_PROTOCOL)
            shares.append(source.done)
        spool.seek(0)
        for share in shares:
            source.done = share
            numbers, columns = pickle.load(spool)
            yield Batch(_table(source, len(numbers), columns, kinds), row_numbers=numbers)


def _long_enough(runs: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """Join runs of a few long lines, since each batch costs some time for every column."""
    for first, lines in runs:
        while len(lines) < _FEWEST_ROWS and sum(map(len, lines)) < _LARGEST_BATCH and (following := next(runs, None)):
            lines += following[1]
        yield first, lines


@collector_paused()
def read_json(source: Source) -> Iterator[Batch]:
    """A list of objects or texts; an object that holds one such list; or an object of equally long columns."""
    text = source.whole_text()
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and error.lineno > 1:
            return read_json_lines(source)
        raise source.error(f"this is not valid JSON ({error.msg}).", error.lineno) from None
    except (RecursionError, ValueError):
        value = _parse(source, text, None)
    if isinstance(value, dict):
        tables = [key for key, rows in value.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
        if len(tables) > 1:
            raise source.error(f"it holds several lists of records ({', '.join(tables)}). Save one of them alone.")
        if tables:
            value = value[tables[0]]
        elif all(isinstance(cells, list) for cells in value.values()) and len(set(map(len, value.values()))) == 1:
            value = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    records = value if isinstance(value, list) else [value]
    kinds = Kinds()
    return iter([Batch(_table(source, len(records), _columns(source, records, kinds), kinds))])


def _parse(source: Source, text: str, line: int | None) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise source.error(_TOO_DEEP, line) from None
    except ValueError as error:
        raise source.error(f"this is not valid JSON ({getattr(error, 'msg', 'a number is too long')}).", line) from None
    if line and not isinstance(value, dict | str):
        raise source.error('each line must be an object, such as {"text": "..."}.', line)
    return value


def _columns(source: Source, values: list[Any], kinds: Kinds) -> dict[str, pa.Array]:
    """The columns of some records. `kinds` gains their keys and types."""
    if not set(map(type, values)) <= {dict, str}:
        raise source.error('it must be a list of objects, such as [{"text": "..."}].')
    records = [{"text": value} if type(value) is str else value for value in values]
    names = dict.fromkeys(chain.from_iterable(records))
    columns = {}
    if len(names | kinds) > limits.COLUMNS:
        raise source.error(f"its records have over {limits.COLUMNS:,} different keys, which is the limit.")
    for name in names:
        cells = [record.get(name) for record in records]
        found = kinds_of(cells)
        if found & {list, dict, object} and found != {list} and _depth(cells) > limits.NESTING:
            raise source.error(_TOO_DEEP)
        kinds[name] = kinds.get(name, set()) | found
        try:
            name.encode()
            columns[name] = column_of(cells, kinds[name])
        except UnicodeEncodeError as error:
            near = error.object[max(0, error.start - 30) : error.end]
            raise source.error(f"a text holds half of a character (a lone surrogate), at {near!a}.") from None
    return columns


def _table(source: Source, n_rows: int, columns: dict[str, pa.Array], kinds: Kinds) -> pa.Table:
    """With the columns, and their types, of the whole file."""

    def settled(name: str) -> pa.Array:
        column = columns.get(name, pa.nulls(n_rows))
        return column if column.type == type_of(kinds[name]) else column_of(values_of(column), kinds[name])

    if not kinds:
        raise source.error("it is empty.")
    return pa.table({name: settled(name) for name in kinds})


def _depth(values: list[Any]) -> int:
    depth = 0
    while values and depth <= limits.NESTING:
        nested = (value.values() if type(value) is dict else value for value in values if type(value) in (dict, list))
        values = list(chain.from_iterable(nested))
        depth += 1
    return depth
