"""The HTTP API, from one client. The yardstick has no server: it parses the same bodies, tags them and makes JSON."""

import http.client
import json
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

from benchmarks.serving import running
from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import FEW, LARGE, LONG, SMALL, WIDE, Bench, Feature, seconds, timed
from benchmarks.sweep.library import SVM, saved
from benchmarks.timing import BATCH


def _address(bench: Bench) -> str:
    def start() -> str:
        return bench.enter_context(running("-m", "topicset", "serve", saved(bench), "--port", 0, "--jobs", 1))

    return urlsplit(bench.once("server", start)).netloc


def _post_all(address: str, bodies: list[bytes]) -> None:
    with closing(http.client.HTTPConnection(address)) as connection:
        for body in bodies:
            connection.request("POST", "/v1/tag", body)
            response = connection.getresponse()
            answer = response.read()
            if response.status != 200:
                raise RuntimeError(answer)


def _requests(size: int, explain: bool, bench: Bench) -> tuple[float, float]:
    texts = bench.test.texts[: FEW if size == 1 else None]
    peer = yardsticks.linear_svm(bench)[0]
    requests = ({"texts": texts[at : at + size], "explain": explain} for at in range(0, len(texts), size))
    bodies = [json.dumps(request, ensure_ascii=False).encode() for request in requests]
    answer: Callable = peer.explain if explain else peer.predict
    ours = timed(partial(_post_all, _address(bench), bodies), time.perf_counter)[1]
    return ours, seconds(lambda: [json.dumps(answer(json.loads(body)["texts"])) for body in bodies])


_CASES = SMALL, LARGE, LONG, "Chinese", WIDE
FEATURES = [
    Feature(f"HTTP {verb}, {size:,} a request", f"{SVM} and json", partial(_requests, size, verb == "explain"), _CASES)
    for verb in ("tag", "explain")
    for size in (1, BATCH)
]
