"""The text searches against their targets and a peer: python -m benchmarks.texts DATA [--parts ...]"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import discovery_trials as draw
from benchmarks import text_trials
from benchmarks.corpora import Split, pooled
from benchmarks.generated import Recipe
from benchmarks.other_inputs import as_emails
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.rivals import python_of
from benchmarks.text_trials import SHAPES, TextTrial, corpus_named
from benchmarks.timing import ONE_THREAD, ROOT, print_table
from topicset import discover
from topicset.discovery.texts.phrases import read_terms
from topicset.features.encoder import Encoder

TEXTS = "topicset.discovery.texts."
MINORITIES = ("reuters", None), ("livedoor", None), ("arxiv", None), ("arxiv", ENCODER)
HELD_OUT = ("ohsumed", None), ("goemotions", None)


def groups_of(trial: Any, **options: Any) -> Any:
    return discover(trial.data, *(trial.reference or ()), n_jobs=1, **options)


def shown(groups: Any) -> list[Any]:
    """The first three among the groups and the leads."""
    return [*groups, *groups.leads][:3]


def spread(values: Iterable[float]) -> str:
    listed = list(values)
    return f"{statistics.fmean(listed):.3f} ±{statistics.stdev(listed) / len(listed) ** 0.5:.3f}"


def shape_trials(data: Path, name: str, shape: str, n_trials: int) -> list[TextTrial]:
    return list(text_trials.new_topics(corpus_named(data, name), shape, np.random.default_rng(0), n_trials))


def minority_trials(data: Path, name: str, n_trials: int) -> list[TextTrial]:
    return list(text_trials.minorities(corpus_named(data, name), np.random.default_rng(0), n_trials))


def emailed(trial: TextTrial, random: np.random.Generator) -> TextTrial:
    reference = trial.reference._replace(documents=as_emails(trial.reference.documents, random))
    return trial._replace(data=as_emails(trial.data, random), reference=reference)


def new_topics(data: Path, n_trials: int) -> None:
    def row(name: str, shape: str, trials: list[TextTrial]) -> tuple[Any, ...]:
        start = time.process_time()
        results = [(trial, groups_of(trial)) for trial in trials]
        seconds = (time.process_time() - start) / len(trials)
        first = spread(trial.f1(groups[: len(trial.planted)]) for trial, groups in results)
        n_surges = sum(bool(groups and groups[0].surge_in) for _, groups in results)
        return name, shape, first, spread(trial.f1(shown(groups)) for trial, groups in results), n_surges, seconds

    def rows() -> Iterable[tuple[Any, ...]]:
        for name in "banking77", "clinc":
            for shape in SHAPES:
                yield row(name, shape, shape_trials(data, name, shape, n_trials))
        random = np.random.default_rng(0)
        emails = [emailed(trial, random) for trial in shape_trials(data, "banking77", "standard", n_trials)]
        yield row("banking77", "standard, as emails", emails)

    headers = "Corpus", "Shape", "Groups", "Shown", "Called a surge", "Seconds"
    print_table(f"New topics: F1 over {n_trials} trials, ± its standard error", headers, rows())


def surges(data: Path, n_trials: int) -> None:
    trials = text_trials.surges(corpus_named(data, "banking77"), np.random.default_rng(0), n_trials)
    results = [(trial, topic, groups_of(trial)[:1]) for trial, topic in trials]
    found = [first[0].surge_in == topic for trial, topic, first in results if trial.f1(first) > 0.4]
    print_table(
        "Surges in banking77", ("Trials", "Found", "With the right topic"), [(n_trials, len(found), sum(found))]
    )


def minorities(data: Path, n_trials: int) -> None:
    def row(name: str, encoder: str | None) -> tuple[Any, ...]:
        with remembered_embeddings(name):
            results = [(trial, groups_of(trial, embeddings=encoder)) for trial in minority_trials(data, name, n_trials)]
        first = spread(trial.f1(groups[:1]) for trial, groups in results)
        return name, encoder or "", spread(trial.f1(groups[:3]) for trial, groups in results), first

    headers = "Corpus", "Encoder", "Best of three groups", "First group"
    print_table(f"Minorities: F1 over {n_trials} trials", headers, (row(*one) for one in (*MINORITIES, *HELD_OUT)))


def nulls(data: Path) -> dict[str, Callable[[int], Any]]:
    """For each kind of data that has no group, a search of one draw of it."""

    def shuffled(name: str, n_texts: int, seed: int, phrases: bool = False, **options: Any) -> Any:
        random = np.random.default_rng(seed)
        trial = text_trials.shuffled_words(corpus_named(data, name), random, n_texts, phrases=phrases)
        return groups_of(trial, **options)

    def unchanged(name: str, drift: float, seed: int) -> Any:
        return groups_of(draw.nothing_new(corpus_named(data, name), seed, drift))

    def rare_words(tagged: bool, seed: int) -> Any:
        return groups_of(draw.rare_words(Recipe(1000, 8, length=60, seed=seed), 3000, tagged))

    def small_reference(seed: int) -> Any:
        corpus = corpus_named(data, "banking77")
        rows = np.random.default_rng(seed).permutation(len(corpus.topics))
        return groups_of(TextTrial(corpus.take(rows[:400]).documents, [], corpus.take(rows[400:600])))

    return {
        "one multinomial": lambda seed: groups_of(TextTrial(draw.one_distribution("multinomial texts", seed), [])),
        "1,000 arXiv titles, words shuffled": lambda seed: shuffled("arxiv", 1000, seed),
        "the same, with embeddings": lambda seed: shuffled("arxiv", 1000, seed, embeddings=ENCODER),
        "the titles shuffled with fixed phrases": lambda seed: shuffled("arxiv", 1000, seed, True),
        "those, with embeddings": lambda seed: shuffled("arxiv", 1000, seed, True, embeddings=ENCODER),
        "500 reuters stories, words shuffled": lambda seed: shuffled("reuters", 500, seed),
        "banking77, nothing added": lambda seed: unchanged("banking77", 1, seed),
        "banking77, shares changed up to threefold": lambda seed: unchanged("banking77", 3, seed),
        "banking77, 400 against 200": small_reference,
        "generated with rare words, against an untagged reference": lambda seed: rare_words(False, seed),
        "the same, against a tagged one": lambda seed: rare_words(True, seed),
        "reuters, nothing added": lambda seed: unchanged("reuters", 1, seed),
        "reuters, shares changed up to threefold": lambda seed: unchanged("reuters", 3, seed),
    }


def false_alarms(data: Path, n_runs: int) -> None:
    levels = 0.01, 0.05, 0.2

    def row(name: str, search: Callable[[int], Any]) -> tuple[Any, ...]:
        results = map(search, range(n_runs))
        smallest = np.array([min((one.p_value for one in (*found, *found.leads)), default=1) for found in results])
        return name, *(int((smallest <= level).sum()) for level in levels)

    headers = "Nothing planted in", *(f"p ≤ {level}" for level in levels)
    print_table(f"Runs in {n_runs}, by their smallest p-value", headers, (row(*one) for one in nulls(data).items()))


def without(name: str | None, value: Any) -> Any:
    return patch(TEXTS + name, value) if name else nullcontext()


def minority_ablation(data: Path, n_trials: int) -> None:
    changes = {
        "Nothing": (None, None),
        "Refinement": ("settings.REFINING_ROUNDS", 0),
        "Isolation": ("minorities._share_of_links_inside", lambda groups, graph: np.full(groups.shape[0], 0.8)),
        "Surprise": ("minorities._surprise", lambda groups, present: 0),
        "Distance": ("minorities._distance", lambda groups, documents: 0),
        "The allowance for small groups": ("settings.NOISE", 0),
        "The penalty on broad groups": ("settings.BREADTH_PENALTY", 0),
        "The distribution test": ("significance.distribution_evidence", lambda *_: 0),
        "The keyword game": ("settings.N_KEYWORDS", 0),
        "Embeddings in that game": ("entry.read_terms", lambda *given: read_terms(*given[:3], None, 1)),
    }
    suites = [(minority_trials(data, name, n_trials), encoder) for name, encoder in MINORITIES]

    def row(label: str) -> tuple[Any, ...]:
        with without(*changes[label]), remembered_embeddings("arxiv"):
            scores = [
                statistics.fmean(trial.f1(groups_of(trial, embeddings=encoder)[:3]) for trial in trials)
                for trials, encoder in suites
            ]
        return label, *scores, statistics.fmean(scores)

    headers = "Without", "reuters", "livedoor", "arXiv", "arXiv, embeddings", "Mean"
    print_table(f"Minorities: best F1 of three groups, {n_trials} trials", headers, map(row, changes))


def new_topic_ablation(data: Path, n_trials: int) -> None:
    changes = {
        "Nothing": (None, None),
        "Word seeds": ("settings.WORD_SEEDS", 0),
        "Replays": ("settings.REPLAYS", 0),
        "The regression in picking": ("settings.SHORTLIST", 0),
        "Profiles": ("pool._profiles", lambda features, nearest: np.empty((len(nearest), 0), np.float32)),
        "The reference's own fit": ("pool.Pool.sharpened", lambda pool: pool),
        "The regression in settling": ("members._regression", lambda *_: 0),
        "Parting two topics": ("members.other_topics", lambda pool, members: members[:0]),
    }
    trials = [trial for shape in SHAPES for trial in shape_trials(data, "banking77", shape, n_trials)]

    def row(label: str) -> tuple[Any, ...]:
        with without(*changes[label]):
            results = [(trial, groups_of(trial)) for trial in trials]
        first = statistics.fmean(trial.f1(groups[: len(trial.planted)]) for trial, groups in results)
        return label, first, statistics.fmean(trial.f1(shown(groups)) for trial, groups in results)

    title = f"New topics in banking77: mean F1 over the shapes, {n_trials} trials of each"
    print_table(title, ("Without", "Groups", "Shown"), map(row, changes))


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


def against_bertopic(data: Path, n_trials: int) -> None:
    rows = []
    encoder = Encoder(ENCODER)
    for name in ("banking77", "reuters"):
        corpus = pooled(data, name)
        trials = [draw.new_topic(corpus, seed) for seed in range(n_trials)]
        words = []
        seconds = []
        for trial in trials:
            start = time.process_time()
            words.append(trial.f1(groups_of(trial)[:1]))
            seconds.append(time.process_time() - start)
        with remembered_embeddings(name):
            embedded = [trial.f1(groups_of(trial, embeddings=ENCODER)[:1]) for trial in trials]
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


def one_size(kind: str, size: int) -> None:
    """Runs in a process of its own, so that the peak memory is this job's."""
    groups_of(draw.planted(kind, 2000))
    measured = draw.planted(kind, size)
    start = time.process_time()
    groups = groups_of(measured)
    peak = int(next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line).split()[1])
    print(json.dumps([time.process_time() - start, peak / 1e6, measured.f1(groups[:1])]))


def scale() -> None:
    rows = []
    for kind, size in ("table", 1_000_000), ("texts", 200_000), ("texts with a reference", 100_000):
        commands = (
            [sys.executable, "-c", f"from benchmarks.texts import one_size; one_size({kind!r}, {n})"]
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


PARTS = {
    "new-topics": new_topics,
    "surges": surges,
    "minorities": minorities,
    "false-alarms": false_alarms,
    "minority-ablation": minority_ablation,
    "new-topic-ablation": new_topic_ablation,
    "bertopic": against_bertopic,
    "scale": lambda data, n_trials: scale(),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=20, help="of each kind; for false alarms, the runs")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.data, arguments.trials)
