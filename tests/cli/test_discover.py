"""What `topicset discover` shows, writes and saves."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import f1_score

import topicset
from tests.planted import summary, texts_of
from topicset import Tagger
from topicset.discovery.groups import Group, Groups, Rule


def sensors(seed, n_rows=1500):
    """The first 50 rows are a group."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(n_rows, 3))
    values[:50] = random.normal([5, -5, 0], 0.4, (50, 3))
    frame = pd.DataFrame(values, columns=["heat", "flow", "noise"])
    return frame.assign(site=random.choice(["north", "south"], n_rows), serial=[f"s{seed}x{n}" for n in range(n_rows)])


def found_by(path):
    tagged = pd.read_csv(path)
    return tagged["predicted_topics"].eq("group 1"), tagged["needs_review"]


def test_leads_share_no_row_with_a_group_or_each_other():
    known = texts_of([100] * 3, 0)
    searches = (
        topicset.discover(sensors(0)),
        topicset.discover(sensors(0), sensors(1)[50:]),
        topicset.discover(texts_of([100, 100, 100, 30], 1), known),
    )
    for groups in searches:
        rows = np.concatenate([group.members for group in (*groups, *groups.leads)])
        assert len(groups) == 1
        assert 1 <= len(groups.leads) <= 3
        assert len(set(rows)) == len(rows)


def test_groups_and_leads_make_a_frame():
    def candidate(rows, p_value):
        return Group(np.array(rows), 1.0, p_value, rule=Rule("x > 1", 0.5, 0.25))

    groups = Groups([candidate(range(10), 0.001)], [candidate(range(at, at + 10), 0.5) for at in (10, 30, 40)])
    frame = groups.to_frame()
    assert frame.index.tolist() == ["group 1", "lead 1", "lead 2", "lead 3"]
    assert frame.loc["lead 1", ["proved", "size", "rule", "rule_recall"]].tolist() == [False, 10, "x > 1", 0.25]
    assert "3 unproven leads" in groups._repr_html_()


def test_leads_are_marked_as_unproven_everywhere(cli, tmp_path):
    frame = sensors(0, 600)
    frame.to_csv("week.csv", index=False)
    strict = "discover", "week.csv", "--alpha", 1e-300
    shown = cli(*strict, "-o", "out.csv", "--leads", "--report", "r.html").out
    assert "No group stands out" in shown
    assert "Lead 1: 50 rows of 600 (unproven" in shown
    assert "Leads are unproven" in (tmp_path / "r.html").read_text()
    written = pd.read_csv("out.csv")
    assert written["group"].isna().all()
    assert written["unproven_lead"].eq(1).tolist() == [True] * 50 + [False] * 550

    result = json.loads(cli(*strict, "--json", "-o", "out.csv").out)
    assert list(pd.read_csv("out.csv")) == [*frame, "group"]
    lead = result["leads"][0]
    assert (result["groups"], lead["proved"]) == ([], False)
    assert "No group was proved" in cli(*strict, "--save", "m", status=1).err
    assert not (tmp_path / "m").exists()


def test_columns_left_out_are_named_and_others_can_be_ignored(cli):
    frame = sensors(0, 600).assign(label=np.arange(600) < 50)
    frame.to_csv("week.csv", index=False)
    run = cli("discover", "week.csv")
    assert "'serial' (most values occur only once)" in run.err
    assert "'label' (named like topics)" in run.err
    assert "heat is higher" in run.out
    assert "heat" not in cli("discover", "week.csv", "--ignore", "Heat").out
    assert "no column 'hat' for --ignore" in cli("discover", "week.csv", "--ignore", "hat", status=1).err

    groups = topicset.discover(frame, ignore="heat")
    assert set(groups.columns_left_out) == {"serial", "label"}
    assert "heat" not in groups[0].description
    with pytest.raises(topicset.InputError, match="no column 'hat'"):
        topicset.discover(frame, ignore=["hat"])


def test_a_saved_group_is_found_in_fresh_rows(cli):
    for seed, month in (0, 3), (1, 4):
        days = [f"{day % 7 + 20}/0{month}/2026 10:00" for day in range(1500)]
        sensors(seed).assign(seen=days).to_csv(f"week{seed}.csv", index=False)
    cli("discover", "week0.csv", "--save", "groups.topicset")
    cli("tag", "groups.topicset", "week1.csv", "-o", "out.csv", "--explain")
    is_member, needs_review = found_by("out.csv")
    assert f1_score(np.arange(1500) < 50, is_member) > 0.95
    assert needs_review.sum() < 5
    assert "is also an input" in cli("discover", "week0.csv", "--save", "week0.csv", status=1).err
    assert "not an earlier model" in cli("discover", "week0.csv", "--save", "week1.csv", status=1).err


@pytest.mark.parametrize("reference", [[], ["--reference", "known.csv"]])
def test_a_saved_group_is_found_in_fresh_texts_and_no_other_topic_is_given(cli, reference):
    known = texts_of([400, 400], 2)
    pd.DataFrame({"text": known, "topics": ["a"] * 400 + ["b"] * 200 + [None] * 200}).to_csv("known.csv", index=False)
    for seed in 0, 1:
        pd.DataFrame({"text": texts_of([300, 300, 40], seed)}).to_csv(f"week{seed}.csv", index=False)
    cli("discover", "week0.csv", *reference, "--save", "m")
    cli("tag", "m", "week1.csv", "-o", "out.csv")
    is_member, needs_review = found_by("out.csv")
    assert f1_score(np.arange(640) >= 600, is_member) > 0.95
    assert needs_review.sum() < 5
    tagger = Tagger.load("m")
    assert all(topic.startswith("group ") for topic in tagger.topics_)
    assert tagger.predict_proba(known[:3]).shape == (3, len(tagger.topics_))
    assert tagger.quality_.per_topic["group 1"].f1 > 0.9


def test_a_saved_rule_on_the_hour_holds_in_a_later_month_with_the_day_first(cli):
    for seed, start in (0, "2026-03-14"), (1, "2026-05-02"):
        random = np.random.default_rng(seed)
        hours = random.integers(24, size=3000)
        frame = pd.DataFrame(
            {"country": random.choice(list("ABCDEFGH"), 3000), "channel": random.choice(list("stuvwxyz"), 3000)}
        )
        frame.loc[:59] = "C", "x"
        hours[:60] = 3
        times = pd.Timestamp(start) + pd.to_timedelta(24 * random.integers(7, size=3000) + hours, "h")
        frame.assign(amount=random.normal(50, 9, 3000), paid=times.strftime("%d/%m/%Y %H:%M")).to_csv(
            f"{seed}.csv", index=False
        )
    group = json.loads(cli("discover", "0.csv", "--save", "m", "--json").out)["groups"][0]
    assert "hour == 3" in group["rule"]
    assert group["rule_recall"] == 1
    cli("tag", "m", "1.csv", "-o", "out.csv")
    truth = frame["country"].eq("C") & frame["channel"].eq("x") & (hours == 3)
    assert f1_score(truth, found_by("out.csv")[0]) > 0.95


def test_a_column_that_only_one_side_has_is_named(cli):
    sensors(0, 600).to_csv("full.csv", index=False)
    sensors(1, 600)[50:].drop(columns="noise").to_csv("less.csv", index=False)
    assert "'noise' (not in the reference)" in cli("discover", "full.csv", "--reference", "less.csv").err
    assert "give --ignore" in cli("discover", "less.csv", "--reference", "full.csv", status=1).err
    assert "Nothing new" in cli("discover", "less.csv", "--reference", "full.csv", "--ignore", "noise").out


def test_a_polars_frame_with_strings_and_categoricals_is_searched_like_a_pandas_one():
    frame = sensors(0, 600)
    expected = topicset.discover(frame)
    groups = topicset.discover(pl.DataFrame(frame.to_dict("list")).with_columns(pl.col("site").cast(pl.Categorical)))
    assert summary(groups) == summary(expected) != []
    assert groups.columns_left_out == expected.columns_left_out
