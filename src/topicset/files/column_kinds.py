"""Tell what each of a table's columns holds: measurements, categories or dates, or nothing to learn from."""

import unicodedata
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.files.cells import TEXT, column_groups, is_text, strings_of
from topicset.files.columns import SAMPLE, called
from topicset.files.dates import holds_dates
from topicset.files.names import IDS
from topicset.files.numbers import numeric_columns

PROSE = "prose"

_CODES = {"id", "code", "zip", "zipcode", "postcode", "plz", "number", "no", "nr", "phone", "sku"}
_PROSE_WORDS = 6  # in the median cell
_MOST_ANSWERS = 20
_ROWS_SEEN = 20_000


class ColumnKinds(NamedTuple):
    """The names of the columns of each kind, in the table's order."""

    numbers: list[str]
    categories: list[str]
    dates: list[str]
    left_out: dict[str, str]  # each with the reason


def column_kinds(table: pa.Table, names: Sequence[str]) -> ColumnKinds:
    """Sort the named columns. Codes such as postcodes are categories, though they are written in digits."""
    numeric = numeric_columns(table, names)
    counters = _counting_columns(table, numeric) if len(names) > 1 else []
    codes = _codes(table, numeric) | _scales_with_words(table, numeric)
    not_measured = {*counters, *codes}
    numbers = [name for name in numeric if name not in not_measured]
    kinds = ColumnKinds(numbers, [], [], dict.fromkeys(counters, "a count of the rows"))
    settled = {*numbers, *counters}
    for name in [name for name in names if name not in settled]:
        column = table[name].take(np.arange(0, len(table), 1 + len(table) // _ROWS_SEEN))
        if name not in codes and holds_dates(column[:SAMPLE]):
            kinds.dates.append(name)
        elif reason := _why_no_category(column):
            kinds.left_out[name] = reason
        else:
            kinds.categories.append(name)
    return kinds


def category_names(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as text, the same for 501, 501.0 and "00501", for true and "TRUE", and for any form of an accent.

    A missing one is empty.
    """
    encoded = strings_of(column).combine_chunks().dictionary_encode()
    names = encoded.dictionary
    if not pc.all(pc.string_is_ascii(names), min_count=0).as_py():
        names = pa.array([unicodedata.normalize("NFKC", name) for name in names.to_pylist()], TEXT)
    names = pc.utf8_lower(pc.utf8_trim_whitespace(names))
    names = pc.replace_substring_regex(names, r"^0*(\d+)(?:\.0+)?$", r"\1")
    return pa.chunked_array([names.take(encoded.indices)])


def _codes(table: pa.Table, numeric: list[str]) -> set[str]:
    """Columns of whole numbers that are named like codes, or that are written with zeros in front."""
    named = [*called(numeric, IDS), *called(numeric, _CODES, loosely=True)]
    codes = {name for name in named if _share_matching(category_names(table[name][:SAMPLE]), r"\d\.\d") == 0}
    for group, cells in column_groups(table[:SAMPLE], [name for name in numeric if is_text(table[name])]):
        is_padded = np.asarray(pc.match_substring_regex(cells, r"^0\d{3,}$").fill_null(False))
        codes.update(compress(group, map(np.any, is_padded.reshape(len(group), -1))))
    return codes


def _scales_with_words(table: pa.Table, numeric: list[str]) -> set[str]:
    """Columns of a few repeated answers, not all of which are numbers: 1, 2, 3 and "4+"."""
    as_text = [name for name in numeric if is_text(table[name])]
    scales = set()
    for name in set(as_text).difference(numeric_columns(table, as_text, share=1)):
        answers, counts = pc.value_counts(strings_of(table[name])).flatten()
        repeated = pa.table({name: answers.filter(pc.greater(counts, 1))})  # a word in one cell is a slip
        if len(answers) <= _MOST_ANSWERS and len(repeated) > 1 and not numeric_columns(repeated, [name], share=1):
            scales.add(name)
    return scales


def _share_matching(cells: pa.ChunkedArray, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(cells, pattern)).as_py() or 0.0


def _why_no_category(column: pa.ChunkedArray) -> str | None:
    if pa.types.is_nested(column.type):
        return "lists or records"
    cells = category_names(column)
    cells = cells.filter(pc.not_equal(cells, ""))
    if not len(cells):
        return "empty"
    n_once = pc.sum(pc.equal(pc.value_counts(cells).field("counts"), 1)).as_py()
    if 2 * n_once <= len(cells):
        return None
    is_prose = _share_matching(cells, rf"^(?:\S+\s+){{{_PROSE_WORDS - 1}}}\S") > 0.5
    return PROSE if is_prose else "most values occur only once"


def _counting_columns(table: pa.Table, names: list[str]) -> list[str]:
    """The columns in which each row has the next whole number."""
    if len(table) <= 5:
        return []
    names = [name for name in names if not pa.types.is_floating(table.schema.field(name).type)]
    for rows in table[:6], table[:SAMPLE]:
        counts_up: list[bool] = []
        for group, cells in column_groups(rows, names):
            is_whole = pc.and_(pc.ascii_is_decimal(cells), pc.less(pc.binary_length(cells), 19))
            numbers = np.asarray(pc.if_else(is_whole, cells, "-2").cast(pa.int64())).reshape(len(group), -1)
            counts_up += (np.diff(numbers) == 1).all(axis=1).tolist()
        names = list(compress(names, counts_up))
    return names
