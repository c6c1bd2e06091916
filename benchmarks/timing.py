"""The clocks and the table that all benchmarks share. Peers' environments import this too."""

import contextlib
import math
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

ROOT = Path(__file__).parent.parent
TOPICSET = sys.executable, "-m", "topicset"
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")}
BATCH = 1_000

_PATIENCE = 2.5  # seconds; work that takes longer is far from the fastest, and is timed once


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """The result of one call, and its CPU seconds."""
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def best_of_three(work: Callable[[], Result], clock: Callable[[], float] = time.process_time) -> tuple[Result, float]:
    laps = []
    for _ in range(3):
        start = clock()
        result = work()
        laps.append(clock() - start)
        if laps[-1] > _PATIENCE:
            break
    return result, min(laps)


def batches(texts: list[str]) -> list[list[str]]:
    return [texts[at : at + BATCH] for at in range(0, len(texts), BATCH)]


def one_at_a_time(tag: Callable[[list[str]], Any], texts: list[str]) -> float:
    """The median CPU time of a call with one document."""
    laps: list[float] = []
    while len(laps) < min(len(texts), 200) and sum(laps) < 0.3:
        text = [texts[len(laps)]]
        start = time.process_time()
        tag(text)
        laps.append(time.process_time() - start)
    return statistics.median(laps)


def tagging_speed(tag: Callable[[list[str]], Any], texts: list[str]) -> dict[str, float]:
    """Documents per CPU second in batches of 1,000, and the median CPU time of a call with one document."""
    _, seconds = best_of_three(lambda: list(map(tag, batches(texts))))
    return {"per_second": len(texts) / seconds, "one": min(one_at_a_time(tag, texts) for _ in range(3))}


def whole_process(command: Sequence[Any], **options: Any) -> tuple[float, float]:
    """A command's wall time in seconds, and its peak memory in MB."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), cwd=ROOT, **(quiet | options))
    peak = 0
    while process.poll() is None:  # the system's own figure for a child starts from this process's
        with contextlib.suppress(OSError):
            peak = max(
                [peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()))]
            )
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, peak / 1000


def geometric_mean(values: Iterable[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, values)))


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As Markdown, the way the docs show it."""
    print(f"\n{title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
