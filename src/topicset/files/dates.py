"""Read columns of dates and times as people export them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import Doubles
from topicset.errors import InputError
from topicset.files.cells import TEXT, is_text, strings_of

_MOSTLY = 0.8
_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], TEXT)
_ISO = r"^(?:[1-9]\d{3}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?)?$"
_PART = r"\d{1,4}|[a-z]{3,9}"
_DATE = (
    rf"^(?:[a-z]{{3,9}}day,? |(?:mon|tue|wed|thu|fri|sat|sun),? )?"
    rf"(?P<first>{_PART})[-/. ]+(?P<second>{_PART})(?:st|nd|rd|th)?[-/., ]+(?P<third>\d{{1,4}})"
    r"(?:[ t,]+(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<sec>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?.{0,12})?$"
)


def holds_dates(column: pa.ChunkedArray) -> bool:
    """Whether most of the filled cells are dates."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return True
    if not is_text(column):
        return False
    n_filled = pc.sum(pc.not_equal(strings_of(column), ""), min_count=0).as_py()
    n_dates = max(np.isfinite(reading).sum() for reading in readings_of(column))
    return bool(n_filled and n_dates >= _MOSTLY * n_filled)


def is_day_first(column: pa.ChunkedArray, name: str) -> bool:
    """Whether a column's dates such as 01/02/2026 have the day first. The whole column settles it."""
    if not is_text(column):
        return False
    month_first, day_first = readings_of(column)
    if np.array_equal(month_first, day_first, equal_nan=True):
        return False
    n_read = np.isfinite(month_first).sum(), np.isfinite(day_first).sum()
    if n_read[0] != n_read[1]:
        return bool(n_read[1] > n_read[0])
    n_days = [len(np.unique(_day_of_month(reading))) for reading in (month_first, day_first)]
    if min(n_days) > 1:
        example = column[int(np.flatnonzero(np.isfinite(day_first) & (month_first != day_first))[0])].as_py()
        raise InputError(
            f"the dates in the column {name!r}, such as {example!r}, could have the day or the month first. "
            "Write them as 2026-01-31."
        )
    return n_days[1] == 1  # monthly figures all have the same day


def seconds_of(column: pa.ChunkedArray, day_first: bool) -> Doubles:
    """Each cell's time on its own clock, in seconds since 1970; NaN if it holds no date.

    `day_first` yields to a column that can be read better the other way.
    """
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        local = pc.local_timestamp(column) if getattr(column.type, "tz", None) else column
        seconds = local.cast(pa.timestamp("s"), safe=False).cast(pa.int64()).cast(pa.float64())
        return np.asarray(seconds.fill_null(np.nan))
    readings = readings_of(column)
    return max(readings[::-1] if day_first else readings, key=lambda reading: np.isfinite(reading).sum())


def readings_of(column: pa.ChunkedArray) -> tuple[Doubles, Doubles]:
    """The seconds, if a date in numbers that ends with its year has the month first; and if it has the day first."""
    cells = strings_of(column)
    if (seconds := _iso_seconds(cells)) is not None:
        return seconds, seconds
    parts = pc.extract_regex(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), _DATE)

    def field(name: str) -> pa.ChunkedArray:
        return pc.struct_field(parts, name).fill_null("")

    first, second, third, hour, minute, sec = (
        _number(field(name)) for name in ("first", "second", "third", "hour", "minute", "sec")
    )
    half = np.asarray(field("half"))
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    clock = np.nan_to_num(3600 * hour + 60 * minute) + np.nan_to_num(sec)

    first_named = _named_month(field("first"))
    second_named = _named_month(field("second"))
    year_first = first > 31
    has_whole_year = np.asarray(pc.binary_length(field("third"))) % 2 == 0  # unlike a version, such as 1.2.3
    century = np.select([third < 69, third < 100], [2000, 1900])  # as POSIX reads a year of two digits
    year = np.where(year_first, first, np.where(has_whole_year, third + century, np.nan))
    year[year_first & (first < 1000)] = np.nan

    def reading(day_first: bool) -> Doubles:
        month_is_second = year_first | ~np.isnan(second_named) | (day_first & np.isnan(first_named))
        month = np.where(month_is_second, np.fmax(second, second_named), np.fmax(first, first_named))
        day = np.where(year_first, third, np.where(month_is_second, first, second))
        return _midnight(year, month, day) + clock

    return reading(day_first=False), reading(day_first=True)


def _iso_seconds(cells: pa.ChunkedArray) -> Doubles | None:
    """The seconds, if every filled cell is like 2026-03-02 10:30:00. Arrow reads those several times sooner."""
    if not pc.all(pc.match_substring_regex(cells, _ISO), min_count=0).as_py():
        return None
    try:
        return seconds_of(pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.timestamp("s")), day_first=False)
    except pa.ArrowInvalid:  # such as 30 February
        return None


def _number(cells: pa.ChunkedArray) -> Doubles:
    return np.asarray(pc.if_else(pc.ascii_is_decimal(cells), cells, "nan").cast(pa.float64()))


def _named_month(cells: pa.ChunkedArray) -> Doubles:
    position = pc.index_in(pc.utf8_slice_codeunits(cells, 0, 3), _MONTHS)
    return np.asarray(position.cast(pa.float64()).fill_null(np.nan)) + 1


def _midnight(year: Doubles, month: Doubles, day: Doubles) -> Doubles:
    is_date = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(is_date, 12 * (year - 1970) + month - 1, 0).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day - 1
    is_date &= days < (months + 1).astype("datetime64[D]").astype(np.int64)
    return np.where(is_date, 86400 * days, np.nan)


def _day_of_month(seconds: Doubles) -> Doubles:
    times = seconds[np.isfinite(seconds)].astype("datetime64[s]")
    return (times.astype("datetime64[D]") - times.astype("datetime64[M]")).astype(np.float64)
