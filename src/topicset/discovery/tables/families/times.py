"""Times, by the hour of the day and the day of the week. Both recur, so a batch can be compared with earlier rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from topicset.core.rows import Integers
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Binning

_FIRST_HOUR = 6  # the day starts here, so that a range can span midnight
_WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
_MONTH_FIRST = r""".str.replace(r'(\d+)(\D+)(\d+)', r'\3\2\1', n=1, regex=True)"""  # as pandas reads a date


@dataclass(frozen=True, eq=False)
class _Cycle(Binning):
    parsing: str  # what a filter must do to the column to get times
    is_ordered = True

    def _bins(self, cells: TypedRows, seconds_per_bin: int, offset: int) -> Integers:
        bins = (cells.times[:, self.position] // seconds_per_bin + offset) % self.n_bins
        return np.nan_to_num(bins, nan=-1).astype(np.int64)

    def _query(self, field: str, values: list[int]) -> str:
        test = f"== {values[0]}" if len(values) == 1 else f"in {values}"
        return f"{self.variable}{self.parsing}.dt.{field} {test}"


class Hours(_Cycle):
    """A bin for each hour of the day."""

    def bins(self, cells: TypedRows) -> Integers:
        return self._bins(cells, 3600, -_FIRST_HOUR)

    def query(self, start: int, stop: int) -> str:
        return self._query("hour", [(hour + _FIRST_HOUR) % 24 for hour in range(start, stop)])

    def words(self, start: int, stop: int) -> str:
        return f"from {(start + _FIRST_HOUR) % 24:02}:00 to {(stop - 1 + _FIRST_HOUR) % 24:02}:59"


class Weekdays(_Cycle):
    """A bin for each day of the week, from Monday."""

    def bins(self, cells: TypedRows) -> Integers:
        return self._bins(cells, 24 * 3600, _WEEKDAYS.index("Thursday"))  # as 1970 began

    def query(self, start: int, stop: int) -> str:
        return self._query("day_of_week", list(range(start, stop)))

    def words(self, start: int, stop: int) -> str:
        return f"on a {_WEEKDAYS[start]}" + (f" to {_WEEKDAYS[stop - 1]}" if stop > start + 1 else "")


def time_binnings(is_text: dict[str, bool], is_day_first: Mapping[str, bool]) -> list[Binning]:
    """A binning by hour and one by weekday for each named column."""
    binnings: list[Binning] = []
    for position, name in enumerate(is_text):
        parsing = ".astype('datetime64[ns]')" if is_text[name] else ""
        reordering = _MONTH_FIRST if is_day_first[name] else ""
        binnings += Hours(name, position, 24, parsing), Weekdays(name, position, 7, reordering + parsing)
    return binnings
