"""Reading speed, the memory of tag, and how quickly input past a limit is refused: python -m benchmarks.reading"""

import csv
import gzip
import resource
import subprocess
import tempfile
import time
import zipfile
from importlib import resources
from itertools import cycle
from pathlib import Path

import pyarrow.csv

from benchmarks.timing import TOPICSET, best_of_three, print_table, whole_process
from topicset import Tagger, read


def write_table(path: Path, megabytes: int, repeats: int) -> Path:
    """The demo's messages, each `repeats` times over."""
    demo = read(str(resources.files("topicset") / "demo" / "tagged.csv"))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "topics"])
        for row, (text, topics) in enumerate(cycle(zip(demo.texts, demo.topics, strict=True))):
            writer.writerow([row, "\n".join([text] * repeats), "; ".join(topics)])
            if row % 1000 == 0 and file.tell() > megabytes * 1e6:
                return path
    raise AssertionError


def speed(folder: Path) -> None:
    rows = []
    for label, repeats in ("short", 1), ("long", 10):
        path = write_table(folder / "large.csv", 200, repeats)
        options = pyarrow.csv.ReadOptions(use_threads=False), pyarrow.csv.ParseOptions(newlines_in_values=True)
        arrow = best_of_three(lambda: pyarrow.csv.read_csv(path, *options).num_rows)[1]  # noqa: B023
        ours = best_of_three(lambda: len(read(path)))[1]  # noqa: B023
        rows.append((label, arrow, ours, f"{ours / arrow:.1f}x"))
    print_table("Reading a 200 MB CSV, CPU seconds", ("Texts", "pyarrow", "topicset.read", "Ratio"), rows)


def memory(folder: Path, model: Path) -> None:
    rows = []
    for megabytes in 20, 200:
        seconds, peak = whole_process(
            [*TOPICSET, "tag", model, write_table(folder / "a.csv", megabytes, 1), "-o", folder / "b.csv"]
        )
        rows.append((megabytes, f"{seconds:.1f}", f"{peak:.0f}"))
    print_table("topicset tag, from CSV to CSV", ("Input MB", "Seconds", "Peak MB"), rows)


def refusals(folder: Path) -> None:
    with gzip.open(folder / "bomb.csv.gz", "wb", compresslevel=6) as file:
        file.writelines([b"text,topics\n", *[b"a b c,x\n" * 1_000_000] * 150])
    with (
        zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("sheet.xml", "w") as part,
    ):
        part.writelines([bytes(10_000_000)] * 100)
    (folder / "long.csv").write_bytes(b"text,topics\n" + b"word " * 40_000_000 + b",x\n")
    (folder / "long.jsonl").write_bytes(b'{"text": "' + b"word " * 40_000_000 + b'"}\n')
    (folder / "deep.jsonl").write_bytes(b'{"text": ' + b"[" * 10_000_000)
    (folder / "topics.csv").write_text("text,topics\n" + "".join(f"word {row},t{row}\n" for row in range(300_000)))
    rows = []
    for name in "bomb.csv.gz", "bomb.xlsx", "long.csv", "long.jsonl", "deep.jsonl", "topics.csv":
        start = time.perf_counter()
        command = [*TOPICSET, "train", name, "-o", "refused"]
        capped = lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))  # noqa: E731
        message = subprocess.run(command, cwd=folder, preexec_fn=capped, capture_output=True, text=True).stderr
        rows.append((f"{time.perf_counter() - start:.1f}", message.splitlines()[-1]))
    print_table("Input past a limit, with 2 GB of address space", ("Seconds", "Message"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        small = read(write_table(Path(name, "small.csv"), 0.01, 1))
        Tagger().fit(small.texts, small.topics).save(model := Path(name, "model"))
        memory(Path(name), model)
        refusals(Path(name))
        speed(Path(name))
