import bz2
import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import pyarrow as pa
import pytest

from topicset import Tagger, read
from topicset.files.writing import write_file


def test_demo(cli):
    out = cli("demo").out
    assert all(
        part in out for part in ("model-written", "held-out", "Weakest topics", "Evidence", "Group 1", "assembly")
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_train_tag_and_evaluate_in_each_format(cli, demo_folder, model, tagger, inbox, suffix):
    cli("tag", model, demo_folder / "tagged.csv", "-o", f"train.{suffix}")
    cli("tag", model, demo_folder / "inbox.csv", "-o", f"test.{suffix}")
    assert "480 held-out" in cli("train", f"train.{suffix}", "-o", "new").out
    cli("tag", "new", f"test.{suffix}", "-o", f"out.{suffix}")
    out = read(f"out.{suffix}", topics="predicted_topics_2")
    assert out.topics == tagger.predict(inbox.texts)
    assert out.table.column_names[:6] == ["id", "text", "topics", "predicted_topics", "probabilities", "needs_review"]
    report = json.loads(cli("evaluate", "new", f"test.{suffix}", "--json").out)
    assert report["example_f1"] > 0.6
    assert report["unseen_topics"] == ["assembly"]


def test_standard_input_comes_back_in_its_own_format(cli, model):
    lines = b'{"id": "007", "n": 1.5, "text": "how do I return this"}\n{"id": 8, "n": 2, "text": ""}\n'
    first, second = map(json.loads, cli("tag", model, "-", "--explain", stdin=lines).out.splitlines())
    assert (first["id"], first["predicted_topics"], len(first["probabilities"])) == ("007", ["returns"], 1)
    assert first["evidence"].startswith("returns: return")
    assert second == {
        "id": 8,
        "n": 2,
        "text": "",
        "predicted_topics": [],
        "probabilities": [],
        "needs_review": True,
        "familiarity": 0,
        "evidence": "",
    }
    out = cli("tag", model, "-", stdin=b"id;text\n007;\n").out
    assert list(csv.reader(io.StringIO(out), delimiter=";"))[1] == ["007", "", "[]", "", "true", "0.0"]


def test_a_header_alone_gives_a_header_alone(cli, model, write):
    assert (
        cli("tag", model, write("a.csv", "text\n")).out
        == "text,predicted_topics,probabilities,needs_review,familiarity\n"
    )


def test_a_long_file_is_tagged_in_order(cli, model, tagger, inbox, write):
    texts = [f"{text} " * 5 for text in inbox.texts] * 100
    cli("tag", model, write("a.txt", "\n".join(texts)), "-o", "out.parquet")
    assert read("out.parquet", topics="predicted_topics").topics == tagger.predict(texts)


def test_features_train_tag_and_evaluate(cli, write):
    cli("train", write("train.svm", "".join(f"{n % 2} {1 + n % 2}:2 {3 + n}:1\n" for n in range(40))), "-o", "m")
    test = write("test.svm", "1 2:1 999:1\n0 1:1\n")
    assert json.loads(cli("evaluate", "m", test, "--json").out)["exact_match"] == 1
    assert cli("tag", "m", test, "--explain").out.splitlines()[1].split(",")[-2] == "1: feature 2"


def test_a_numeric_table_is_matched_by_column_name(cli, write):
    rows = "".join(f"{n % 2 + n / 99},{1 - n % 2},{'ab'[n % 2]}\n" for n in range(40))
    cli("train", write("train.csv", f"x,y,label\n{rows}"), "-o", "m")
    assert (
        json.loads(cli("evaluate", "m", write("test.csv", "y,x,label\n1,0,a\n0,1,b\n"), "--json").out)["exact_match"]
        == 1
    )


def test_the_model_remembers_its_text_column(cli, write):
    rows = "text,body,tags\nx,red apple,a\nx,red cherry,a\nx,blue sky,b\nx,blue sea,b\n"
    cli("train", write("a.csv", rows), "--text", "body", "-o", "m")
    assert json.loads(cli("evaluate", "m", "a.csv", "--json").out)["exact_match"] == 1


def test_what_would_mislead_is_reported(cli, write):
    first = write(
        "a.csv", "text,tags\nred apple,Fruit\nred apple,sky\nblue sky,sky\ncherry,Fruit\nplum,fruit\nlater,\n"
    )
    err = cli("train", first, write("b.csv", "text,tags\nblue sky,weather\n"), "-o", "m").err
    for expected in "'fruit' as 'Fruit'", "would add little", "topics of 1 row", "conflicting tags: 1", "Too rare":
        assert expected in err
    assert Tagger.load("m").topics_ == ["Fruit", "sky", "weather"]
    err = cli("evaluate", "m", write("c.csv", "text,tags\ncherry,FRUIT\nrain,wet\n")).err
    assert "missed: 1 topic (wet)" in err
    assert "flatters the result: 1 document" in err


def test_markup_and_control_characters_stay_text(cli, write):
    result = cli(
        "train", write("a.csv", "text,tags\nred,x[/b]:smile:\nred one,x[/b]:smile:\nblue,y\x1b[2J\n"), "-o", "m"
    )
    assert "x[/b]:smile:" in result.out
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "missing.csv", "-o", "old.csv"], "missing.csv: there is no such file"),
        (["train", "ragged.csv", "-o", "old.csv"], "ragged.csv, line 3"),
        (["train", "untagged.csv", "-o", "old.csv"], "--topics"),
        (["train", "old.csv", "-o", "old.csv"], "also an input"),
        (["train", "old.csv", "-o", "nowhere/m"], "does not exist"),
        (["train", "old.csv", "-o", "m", "--method", "magic"], "no method"),
        (["tag", "MODEL", "ragged.csv", "-o", "old.csv"], "ragged.csv, line 3"),
        (["tag", "MODEL", "old.csv", "-o", "./old.csv"], "also an input"),
        (["tag", "MODEL", "old.csv", "-o", "out.pdf"], "Cannot tell a format"),
        (["tag", "old.csv", "untagged.csv"], "not a topicset model"),
        (["evaluate", "missing", "old.csv"], "missing: No such file"),
    ],
)
def test_a_mistake_gives_one_short_message_and_harms_nothing(cli, model, write, tmp_path, arguments, message):
    files = {"old.csv": "text,tags\nx,a\ny,b\n", "ragged.csv": "text,tags\nx,a\ny\n", "untagged.csv": "text\nx\n"}
    for name, content in files.items():
        write(name, content)
    last = cli(*(model if word == "MODEL" else word for word in arguments), status=1).err.splitlines()[-1]
    assert last.startswith("Error: ")
    assert message in last
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_kill_in_mid_write_leaves_the_old_file(model, inbox, write, tmp_path):
    source, old = write("a.txt", "\n".join(inbox.texts * 2000)), write("out.csv", "old")
    process = subprocess.Popen([sys.executable, "-m", "topicset", "tag", model, source, "-o", old, "--explain"])
    while process.poll() is None and not list(tmp_path.glob(".*.part")):
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    assert old.read_text() == "old"


def imported_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_with_nowhere_to_keep_kernels_it_still_compiles_and_says_so():
    script = """
from numba.core import caching
caching.CacheImpl._locator_classes = []
import numpy
from topicset.cli.console import working
from topicset.features.text.token_table import distinct
with working():
    print(distinct(numpy.array([7, 9, 7], numpy.uint64))[1])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "[1 2 1]\n"
    assert done.stderr.count("Compiling") == done.stderr.count("NUMBA_CACHE_DIR") == 1


def test_help_imports_nothing_heavy():
    assert not {"numpy", "numba", "pyarrow"} & imported_by("from topicset.cli.app import app; app(['--help'])")


def test_tagging_imports_neither_scikit_learn_nor_pandas(model, demo_folder):
    arguments = ["tag", str(model), str(demo_folder / "inbox.csv")]
    imported = imported_by(f"from topicset.__main__ import run; sys.argv[1:] = {arguments!r}; run()")
    assert "topicset.tagging.tagger" in imported
    assert not {"sklearn", "pandas"} & imported


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_nanoseconds_are_kept_without_pandas(model, tmp_path, suffix):
    times = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))
    write_file(tmp_path / "in.parquet", [pa.table({"text": ["where is my parcel"], "at": times})])
    command = [sys.executable, "-m", "topicset", "tag", model, "in.parquet", "-o", f"out.{suffix}"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert read(tmp_path / f"out.{suffix}").table["at"].to_pylist() == ["2023-11-14 22:13:20.123456789"]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", lambda text: ("Tickets, March;;\r\n;;\r\n" + text).encode("utf-16")),
        ("a[1].csv.bz2", lambda text: bz2.compress(text.encode("utf-8-sig"))),
        ("-", str.encode),
    ],
)
def test_every_command_gives_an_awkward_file_the_clean_files_result(cli, write, demo_folder, model, inbox, name, save):
    text = io.StringIO()
    rows = zip(inbox.ids.to_pylist(), inbox.texts, map(str, inbox.topics), strict=True)
    csv.writer(text, delimiter=";").writerows([("id", " Body", "Categories"), *rows])
    content = save(text.getvalue())
    write(name, content)

    def results(file):
        cli("train", file, "-o", "m", stdin=content)
        cli("tag", model, file, "-o", "out.jsonl", stdin=content)
        return (
            Tagger.load("m").predict_proba(inbox.texts).tolist(),
            read("out.jsonl", topics="predicted_topics").topics,
            cli("evaluate", model, file, "--json", stdin=content).out,
            cli("discover", file, "--reference", demo_folder / "tagged.csv", "--json", stdin=content).out,
        )

    assert results(name) == results(demo_folder / "inbox.csv")


def test_goals_floors_and_suspects(cli, demo_folder, shop):
    cli("train", demo_folder / "tagged.csv", "-o", "m", "--goal", "exact_match", "--suspects", "check.csv")
    tagger, suspects = Tagger.load("m"), read("check.csv", topics="suggested")
    assert tagger.goal == "exact_match"
    for row, text, suggested in zip(suspects.table["row"].to_pylist(), suspects.texts, suspects.topics, strict=True):
        assert text == shop.texts[int(row) - 2]
        assert set(suggested) != set(shop.topics[int(row) - 2])
    cli("tag", "m", demo_folder / "inbox.csv", "-o", "out.csv", "--goal", "micro_f1", "--min-precision", 0.95)
    tagged = read("out.csv", topics="predicted_topics")
    assert tagged.topics == tagger.predict(tagged.texts, "micro_f1", 0.95) != tagger.predict(tagged.texts)
