"""The command line, as whole processes.

A peer's time is that of its steps, plus a process that imports scikit-learn. A report's yardstick is the same command
without it.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

import topicset
from benchmarks.generated import plant_topic
from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import EMAILS, LARGE, LONG, SMALL, WIDE, Bench, Feature, seconds
from benchmarks.sweep.formats import peer_reading, written
from benchmarks.sweep.library import K_MEANS, SVM, peer_clusters, peer_comparison, peer_measures, peer_seconds, saved
from benchmarks.sweep.processes import command_seconds, import_seconds

_SIZES = SMALL, LARGE, WIDE


def peer_command(bench: Bench, steps: float, format: str = "csv") -> float:
    """The time of a script that imports scikit-learn, reads the corpus and takes these steps."""
    return import_seconds(bench) + peer_reading(bench, format) + steps


def _train(bench: Bench) -> tuple[float, float]:
    ours = command_seconds(bench, "train", written(bench, "csv", "train")[0], "-o", bench.folder / "trained")
    return ours, peer_command(bench, yardsticks.linear_svm(bench)[1])


def _tag(format: str, explain: bool, bench: Bench) -> tuple[float, float]:
    file, writing = written(bench, format)
    flags = ["--explain"] * explain
    ours = command_seconds(bench, "tag", saved(bench), file, "-o", bench.folder / f"tagged.{format}", *flags)
    return ours, peer_command(bench, peer_seconds(bench, "explain" if explain else "predict") + writing, format)


def _evaluate(bench: Bench, *flags: Any) -> tuple[float, float]:
    ours = command_seconds(bench, "evaluate", saved(bench), written(bench, "csv")[0], *flags)
    return ours, peer_command(bench, peer_seconds(bench, "predict") + peer_measures(bench))


def _compare(bench: Bench, *flags: Any) -> tuple[float, float]:
    file = written(bench, "csv", "train")[0]
    ours = command_seconds(bench, "compare", file, "--method", "svm", "--folds", 2, "--curves", *flags)
    return ours, peer_command(bench, peer_comparison(bench))


def _discover(bench: Bench, *flags: Any) -> tuple[float, float]:
    ours = command_seconds(bench, "discover", written(bench, "csv")[0], "--alpha", 1, *flags)
    return ours, peer_command(bench, peer_clusters(bench))


def _save_groups(bench: Bench) -> tuple[float, float]:
    texts = bench.test.texts.copy()
    plant_topic(texts, range(max(30, len(texts) // 50)))
    path = bench.folder / "planted.csv"
    pyarrow.csv.write_csv(pa.table({"text": texts}), path)
    flags = "--reference", written(bench, "csv", "train")[0], "--alpha", 1, "--save", bench.folder / "text-groups"
    steps = peer_clusters(bench, with_reference=True) + yardsticks.linear_svm(bench)[1]
    return command_seconds(bench, "discover", path, *flags), peer_command(bench, steps)


def saved_groups(bench: Bench) -> Path:
    """The model that `discover --save` writes for a planted topic."""
    _save_groups(bench)
    return bench.folder / "text-groups"


def _predict_groups(bench: Bench) -> tuple[float, float]:
    tagger = topicset.Tagger.load(saved_groups(bench), n_jobs=1)
    return seconds(partial(tagger.predict, bench.test.texts)), peer_seconds(bench, "predict")


def report_cost(command: Callable[..., tuple[float, float]], bench: Bench) -> tuple[float, float]:
    """A command's time with --report, and without."""
    return command(bench, "--report", bench.folder / "report.html")[0], command(bench)[0]


_CUT = {LARGE: 10_000, WIDE: 1_000}
GROUPS_CUT = {LARGE: 10_000}
BARE = "the command without --report"
FEATURES = [
    Feature("CLI train", SVM, _train, (*_SIZES, *EMAILS)),
    Feature("CLI tag, CSV", SVM, partial(_tag, "csv", False), (*_SIZES, *EMAILS)),
    Feature("CLI tag, JSONL", SVM, partial(_tag, "jsonl", False), (LARGE,)),
    Feature("CLI tag --explain", SVM, partial(_tag, "csv", True), (*_SIZES, LONG, "Chinese")),
    Feature("CLI evaluate", SVM, _evaluate, _SIZES),
    Feature("CLI evaluate --report", BARE, partial(report_cost, _evaluate), _SIZES),
    Feature("CLI compare --curves (svm, 2 folds)", f"the grid for {SVM}, no curves", _compare, (SMALL, LARGE), _CUT),
    Feature("CLI compare --report", BARE, partial(report_cost, _compare), (SMALL, LARGE), _CUT),
    Feature("CLI discover", K_MEANS, _discover, (SMALL, LARGE), _CUT),
    Feature("CLI discover --report", BARE, partial(report_cost, _discover), (SMALL, LARGE), _CUT),
    Feature("CLI discover --save, texts", f"{K_MEANS}, and a linear SVM", _save_groups, (SMALL, LARGE), GROUPS_CUT),
    Feature("saved groups predict, texts", SVM, _predict_groups, (SMALL, LARGE), GROUPS_CUT),
]
