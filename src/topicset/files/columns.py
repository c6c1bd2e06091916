"""Find which columns hold the texts, the topics and the ids."""

from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from topicset.errors import InputError
from topicset.files.cells import strings_of
from topicset.files.names import BODIES, IDS, TITLES, TOPICS, is_added, key_of, words_of
from topicset.files.numbers import holds_numbers
from topicset.files.topic_cells import is_yes_no

_SAMPLE = 1000  # rows
_ADD_HEADER = "Name the column with --text, or read one text from each line with --format lines."


def named_columns(table: pa.Table, wanted: Sequence[str], flag: str) -> list[str]:
    """The columns that a user named, whatever their case and spacing."""
    found = []
    for name in wanted:
        matches = _matching(table, name)
        if not matches and "," in name and all(_matching(table, part) for part in name.split(",")):
            found += named_columns(table, name.split(","), flag)
        elif len(matches) == 1:
            found += matches
        else:
            raise InputError(f"it has no column {name!r} for {flag}. {listing(table.column_names)}")
    return list(dict.fromkeys(found))


def text_columns(table: pa.Table, taken: Collection[str], remembered: Sequence[str]) -> list[str]:
    """Those that a model was trained on; or those named like a title and a body; or the one that reads like prose."""
    if remembered and all(len(_matching(table, name)) == 1 for name in remembered):
        return named_columns(table, remembered, "--text")
    free = [name for name in table.column_names if name not in taken and not is_added(name)]
    titles = _called(free, TITLES)
    bodies = _called(free, BODIES)
    if not bodies:
        numeric = 2 * len(feature_columns(table[:20], taken)) > len(free) > 3  # a column of names is then no text
        prose = [name for name in free if name not in titles and _is_prose(table[name], 6 if numeric else 3)]
        titles = [name for name in titles if not numeric or _is_prose(table[name], 6)]
        bodies = _called(prose, BODIES, loosely=True) or ([] if titles else prose)
        if len(bodies) == 1 and len(words_of(bodies[0])) > 4:
            raise InputError(f"its first row, {bodies[0]!r:.60}, may be a text or a header. {_ADD_HEADER}")
    if len(bodies) > 1:
        raise InputError(f"the text could be in {_either(bodies)}. Choose with --text; repeat it to join columns.")
    return [name for name in free if name in titles or name in bodies]


def topic_columns(table: pa.Table, taken: Collection[str]) -> list[str]:
    """One column of topics; or several numbered ones, such as "tag 1" and "tag 2"; or one 0/1 column for each topic."""
    free = [name for name in table.column_names if name not in taken and not is_added(name)]
    named = _called(free, TOPICS)
    numbered = [
        name for name in free if len(words := words_of(name)) == 2 and words[0] in TOPICS and words[1].isdigit()
    ]
    if not named and len(numbered) > 1:
        return numbered
    marked = [] if named else [name for name in free if _has_marks(table[name])]
    if len(marked) > 1:
        return marked
    named = named or [name for name in likely_topics(table) if name in free]
    if len(named) > 1:
        raise InputError(f"the topics could be in {_either(named)}. Choose with --topics.")
    return named


def likely_topics(table: pa.Table) -> list[str]:
    """The columns named like topics. They are neither text nor features, even when topics are not wanted."""
    return _called(table.column_names, TOPICS, loosely=True)


def id_column(table: pa.Table, given: str | None) -> str | None:
    if given is not None:
        return named_columns(table, [given], "--id")[0]
    names = table.column_names
    return next(iter(_called(names, {"id"}) or _called(names, {"id", "uuid", "identifier"}, loosely=True)), None)


def feature_columns(table: pa.Table, taken: Collection[str]) -> list[str]:
    """The columns of numbers, other than ids and row numbers."""
    ids = {*_called(table.column_names, IDS), *_called(table.column_names, {"id"}, loosely=True)}
    free = [name for name in table.column_names if name not in taken and name not in ids and not is_added(name)]
    return [name for name in free if holds_numbers(table[name]) and not _counts_rows(table[name])]


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - 20:,} more" if len(names) > 20 else ""
    return f"Its columns are {', '.join(f'{name!r:.50}' for name in names[:20])}{more}."


def _matching(table: pa.Table, name: str) -> list[str]:
    names: list[str] = table.column_names
    return [name] if name in names else [column for column in names if key_of(column) == key_of(name)]


def _called(names: Sequence[str], vocabulary: Collection[str], *, loosely: bool = False) -> list[str]:
    """Loosely, "Ticket text" is called text."""
    if loosely:
        return [
            name for name in names if (words := words_of(name)) and words[-1] in vocabulary and "predicted" not in words
        ]
    return [name for name in names if key_of(name) in vocabulary]


def _has_marks(column: pa.ChunkedArray) -> bool:
    return is_yes_no(column) and pc.any(pc.not_equal(strings_of(column), "")).as_py()


def _either(names: Sequence[str]) -> str:
    return " or ".join(f"{name!r:.50}" for name in names[:20])


def _is_prose(column: pa.ChunkedArray, least_words: int) -> bool:
    if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type) or holds_numbers(column):
        return False
    cells = [cell for cell in strings_of(column[:_SAMPLE]).to_pylist() if cell]
    wordy = sum(
        len(words_of(cell)) >= least_words or (len(cell) >= 2 * least_words and cell[0] > "\u0e00")
        for cell in cells
        if not cell[0].isdigit()
    )
    return 2 * wordy > len(cells) and 2 * len(set(cells)) > len(cells)


def _counts_rows(column: pa.ChunkedArray) -> bool:
    cells = strings_of(column[:_SAMPLE]).to_pylist()
    counts = len(cells) > 5 and all(cell.isdecimal() and len(cell) < 19 for cell in cells)
    return counts and all(int(cell) == int(cells[0]) + row for row, cell in enumerate(cells))
