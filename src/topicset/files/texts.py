"""Find which columns hold a table's texts, and read them."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.errors import InputError
from topicset.files import columns
from topicset.files.cells import MIXED, TEXT, column_groups, concatenated, is_text, strings_of, to_string, values_of
from topicset.files.column_kinds import column_kinds
from topicset.files.columns import SAMPLE, called, quoted
from topicset.files.dates import holds_dates
from topicset.files.header_row import NUMBER_OR_DATE
from topicset.files.headers import header_of
from topicset.files.names import BODIES, OTHER_TOPICS, TITLES, TOPICS, is_familiar, key_of, last_word, words_of
from topicset.files.numbers import numeric_columns
from topicset.files.topics.verdicts import verdict_column

_LIST_OR_OBJECT = r"""^\s*(\{\s*["']|\[\s*["'{\[])"""
_COLUMNS_SAMPLED = 200
_DATES_SAMPLED = 50  # rows; "Sun, 27 Sep 2020" has several words too
_SHORT = {"short", "brief"}  # a "short description" is a title
_REMARKS = {"comment", "comments"}


class TextColumns(NamedTuple):
    """The columns that make up the text, and the other columns of prose."""

    chosen: list[str]
    left_out: list[str]


def text_columns(table: pa.Table, taken: Collection[str], remembered: Sequence[str]) -> TextColumns:
    """Choose the text: a model's own columns; or those named like a title and a body; or the one of prose."""
    index = columns.ColumnIndex(table)
    if remembered and all(len(index.matching(name)) == 1 for name in remembered):
        return TextColumns(columns.named_columns(table, remembered, "--text"), [])
    table = table[:SAMPLE]
    topics = [name for name in columns.likely_topics(table) if not _answers_a_question(table, name)]
    free = columns.free_columns(table, [*taken, *topics, verdict_column(table, topics) or ""])
    titles = called(free, TITLES)
    bodies = _named_bodies(table, free, has_title=bool(titles))

    # In a table of numbers, a column of names is no text.
    has_body = bodies or _prose_columns(table, called(free, BODIES, loosely=True), least_words=3)
    is_numeric = not has_body and len(free) > 3 and _are_mostly_features(table, free)
    prose = _prose_columns(table, free, least_words=6 if is_numeric else 3)
    prose = [name for name in prose if last_word(name) not in OTHER_TOPICS] or prose
    if is_numeric:
        titles = [name for name in titles if name in prose]
    titles = titles or _other_title(table, free, prose)
    if not bodies:
        bodies = _unnamed_bodies(table, [name for name in prose if name not in titles], titles)
    if not bodies and not titles:
        bodies = [name for name in free if _holds_objects_with_text(table[name])]
    if len(bodies) > 1:
        raise InputError(
            f"the text could be in {quoted(bodies, ' or ')}. Choose with --text; repeat it to join columns."
        )
    chosen = [name for name in free if name in titles or name in bodies]
    return TextColumns(chosen, [name for name in prose if name not in chosen] if chosen else [])


def texts_in(table: pa.Table, names: Sequence[str]) -> pa.ChunkedArray:
    """Each row's text: its cells in the named columns, with a line break between them."""
    parts = []
    for column in map(table.column, names):
        if _may_hold_objects(column):
            texts = (_text_of_object(value) or to_string(value) for value in values_of(column))
            parts.append(pa.chunked_array([pa.array(texts, TEXT)]))
        else:
            parts.append(strings_of(column))
    return parts[0] if len(parts) == 1 else concatenated(*parts, between="\n")


def _are_mostly_features(table: pa.Table, names: list[str]) -> bool:
    sample = names[:: 1 + len(names) // _COLUMNS_SAMPLED]
    return 2 * len(column_kinds(table.select(sample)[:20], sample).numbers) > len(sample)


def _named_bodies(table: pa.Table, free: list[str], *, has_title: bool) -> list[str]:
    """The columns named like a body; of several, those with text. Comments give way to a ticket's description."""
    bodies = called(free, BODIES)
    if len(bodies) > 1:
        numeric = numeric_columns(table, bodies)
        with_text = [name for name in bodies if name not in numeric and _has_text(table[name])]
        bodies = with_text or bodies
    if has_title:
        bodies = [name for name in bodies if key_of(name) not in _REMARKS] or bodies
    return bodies


def _other_title(table: pa.Table, free: list[str], prose: list[str]) -> list[str]:
    """A column such as "short_description" or "Ticket subject". "Category title" would give the answer away."""
    for name in called(free, BODIES, loosely=True):
        if words_of(name)[0] in _SHORT and _has_text(table[name]):
            return [name]
    return [name for name in called(prose, TITLES, loosely=True) if TOPICS.isdisjoint(words_of(name))][:1]


def _unnamed_bodies(table: pa.Table, prose: list[str], titles: list[str]) -> list[str]:
    """The prose whose name has a word such as "abstract"; or, beside a title, the sentences that are longer."""
    bodies = called(prose, BODIES, loosely=True) or [name for name in prose if _has_body_word(name)]
    if not bodies and titles:
        title_length = max(_mean_length(table[name]) for name in titles)
        lengths = {name: _mean_length(table[name]) for name in prose if _holds_sentences(table[name])}
        longest = max(lengths.values(), default=0)
        return [name for name, length in lengths.items() if length > title_length and 2 * length > longest]
    bodies = bodies or prose
    if len(bodies) == 1 and len(words_of(bodies[0])) > 4 and not _has_header(table):
        raise InputError(
            f"its first row, {bodies[0]!r:.60}, may be a text or a header. "
            "Name the column with --text, or read one text from each line with --format lines."
        )
    return bodies


def _has_body_word(name: str) -> bool:
    words = words_of(name)
    return len(words) <= 3 and not BODIES.isdisjoint(words[:1]) and words[-1] not in TITLES


def _has_header(table: pa.Table) -> bool:
    """Whether the first row is a header although it holds a sentence: it also has names, or it asks a question."""
    for name, column in zip(header_of(table), table.columns, strict=True):
        cells = [cell for cell in strings_of(column).to_pylist() if cell]
        is_usual = is_familiar(name, ()) or last_word(name) in {*TOPICS, *OTHER_TOPICS, "id"}
        is_over_numbers = len(cells) > 1 and all(map(NUMBER_OR_DATE.fullmatch, cells)) and not re.search(r"\d", name)
        if 0 < len(words_of(name)) <= 4 and name not in cells and (is_usual or is_over_numbers):
            return True
        are_answers = len(cells) >= 5 and 10 * sum(cell.endswith("?") for cell in cells) < len(cells)
        if name.endswith("?") and are_answers and table.num_columns > 1:
            return True
    return False


def _answers_a_question(table: pa.Table, name: str) -> bool:
    """Whether a column holds answers, under a question that happens to end in a word such as "topic"."""
    if len(words_of(name)) <= 4 or re.search(r"\s[-–:]\s*\w+$", name):
        return False
    return bool(_prose_columns(table, [name], least_words=5)) and _holds_sentences(table[name])


def _prose_columns(table: pa.Table, names: list[str], least_words: int) -> list[str]:
    """The columns whose filled cells mostly differ and have several words, or as much in a script without spaces."""
    wordy_pattern = rf"^\s*[^\d\s]\S*(\s+\S+){{{least_words - 1}}}|^[\x{{0e01}}-\x{{10ffff}}].{{{2 * least_words - 1}}}"
    names = [name for name in names if is_text(table[name]) or table[name].type == MIXED]
    prose = []
    for group, cells in column_groups(table, names):
        is_wordy = pc.match_substring_regex(cells, wordy_pattern)
        if pc.any(is_wordy).as_py():
            is_wordy = pc.and_not(is_wordy, pc.match_substring_regex(cells, _LIST_OR_OBJECT))
            n_wordy = np.asarray(is_wordy).reshape(len(group), -1).sum(axis=1)
            n_filled = np.count_nonzero(np.asarray(pc.binary_length(cells)).reshape(len(group), -1), axis=1)
            for position in np.flatnonzero(2 * n_wordy > n_filled).tolist():
                distinct = pc.unique(cells[position * len(table) : (position + 1) * len(table)])
                if 2 * (len(distinct) - (n_filled[position] < len(table))) > n_filled[position]:
                    prose.append(group[position])
    return [name for name in prose if not holds_dates(table[name][:_DATES_SAMPLED])]


def _holds_sentences(column: pa.ChunkedArray) -> bool:
    """Whether most words are in lower case, unlike those in lists of people, places or journals."""
    words = [word for cell in strings_of(column[:100]).to_pylist() for word in cell[:300].split()]
    return 2 * sum(word[0].isalpha() and not word[0].isupper() for word in words) > len(words)


def _mean_length(column: pa.ChunkedArray) -> float:
    lengths = np.asarray(pc.utf8_length(strings_of(column)))
    return float(lengths.sum() / max(np.count_nonzero(lengths), 1))


def _has_text(column: pa.ChunkedArray) -> bool:
    is_textual = is_text(column) or (column.type == MIXED and str in map(type, values_of(column)))
    return is_textual and _mean_length(column) > 0


def _may_hold_objects(column: pa.ChunkedArray) -> bool:
    return bool(column.type == MIXED or pa.types.is_struct(column.type))


def _holds_objects_with_text(column: pa.ChunkedArray) -> bool:
    return _may_hold_objects(column) and any(map(_text_of_object, values_of(column[:20])))


def _text_of_object(value: Any) -> str:
    """The title and body of an object such as {"text": "..."}. Empty for any other value."""
    fields = value.items() if isinstance(value, dict) else ()
    return "\n".join(text for key, text in fields if isinstance(text, str) and key_of(key) in BODIES | TITLES)
