"""Put corrected topics into a file's table. A row whose topics did not change keeps its cells."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from topicset.errors import InputError
from topicset.files.cells import column_of, is_text, kinds_of, to_json, to_string, values_of
from topicset.files.headers import header_of, metadata_without, with_header
from topicset.files.names import free_name
from topicset.files.topics import marks
from topicset.files.topics.cells import FEATURES_METADATA, class_names_of
from topicset.files.topics.meanings import read_topics
from topicset.files.topics.separators import SIGN_NAMES
from topicset.files.topics.spellings import topic_key
from topicset.files.topics.verdicts import verdict_column, verdicts_in
from topicset.review.cell_styles import MarkPair, Pattern, Style, is_yes, style_of
from topicset.review.documents import ReviewFile, Topics

Edits = dict[str, dict[int, Any]]  # for some columns, the new value in some rows


def column_style(file: ReviewFile) -> Style:
    """How a file writes a topic set in one cell."""
    if has_marks(file):
        return Pattern()
    cells = map(to_string, values_of(file.dataset.table[file.topic_columns[0]]))
    examples = {cell.strip(): topics for cell, topics in zip(cells, file.dataset.topics or (), strict=True) if topics}
    separator = file.origin.options.separator
    sign = None if separator in (None, "none") else SIGN_NAMES.get(separator or "", separator)
    return style_of(list(examples.items()), sign)


def has_marks(file: ReviewFile) -> bool:
    """Whether a file has a column of yes and no for each topic."""
    columns = file.topic_columns
    return len(columns) > 1 and len(marks.mark_columns(file.dataset.table, columns)) == len(columns)


def with_topics(file: ReviewFile, topics: Sequence[Topics], new_names: Mapping[str, str]) -> pa.Table:
    """The file's table with these topics in its own columns. `new_names` has what its topics are called now."""
    before = file.dataset.topics or [None] * len(topics)
    changed = {row: now for row, now in enumerate(topics) if now is not None and _differ(now, before[row])}
    if not changed:
        return file.dataset.table
    if has_marks(file):
        return _with_marks(file, topics, changed, new_names)
    return in_style(file, column_style(file), topics, changed)


def in_style(file: ReviewFile, style: Style, topics: Sequence[Topics], changed: dict[int, list[str]]) -> pa.Table:
    """The file's table with the changed rows written in a style.

    The table is read back. A row that the style cannot express, such as a name with the separator in it, becomes a
    JSON list. So does every row if it must: a new name has no place in a list of 0 and 1.
    """
    table = file.dataset.table
    columns = file.topic_columns
    if class_names := class_names_of(table, columns[0]):
        if {topic for names in changed.values() for topic in names} <= set(class_names):
            numbers = {row: [str(class_names.index(topic)) for topic in names] for row, names in changed.items()}
            is_list = pa.types.is_nested(table[columns[0]].type)
            numbered = _edited(table, _cells(file, Pattern("[", ", ", "]") if is_list else Pattern(), numbers))
            if not _misread_rows(file, numbered, topics):
                return numbered
        table = table.replace_schema_metadata(metadata_without(table.schema, FEATURES_METADATA))

    edits = _cells(file, style, changed)
    all_tagged = {row: names for row, names in enumerate(topics) if names is not None}
    for fallback in changed, all_tagged:
        edited = _edited(table, edits)
        misread = _misread_rows(file, edited, topics)
        if not misread:
            return edited
        rows = fallback.keys() & misread if fallback is changed else fallback
        for name, cells in _in_first_column(file, to_json, {row: fallback[row] for row in rows}).items():
            edits.setdefault(name, {}).update(cells)
    return _edited(table, edits)


def _cells(file: ReviewFile, style: Style, changed: dict[int, list[str]]) -> Edits:
    """The edits that write the changed rows. Several columns get a topic each, and the last takes any left over."""
    columns = file.topic_columns
    if len(columns) == 1:
        return _in_first_column(file, style, changed)
    edits: Edits = {name: {} for name in columns}
    values = {name: values_of(file.dataset.table[name]) for name in columns}
    for row, topics in changed.items():
        staying = {name: cell for name in columns if (cell := to_string(values[name][row]).strip()) in topics}
        waiting = [topic for topic in topics if topic not in staying.values()]
        free = [name for name in columns if name not in staying]
        for name in free:
            edits[name][row] = waiting.pop(0) if waiting else ""
        last = columns[-1]
        if waiting:
            edits[last][row] = to_json([staying.get(last) or edits[last][row], *waiting])
        if not topics:
            edits[columns[0]][row] = "[]"
    return edits


def _in_first_column(file: ReviewFile, style: Style, changed: dict[int, list[str]]) -> Edits:
    first, *others = file.topic_columns
    table = file.dataset.table
    edits: Edits = {name: dict.fromkeys(changed, "") for name in others}
    edits[first] = {row: style(topics) for row, topics in changed.items()}
    if verdicts := verdict_column(table, file.topic_columns):
        pairs = zip(values_of(table[verdicts]), verdicts_in(table[verdicts]), strict=True)
        edits[verdicts] = dict.fromkeys(changed, next((value for value, accepts in pairs if accepts), "accept"))
    return edits


def _with_marks(
    file: ReviewFile, topics: Sequence[Topics], changed: dict[int, list[str]], new_names: Mapping[str, str]
) -> pa.Table:
    """Write the changed rows into a table that has a column of yes and no for each topic.

    A renamed topic's column gets a new header, and a new topic gets a column. A merged topic's is left with no.
    """
    table = file.dataset.table
    values = {name: values_of(table[name]) for name in file.topic_columns}
    yes, no = MarkPair.of(value for column in values.values() for value in column)
    column_of_topic = {topic_key(name): name for name in values if new_names.get(name, name) == name}
    headers = {}
    for name in values:
        topic = new_names.get(name, name)
        if topic_key(topic) not in column_of_topic:
            column_of_topic[topic_key(topic)] = name
            headers[name] = topic
    for name in values.keys() - column_of_topic.values():
        if topic_key(name) in column_of_topic:  # another topic has taken the name of this merged one
            headers[name] = f"{name} (merged)"

    edits: Edits = {name: {} for name in values}
    for topic in dict.fromkeys(topic for names in changed.values() for topic in names):
        if topic_key(topic) not in column_of_topic:
            name = column_of_topic[topic_key(topic)] = free_name(topic, table.column_names)
            values[name] = [None if names is None else no for names in topics]
            table = table.append_column(name, column_of(values[name], kinds_of(values[name])))
            headers[name] = topic
            edits[name] = {}
    before = file.dataset.topics or ()
    for row, names in changed.items():
        marked = {column_of_topic[topic_key(topic)] for topic in names}
        for name in values:
            if before[row] is None or (name in marked) != is_yes(values[name][row]):
                edits[name][row] = yes if name in marked else no
        if not names and no == "":
            edits[file.topic_columns[0]][row] = "0"  # an empty row would be one that is not tagged yet
    _check_headers(table, headers)
    header = [headers.get(name, cell) for name, cell in zip(table.column_names, header_of(table), strict=True)]
    return with_header(_edited(table, edits), header)


def _check_headers(table: pa.Table, headers: Mapping[str, str]) -> None:
    if taken := set(headers.values()) & (set(table.column_names) - headers.keys()):
        raise InputError(
            f"The topic “{min(taken)}” needs a column, but another column has that name. Rename the topic."
        )


def _edited(table: pa.Table, edits: Edits) -> pa.Table:
    for name, cells in edits.items():
        if cells:
            table = table.set_column(table.column_names.index(name), name, _edited_column(table[name], cells))
    return table


def _edited_column(column: pa.ChunkedArray, cells: Mapping[int, Any]) -> pa.Array:
    """A column with some cells replaced. Among lists, objects or numbers, a new cell's text is parsed as one."""
    values = values_of(column)
    holds_text = is_text(column) or not any(isinstance(value, list | dict | int | float) for value in values)
    for row, cell in cells.items():
        values[row] = cell if holds_text or not isinstance(cell, str) else _parsed(cell)
    if not isinstance(column.type, pa.JsonType):
        with suppress(pa.ArrowException, TypeError, OverflowError):
            same_type = pa.array(values, column.type)
            if all(same_type[row].as_py() == values[row] for row in cells):
                return same_type
    return column_of(values, kinds_of(values))


def _parsed(cell: str) -> Any:
    try:
        value = json.loads(cell)
    except ValueError:
        return cell or None
    return value if isinstance(value, list | dict) or to_json(value) == cell else cell


def _misread_rows(file: ReviewFile, table: pa.Table, topics: Sequence[Topics]) -> set[int]:
    options = file.origin.options
    try:
        cells = read_topics(table, file.topic_columns, options.separator, file.known_topics)
    except InputError:
        return set(range(len(topics)))
    found = cells._replace(empty_is_no_topic=bool(file.dataset.cells and file.dataset.cells.empty_is_no_topic))
    pairs = enumerate(zip(found.shared_sets(), topics, strict=True))
    return {row for row, (read, meant) in pairs if read != meant and _keys(read) != _keys(meant)}


def _keys(topics: Topics) -> set[str] | None:
    return None if topics is None else set(map(topic_key, topics))


def _differ(now: list[str], before: Topics) -> bool:
    return before is None or (now != before and set(now) != set(before))
