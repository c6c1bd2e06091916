"""JSON and JSON Lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from topicset import limits
from topicset.files.cells import column_of, kinds_of
from topicset.files.source import Batch, Source

Record = dict[str, Any]

_TOO_DEEP = f"the JSON is nested over {limits.NESTING} levels deep, which is the limit."


def read_json_lines(source: Source) -> Iterator[Batch]:
    def runs() -> Iterator[list[Record]]:
        for first, lines in source.line_batches():
            yield _records(source, [_parse(source, line, at) for at, line in enumerate(lines, first) if line.strip()])

    return _batches(source, runs)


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
    records = _records(source, value if isinstance(value, list) else [value])
    return _batches(source, lambda: [records])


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


def _records(source: Source, values: list[Any]) -> list[Record]:
    if not all(isinstance(value, dict | str) for value in values):
        raise source.error('it must be a list of objects, such as [{"text": "..."}].')
    return [{"text": value} if isinstance(value, str) else value for value in values]


def _batches(source: Source, runs: Callable[[], Iterable[list[Record]]]) -> Iterator[Batch]:
    """Any record may bring a new key or type, so a first pass over a long file settles the columns."""
    kinds: dict[str, set[type]] = {}
    n_runs, records = 0, []
    for records in runs():
        n_runs += 1
        names = dict.fromkeys(chain.from_iterable(records))
        if len(names | kinds) > limits.COLUMNS:
            raise source.error(f"its records have over {limits.COLUMNS:,} different keys, which is the limit.")
        for name in names:
            values = [record.get(name) for record in records]
            found = kinds_of(values)
            if found & {list, dict, object} and found != {list} and _depth(values) > limits.NESTING:
                raise source.error(_TOO_DEEP)
            kinds[name] = kinds.get(name, set()) | found
    if not kinds:
        raise source.error("it is empty.")
    for run in [records] if n_runs == 1 else runs():
        try:
            yield Batch(pa.table({name: column_of([row.get(name) for row in run], kinds[name]) for name in kinds}))
        except UnicodeEncodeError as error:
            near = error.object[max(0, error.start - 30) : error.end]
            raise source.error(f"a text holds half of a character (a lone surrogate), at {near!a}.") from None


def _depth(values: list[Any]) -> int:
    depth = 0
    while values and depth <= limits.NESTING:
        nested = (value.values() if type(value) is dict else value for value in values if type(value) in (dict, list))
        values, depth = list(chain.from_iterable(nested)), depth + 1
    return depth
