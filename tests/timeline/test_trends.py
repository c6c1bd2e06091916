import datetime
from pathlib import Path

import dated
import numpy as np
import pandas as pd
import pytest
from dated import EVEN

from topicset import InputError, Tagger, read, trends

FORMAT_1 = Path(__file__).parents[1] / "released" / "format_1"


def run(tagger, data, **options):
    return trends(tagger, data.texts, data.dates, **{"new_groups": False} | options)


def column(result, topic, name="count"):
    frame = result.to_frame()
    return frame[name][frame.topic == topic].to_numpy()


def changes_of(result):
    return sorted((change.kind, change.topic, change.period) for change in result.changes)


def test_counts_beat_counting_tags_and_their_intervals_cover(fallible):
    weights = 4 ** np.random.default_rng(0).uniform(-1, 1, (24, 6)) * EVEN
    data = dated.months(weights, size=600)
    result = run(fallible, data)
    truth, tags = (
        np.array([one.counts(topic) for topic in fallible.topics_])
        for one in (data, data._replace(topics=fallible.predict(data.texts)))
    )
    counts, low, high = (
        np.array([column(result, topic, name) for topic in fallible.topics_]) for name in ("count", "low", "high")
    )
    assert np.abs(counts - truth).sum() < 0.6 * np.abs(tags - truth).sum()
    assert 0.8 < ((low <= truth) & (truth <= high)).mean() < 0.99
    assert ((low <= counts) & (counts <= high)).all()
    assert counts.sum(axis=0) + column(result, "(no topic)") == pytest.approx(600, rel=0.02)


def test_a_rise_and_a_fall_are_found_and_a_topic_that_ended_counts_nothing(fallible):
    data = dated.eventful()
    result = run(fallible, data)
    assert changes_of(result) == [("falling", "login", "2026-07"), ("rising", "billing", "2026-05")]
    rise = next(change for change in result.changes if change.kind == "rising")
    assert (rise.count_before, rise.count_after) == pytest.approx((80, 240), rel=0.15)
    assert all(data.topics[data.texts.index(text)] == ["billing"] for text in rise.examples)
    assert data._replace(topics=fallible.predict(data.texts)).counts("login")[6:].mean() > 12
    assert column(result, "login")[6:].mean() < 4


def test_steady_years_seldom_change(fallible):
    assert sum(bool(run(fallible, dated.months([EVEN] * 12, seed, size=150)).changes) for seed in range(30)) <= 2


def test_a_surge_is_not_a_fall_of_all_other_topics(fallible):
    data = dated.months([EVEN] * 4 + [(11, 1, 1, 1, 1, 0)] + [EVEN] * 4, size=[400] * 4 + [1200] + [400] * 4)
    assert changes_of(run(fallible, data)) == [("falling", "billing", "2026-06"), ("rising", "billing", "2026-05")]


def test_a_new_topic_is_one_group_and_does_not_swell_the_topic_that_it_resembles(fallible):
    data = dated.months([EVEN] * 3 + [(1, 1, 1, 1, 1, 1)] * 3, size=[300] * 3 + [360] * 3)
    assert data._replace(topics=fallible.predict(data.texts)).counts("billing")[3:].mean() > 90
    result = trends(fallible, data.texts, data.dates)
    [new] = result.changes
    assert (new.kind, new.period) == ("new", "2026-04")
    outages = np.flatnonzero([names == ["outage"] for names in data.topics])
    assert len(np.setxor1d(new.members, outages)) < 0.15 * len(outages)
    assert column(result, new.topic).sum() == len(new.members)
    assert column(result, "billing")[3:].mean() == pytest.approx(60, rel=0.25)


def test_foreign_texts_are_counted_apart(fallible):
    data = dated.months([EVEN] * 6)
    foreign = dated.Dated([f"zebra{row} okapi" for row in range(200)], [[]] * 200, ["2026-06-15"] * 200)
    result = run(fallible, dated.joined([data, foreign]))
    assert changes_of(result) == [("rising", "(no topic)", "2026-06")]
    assert column(result, "(no topic)") == pytest.approx([0] * 5 + [200], abs=12)


def test_tagged_rows_count_as_they_are(fallible):
    data = dated.months([EVEN] * 6)
    topics = [names if date < "2026-04" else None for names, date in zip(data.topics, data.dates, strict=True)]
    topics[0] = ["unheard of"]
    topics[1] = []
    result = run(fallible, data, topics=topics)
    truth = data.where([False] * 2 + [True] * (len(topics) - 2)).counts("login")
    for name in "count", "low", "high":
        assert column(result, "login", name)[:3].tolist() == truth[:3].tolist()
    assert column(result, "unheard of").tolist() == [1, 0, 0, 0, 0, 0]
    assert column(result, "(no topic)")[0] == 1
    assert (column(result, "login", "high") > column(result, "login", "low"))[3:].all()
    assert not result.changes


def test_rows_that_were_trained_on_make_no_change():
    data = dated.months([(1, 1, 1, 0.3, 0.3, 0)] * 8, size=500)
    tagger = Tagger().fit(data.texts[:1500], data.topics[:1500])
    result = trends(tagger, data.texts, data.dates)
    assert not result.changes
    assert column(result, "refund")[:3] == pytest.approx(data.counts("refund")[:3], rel=0.3)


def test_a_quiet_time_is_not_taken_for_missing_days(fallible):
    data = dated.months([EVEN] * 8, size=[900] * 3 + [12] * 5)
    assert all(run(fallible, data).periods["complete"].to_pylist()[4:7])


def test_a_single_period_asks_for_a_shorter_one(fallible):
    assert any("Choose a shorter period" in note for note in run(fallible, dated.months([EVEN])).notes)


def test_gaps_unfinished_periods_and_missing_dates_make_no_dip(fallible):
    data = dated.months([EVEN] * 8, size=600)
    is_kept = ["2026-01-25" < day < "2026-08-06" and not "2026-03-31" < day < "2026-05-16" for day in data.dates]
    data = data.where(is_kept)
    data.dates[:40] = [None, "", "unknown", "1970-01-01", "9999-12-31"] * 8
    data.dates[50] = "2062-03-04"
    result = run(fallible, data)
    assert not result.changes
    assert result.undated == 41
    periods = result.periods.to_pydict()
    assert periods["period"] == [f"2026-0{month}" for month in (1, 2, 3, 5, 6, 7, 8)]
    assert periods["complete"] == [False, True, True, False, True, True, False]
    assert column(result, "billing", "share").min() > 0.15


@pytest.mark.parametrize(
    ("every", "labels"),
    [
        ("day", ["2025-12-31", "2026-01-04", "2026-01-05", "2026-04-01"]),
        ("week", ["2025-12-29", "2026-01-05", "2026-03-30"]),
        ("month", ["2025-12", "2026-01", "2026-04"]),
        ("quarter", ["2025-Q4", "2026-Q1", "2026-Q2"]),
    ],
)
def test_periods(every, labels, fallible):
    dates = ["2025-12-31", "2026-01-04T23:59:00-08:00", "2026-01-05T00:10:00+09:00", "2026-04-01"]
    assert trends(fallible, dated.training().texts[:4], dates, every).periods["period"].to_pylist() == labels


def test_weekends_are_no_change_among_days(fallible):
    random = np.random.default_rng(1)
    days = np.arange("2026-01-01", "2026-05-01", dtype="datetime64[D]")
    weights = np.tile(np.array(EVEN, float), (len(days), 1))
    weights[~np.is_busday(days), 0] = 5
    data = dated.joined([dated.texts_on([day] * 60, row, random) for day, row in zip(days, weights, strict=True)])
    data = data.where([day < "2026-03-12" or names != ["login"] for _, names, day in zip(*data, strict=True)])
    [fall] = run(fallible, data, every="day").changes
    assert (fall.kind, fall.topic) == ("falling", "login")
    assert abs(np.datetime64(fall.period) - days[70]) <= 2


def test_dates_in_any_container(fallible):
    data = dated.months([EVEN] * 2, size=40)
    late = pd.to_datetime(data.dates) + pd.Timedelta(hours=23)
    forms = [
        late,
        pd.Series(late.tz_localize("America/Los_Angeles")),
        late.tz_localize("America/Los_Angeles").to_pydatetime().tolist(),
        np.array(data.dates, "datetime64[D]"),
        list(map(datetime.date.fromisoformat, data.dates)),
        late.strftime("%d/%m/%Y %H:%M"),
    ]
    expected = run(fallible, data, every="day").counts
    for dates in forms:
        assert run(fallible, data._replace(dates=dates), every="day").counts == expected


def test_a_table_model_with_integer_topics():
    random = np.random.default_rng(0)

    def table(shares, size):
        classes = random.choice(3, size, p=shares)
        return pd.DataFrame(random.normal(size=(size, 3)) + 1.8 * np.eye(3)[classes], columns=list("abc")), classes

    tagger = Tagger().fit(*table([1 / 3] * 3, 900))
    frames, classes = zip(table([1 / 3] * 3, 900), table([0.1, 0.45, 0.45], 660), strict=True)
    result = trends(tagger, pd.concat(frames), ["2026-01"] * 900 + ["2026-02"] * 660)
    assert changes_of(result) == [("falling", 0, "2026-02")]
    assert column(result, "0") == pytest.approx([(one == 0).sum() for one in classes], abs=35)


def test_a_single_topic_that_most_documents_lack():
    def only_billing(data):
        return data._replace(topics=[names if names == ["billing"] else [] for names in data.topics])

    tagger = Tagger().fit(*only_billing(dated.training())[:2])
    data = dated.months([EVEN, EVEN, (4, 1, 1, 1, 1, 0), (4, 1, 1, 1, 1, 0)], size=[600, 600, 960, 960])
    result = run(tagger, data)
    assert changes_of(result) == [("rising", "billing", "2026-03")]
    assert column(result, "billing") == pytest.approx(data.counts("billing"), rel=0.25)
    assert column(result, "(no topic)") == pytest.approx(480, rel=0.2)


def test_a_model_without_held_out_errors_says_so():
    tagger = Tagger.load(FORMAT_1 / "auto.topicset")
    inbox = read(FORMAT_1 / "inbox.csv")
    result = trends(tagger, inbox.texts, ["2026-03-01"] * len(inbox))
    counts = [column(result, topic)[0] for topic in tagger.topics_]
    assert counts == pytest.approx(tagger.predict_proba(inbox.texts).sum(axis=0), rel=0.15, abs=1)
    assert "measured on no tagged documents" in " ".join(result.notes)


def test_tags_may_give_the_names_of_a_topic_list():
    data = dated.months([EVEN], size=100)
    ids = {name: f"T{number}" for number, name in enumerate(dated.TOPICS[:5])}
    tagger = Tagger().fit(data.texts, data.topics, topic_list=pd.DataFrame({"id": ids.values(), "name": list(ids)}))
    result = run(tagger, data, topics=data.topics)
    assert result.names["T2"] == "login"
    assert column(result, "T2") == data.counts("login")
    in_other_case = [[*map(str.upper, names), *map(ids.get, names)] for names in data.topics]
    assert run(tagger, data, topics=in_other_case).counts == result.counts


@pytest.mark.parametrize(
    ("texts", "dates", "options", "message"),
    [
        (["a", "b"], ["2026-01-01"], {}, "2 documents but 1 dates"),
        (["a"], "2026-01-01", {}, "one date for each"),
        ([], [], {}, "No document has a date"),
        (["a"], ["01/02/2026"], {}, 'date_order="dmy" or date_order="mdy"'),
        (["a"], ["2026-01-01"], {"every": "fortnight"}, "day, week, month, quarter"),
        (["a"], ["2026-01-01"], {"alpha": 0}, "alpha"),
        (["a"], ["2026-01-01"], {"topics": [3]}, "both be names"),
    ],
)
def test_mistakes(texts, dates, options, message, fallible):
    with pytest.raises(InputError, match=message):
        trends(fallible, texts, dates, **options)
