import os
import signal
import threading
import time
from importlib.metadata import PackageNotFoundError

import pyarrow as pa
import pytest

import topicset
from topicset.files.parts import tables_in

MIXED = ".parquet", ".csv", ".jsonl.gz"


@pytest.fixture
def inbox_parts(write_parts, inbox):
    return write_parts("in", inbox.table, 5, MIXED)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in tables_in(folder)}


def test_a_cluster_writes_the_parts_that_one_process_writes(cli, model, tagger, inbox, inbox_parts, address, tmp_path):
    cli("tag", model, "in", "-o", "here", "--explain")
    assert "Tagged 140 rows" in cli("tag", model, "in", "-o", "there", "--explain", "--cluster", address).err
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
    assert contents(tmp_path / "there").keys() == contents(inbox_parts).keys()
    read_back = [topicset.read(part, topics="predicted_topics").topics for part in tables_in(tmp_path / "there")]
    assert [topics for part in read_back for topics in part] == tagger.predict(inbox.texts)


def test_a_rerun_keeps_only_parts_of_the_same_model_input_and_settings(cli, model, shop, inbox_parts, tmp_path):
    def kept(*arguments):
        err = cli("tag", *arguments, "in", "-o", "out").err
        assert "Tagged 140 rows" in err
        return int(err.split("Kept ")[1].split()[0]) if "Kept" in err else 0

    assert (kept(model), kept(model)) == (0, 5)
    whole = contents(tmp_path / "out")
    (tmp_path / "out/part-00.parquet").unlink()
    (tmp_path / "out/part-01.csv").write_text("cut short")
    (tmp_path / "out/.part-01.csv.0123abcd.part").write_text("left by a killed worker")
    assert kept(model) == 3
    assert contents(tmp_path / "out") == whole
    assert not list((tmp_path / "out").glob("*.part"))

    changed, before = inbox_parts / "part-04.csv", (inbox_parts / "part-04.csv").stat()
    changed.write_bytes(changed.read_bytes().replace(b"the", b"teh"))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert kept(model) == 4
    assert kept(model, "--goal", "micro_f1") == 0
    topicset.Tagger(goal="micro_f1", random_state=1).fit(shop.texts, shop.topics).save("other.topicset")
    assert kept("other.topicset") == 0


def test_subfolders_empty_parts_and_other_tools_files(cli, model, write, tmp_path):
    write("in/day=1/a.csv", "text;id\nmy parcel is late;007\n")
    write("in/day=2/a.csv", "text;id\n")
    write("in/day=2/b.jsonl", "")
    for own in "_SUCCESS", ".a.csv.crc", "_temporary/c.csv", "README.txt":
        write(f"in/{own}", "not a part")
    cli("tag", model, "in", "-o", "out")
    written = {name.as_posix(): text.decode().splitlines() for name, text in contents(tmp_path / "out").items()}
    assert written["day=1/a.csv"][1].startswith("my parcel is late;007;delivery")
    assert (len(written), len(written["day=2/a.csv"]), written["day=2/b.jsonl"]) == (3, 1, [])
    assert topicset.read("in").texts == ["my parcel is late"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in"], "Name a folder"),
        (["in", "-o", "in"], "separate folders"),
        (["in", "-o", "in/out"], "separate folders"),
        (["in", "-o", "old/other.csv"], "is a file"),
        (["in", "-o", "old"], "other.csv has no part in"),
        (["in/part-01.csv", "-o", "out.csv", "--cluster", "local"], "tags a folder"),
        (["in", "-o", "out", "--cluster", "nonsense://"], "Cannot use a Dask scheduler"),
    ],
)
def test_mistakes_are_refused_and_change_nothing(cli, model, inbox_parts, write, tmp_path, arguments, message):
    write("old/other.csv", "text\nkept\n")
    before = contents(tmp_path)
    assert message in cli("tag", model, *arguments, status=1).err
    assert contents(tmp_path) == before


def test_a_bad_part_is_named_with_its_line(cli, model, inbox_parts, write, address):
    write("in/part-09.csv", "id,text\n1,fine\n2,one,too many\n")
    assert "part-09.csv, line 3" in cli("tag", model, "in", "-o", "out", "--cluster", address, status=1).err


def test_a_killed_worker_loses_and_doubles_no_row(cli, model, generated, write_parts, client, address, tmp_path):
    write_parts("in", generated, 40)
    victim = min(client.run(os.getpid).values())

    def kill_in_mid_job():
        while len(list(tmp_path.glob("out/*.parquet"))) < 3:
            time.sleep(0.001)
        os.kill(victim, signal.SIGKILL)
        written_by_then.extend(tmp_path.glob("out/*.parquet"))

    written_by_then = []
    threading.Thread(target=kill_in_mid_job, daemon=True).start()
    cli("tag", model, "in", "-o", "out", "--cluster", address)
    cli("tag", model, "in", "-o", "here")
    assert 3 <= len(written_by_then) < 40
    assert contents(tmp_path / "out") == contents(tmp_path / "here")
    assert topicset.read("out").ids.cast(pa.string()).equals(generated["id"])
    client.wait_for_workers(2)


def test_a_scheduler_without_topicset_is_named(cli, model, inbox_parts, address, monkeypatch):
    def lacking(*arguments):
        raise PackageNotFoundError("topicset")

    monkeypatch.setattr("distributed.Client.run_on_scheduler", lacking)
    assert "Install it on the scheduler" in cli("tag", model, "in", "-o", "out", "--cluster", address, status=1).err
