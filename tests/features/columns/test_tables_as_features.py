import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from topicset import InputError, Tagger, evaluate, read
from topicset.files.column_kinds import category_names
from topicset.files.dates import holds_dates, is_day_first, seconds_of
from topicset.files.model_file import reading_model, write_model
from topicset.tagging.familiarity.scale import UNFAMILIAR


def visits(n_rows, seed):
    """A table with every kind of column. Each topic depends on one of them."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": random.permutation(n_rows) + 5000,
            "temp": random.normal(37, 0.8, n_rows),
            "weight": np.where(random.random(n_rows) < 0.2, np.nan, random.normal(70_000, 9000, n_rows)),
            "ward": random.choice(["north", "south", "east"], n_rows),
            "postcode": random.choice([501, 2134, 10001, 60601, 94105], n_rows),
            "arrived": pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 500_000, n_rows), "min"),
            "token": [f"x{number}" for number in random.permutation(n_rows)],
        }
    )
    marks = {
        "fever": frame.temp > 37,
        "unweighed": frame.weight.isna(),
        "southern": frame.ward == "south",
        "local": frame.postcode.isin([2134, 60601]),
        "weekend": frame.arrived.dt.day_of_week >= 5,
    }
    return frame, pd.DataFrame(marks)


@pytest.fixture(scope="module")
def trained():
    return Tagger().fit(*visits(1500, 0))


def test_each_column_is_used_as_what_it_is(trained):
    frame, marks = visits(500, 1)
    truth = [list(marks.columns[row]) for row in marks.to_numpy()]
    per_topic = evaluate(truth, trained.predict(frame)).per_topic
    assert min(quality.f1 for quality in per_topic.values()) > 0.96
    assert list(trained.columns_left_out_) == ["id", "token"]


def test_columns_are_matched_by_name(trained, tmp_path):
    frame, _ = visits(100, 1)
    trained.save(tmp_path / "model")
    shuffled = frame[frame.columns[::-1]].drop(columns="id").rename(columns=str.upper).assign(extra=1)
    for form in shuffled, pa.table(shuffled), pl.from_pandas(shuffled):
        assert Tagger.load(tmp_path / "model").tag(form) == trained.tag(frame)
    with pytest.raises(InputError, match="lacks the column 'ward'"):
        trained.predict(frame.drop(columns="ward"))
    assert b"north" not in (tmp_path / "model").read_bytes()


def test_evidence_names_the_column(trained):
    frame, _ = visits(1, 1)
    row = frame.assign(temp=39.0, ward="south")[frame.columns[::-1]]
    strongest = {found.topic: row.columns[found.spans[0].start] for found in trained.explain(row)}
    assert (strongest["fever"], strongest["southern"]) == ("temp", "ward")


def test_a_file_gives_what_its_frame_gives(trained, cli, tmp_path):
    frame, marks = visits(1500, 0)
    topics = ["; ".join(marks.columns[row]) or "[]" for row in marks.to_numpy()]
    written = frame.assign(postcode=frame.postcode.map("{:05}".format), topics=topics)
    written.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y %H:%M")
    assert "'token'" in cli("train", "a.csv", "-o", "from-file").err
    trained.save(tmp_path / "from-frame")
    for model in "from-file", "from-frame":
        rows = csv.DictReader(io.StringIO(cli("tag", model, "a.csv", "--explain").out), delimiter=";")
        tagged = [(row["predicted_topics"], row["evidence"]) for row in rows]
        assert [given for given, _ in tagged] == ["; ".join(given) or "[]" for given in trained.predict(frame)]
        assert any("southern: ward" in evidence for _, evidence in tagged)
    assert trained.tag(read(tmp_path / "a.csv").texts).topics == trained.predict(frame)


@pytest.mark.parametrize("method", ["auto", "mml", "svm", "knn", "boostexter"])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e15])
def test_a_threshold_on_an_uncentred_column(method, unit, tmp_path):
    rows = np.random.default_rng(0).normal([37, 80], [0.8, 12], (900, 2))
    Tagger(method).fit(unit * rows[:600], rows[:600, 0] > 37).save(tmp_path / "model")
    score = Tagger.load(tmp_path / "model").score(unit * rows[600:], rows[600:, 0] > 37)
    assert score > (0.98 if method == "auto" else 0.85)


def test_iris_is_as_good_as_logistic_regression():
    rows, classes = load_iris(return_X_y=True)
    peer = cross_val_score(make_pipeline(StandardScaler(), LogisticRegression()), rows, classes).mean()
    assert cross_val_score(Tagger(), rows, classes, cv=StratifiedKFold()).mean() >= peer - 0.014  # two flowers


def test_one_absurd_cell_does_not_spoil_its_column():
    rows = np.random.default_rng(0).normal(37, 0.8, (900, 2))
    classes = rows[:, 0] > 37
    rows[0, 0] = 9999
    assert Tagger().fit(rows[:600], classes[:600]).score(rows[600:], classes[600:]) > 0.98


def test_prose_in_a_frame_is_never_dropped(shop, tagger):
    assert Tagger().fit(pd.DataFrame({"body": shop.texts}), shop.topics).tag(shop.texts) == tagger.tag(shop.texts)
    with pytest.raises(InputError, match="'body' is prose"):
        Tagger().fit(pd.DataFrame({"body": shop.texts, "age": 1.5}), shop.topics)


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%y %I:%M:%S %p",
        "%d.%m.%Y %H.%M.%S",
        "%d/%b/%y %I:%M:%S %p",
        "%A, %B %d, %Y %H:%M:%S",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_dates_as_people_write_them(style):
    seconds = np.random.default_rng(0).integers(1_600_000_000, 1_800_000_000, 200)
    column = pa.chunked_array([[*pd.to_datetime(seconds, unit="s").strftime(style), ""]])
    assert holds_dates(column)
    assert np.array_equal(seconds_of(column, is_day_first(column, "when")), [*seconds, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-02",
        "2024-02-29T23:59",
        "1969-12-31 23:59:59",
        "2026-02-30",
        "2026-03-02 24:00",
        "0001-01-01",
        "2026-03-02T10",
    ],
)
def test_a_date_is_read_alike_among_iso_dates_and_among_others(cell):
    among_iso, among_others = (
        seconds_of(pa.chunked_array([[cell, "", other]]), day_first=False) for other in ("2026-01-05", "5 Jan 2026")
    )
    assert np.array_equal(among_iso, among_others, equal_nan=True)


def test_a_category_is_the_same_in_any_form_of_its_characters():
    cells = pa.chunked_array([["Zürich", "Zu\u0308rich", "ＺÜＲＩＣＨ\u00a0", "００５０１", None]])
    assert category_names(cells).to_pylist() == ["zürich", "zürich", "zürich", "501", ""]


def test_dates_that_could_be_either_way_round():
    assert is_day_first(pa.chunked_array([["01/02/2026", "01/03/2026"]]), "month")
    with pytest.raises(InputError, match="day or the month first"):
        is_day_first(pa.chunked_array([["01/02/2026", "04/03/2026"]]), "when")
    assert not holds_dates(pa.chunked_array([["1.2.3", "1.10.2", "555-123-4567"]]))


def test_next_months_rows_are_no_less_familiar():
    frame, marks = visits(1200, 0)
    frame["arrived"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(1200) * 60, "min")
    tagger = Tagger().fit(frame[:700], marks[:700])
    assert np.mean(np.array(tagger.tag(frame[800:]).familiarity) < UNFAMILIAR) < 0.15


def test_every_column_that_is_left_out_is_named(cli, tmp_path):
    frame, marks = visits(100, 0)
    frame.assign(fever=marks.fever, group="a", category="b").to_csv(tmp_path / "a.csv", index=False)
    said = cli("train", "a.csv", "--topics", "fever", "-o", "model").err
    assert all(f"'{name}'" in said for name in ("id", "token", "group", "category"))


def learns(documents, classes, later=None):
    """Whether a tagger gets nearly all of these rows right, in the form `later` if that is given."""
    return Tagger().fit(documents, classes).score(documents if later is None else later, classes) > 0.95


SIGNAL, NOISE = np.random.default_rng(0).normal(size=(2, 400))
SIDES = np.where(SIGNAL > 0, "high", "low")


@pytest.mark.parametrize(
    "column",
    [
        pd.to_timedelta(500 + 100 * SIGNAL, "min"),
        (pd.Timestamp("2026-01-01 12:00") + pd.to_timedelta(100 * SIGNAL, "min")).time,
        pd.arrays.SparseArray(SIGNAL),
        [1 if value > 0 else "none at all" for value in SIGNAL],
        [value if row % 50 else "n/a" for row, value in enumerate(SIGNAL)],
        [str(int(2 * value + 1)) if value > 0 else "4+" if value < -1 else "0" for value in SIGNAL],
    ],
    ids=["durations", "times", "sparse", "mixed", "numbers and n/a", "a scale with a word"],
)
def test_a_column_of_a_less_usual_type_is_used(column):
    assert learns(pd.DataFrame({"signal": column, "noise": NOISE}), SIDES)


def test_a_polars_frame_may_have_strings_and_categories():
    assert learns(pl.DataFrame({"a": SIDES, "b": pl.Series(SIDES).cast(pl.Categorical), "noise": NOISE}), SIDES)


def test_true_is_1_in_a_later_table():
    flags, digits = (pd.DataFrame({"flag": (SIGNAL > 0).astype(kind), "noise": NOISE}) for kind in (bool, int))
    assert learns(flags, SIDES, digits)
    assert learns(digits, SIDES, flags)


def test_an_array_keeps_its_precision():
    assert learns(np.column_stack([1.7e9 + 30 * SIGNAL, NOISE]), SIDES)


@pytest.mark.parametrize("n_categories", [8, 150])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_a_measurement_beside_one_hot_columns_is_no_word_count(n_categories, container):
    one_hot = np.eye(n_categories)[np.arange(len(SIGNAL)) % n_categories]
    assert learns(container(np.column_stack([np.floor(370 + 10 * SIGNAL), one_hot])), SIDES)


@pytest.mark.parametrize("as_table", [True, False])
def test_a_few_cases_that_recur_are_learnt_and_familiar(as_table):
    wards = ["north", "south", "east", "west"] * 100
    documents = pd.DataFrame({"ward": wards, "site": "main"}) if as_table else wards
    tags = Tagger().fit(documents, ["a", "b"] * 200).tag(documents[:4])
    assert tags.topics == [["a"], ["b"], ["a"], ["b"]]
    assert not any(tags.needs_review)


def test_a_year_of_two_digits_may_be_in_the_last_century():
    short, whole = (pa.chunked_array([dates]) for dates in (["31/12/85", "31/12/05"], ["1985-12-31", "2005-12-31"]))
    assert seconds_of(short, day_first=True).tolist() == seconds_of(whole, day_first=False).tolist()


def test_a_row_of_a_frame_is_explained_by_its_columns_names():
    frame = pd.DataFrame({"signal": SIGNAL, "ward": ["north", "south"] * 200, "noise": NOISE})
    tagger = Tagger().fit(frame, SIDES)
    reordered = frame[["noise", "ward", "signal"]]
    assert tagger.explain(reordered.iloc[3]) == tagger.explain(reordered.iloc[[3]])


def test_a_model_that_uses_a_column_twice_is_refused(tmp_path):
    Tagger().fit(pd.DataFrame({"signal": SIGNAL, "noise": NOISE}), SIDES).save(tmp_path / "model")
    with reading_model(tmp_path / "model") as contents:
        del contents.values["sha256"], contents.values["format"]
        contents.values["table"]["numbers"] = ["signal", "signal"]
        write_model(tmp_path / "spoiled", contents)
    with pytest.raises(InputError, match="listed twice"):
        Tagger.load(tmp_path / "spoiled")
