"""Learning from names, a few tags and untagged texts: python -m benchmarks.few_tags DATA [--parts ...]"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.corpora import TEXT, Split, train_and_test, whole_part
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.rivals import python_of
from benchmarks.timing import ONE_THREAD, ROOT, TOPICSET, print_table, tagging_speed, whole_process
from topicset import Tagger, evaluate
from topicset.tagging.guessing import settings

N_DRAWS = 3
ABLATIONS: dict[str, dict[str, float]] = {
    "Nothing": {},
    "Spreading over the graph": {"STEPS": 0},
    "Balancing": {"BALANCE": 0},
    "Later rounds": {"ROUNDS": 1},
    "Fitting the signals' weights": {"TRUST_IN_DEFAULTS": 1e9},
}


class Draw(NamedTuple):
    """Every training text, of which a few are still tagged; and the topics' names."""

    texts: list[str]
    topics: list[list[str] | None]
    names: list[str]

    @property
    def tagged(self) -> Split:
        rows = [row for row, topics in enumerate(self.topics) if topics is not None]
        return Split(self.texts, self.topics).take(rows)


def few_tags(train: Split, seed: int, each: int = 0, total: int = 0, unknown: frozenset[str] = frozenset()) -> Draw:
    """Keep the tags of `each` text of every topic, or of `total` in all; never those with an `unknown` topic."""
    random = np.random.default_rng(seed)
    names = sorted({topic for topics in train.topics for topic in topics} - unknown)
    kept = set(
        random.permutation([row for row, topics in enumerate(train.topics) if unknown.isdisjoint(topics)])[:total]
    )
    if each:
        firsts = np.array([topics[0] for topics in train.topics])
        kept = {row for name in names for row in random.choice(np.flatnonzero(firsts == name), each, replace=False)}
    return Draw(train.documents, [topics if row in kept else None for row, topics in enumerate(train.topics)], names)


def unknown_quarter(train: Split, seed: int) -> frozenset[str]:
    """Random topics that together are in about a quarter of the texts."""
    rows_of: dict[str, set[int]] = {}
    for row, topics in enumerate(train.topics):
        for topic in topics:
            rows_of.setdefault(topic, set()).add(row)
    unknown, rows = set[str](), set[int]()
    for topic in np.random.default_rng(seed).permutation(sorted(rows_of)).tolist():
        if len(rows | rows_of[topic]) <= 0.26 * len(train.topics):
            unknown.add(topic)
            rows |= rows_of[topic]
    return frozenset(unknown)


def mean_score(data: Path, corpus: str, teacher: str | None, n_draws: int = N_DRAWS, **tags: int) -> float:
    train, test = (whole_part(data, corpus, part) for part in ("train", "test"))
    with remembered_embeddings("few-tags"):
        return fmean(
            Tagger(teacher=teacher, random_state=seed).fit(*few_tags(train, seed, **tags)).score(*test)
            for seed in range(n_draws)
        )


def accuracy(data: Path) -> None:
    def rows(corpora: tuple[str, ...], amounts: list[dict[str, int]]) -> Iterator[list[Any]]:
        for corpus in corpora:
            train, test = (whole_part(data, corpus, part) for part in ("train", "test"))
            draws = [[few_tags(train, seed, **tags) for seed in range(N_DRAWS)] for tags in amounts[1:]]
            alone = [fmean(Tagger().fit(*draw.tagged).score(*test) for draw in same) for same in draws]
            yield [corpus, "The tags alone", "", *alone]
            for label, teacher in ("With names and untagged texts", None), ("And a teacher", ENCODER):
                yield [corpus, label, *(mean_score(data, corpus, teacher, **tags) for tags in amounts)]

    title = f"Example F1, tagging from words; mean of {N_DRAWS} draws"
    amounts = [{}, {"each": 2}, {"each": 5}, {"each": 10}]
    headers = "Corpus", "Learns from", "Names only"
    print_table(title, (*headers, "2 tags each", "5 each", "10 each"), rows(("banking77", "clinc"), amounts))
    print_table(title, (*headers, "100 tags"), rows(("nlupp",), [{}, {"total": 100}]))


def cost(data: Path) -> None:
    """Test texts of unknown topics are left out, as neither model can tag them."""

    def gains(train: Split, test: Split, total: int, *, with_unknown: bool) -> str:
        found = []
        for seed in range(N_DRAWS):
            unknown = unknown_quarter(train, seed) if with_unknown else frozenset[str]()
            known = test.take([row for row, topics in enumerate(test.topics) if unknown.isdisjoint(topics)])
            draw = few_tags(train, seed, total=total, unknown=unknown)
            found.append(Tagger().fit(draw.texts, draw.topics).score(*known) - Tagger().fit(*draw.tagged).score(*known))
        return f"{fmean(found):+.3f} ({min(found):+.3f})"

    def rows() -> Iterator[list[str]]:
        for corpus in "banking77", "clinc", *TEXT:
            split = train_and_test(data, corpus)
            yield [
                corpus,
                *(gains(*split, total, with_unknown=flag) for flag in (False, True) for total in (100, 1000)),
            ]

    headers = "Corpus", "100 tags", "1,000 tags", "100, a quarter unknown", "1,000, a quarter unknown"
    print_table(f"What untagged texts add to example F1: mean of {N_DRAWS} draws (worst)", headers, rows())


def setfit(data: Path) -> None:
    """Both on one thread, with nothing remembered."""

    def rows() -> Iterator[list[Any]]:
        for corpus, each in ("banking77", 2), ("banking77", 5), ("clinc", 2):
            train, test = (whole_part(data, corpus, part) for part in ("train", "test"))
            draw = few_tags(train, 0, each)
            Tagger().fit(draw.texts[::20], None, draw.names)  # compiles
            start = time.process_time()
            tagger = Tagger(teacher=ENCODER, n_jobs=1).fit(*draw)
            seconds = time.process_time() - start
            speed = tagging_speed(tagger.predict, test.documents)["per_second"]
            peer = _run_setfit(draw, test.documents)
            peer_f1 = evaluate(test.topics, [[draw.names[label]] for label in peer["labels"]]).example_f1
            yield [
                f"{corpus}, {each} each",
                f"{tagger.score(*test):.3f} / {peer_f1:.3f}",
                f"{seconds:.0f} / {peer['seconds']:.0f}",
                f"{speed:,.0f} / {peer['per_second']:,.0f}",
            ]

    print_table("topicset / SetFit", ("Tags", "Example F1", "Training, s", "Texts a second"), rows())


def _run_setfit(draw: Draw, test: list[str]) -> Any:
    texts, topics = draw.tagged
    with tempfile.TemporaryDirectory() as folder:
        trial, out = Path(folder, "trial.json"), Path(folder, "out.json")
        labels = [draw.names.index(topic) for [topic] in topics]
        trial.write_text(json.dumps({"texts": texts, "labels": labels, "test": test}))
        command = [python_of("setfit"), "-m", "benchmarks.setfit_peer", trial, out]
        subprocess.run(command, check=True, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True)
        return json.loads(out.read_text())


def scale(data: Path) -> None:
    """Each text is two of clinc's with one topic, so that none recurs. Every topic has two tags."""
    train = whole_part(data, "clinc", "train")
    by_topic = np.argsort([topic for [topic] in train.topics], kind="stable").reshape(150, -1)
    random = np.random.default_rng(0)

    def rows() -> Iterator[list[Any]]:
        for size in 2_000, 20_000, 200_000:
            topics = np.arange(size + 300) % 150
            pairs = by_topic[topics[:, None], random.integers(by_topic.shape[1], size=(len(topics), 2))]
            texts = [f"{train.documents[first]} {train.documents[second]}" for first, second in pairs]
            tags = [train.topics[first][0] for first, _ in pairs[:300]] + [None] * size
            with tempfile.TemporaryDirectory() as folder:
                pd.DataFrame({"text": texts, "topics": tags}).to_csv(Path(folder, "texts.csv"), index=False)
                command = *TOPICSET, "train", Path(folder, "texts.csv"), "-o", Path(folder, "model")
                seconds, megabytes = min(whole_process(command) for _ in range(2))
            yield [f"{size:,}", f"{seconds:.1f}", f"{megabytes:,.0f}"]

    print_table("topicset train, on two cores", ("Untagged texts", "Seconds", "Peak MB"), rows())


def ablation(data: Path) -> None:
    cases: dict[str, tuple[str, str | None, dict[str, int]]] = {
        "banking77, names, teacher": ("banking77", ENCODER, {}),
        "banking77, 2 each": ("banking77", None, {"each": 2}),
        "clinc, 2 each": ("clinc", None, {"each": 2}),
        "nlupp, 100, teacher": ("nlupp", ENCODER, {"total": 100}),
    }

    def rows() -> Iterator[list[Any]]:
        for step, constants in ABLATIONS.items():
            with mock.patch.dict(vars(settings), constants):
                yield [step, *(mean_score(data, corpus, teacher, **tags) for corpus, teacher, tags in cases.values())]

    print_table("Example F1 without each step of guessing", ("Without", *cases), rows())


PARTS = {part.__name__: part for part in (accuracy, cost, setfit, scale, ablation)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.data)


if __name__ == "__main__":
    main()
