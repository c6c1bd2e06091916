import json
import re

import dated
import pandas as pd
import pytest

from topicset import Tagger, trends


@pytest.fixture(scope="module")
def year():
    return dated.eventful()


@pytest.fixture(scope="module")
def expected(fallible, year):
    return trends(fallible, year.texts, year.dates, new_groups=False).counts


@pytest.fixture
def counts(cli, fallible_model):
    def counts(*arguments, **options):
        result = cli("trends", fallible_model, *arguments, "--json", "--no-new-groups", **options)
        return pd.DataFrame(json.loads(result.out)["counts"])

    return counts


def assert_same(frame, table):
    pd.testing.assert_frame_equal(frame, table.to_pandas(), check_dtype=False, atol=0.011)


def test_the_terminal_the_table_and_the_report(cli, fallible_model, year, expected, write_rows, tmp_path):
    arguments = "trends", fallible_model, write_rows("t.csv", year.rows()), "-o", "counts.csv", "--report", "r.html"
    for _ in range(2):
        shown = cli(*arguments, "--no-new-groups")
    assert "date: date" in shown.err
    assert re.search(
        r"billing rose in May 2026, from \d\d% to \d\d% of documents, or from about \d+ to 2\d\d a month", shown.out
    )
    assert_same(pd.read_csv(tmp_path / "counts.csv"), expected)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "fell in July 2026" in page
    assert page.count('class="band"') >= 5


def test_monthly_files_in_their_own_formats(counts, year, expected, tmp_path):
    frame = pd.DataFrame(year.rows())
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "0.csv").write_text("date,text\n")
    for number, (month, rows) in enumerate(frame.groupby(frame.date.str[:7])):
        times = pd.to_datetime(rows.date) + pd.Timedelta(hours=23)
        path = tmp_path / "exports" / month
        if number == 4:
            rows.assign(date=times).to_excel(f"{path}.xlsx", index=False)
        elif number % 3 == 0:
            rows.assign(date=times.dt.strftime("%d.%m.%Y %H:%M")).to_csv(f"{path}.csv", sep=";", index=False)
        elif number % 3 == 1:
            rows.assign(date=times.dt.tz_localize("America/Lima")).to_parquet(f"{path}.parquet", index=False)
        else:
            rows.rename(columns={"date": "Created"}).to_json(f"{path}.jsonl", orient="records", lines=True)
    assert_same(counts("exports"), expected)
    assert_same(counts(*sorted((tmp_path / "exports").iterdir())), expected)


def test_the_month_may_be_only_in_the_files_names(counts, year, expected, tmp_path):
    frame = pd.DataFrame(year.rows())
    for month, rows in frame.groupby(frame.date.str[:7]):
        rows[["text"]].to_csv(tmp_path / f"tickets_{month}.csv", index=False)
    assert_same(counts(*sorted(path.name for path in tmp_path.iterdir())), expected)


def test_standard_input_and_a_workbook(counts, year, expected, tmp_path):
    frame = pd.DataFrame(year.rows())
    assert_same(counts("-", stdin=frame.to_csv(index=False).encode()), expected)
    frame.assign(date=pd.to_datetime(frame.date)).to_excel(tmp_path / "t.xlsx", index=False)
    assert_same(counts("t.xlsx"), expected)


def test_true_tags_count_but_another_kind_of_category_does_not(counts, year, expected, write_rows):
    tagged = counts(write_rows("tagged.csv", year.rows("date", "text", "topics")))
    assert tagged["count"][tagged.topic == "login"].tolist() == year.counts("login").tolist()
    rows = [row | {"category": ["question", "incident"][number % 2]} for number, row in enumerate(year.rows())]
    assert_same(counts(write_rows("t.csv", rows)), expected)


def test_a_cluster_counts_as_this_process_does(cli, fallible_model, client, write_rows, tmp_path):
    data = dated.months([dated.EVEN] * 2 + [(1,) * 6] * 2, size=200)
    (tmp_path / "parts").mkdir()
    for part in range(3):
        write_rows(f"parts/{part}.csv", data.rows()[300 * part : 300 * part + 300])
    here, there = (
        json.loads(cli("trends", fallible_model, *arguments, "--json").out)
        for arguments in ([write_rows("t.csv", data.rows())], ["parts", "--cluster", client.scheduler.address])
    )
    assert here["changes"][0]["members"] == there["changes"][0]["members"] != []
    assert here["counts"] == there["counts"]


@pytest.mark.parametrize("dates", [["2026-03-05"], ["2026-03-05", "2026-04-05"], ["2026-03-05", "", "2028-01-01"]])
@pytest.mark.parametrize("every", ["day", "quarter"])
def test_very_few_rows(dates, every, cli, fallible_model, write_rows, tmp_path):
    file = write_rows("t.csv", [{"date": date, "text": "w1000 w1001 w1002 w1 w2 w3 w4 w1003 w5 w6"} for date in dates])
    assert "No topic changed" in cli("trends", fallible_model, file, "--every", every, "--report", "r.html").out
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "billing" in page


def test_texts_and_topics_stay_text(cli, fallible_model, write_rows, tmp_path):
    rows = [{"date": f"2026-0{month}", "text": "<b>w1</b> <x y> & w2", "tags": "=<x>\x1b[2J"} for month in (1, 2)] * 9
    file = write_rows("t.csv", rows)
    shown = cli("trends", fallible_model, file, "--topics", "tags", "--report", "r.html", "-o", "counts.csv")
    assert "=<x>" in shown.out
    assert "\x1b[2J" not in shown.out
    assert "<x" not in (tmp_path / "r.html").read_text("utf-8")
    assert "'=<x>" in (tmp_path / "counts.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("text\nw1 w2\n", [], "no column looks like dates. Its columns are 'text'. Name one with --date."),
        ("day,text\n", [], "there are no rows"),
        ("day,text\n01/02/2026,w1 w2\n", [], "Give --date-order dmy or --date-order mdy."),
        ("day,text\n2026-01-02,w1 w2\n", ["--date", "when"], "no column 'when' for --date"),
        ("day,text\nsoon,w1 w2\n", ["--date", "day"], "No document has a date"),
        ("day,text\n2026-01-02,w1 w2\n", ["-o", "t.csv"], "is also an input"),
        ("day,text\n2026-01-02,w1 w2\n", ["--every", "decade"], "Choose from day, week"),
    ],
)
def test_mistakes(content, flags, message, cli, fallible_model, write):
    assert message in cli("trends", fallible_model, write("t.csv", content), *flags, status=1).err


def test_evaluate_fails_only_if_the_new_model_is_worse(cli, fallible_model, write_rows):
    training = dated.training()
    Tagger().fit(*training.where([names != ["login"] for names in training.topics])[:2]).save("worse.topicset")
    test = dated.joined([dated.months([dated.EVEN]), training.where([True] * 50 + [False] * 1450)])
    file = write_rows("test.csv", test.rows("text", "topics"))

    worse = cli("evaluate", "worse.topicset", file, "--against", fallible_model, "--json", status=1)
    against = json.loads(worse.out)["against"]
    assert against["worse"]
    assert against["documents"] == 400
    assert against["example_f1"]["low"] < against["example_f1"]["difference"] < against["example_f1"]["high"] < 0
    assert against["worse_topics"][0]["topic"] == "login"
    assert "leaves out 50 documents" in worse.err
    assert "Better than worse.topicset" in cli("evaluate", fallible_model, file, "--against", "worse.topicset").out
    assert "Within chance" in cli("evaluate", fallible_model, file, "--against", fallible_model).out
