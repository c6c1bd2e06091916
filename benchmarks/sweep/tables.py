"""Tables of numbers, categories and dates: as features, in discovery, and as saved groups."""

import json
import warnings
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import topicset
from benchmarks.sweep.bench import FEW, LARGE, SMALL, Bench, Feature, seconds, timed
from benchmarks.sweep.processes import command_seconds, import_seconds, request_seconds, topicset_server
from benchmarks.timing import BATCH

_CATEGORIES = {"country": 30, "channel": 4, "product": 300}
_N_TOPICS = 5
_GROUP_SIZE = 30, 0.02  # at least so many rows, and this share


class Orders(NamedTuple):
    """A generated table with a planted group, the topic of each row, and a CSV file of both."""

    frame: pd.DataFrame
    topics: list[str]
    path: Path


def _orders(bench: Bench, seed: int, n_sensors: int = 4, *, has_group: bool = False) -> Orders:
    def draw() -> Orders:
        random = np.random.default_rng(seed)
        n_rows = bench.recipe.n_documents
        sensors = random.normal(size=(n_rows, n_sensors)).round(3)
        frame = pd.DataFrame(sensors, columns=[f"sensor_{number}" for number in range(n_sensors)])
        columns = {
            "amount": random.lognormal(4, 1, n_rows).round(2),
            "items": random.poisson(3, n_rows),
            "discount": np.where(random.random(n_rows) < 0.3, np.nan, random.random(n_rows).round(2)),
            "paid_at": (np.datetime64("2026-01-01T00:00") + random.integers(500_000, size=n_rows)).astype(str),
        }
        for name, n_values in _CATEGORIES.items():
            columns[name] = [f"{name} {number}" for number in random.zipf(1.3, n_rows) % n_values]
        frame = pd.concat([frame, pd.DataFrame(columns)], axis=1)
        if has_group:
            members = max(_GROUP_SIZE[0], int(_GROUP_SIZE[1] * n_rows))
            frame.iloc[:members, :4] = (5 + 0.2 * sensors[:members, :4]).round(3)
        levels = sensors[:, 0] + np.log(frame["amount"]) + (frame["channel"] == "channel 1")
        topics = [f"topic {level}" for level in pd.qcut(levels, _N_TOPICS, labels=False)]
        path = bench.folder / f"orders-{seed}-{n_sensors}.csv"
        frame.assign(topics=topics).to_csv(path, index=False)
        return Orders(frame, topics, path)

    return bench.once(("orders", seed, n_sensors), draw)


def _calendar(frame: pd.DataFrame) -> np.ndarray:
    times = pd.to_datetime(frame["paid_at"], format="ISO8601").dt
    return np.column_stack([times.hour, times.day_of_week, times.month])


def _encoder() -> Any:
    one_hot = partial(OneHotEncoder, handle_unknown="ignore")
    return make_column_transformer(
        (one_hot(), list(_CATEGORIES)),
        (make_pipeline(FunctionTransformer(_calendar), one_hot()), ["paid_at"]),
        remainder=make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
    )


def _peer(bench: Bench, n_sensors: int = 4) -> tuple[Pipeline, float]:
    frame, topics, _ = _orders(bench, 1, n_sensors)
    with warnings.catch_warnings(action="ignore"):
        fit = partial(make_pipeline(_encoder(), LinearSVC()).fit, frame, topics)
        return bench.once(("table peer", n_sensors), lambda: timed(fit))


def _tagger(bench: Bench, n_sensors: int = 4) -> tuple[topicset.Tagger, float]:
    frame, topics, _ = _orders(bench, 1, n_sensors)
    return bench.once(("table tagger", n_sensors), lambda: timed(partial(topicset.Tagger(n_jobs=1).fit, frame, topics)))


def _fit(n_sensors: int, bench: Bench) -> tuple[float, float]:
    return _tagger(bench, n_sensors)[1], _peer(bench, n_sensors)[1]


def _predict(n_sensors: int, bench: Bench) -> tuple[float, float]:
    frame = _orders(bench, 2, n_sensors).frame
    models = _tagger(bench, n_sensors)[0], _peer(bench, n_sensors)[0]
    ours, theirs = (seconds(partial(model.predict, frame)) for model in models)
    return ours, theirs


def _explain(bench: Bench) -> tuple[float, float]:
    rows = [_orders(bench, 2).frame[row : row + 1] for row in range(FEW)]
    tagger = _tagger(bench)[0]
    peer = _peer(bench)[0]
    return seconds(lambda: list(map(tagger.explain, rows))), seconds(lambda: list(map(peer.predict, rows)))


def _peer_command(bench: Bench, steps: float) -> float:
    return import_seconds(bench) + seconds(partial(pd.read_csv, _orders(bench, 2).path)) + steps


def _train_command(bench: Bench) -> tuple[float, float]:
    ours = command_seconds(bench, "train", _orders(bench, 1).path, "-o", bench.folder / "orders.topicset")
    return ours, _peer_command(bench, _peer(bench)[1])


def _searched(bench: Bench) -> Orders:
    return _orders(bench, 3, has_group=True)


def _peer_search(bench: Bench) -> float:
    def search() -> np.ndarray:
        rows = _encoder().fit_transform(_searched(bench).frame)
        return IsolationForest(random_state=0).fit(rows).score_samples(rows)

    return bench.once("forest", lambda: seconds(search))


def _discover(with_reference: bool, bench: Bench) -> tuple[float, float]:
    reference = _orders(bench, 1).frame if with_reference else None
    return seconds(partial(topicset.discover, _searched(bench).frame, reference, n_jobs=1)), _peer_search(bench)


def _save_groups(bench: Bench) -> tuple[float, float]:
    ours = command_seconds(
        bench, "discover", _searched(bench).path, "--alpha", 1, "--save", bench.folder / "groups.topicset"
    )
    return ours, _peer_command(bench, _peer_search(bench) + _peer(bench)[1])


_MODELS = {"orders": _train_command, "groups": _save_groups}


def _model_file(bench: Bench, name: str) -> Path:
    _MODELS[name](bench)
    return bench.folder / f"{name}.topicset"


def _predict_groups(bench: Bench) -> tuple[float, float]:
    tagger = topicset.Tagger.load(_model_file(bench, "groups"), n_jobs=1)
    return seconds(partial(tagger.predict, _orders(bench, 2).frame)), _predict(4, bench)[1]


def _tag_command(name: str, bench: Bench) -> tuple[float, float]:
    frame, _, path = _orders(bench, 2)
    ours = command_seconds(bench, "tag", _model_file(bench, name), path, "-o", bench.folder / f"{name}-tagged.csv")
    peer = _peer(bench)[0]
    steps = seconds(lambda: frame.assign(topic=peer.predict(frame)).to_csv(bench.folder / "peer.csv"))
    return ours, _peer_command(bench, steps)


def _requests(name: str, size: int, bench: Bench) -> tuple[float, float]:
    frame = _orders(bench, 2).frame[: FEW if size == 1 else None]
    batches = (frame[first : first + size].to_json(orient="records") for first in range(0, len(frame), size))
    bodies = [f'{{"rows": {rows}}}' for rows in batches]
    peer = _peer(bench)[0]

    def tag(body: str) -> str:
        return json.dumps(peer.predict(pd.DataFrame(json.loads(body)["rows"])).tolist())

    address, _ = topicset_server(bench, "serve", _model_file(bench, name))
    return request_seconds(address, "/v1/tag", bodies), seconds(lambda: list(map(tag, bodies)))


_PIPELINE = "scikit-learn's one-hot encoding, scaling and linear SVM"
_FOREST = "scikit-learn's one-hot encoding, scaling and IsolationForest"
_feature = partial(Feature, cases=(SMALL, "base", LARGE))
FEATURES = [
    _feature("table fit", _PIPELINE, partial(_fit, 4)),
    _feature("table predict", _PIPELINE, partial(_predict, 4)),
    _feature("table explain", _PIPELINE, _explain),
    _feature("table fit, 500 columns", _PIPELINE, partial(_fit, 493), cases=(SMALL, "base")),
    _feature("table predict, 500 columns", _PIPELINE, partial(_predict, 493), cases=(SMALL, "base")),
    _feature("table discover", _FOREST, partial(_discover, False)),
    _feature("table discover, with a reference", _FOREST, partial(_discover, True)),
    _feature("saved groups predict, table", _PIPELINE, _predict_groups),
    _feature("CLI train, table", _PIPELINE, _train_command),
    _feature("CLI discover --save, table", f"{_FOREST}, and a linear SVM", _save_groups),
]
for name, subject in ("orders", "table"), ("groups", "saved groups of a table"):
    FEATURES += [
        _feature(f"CLI tag, {subject}", _PIPELINE, partial(_tag_command, name)),
        *(
            _feature(f"HTTP tag, {subject}, {size:,} a request", _PIPELINE, partial(_requests, name, size))
            for size in (1, BATCH)
        ),
    ]
