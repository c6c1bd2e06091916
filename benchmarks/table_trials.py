"""The tables that the table search is measured on: real ones, planted groups, and nulls."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn import datasets

from benchmarks.discovery_trials import adbench, one_distribution

TUNED = "cardio", "mammography", "optdigits", "pendigits", "satimage-2", "shuttle", "thyroid", "wbc", "wilt"
HELD_OUT = "cover", "musk", "waveform"
MIXED = "taxis", "diamonds"

_PRICES = np.array([5, 10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 500]) - 0.01
_POPULARITY = (1 / np.arange(1, 15)) / (1 / np.arange(1, 15)).sum()

Random = np.random.Generator


class TableTrial(NamedTuple):
    table: Any
    members: np.ndarray
    reference: Any = None

    def f1(self, groups: list[Any]) -> float:
        """Of the best of these groups, or 0 if there are none."""
        scores = (2 * np.isin(group.members, self.members).sum() / (len(group) + len(self.members)) for group in groups)
        return float(max(scores, default=0))


def real_table(data: Path, name: str, random: Random) -> TableTrial:
    """Up to 6,000 random rows of an ADBench table."""
    whole = adbench(data, name)
    rows = random.permutation(len(whole.truth))[:6000]
    return TableTrial(whole.data[rows], np.flatnonzero(whole.truth[rows]))


def bundled_tables(random: Random) -> Iterator[TableTrial]:
    """scikit-learn's small tables, with each class in turn cut down to a minority."""
    sources = (datasets.load_iris, 10), (datasets.load_wine, 10), (datasets.load_breast_cancer, 20)
    for load, size in (*sources, (datasets.load_digits, 50)):
        table, classes = load(return_X_y=True)
        for rare in np.unique(classes)[:4]:
            minority = random.choice(np.flatnonzero(classes == rare), size, replace=False)
            yield TableTrial(np.vstack([table[minority], table[classes != rare]]), np.arange(size))


@cache
def mixed_table(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / "mixed" / f"{name}.csv.gz")


def halves(table: Any, random: Random) -> TableTrial:
    """Two random halves of up to 6,000 rows, of which neither has anything new."""
    frame = pd.DataFrame(table).rename(columns=str)
    frame = frame.sample(min(len(frame), 6000), random_state=random)
    middle = len(frame) // 2
    return TableTrial(frame[:middle].reset_index(drop=True), np.arange(0), frame[middle:].reset_index(drop=True))


def planted_rule(frame: pd.DataFrame, random: Random, size: int = 45) -> TableTrial:
    """In one of two halves, some rows get two common categories and a narrow range that almost never occur together."""
    batch, _, reference = halves(frame, random)
    both = pd.concat([batch, reference], ignore_index=True)
    shares = {name: both[name].value_counts(normalize=True) for name in both.select_dtypes(exclude="number")}
    common = {name: list(share.index[share.between(0.03, 0.5)]) for name, share in shares.items()}
    numbers = [name for name in both.select_dtypes("number") if both[name].nunique() > 50]

    def meets(table: pd.DataFrame) -> pd.Series:
        return (table[list(values)] == pd.Series(values)).all(axis=1) & table[number].between(*band)

    while True:
        names = random.choice([name for name in common if common[name]], 2, replace=False)
        values = {name: common[name][random.integers(len(common[name]))] for name in names}
        number = random.choice(numbers)
        middle = random.uniform(0.1, 0.9)
        band = both[number].quantile([middle - 0.03, middle + 0.03], interpolation="nearest").tolist()
        if meets(both).mean() < 0.001:
            break
    rows = random.choice(len(batch), size, replace=False)
    batch.loc[rows, list(values)] = list(values.values())
    batch.loc[rows, number] = random.choice(both[number][both[number].between(*band)], size)
    return TableTrial(batch, np.flatnonzero(meets(batch)), reference)


def payments(random: Random, n_rows: int = 3000, size: int = 0) -> TableTrial:
    """Independent columns of every kind. The first `size` rows share a country, a channel and an hour."""
    seconds = random.integers(60 * 24 * 3600, size=n_rows)
    seconds[:size] = seconds[:size] // 86_400 * 86_400 + 3 * 3600 + seconds[:size] % 3600
    frame = pd.DataFrame(
        {
            "amount": random.lognormal(4, 1, n_rows).round(2),
            "age": np.where(random.random(n_rows) < 0.1, np.nan, random.normal(45, 12, n_rows).round()),
            "country": random.choice(["DE", "FR", "GB", "US", "MT"], n_rows, p=[0.3, 0.25, 0.2, 0.2, 0.05]),
            "channel": random.choice(["Web", "App", "Phone order"], n_rows, p=[0.5, 0.35, 0.15]),
            "paid at": pd.Timestamp("2026-03-01") + pd.to_timedelta(seconds, "s"),
        }
    )
    frame.loc[: size - 1, ["country", "channel"]] = "MT", "Phone order"
    return TableTrial(frame, np.arange(size))


def plain_cases(random: Random) -> dict[str, TableTrial]:
    """Groups that anyone would see."""
    beside, wide, identical, tight = (random.normal(size=(3000, width)) for width in (5, 100, 5, 5))
    beside[:60, 0] += 8
    beside[-1, 0] = 9999
    wide[:60, 7] += 10
    identical[:60] = [6, 0, 0, 0, 0]
    tight[:60] = 0.1 * tight[:60] + [1, 0, 0, 0, 0]
    tables = {
        "60 rows 8 SD out, beside one cell of 9999": beside,
        "60 rows 10 SD out in one of 100 columns": wide,
        "60 identical rows 6 SD out": identical,
        "60 rows in a tight clump among the majority": tight,
    }
    trials = {name: TableTrial(table, np.arange(60)) for name, table in tables.items()}
    return trials | {"45 payments with one country, channel and hour": payments(random, size=45)}


def _correlated(random: Random, n_rows: int) -> np.ndarray:
    return 0.7 * random.normal(size=(n_rows, 1)) + 0.7 * random.normal(size=(n_rows, 6))


def _released_null(kind: str) -> Callable[[Random, int], Any]:
    return lambda random, n_rows: one_distribution(kind, int(random.integers(2**31)))


def _categories(random: Random, n_rows: int) -> pd.DataFrame:
    shares = (random.dirichlet(np.ones(n_values)) for n_values in (2, 3, 5, 12, 40))
    return pd.DataFrame(
        {f"c{len(p)}": np.char.add("v", random.choice(len(p), n_rows, p=p).astype(str)) for p in shares}
    )


# Each is given a generator and a number of rows. The first four draw their own shape, of up to 3,000 by 20.
NULLS: dict[str, Callable[[Random, int], Any]] = {
    **{f"one {kind}": _released_null(kind) for kind in ("Gaussian", "uniform", "log-normal", "multinomial table")},
    "independent ratings": lambda random, n: (
        np.array([random.choice(5, n, p=p) for p in random.dirichlet([1] * 5, 6)]).T
    ),
    "independent counts": lambda random, n: random.poisson(random.gamma(2, [0.1, 0.5, 1, 3, 20], (n, 5))),
    "independent rounded amounts": lambda random, n: (random.lognormal(3, 1, (n, 4)) / [0.01, 1, 5, 10]).round(),
    "independent prices from a list": lambda random, n: random.choice(_PRICES, (n, 3), p=_POPULARITY),
    "independent categories": _categories,
    "independent columns of every kind": lambda random, n: payments(random, n).table,
    "correlated log-normal columns": lambda random, n: np.exp(_correlated(random, n)),
    "correlated exponential columns": lambda random, n: -np.log(ndtr(_correlated(random, n))),
    "correlated ratings": lambda random, n: (3.3 + _correlated(random, n)).round().clip(1, 5),
}
