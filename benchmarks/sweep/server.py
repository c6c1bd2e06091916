"""The HTTP API, from one client. The yardstick has no server: it parses the same bodies, tags them and makes JSON."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import EMAILS, FEW, LARGE, LONG, SMALL, WIDE, Bench, Feature, seconds
from benchmarks.sweep.commands import GROUPS_CUT, saved_groups
from benchmarks.sweep.library import SVM, saved
from benchmarks.sweep.processes import request_seconds, topicset_server
from benchmarks.timing import BATCH


def _requests(model: Callable[[Bench], Path], size: int, explain: bool, bench: Bench) -> tuple[float, float]:
    texts = bench.test.texts[: FEW if size == 1 else None]
    peer = yardsticks.linear_svm(bench)[0]
    requests = ({"texts": texts[at : at + size], "explain": explain} for at in range(0, len(texts), size))
    bodies = [json.dumps(request, ensure_ascii=False).encode() for request in requests]
    answer: Callable = peer.explain if explain else peer.predict
    address, _ = topicset_server(bench, "serve", model(bench))
    ours = request_seconds(address, "/v1/tag", bodies)
    return ours, seconds(lambda: [json.dumps(answer(json.loads(body)["texts"])) for body in bodies])


_CASES = SMALL, LARGE, LONG, "Chinese", WIDE, *EMAILS
_YARDSTICK = f"{SVM} and json"
FEATURES = [
    Feature(f"HTTP {verb}, {size:,} a request", _YARDSTICK, partial(_requests, saved, size, verb == "explain"), _CASES)
    for verb in ("tag", "explain")
    for size in (1, BATCH)
] + [
    Feature(
        f"HTTP tag, saved groups of texts, {size:,} a request",
        _YARDSTICK,
        partial(_requests, saved_groups, size, False),
        (SMALL, LARGE),
        GROUPS_CUT,
    )
    for size in (1, BATCH)
]
