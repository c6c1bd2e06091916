"""Discovery against its targets and peers: python -m benchmarks.discovery DATA [--parts ...] [--shards N]"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import discovery_trials as draw
from benchmarks.corpora import Split, pooled
from benchmarks.generated import Recipe
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.rivals import python_of
from benchmarks.timing import ONE_THREAD, ROOT, print_table
from topicset import discover
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.discovery.discover import discover_shards
from topicset.features.encoder import Encoder

CORPORA = "banking77", "reuters"


def groups_of(trial: draw.Trial, n_shards: int = 1, **options: Any) -> list[Any]:
    if n_shards == 1:
        return discover(trial.data, *(trial.reference or ()), **options)
    return groups_in_shards(trial, lambda parts: Shards(parts, n_shards), n_shards, **options)


def groups_in_shards(
    trial: draw.Trial,
    shards: Callable[[list[Any]], Shards],
    n_parts: int,
    embeddings: str | None = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> list[Any]:
    """The data and the reference are each cut into `n_parts` runs of rows."""

    def cut(rows: Any, prepare: Callable[[Any], Any] = lambda part: part) -> Shards:
        ends = np.linspace(0, len(rows), n_parts + 1).astype(int)
        return shards([prepare(rows[first:end]) for first, end in pairwise(ends)])

    reference = sets = None
    if trial.reference:
        names = sorted(set(chain.from_iterable(trial.reference.topics)))
        reference = cut(trial.reference.documents)
        sets = cut(trial.reference.topics, lambda part: TopicSets.from_names(part, names))
    run = Run.of(random_state, n_jobs)
    return discover_shards(cut(trial.data), reference, sets, alpha=0.01, embeddings=embeddings, run=run)


def spread(values: list[float]) -> str:
    return f"{statistics.fmean(values):.3f} ±{statistics.stdev(values) / len(values) ** 0.5:.3f}"


def no_reference(data: Path, n_shards: int) -> None:
    reuters = pooled(data, "reuters")
    experiments = {
        "Reuters: acq and one other topic": (list(draw.reuters_pairs(reuters)), 1),
        "Reuters: acq, earn and one other": (list(draw.reuters_pairs(reuters, ("acq", "earn"))), 1),
    }
    rows = []
    for name, (trials, first) in experiments.items():
        scores = [
            statistics.fmean(trial.f1(groups_of(trial, n_shards, random_state=seed)[:first]) for trial in trials)
            for seed in range(5)
        ]
        rows.append((name, scores[0], statistics.fmean(scores), f"{min(scores):.3f} to {max(scores):.3f}"))
    print_table(
        "F1 of the first group, without a reference", ("Data", "Default seed", "Mean of 5 seeds", "Range"), rows
    )


def bertopic(corpus: Split, trials: list[draw.Trial], vectors: np.ndarray) -> list[dict[str, Any]]:
    rows = {text: row for row, text in enumerate(corpus.documents)}
    batches = [[rows[text] for text in trial.data] for trial in trials]
    references = [
        [rows[text] for text in trial.reference.documents] + [-1] * (8000 - len(trial.reference.topics))
        for trial in trials
    ]
    with tempfile.TemporaryDirectory() as folder:
        np.savez(given := Path(folder, "trials.npz"), vectors=vectors, batches=batches, references=references)
        command = [python_of("bertopic"), "-m", "benchmarks.bertopic_peer", given, out := Path(folder, "out.json")]
        subprocess.run(command, check=True, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True)
        return json.loads(out.read_text())


def new_topics(data: Path, n_trials: int, n_shards: int) -> None:
    rows = []
    encoder = Encoder(ENCODER)
    for name in CORPORA:
        corpus = pooled(data, name)
        trials = [draw.new_topic(corpus, seed) for seed in range(n_trials)]
        words = []
        seconds = []
        for trial in trials:
            start = time.process_time()
            words.append(trial.f1(groups_of(trial, n_shards, n_jobs=1)[:1]))
            seconds.append(time.process_time() - start)
        with remembered_embeddings(name):
            embedded = [trial.f1(groups_of(trial, n_shards, embeddings=ENCODER)[:1]) for trial in trials]
            peer = bertopic(corpus, trials, encoder.embed(corpus.documents))
        start = time.process_time()
        texts = trials[0].data + trials[0].reference.documents
        encoder.embed(texts[::10], n_jobs=1)  # a tenth of one trial's texts
        peer_seconds = 10 * (time.process_time() - start) + statistics.median(result["seconds"] for result in peer)
        theirs = [trial.measures(result["members"])[3] for trial, result in zip(trials, peer, strict=True)]
        times = (
            f"{statistics.median(seconds):.2f}",
            f"{peer_seconds:.0f}",
            f"{peer_seconds / statistics.median(seconds):.0f}x",
        )
        rows.append((name, spread(words), spread(embedded), spread(theirs), *times))
    headers = "Corpus", "Words only", "With embeddings", "BERTopic", "Words only, s", "BERTopic, s", "Faster by"
    print_table(f"New topics: F1 of the first group over {n_trials} trials, ± its standard error", headers, rows)


def false_alarms(data: Path, n_runs: int, n_shards: int) -> None:
    def alarms(trials: Iterable[draw.Trial]) -> int:
        return sum(bool(groups_of(trial, n_shards)) for trial in trials)

    rows = []
    seeds = range(n_runs)
    for name in CORPORA:
        corpus = pooled(data, name)
        for label, drift in ("nothing added", 1), ("shares changed up to threefold", 3):
            rows.append((f"{name}, {label}", alarms(draw.nothing_new(corpus, seed, drift) for seed in seeds)))
    for label, tagged in ("8 topics", True), ("no tags", False):
        trials = (draw.rare_words(Recipe(1000, 8, length=60, seed=seed), 3000, tagged) for seed in seeds)
        rows.append((f"3,000 generated texts with rare words, against 1,000 with {label}", alarms(trials)))
    drawn = (draw.one_distribution("multinomial texts", seed) for seed in seeds)
    rows.append(("one multinomial", alarms(draw.Trial(one, np.zeros(len(one), bool)) for one in drawn)))
    print_table("False alarms", ("Nothing planted in", f"Runs in {n_runs} that report a group"), rows)


def one_size(kind: str, size: int) -> None:
    """Runs in a process of its own, so that the peak memory is this job's."""
    groups_of(draw.planted(kind, 2000))
    measured = draw.planted(kind, size)
    start = time.process_time()
    groups = groups_of(measured, n_jobs=1)
    peak = int(next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line).split()[1])
    print(json.dumps([time.process_time() - start, peak / 1e6, measured.f1(groups[:1])]))


def scale() -> None:
    rows = []
    for kind, size in ("table", 1_000_000), ("texts", 200_000), ("texts with a reference", 100_000):
        commands = (
            [sys.executable, "-c", f"from benchmarks.discovery import one_size; one_size({kind!r}, {n})"]
            for n in (size // 10, size)
        )
        small, large = (
            json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | ONE_THREAD)) for command in commands
        )
        rows.append(
            (
                f"{size:,} {'rows of 10 columns' if kind == 'table' else kind}",
                f"{large[0]:.1f}",
                f"{large[0] / small[0]:.1f}x",
                f"{large[1]:.2f}",
                large[2],
            )
        )
    print_table("Scale", ("Data", "CPU seconds", "Against a tenth of it", "Peak GB", "F1 of the planted group"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--runs", type=int, default=100, help="of each kind, for false alarms")
    parser.add_argument("--shards", type=int, default=1, help="in this process, for all but the scale")
    parser.add_argument("--parts", nargs="+", default=["no-reference", "new-topics", "false-alarms", "scale"])
    arguments = parser.parse_args()
    parts = {
        "no-reference": lambda: no_reference(arguments.data, arguments.shards),
        "new-topics": lambda: new_topics(arguments.data, arguments.trials, arguments.shards),
        "false-alarms": lambda: false_alarms(arguments.data, arguments.runs, arguments.shards),
        "scale": scale,
    }
    for part in arguments.parts:
        parts[part]()
