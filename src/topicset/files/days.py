"""Settle which day each cell of a date column stands for, from all of the column together.

A column has few different cells once their times are cut off. So each batch is reduced to those, their counts are
added up over batches and parts, and each is then read once.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import Doubles, Integers
from topicset.core.topic_sets import as_list
from topicset.errors import InputError
from topicset.files.cells import TEXT, strings_of, to_string
from topicset.files.dates import readings_of, seconds_of

ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}  # and what each has first

_DAY = 86400
_MOST_UNREADABLE = 0.02  # of the cells with digits
_TIME = r"(?i)(\d)(?:[ ,t_]+| at | um | - |日 ?)\d{1,2}[:.h時]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?"
_CUT = "@"  # stands where a time was
_SHORT_YEAR_FIRST = re.compile(r"\d\d[-/.]\d\d?[-/.]\d\d?")
_SPREADSHEET_EPOCH = -25569  # 30 December 1899, as a day

# Each turns a way of writing a day into one that `readings_of` knows.
_REWRITINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"^([a-z ,]+ \d\d?){_CUT}.* (\d{{4}})$", r"\1 \2"),  # Tue Mar 03 10:00:00 UTC 2026
        (rf"{_CUT}.*|^\d\d?:[\d:]+ ?(?:[ap]m)?[ ,]+|(?<=\d)(?:z|[+-]\d\d:\d\d)$", ""),  # a time or a zone
        (r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?|[日일.]$", ""),
        (r"[年月년월] ?", "-"),
        (r"^(\d{4})(\d\d)(\d\d)(?:t?\d{4,6}\D.*|t?\d{4,6}|\.0)?$", r"\1-\2-\3"),
        (r"^(\d\d?)([a-z]{3})(\d{4})$", r"\1 \2 \3"),
        (r"^(\d{4})(?:[-/. ](\d\d?|[a-z]{3,9})-?|(\d\d))$", r"\1-\2\3-1"),  # a month stands for its first day
        (r"^(\d\d?|[a-z]{3,9})[-/., ]+(\d{4})$", r"\2-\1-1"),
    )
]


class DayCells(NamedTuple):
    """A column of dates without their times."""

    distinct: list[str]
    positions: Integers  # of each row in `distinct`

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "DayCells":
        """Cut the times off a column. A time stays on its own clock, so a row has the day that its file shows."""
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            cells = _written(np.floor(seconds_of(column, day_first=False) / _DAY))
        else:
            cells = _without_times(pc.utf8_trim_whitespace(strings_of(column)).combine_chunks())
        encoded = cells.fill_null("").dictionary_encode()
        return cls(encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.int64))

    def uses(self) -> Counter[str]:
        """How often each cell occurs. The counts of a table's parts add up to those of the whole."""
        return Counter(dict(zip(self.distinct, np.bincount(self.positions).tolist(), strict=True)))

    def days(self, day_of: Mapping[str, float]) -> Doubles:
        """Each row's day since 1970, or NaN. `day_of` is from `settle_days`."""
        return np.array([day_of.get(cell, np.nan) for cell in self.distinct], np.float64)[self.positions]

    def readable_share(self) -> float:
        """The share of the filled cells that are dates in some order."""
        uses = self.uses()
        uses.pop("", None)
        return max(_Readings.of(uses).n_read().values()) / max(uses.total(), 1)


class _Readings(NamedTuple):
    """The different cells of a column, how often each occurs, and their days in each of the `ORDERS`."""

    cells: list[str]
    counts: Integers
    days: dict[str, Doubles]

    @classmethod
    def of(cls, uses: Counter[str]) -> "_Readings":
        cells = list(uses)
        plain = list(map(_rewritten, cells))
        with_century = [f"20{cell}" if _SHORT_YEAR_FIRST.fullmatch(cell) else "" for cell in plain]
        month_first, day_first = _days_of(plain)
        year_first = _days_of(with_century)[0]
        year_first = np.where(np.isnan(year_first) & (month_first == day_first), day_first, year_first)
        counts = np.array(list(uses.values()), np.int64)
        return cls(cells, counts, {"dmy": day_first, "mdy": month_first, "ymd": year_first})

    def n_read(self) -> dict[str, int]:
        """How many rows each order can read."""
        return {order: int(self.counts @ np.isfinite(days)) for order, days in self.days.items()}

    def likely_orders(self) -> list[str]:
        """The orders that read the most rows. 26-03-01 has the year first only if that brings the dates together."""
        n_read = self.n_read()
        orders = [order for order in ORDERS if n_read[order] == max(n_read.values())]
        if "ymd" in orders and len(orders) > 1 and 4 * self._span("ymd") >= self._span(orders[0]):
            orders.remove("ymd")
        return orders

    def ambiguous_cell(self, orders: Sequence[str]) -> str | None:
        """A cell that these orders read differently, if there is one."""
        days = np.nan_to_num([self.days[order] for order in orders], nan=-1e9)
        differing = np.flatnonzero(np.ptp(days, axis=0))
        return self.cells[differing[0]] if len(differing) else None

    def _span(self, order: str) -> float:
        days = self.days[order][np.isfinite(self.days[order])]
        return float(np.ptp(days)) if len(days) else 0.0


def as_date_column(dates: Any) -> pa.ChunkedArray:
    """A caller's dates, from a list, a NumPy array, or a pandas, polars or Arrow column."""
    if isinstance(dates, str | bytes | Mapping) or not isinstance(dates, Iterable) or hasattr(dates, "columns"):
        raise InputError("dates must hold one date for each document.")
    if isinstance(dates, pa.Array | pa.ChunkedArray):
        return pa.chunked_array([dates]) if isinstance(dates, pa.Array) else dates
    if getattr(getattr(dates, "dtype", None), "kind", "") == "M":
        times = dates.astype("datetime64[s]") if isinstance(dates, np.ndarray) else dates
        return pa.chunked_array([pa.array(times, from_pandas=True)])
    return pa.chunked_array([pa.array(map(to_string, as_list(dates)), TEXT)])


def settle_days(parts: Sequence[tuple[str, Counter[str]]], order: str | None, option: str) -> list[dict[str, float]]:
    """For each part of a table, the day since 1970 of each of its cells that holds a date.

    A part that does not show whether its day or its month comes first follows the parts that do.

    Args:
        parts: the name that messages call each, and its `DayCells.uses`.
        order: one of the `ORDERS`, if the user gave one.
        option: how the user gives one, with {} in its place.
    """
    if order is not None and order not in ORDERS:
        raise InputError(f"There is no date order {order!r}. Choose from {', '.join(ORDERS)}.")
    readings = [_Readings.of(uses) for _, uses in parts]
    likely = [[order] if order else part.likely_orders() for part in readings]
    shown = {orders[0] for orders in likely if len(orders) == 1}
    settled = []
    for (name, _), part, orders in zip(parts, readings, likely, strict=True):
        orders = [one for one in orders if one in shown] or orders
        if (cell := part.ambiguous_cell(orders)) is not None:
            firsts = " or the ".join(ORDERS[one] for one in orders)
            options = " or ".join(map(option.format, orders))
            raise InputError(f"{name}: a date such as {_shown(cell)} could have the {firsts} first. Give {options}.")
        days = part.days[orders[0]]
        _check_readable(name, part, days)
        settled.append({cell: day for cell, day in zip(part.cells, days.tolist(), strict=True) if not isnan(day)})
    return settled


def rows_by_day(uses: Counter[str], day_of: Mapping[str, float]) -> Counter[int]:
    """How many rows of a part each day has."""
    counts = Counter[int]()
    for cell, day in day_of.items():
        counts[int(day)] += uses[cell]
    return counts


def _check_readable(name: str, part: _Readings, days: Doubles) -> None:
    """Refuse many unreadable dates, whose loss would draw a false dip. A word such as "unknown" means no date."""
    has_digits = np.array([re.search(r"[1-9]", cell) is not None for cell in part.cells], np.bool_)
    unreadable = part.counts * (has_digits & np.isnan(days))
    if unreadable.sum() > max(_MOST_UNREADABLE * (part.counts @ has_digits), 1):
        cell = part.cells[unreadable.argmax()]
        is_mixed = any(np.isfinite(other[unreadable.argmax()]) for other in part.days.values())
        problem = "have their day and month in another order" if is_mixed else "cannot be read"
        raise InputError(
            f"{name}: {unreadable.sum():,} dates {problem}, such as {_shown(cell)}. Write them as 2026-01-31."
        )


def _without_times(cells: pa.Array) -> pa.Array:
    """Cut off times, and write out days as a spreadsheet counts them, and seconds or their fractions since 1970."""
    is_number = pc.match_substring_regex(cells, r"^(?:[2-7]\d{4}|\d{9,10}|\d{13}|\d{16}|\d{19})(?:[.,]\d+)?$")
    if pc.any(is_number).as_py():
        numbers = np.asarray(pc.replace_substring(pc.if_else(is_number, cells, "nan"), ",", ".").cast(pa.float64()))
        seconds = numbers / np.select([numbers >= 1e18, numbers >= 1e15, numbers >= 1e12], [1e9, 1e6, 1e3], 1)
        days = np.where(numbers < 1e5, numbers + _SPREADSHEET_EPOCH, seconds / _DAY)
        cells = pc.if_else(is_number, _written(np.floor(days)), cells)
    return pc.replace_substring_regex(pc.utf8_slice_codeunits(cells, 0, 100), _TIME, rf"\1{_CUT}", max_replacements=1)


def _written(days: Doubles) -> pa.Array:
    is_missing = ~(np.abs(days) < 3e6)
    return pa.array(np.where(is_missing, 0, days).astype(np.int32), pa.date32(), mask=is_missing).cast(TEXT)


def _rewritten(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    for pattern, replacement in _REWRITINGS:
        text = pattern.sub(replacement, text)
    return text


def _days_of(cells: list[str]) -> list[Doubles]:
    return [np.floor(seconds / _DAY) for seconds in readings_of(pa.chunked_array([cells], TEXT))]


def _shown(cell: str) -> str:
    return f"{cell.partition(_CUT)[0]!r:.50}"
