"""A million documents, on one machine and on Dask: python -m benchmarks.scale DATA [--parts ...]"""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from distributed import Client
from pyarrow import csv

from benchmarks.corpora import TEXT, Split, train_and_test
from benchmarks.generated import Recipe, chunks, corpus, plant_topic
from benchmarks.timing import TOPICSET, print_table, whole_process
from topicset import Tagger, evaluate
from topicset.core.progress import silent
from topicset.core.shards import Shards
from topicset.distributed.cluster import local_cluster, sending_large_values
from topicset.distributed.parts.reading import read_parts
from topicset.distributed.parts.training import train_on_parts
from topicset.files.options import Options
from topicset.files.writing import write_file
from topicset.tagging import dealing

MILLION = Recipe(1_000_000, n_topics=100, length=60, n_words=1_000_000)
TENTH = MILLION._replace(n_documents=100_000)
FEW = MILLION._replace(n_documents=20_000)


def written(folder: Path, recipe: Recipe) -> Path:
    """A folder of Parquet parts."""
    if not (parts := folder / f"{recipe.n_documents}x{recipe.length}").exists():
        parts.mkdir()
        for number, table in enumerate(chunks(recipe)):
            write_file(parts / f"part-{number:04}.parquet", [table])
    return parts


def model_in(folder: Path) -> Path:
    if not (model := folder / "tenth.topicset").exists():
        whole_process([*TOPICSET, "train", written(folder, TENTH), "-o", model])
    return model


@contextmanager
def workers(count: int, memory_limit: int = 0) -> Iterator[Client]:
    with local_cluster(count, memory_limit) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def worker_peak(client: Client) -> float:
    """In MB."""
    statuses = client.run(Path("/proc/self/status").read_text).values()
    return max(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) for status in statuses) / 1000


def training(data: Path, folder: Path, methods: Sequence[str] = ("auto", "mml")) -> None:
    """The workers have started, and have trained on a few documents."""
    unseen = corpus(TENTH._replace(n_documents=20_000, seed=1))
    model = folder / "trained.topicset"
    rows = []

    def train(method: str, recipe: Recipe, *options: str) -> tuple[float, float]:
        return whole_process([*TOPICSET, "train", written(folder, recipe), "-o", model, "--method", method, *options])

    def add_row(method: str, place: str, seconds: float, one_thread: float, peak: str) -> None:
        f1 = evaluate(unseen[1], Tagger.load(model).predict(unseen[0])).example_f1
        rows.append((f"`{method}`", place, f"{seconds:.1f}", f"{one_thread / seconds:.2f}x", peak, f"{f1:.4f}"))

    for method in methods:
        train(method, FEW)
        one_thread, peak = train(method, MILLION, "--jobs", "1")
        add_row(method, "one thread", one_thread, one_thread, f"{peak:,.0f}")
        seconds, peak = train(method, MILLION, "--jobs", "2")
        add_row(method, "two threads", seconds, one_thread, f"{peak:,.0f}")
        with workers(2) as client:
            train(method, FEW, "--cluster", client.scheduler.address)
            seconds, peak = train(method, MILLION, "--cluster", client.scheduler.address)
            peaks = f"{worker_peak(client):,.0f} in a worker, {peak:,.0f} in the command"
        add_row(method, "two workers", seconds, one_thread, peaks)
    headers = "Method", "On", "Seconds", "Against one thread", "Peak MB", "Example F1"
    print_table("topicset train, on a million documents", headers, rows)


def tagging(data: Path, folder: Path) -> None:
    def tag(recipe: Recipe, count: int, limit: int = 0) -> tuple[Any, ...]:
        parts = written(folder, recipe)
        model = model_in(folder)
        megabytes = sum(pc.sum(pc.binary_length(table["text"])).as_py() for table in chunks(recipe)) / 1e6
        with workers(count, limit) as client, tempfile.TemporaryDirectory(dir=folder) as out:
            options = "--cluster", client.scheduler.address
            whole_process([*TOPICSET, "tag", model, written(folder, TENTH), "-o", Path(out, "warm"), *options])
            seconds, _ = whole_process([*TOPICSET, "tag", model, parts, "-o", Path(out, "all"), *options])
            figures = f"{seconds:.1f}", f"{recipe.n_documents / seconds:,.0f}", f"{worker_peak(client):.0f}"
        return (
            f"{recipe.n_documents:,}",
            f"{megabytes:,.0f}",
            count,
            f"{limit / 1e6:.0f}" if limit else "none",
            *figures,
        )

    rows = [tag(MILLION, 1), tag(MILLION, 2), tag(MILLION._replace(n_documents=600_000, length=300), 2, 700_000_000)]
    headers = "Documents", "Text, MB", "Workers", "Limit of each, MB", "Seconds", "Documents/s", "Worker's peak, MB"
    print_table("topicset tag --cluster", headers, rows)


def _sorted_corpora(data: Path) -> Iterator[tuple[str, Split, Split]]:
    """Training parts sorted by topic, and arXiv's by date with the last titles as its test part."""
    for name in (*TEXT, "banking77", "clinc"):
        train, test = train_and_test(data, name)
        yield name, train.take(sorted(range(len(train.topics)), key=train.topics.__getitem__)), test
    table = csv.read_csv(data / "dated" / "arxiv-titles.csv.gz").sort_by("listed")
    titles = Split(table["title"].to_pylist(), pc.split_pattern(table["topics"], "; ").to_pylist())
    yield "arXiv", titles.take(range(len(table) - 8000)), titles.take(range(len(table) - 8000, len(table)))


def agreement(data: Path, folder: Path) -> None:
    """The shards run in this process. These corpora are cut up further than a cluster would cut them."""

    def f1(method: str, train: Split, test: Split, n_shards: int) -> float:
        table = pa.table({"text": train.documents, "topics": train.topics})
        tables = [table.take(rows) for rows in np.array_split(np.arange(len(table)), 16)]
        parts = read_parts(Shards(tables, n_shards), Options(empty_is_no_topic=True), None)
        tagger = Tagger(method, n_jobs=1)
        train_on_parts(tagger, parts, silent)
        return evaluate(test.topics, tagger.predict(test.documents)).example_f1

    rows = []
    with mock.patch.object(dealing, "_SMALLEST_SHARD", 1):
        for name, train, test in _sorted_corpora(data):
            row = [name, f"{len(train.topics):,}"]
            for method in "auto", "mml":
                alone, *sharded = (f1(method, train, test, n_shards) for n_shards in (1, 2, 4, 16))
                row += [f"{alone:.3f}", *(f"{score - alone:+.3f}" for score in sharded)]
            rows.append(row)
    headers = "Corpus", "Documents", "`auto`", "2", "4", "16", "`mml`", "2", "4", "16"
    print_table("Example F1 on one shard, and its change on several", headers, rows)


def _planted(folder: Path, n_topics: int) -> tuple[Path, np.ndarray]:
    """100 parts of 2,000 documents, each with one of a new topic."""
    batch = folder / f"batch-{n_topics}"
    batch.mkdir()
    texts = corpus(TENTH._replace(n_documents=200_000, n_topics=n_topics, seed=2))[0]
    planted = np.arange(7, len(texts), 2000)
    plant_topic(texts, planted)
    for part in range(100):
        write_file(batch / f"part-{part:04}.parquet", [pa.table({"text": texts[2000 * part : 2000 * (part + 1)]})])
    return batch, planted


def discovery(data: Path, folder: Path) -> None:
    """Without a reference the other documents have one topic, since each rare one of 100 would be a minority too."""
    rows = []
    with workers(2) as client:
        for n_topics, reference in (1, []), (100, ["--reference", written(folder, TENTH)]):
            batch, planted = _planted(folder, n_topics)
            for place, options in ("one process", []), ("two workers", ["--cluster", client.scheduler.address]):
                with tempfile.TemporaryFile() as answer:
                    command = [*TOPICSET, "discover", batch, "--json", *reference, *options]
                    seconds, peak = whole_process(command, stdout=answer)
                    answer.seek(0)
                    found = [group["members"] for group in json.load(answer)["groups"]] or [[]]
                f1 = 2 * len(np.intersect1d(found[0], planted)) / (len(found[0]) + len(planted))
                rows.append((n_topics, "100,000" if reference else "none", place, f"{seconds:.0f}", f"{peak:,.0f}", f1))
    headers = "Other topics", "Reference", "On", "Seconds", "The command's peak, MB", "F1 of the first group"
    print_table("topicset discover", headers, rows)


PARTS = {part.__name__: part for part in (agreement, training, tagging, discovery)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sending_large_values():
        for part in arguments.parts:
            PARTS[part](arguments.data, Path(scratch))
