import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from topicset import InputError
from topicset.files.date_column import date_column, date_in_path
from topicset.files.days import DayCells, settle_days

TIMES = pd.date_range("2025-12-20 23:30", periods=80)


def days_of(*parts, order=None):
    cells = [DayCells.of(pa.chunked_array([list(part)])) for part in parts]
    settled = settle_days([("f.csv", part.uses()) for part in cells], order, "--date-order {}")
    days = np.concatenate([part.days(day_of) for part, day_of in zip(cells, settled, strict=True)])
    return [None if np.isnan(day) else str(np.datetime64(int(day), "D")) for day in days]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S-08:00", "%Y-%m-%d+01:00", "%Y/%m/%d %H:%M", "%Y%m%d"),
        *(
            "%d/%m/%Y",
            "%m/%d/%Y %I:%M %p",
            "%d.%m.%y %H.%M",
            "%m/%d/%y",
            "%d. %m. %Y.",
            "%H:%M %d/%m/%Y",
            "%Y%m%dT%H%M%SZ",
        ),
        *(
            "%d/%b/%y %I:%M %p",
            "%B %d, %Y at %I:%M%p",
            "%A, %dth of %B %Y",
            "%d%b%Y",
            "%Y年%m月%d日 %H:%M",
            "%Y%m%d%H%M%S",
        ),
        *("%a, %d %b %Y %H:%M:%S +0100 (CET)", "%a %b %d %H:%M:%S +0000 %Y", "%Y-%m-%d %H:%M America/Los_Angeles"),
        *("%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time)", " %d-%b-%Y\u00a0%H:%M "),
    ],
)
def test_forms_of_a_day(form):
    assert days_of(TIMES.strftime(form)) == TIMES.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize("form", ["%Y-%m", "%m/%Y", "%B %Y", "%Y%m", "%Y年%m月"])
def test_forms_of_a_month(form):
    assert days_of(TIMES.strftime(form)) == TIMES.strftime("%Y-%m-01").tolist()


def test_numbers():
    cells = ["20260303.0", "46084", "46084,75", "1772535600", "1772535600.5", "1772535600000", "1772535600000000000"]
    assert days_of(cells) == ["2026-03-03"] * 7
    assert days_of([1772535600, None]) == ["2026-03-03", None]


def test_an_ambiguous_column_asks():
    first_days_of_march = [f"{day:02}/03/2026" for day in range(1, 11)]
    with pytest.raises(InputError, match=r"'01/03/2026' could have the day or the month first\. Give --date-order dmy"):
        days_of(first_days_of_march)
    assert days_of(first_days_of_march, order="dmy")[1] == "2026-03-02"
    with pytest.raises(InputError, match="--date-order ymd"):
        days_of(TIMES.strftime("%y-%m-%d"))
    assert days_of(TIMES.strftime("%y-%m-%d"), order="ymd") == TIMES.strftime("%Y-%m-%d").tolist()


def test_a_part_follows_the_parts_that_show_their_order():
    assert days_of(["28/02/2026"], ["02/03/2026"], ["2026-04-01"]) == ["2026-02-28", "2026-03-02", "2026-04-01"]
    assert days_of(["28/02/2026"], ["03/28/2026"]) == ["2026-02-28", "2026-03-28"]
    with pytest.raises(InputError, match="could have"):
        days_of(["28/02/2026"], ["03/28/2026"], ["04/05/2026"])


def test_words_and_a_slip_mean_no_date_but_many_unreadable_dates_are_refused():
    assert days_of(["2026-02-28", "", "n/a", "0000-00-00", "2026-02-30"]) == ["2026-02-28", *[None] * 4]
    with pytest.raises(InputError, match="2 dates cannot be read, such as '3 Mai 2026'"):
        days_of(["3 April 2026", "3 Mai 2026", "3 Mai 2026"])
    with pytest.raises(InputError, match="another order"):
        days_of(["28/02/2026"] * 3 + ["03/28/2026"] * 2, order="dmy")


@pytest.mark.parametrize(
    ("names", "chosen"),
    [(["listed"], "listed"), (["Updated", "Created at"], "Created at"), (["due", "Date"], "Date"), ([], None)],
)
def test_the_column_is_found(names, chosen):
    others = {"id": ["20260301"], "zip": ["46084"], "version": ["1.2.3"], "paper": ["2506.12"], "text": ["2026-03-01"]}
    assert date_column(pa.table(others | {name: ["2026-03-01"] for name in names}), None, ["text"]) == chosen


def test_two_columns_of_dates_ask():
    with pytest.raises(InputError, match=r"'due' or 'closed'\. Choose with --date"):
        date_column(pa.table({"due": ["2026-03-01"], "closed": ["2026-03-01"]}), None, [])


@pytest.mark.parametrize(
    ("path", "date"),
    [
        ("2025/tickets_2026-03.csv", "2026-03-1"),
        ("date=2026-03-09/part-0.parquet", "2026-03-09"),
        ("year=2026/month=3/0.parquet", "2026-3-1"),
        ("part-00020261.csv", None),
    ],
)
def test_dates_in_paths(path, date):
    assert date_in_path(path) == date
