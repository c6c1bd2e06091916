"""Trends. The yardstick is a floor: it counts a peer's tags by month, with no correction, interval or test."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv

import topicset
from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import LARGE, LONG, SHORT, SMALL, WIDE, Bench, Feature, seconds
from benchmarks.sweep.commands import BARE, peer_command, report_cost
from benchmarks.sweep.library import K_MEANS, SVM, peer_clusters, saved, trained
from benchmarks.sweep.processes import command_seconds

_FORMAT = "%d/%m/%Y %H:%M"
_MINUTES = 365 * 24 * 60


def _dates(bench: Bench) -> list[str]:
    """A year of times, as a help desk exports them."""

    def draw() -> list[str]:
        minutes = np.sort(np.random.default_rng(0).integers(_MINUTES, size=len(bench.test.texts)))
        return (pd.Timestamp("2025-01-01") + pd.to_timedelta(minutes, "min")).strftime(_FORMAT).tolist()

    return bench.once("dates", draw)


def _peer_counts(bench: Bench, every: str = "month", *, new_groups: bool) -> float:
    model = yardsticks.linear_svm(bench)[0]
    dates = _dates(bench)

    def count() -> pd.Series:
        periods = pd.to_datetime(dates, format=_FORMAT).to_period(every[0].upper())
        return (
            pd.DataFrame({"period": periods, "topic": model.predict(bench.test.texts)}).explode("topic").value_counts()
        )

    return bench.once(("counts", every), lambda: seconds(count)) + (peer_clusters(bench) if new_groups else 0)


def _trends(every: str, new_groups: bool, bench: Bench) -> tuple[float, float]:
    work = partial(topicset.trends, trained(bench)[0], bench.test.texts, _dates(bench), every, new_groups=new_groups)
    return seconds(work), _peer_counts(bench, every, new_groups=new_groups)


def _command(bench: Bench, *flags: Any) -> tuple[float, float]:
    path = bench.folder / "dated.csv"
    table = bench.test.table.select(["text"]).append_column("created", [_dates(bench)])
    pyarrow.csv.write_csv(table, path)
    ours = command_seconds(bench, "trends", saved(bench), path, *flags)
    return ours, peer_command(bench, _peer_counts(bench, new_groups=True))


_COUNTING = f"{SVM} and pandas (a floor)"
_CASES = SMALL, "base", LARGE, SHORT, LONG, "Chinese", WIDE
FEATURES = [
    Feature("trends", f"{_COUNTING}, and {K_MEANS}", partial(_trends, "month", True), _CASES),
    Feature("trends, no new groups", _COUNTING, partial(_trends, "month", False), _CASES),
    Feature("trends by day, no new groups", _COUNTING, partial(_trends, "day", False), (SMALL, LARGE, WIDE)),
    Feature("CLI trends", f"{_COUNTING}, and {K_MEANS}", _command, (SMALL, LARGE)),
    Feature("CLI trends --report", BARE, partial(report_cost, _command), (SMALL, LARGE)),
]
