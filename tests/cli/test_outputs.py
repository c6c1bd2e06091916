"""No slip in an option destroys data, and rows are named as the user sees them."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import topicset
from topicset.files.atomic import replacing
from topicset.files.scratch import scratch_folder
from topicset.files.writing import write_file

SUFFIXES = ["csv", "tsv.gz", "json", "jsonl", "parquet", "xlsx"]


@pytest.fixture
def folder(demo_folder, model, tmp_path):
    for file in demo_folder / "tagged.csv", demo_folder / "inbox.csv":
        shutil.copy(file, tmp_path)
    shutil.copy(model, tmp_path / "model")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_version(cli):
    assert cli("--version").out == f"topicset {topicset.__version__}\n"


@pytest.mark.parametrize(
    "command",
    [
        "evaluate model inbox.csv --report tagged.csv",
        "compare inbox.csv --report model",
        "discover inbox.csv --report tagged.csv",
        "discover inbox.csv --report index.html",
        "discover inbox.csv -o tagged.csv",
        "discover inbox.csv -o teams.csv",
        "train inbox.csv -o tagged.csv",
        "train inbox.csv -o new --suspects tagged.csv",
        "tag model inbox.csv -o tagged.csv",
        "tag model inbox.csv -o ragged.csv",
        "tag model in -o other",
        "review inbox.csv --reference tagged.csv --decisions teams.csv",
    ],
)
def test_an_output_never_replaces_a_file_of_another_kind(cli, folder, write, command):
    write("index.html", "<!doctype html><title>My site</title>")
    write("teams.csv", "name,group\nAda,sales\n")
    write("ragged.csv", "a,b\n1,2,3\n")
    write("in/a.csv", "text\nmy parcel is late\n")
    write("other/a.csv", "text\nthe only copy\n")
    before = contents(folder)
    assert "is not an earlier" in cli(*command.split(), status=1).err
    assert contents(folder) == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_replaces_an_earlier_output_but_not_data(cli, folder, inbox, suffix):
    for command in "tag model inbox.csv -o", "discover inbox.csv -o", "train inbox.csv -o model --suspects":
        output = folder / f"{command.split()[0]}.{suffix}"
        cli(*command.split(), output)
        os.utime(output, (0, 0))
        cli(*command.split(), output)
        assert output.stat().st_mtime > 0
    write_file(folder / f"data.{suffix}", [inbox.table])
    assert "is not an earlier" in cli("tag", "model", "inbox.csv", "-o", f"data.{suffix}", status=1).err


def test_a_report_and_a_damaged_model_are_replaced(cli, folder, write):
    write("cut.topicset", b"\0\1")
    cli("train", "inbox.csv", "-o", "cut.topicset")
    cli("discover", "inbox.csv", "--report", "page")
    cli("evaluate", "cut.topicset", "inbox.csv", "--report", "page")
    assert "cut.topicset" in (folder / "page").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train inbox.csv -o new.csv --suspects ./new.csv", "both the model and the table of suspects"),
        ("discover in -o in-grouped --report in/a.csv", "also an input"),
        ("discover in -o out --report out/a.csv", "both the output and the report"),
        ("discover inbox.csv --reference tagged.csv --reference in -o in/a.csv", "also an input"),
        ("review inbox.csv --reference tagged.csv --reference in", "--reference is given 2 times"),
        ("tag model inbox.csv -o a.csv --output b.csv", "--output is given 2 times"),
        ("train inbox.csv -o new --sheet a --sheet=b", "--sheet is given 2 times"),
    ],
)
def test_names_that_clash_are_refused(cli, folder, write, command, message):
    write("in/a.csv", "text\nmy parcel is late\n")
    (folder / "out").mkdir()
    before = contents(folder)
    assert message in cli(*command.split(), status=1).err
    assert contents(folder) == before


def test_every_reference_is_read(cli, folder, shop):
    is_billing = ["billing" in topics for topics in shop.topics]
    write_file(folder / "a.csv", [shop.table.filter(is_billing)])
    write_file(folder / "b.parquet", [shop.table.filter([not flag for flag in is_billing])])
    write_file(folder / "both.csv", [topicset.read(folder / name).table for name in ("a.csv", "b.parquet")])

    def groups(*references):
        flags = [word for name in references for word in ("--reference", name)]
        return [
            set(group["members"]) for group in json.loads(cli("discover", "inbox.csv", *flags, "--json").out)["groups"]
        ]

    assert groups("a.csv", "b.parquet") == groups("both.csv") != groups("b.parquet")


def with_title_and_gaps(path, header, rows):
    """Returns the file's rows by the numbers that a spreadsheet shows."""
    lines = [["Tickets of March", "", ""], ["", "", ""], header]
    for position, row in enumerate(rows):
        lines += [row, ["", "", ""]] if position % 50 == 0 else [row]
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(lines)
    return dict(enumerate(lines, 1))


def test_suspects_have_the_users_rows_and_ids_and_correct_only_their_own_row(cli, tmp_path, shop):
    rows = [
        [f"T-{n}", text, "|".join(topics)] for n, (text, topics) in enumerate(zip(shop.texts, shop.topics, strict=True))
    ]
    seen = with_title_and_gaps(tmp_path / "a.csv", ["Key", "Said", "Queue"], rows)
    flags = "--id", "Key", "--text", "Said", "--topics", "Queue", "--separator", "|"
    assert "blank rows" in cli("train", "a.csv", *flags, "-o", "model", "--suspects", "check.jsonl").err
    suspects = list(map(json.loads, (tmp_path / "check.jsonl").read_text("utf-8").splitlines()))
    assert all(seen[row["row"]][:2] == [row["Key"], row["text"]] for row in suspects)

    fixed = suspects[0]
    rows.append(["a copy", *seen[fixed["row"]][1:]])
    with_title_and_gaps(tmp_path / "a.csv", ["Key", "Said", "Queue"], rows)
    (tmp_path / "check.jsonl").write_text(json.dumps(fixed | {"topics": fixed["suggested"]}))
    shown = cli("train", "a.csv", "check.jsonl", *flags, "-o", "model").err
    assert "corrected the topics of 1 row." in shown
    assert f"from {len(rows)} documents" in shown


def test_groups_have_the_users_rows(cli, folder, inbox):
    rows = [[str(n), text, "x"] for n, text in enumerate(inbox.texts)]
    (folder / "in").mkdir()
    seen = {
        str(Path("in", name)): with_title_and_gaps(folder / "in" / name, ["id", "text", "other"], part)
        for name, part in (("a.csv", rows[:70]), ("b.csv", rows[70:]))
    }
    shown = cli("discover", "in", "--reference", "tagged.csv", "--json", "--report", "r.html")
    group = json.loads(shown.out)["groups"][0]
    file, row = re.search(r">([^<>]+), row (\d+)<", (folder / "r.html").read_text("utf-8")).groups()
    assert seen[file][int(row)][:2] == [str(group["members"][0]), group["examples"][0]]
    assert "b.csv: Skipped 2 blank rows" in shown.err
    assert "a.csv: Skipped 2 blank rows" in cli("tag", "model", "in/a.csv").err


def test_a_folder_trains_the_model_that_one_file_does(cli, folder, shop, inbox):
    (folder / "in").mkdir()
    write_file(folder / "in/0.jsonl", [inbox.table.select(["text"])])
    write_file(folder / "in/1.csv", [shop.table[:200]])
    write_file(folder / "in/2.parquet", [shop.table[200:]])
    assert "Left out 140 rows" in cli("train", "in", "-o", "parts").err
    cli("train", "tagged.csv", "-o", "whole")
    assert (folder / "parts").read_bytes() == (folder / "whole").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_rerun_clears_what_a_killed_run_left_and_spares_a_live_one(cli, folder, inbox, write, monkeypatch):
    temporary = folder / "temporary"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with write("long.txt", "\n".join(inbox.texts * 2000)).open("rb") as stream:
        process = subprocess.Popen(
            [sys.executable, "-m", "topicset", "tag", "model", "-", "-o", "a.xlsx"], stdin=stream
        )
    while process.poll() is None and len(list(temporary.iterdir())) < 2:
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    assert list(folder.glob(".*.part"))

    with replacing(folder / "live.csv") as stream, scratch_folder() as live:
        cli("tag", "model", "inbox.csv", "-o", "a.xlsx")
        assert list(temporary.iterdir()) == [live]
        assert list(folder.glob(".*.part")) == [Path(stream.name)]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signal to pause a process")
def test_a_pause_in_the_middle_of_a_write_loses_no_row(folder, inbox, write):
    texts = write("long.txt", "\n".join(inbox.texts * 30))
    command = [sys.executable, "-m", "topicset", "tag", folder / "model", texts]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as process:
        start = process.stdout.read(1000)  # the rest does not fit in the pipe, so its write is under way
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        assert len((start + process.stdout.read()).splitlines()) == 1 + 30 * len(inbox)
