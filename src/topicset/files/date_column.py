"""Find the column that says when each document came, or else the date in a file's name."""

import re
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from topicset.errors import InputError
from topicset.files.cells import is_text, strings_of
from topicset.files.columns import SAMPLE, free_columns, named_columns, quoted
from topicset.files.days import DayCells
from topicset.files.names import IDS, last_word, words_of

_DATES = {"date", "day", "month", "time", "timestamp", "datetime", "datum", "fecha", "ts", "utc", "at", "on"}
_BEGINNINGS = {"created", "creation", "create", "opened", "received", "submitted", "sent", "posted", "published"}
_MOSTLY = 0.5
_IN_A_PATH = re.compile(
    r"(?<!\d)((?:19|20)\d\d)"
    r"(?:[-_./]?|/month=)(1[0-2]|0[1-9]|(?<==)[1-9])"
    r"(?:(?:[-_./]?|/day=)([0-3]\d|(?<==)\d))?(?![\da-z])"
)


def date_column(table: pa.Table, given: str | None, taken: Collection[str]) -> str | None:
    """The column that the user named; the only one that holds dates; or of several, the one named like a beginning."""
    if given is not None:
        return named_columns(table, [given], "--date")[0]
    dated = [name for name in free_columns(table, taken) if _holds_days(table[name], name)]
    beginnings = [name for name in dated if not _BEGINNINGS.isdisjoint(words_of(name))]
    plain = [name for name in dated if _DATES.issuperset(words_of(name))]
    likeliest = beginnings or plain or dated
    if len(likeliest) > 1:
        raise InputError(f"the date could be in {quoted(likeliest, ' or ')}. Choose with --date.")
    return likeliest[0] if likeliest else None


def date_in_path(name: str) -> str | None:
    """The last month or day in a path such as tickets-2026-03.csv or year=2026/month=3/0.parquet, as 2026-03-01."""
    dates = _IN_A_PATH.findall(Path(name).as_posix())
    return "{}-{}-{}".format(*dates[-1][:2], dates[-1][2] or 1) if dates else None


def _holds_days(column: pa.ChunkedArray, name: str) -> bool:
    """Bare numbers are dates only under a name that says so."""
    if pa.types.is_nested(column.type) or last_word(name) in IDS:
        return False
    cells = strings_of(column) if is_text(column) else column
    sample = (cells.filter(pc.not_equal(cells, "")) if is_text(column) else cells.drop_null())[:SAMPLE]
    is_named = last_word(name) in _DATES | _BEGINNINGS or "date" in words_of(name)
    if not is_named and pc.any(pc.match_substring_regex(strings_of(sample), r"^\s*\d+([.,]\d+)?\s*$")).as_py():
        return False
    return DayCells.of(sample).readable_share() > _MOSTLY
