"""The command line, as whole processes.

A peer's time is that of its steps, plus a process that imports scikit-learn. A report's yardstick is the same command
without it.
"""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import LARGE, LONG, SMALL, WIDE, Bench, Feature
from benchmarks.sweep.formats import peer_reading, written
from benchmarks.sweep.library import K_MEANS, SVM, peer_clusters, peer_comparison, peer_measures, peer_seconds, saved
from benchmarks.timing import ONE_THREAD

_SIZES = SMALL, LARGE, WIDE


def _process(bench: Bench, *arguments: Any) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def run() -> float:
        before = used()
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        return used() - before

    return bench.once(arguments, run)


def _command(bench: Bench, *arguments: Any) -> float:
    return _process(bench, "-m", "topicset", *arguments, "--jobs", 1)


def _peer(bench: Bench, steps: float, format: str = "csv") -> float:
    return _process(bench, "-c", "import sklearn.svm") + peer_reading(bench, format) + steps


def _train(bench: Bench) -> tuple[float, float]:
    ours = _command(bench, "train", written(bench, "csv", "train")[0], "-o", bench.folder / "trained")
    return ours, _peer(bench, yardsticks.linear_svm(bench)[1])


def _tag(format: str, explain: bool, bench: Bench) -> tuple[float, float]:
    file, writing = written(bench, format)
    flags = ["--explain"] * explain
    ours = _command(bench, "tag", saved(bench), file, "-o", bench.folder / f"tagged.{format}", *flags)
    return ours, _peer(bench, peer_seconds(bench, "explain" if explain else "predict") + writing, format)


def _evaluate(bench: Bench, *flags: Any) -> tuple[float, float]:
    ours = _command(bench, "evaluate", saved(bench), written(bench, "csv")[0], *flags)
    return ours, _peer(bench, peer_seconds(bench, "predict") + peer_measures(bench))


def _compare(bench: Bench, *flags: Any) -> tuple[float, float]:
    file = written(bench, "csv", "train")[0]
    ours = _command(bench, "compare", file, "--method", "svm", "--folds", 2, "--curves", *flags)
    return ours, _peer(bench, peer_comparison(bench))


def _discover(bench: Bench, *flags: Any) -> tuple[float, float]:
    ours = _command(bench, "discover", written(bench, "csv")[0], "--alpha", 1, *flags)
    return ours, _peer(bench, peer_clusters(bench))


def _report(command: Callable[..., tuple[float, float]], bench: Bench) -> tuple[float, float]:
    return command(bench, "--report", bench.folder / "report.html")[0], command(bench)[0]


_CUT = {LARGE: 10_000, WIDE: 1_000}
_BARE = "the command without --report"
FEATURES = [
    Feature("CLI train", SVM, _train, _SIZES),
    Feature("CLI tag, CSV", SVM, partial(_tag, "csv", False), _SIZES),
    Feature("CLI tag, JSONL", SVM, partial(_tag, "jsonl", False), (LARGE,)),
    Feature("CLI tag --explain", SVM, partial(_tag, "csv", True), (*_SIZES, LONG, "Chinese")),
    Feature("CLI evaluate", SVM, _evaluate, _SIZES),
    Feature("CLI evaluate --report", _BARE, partial(_report, _evaluate), _SIZES),
    Feature("CLI compare --curves (svm, 2 folds)", f"the grid for {SVM}, no curves", _compare, (SMALL, LARGE), _CUT),
    Feature("CLI compare --report", _BARE, partial(_report, _compare), (SMALL, LARGE), _CUT),
    Feature("CLI discover", K_MEANS, _discover, (SMALL, LARGE), _CUT),
    Feature("CLI discover --report", _BARE, partial(_report, _discover), (SMALL, LARGE), _CUT),
]
