"""The server beside an endpoint that only parses, and beside the library: python -m benchmarks.serving DATA

It needs wrk, and Linux for the server's memory.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.corpora import train_and_test
from benchmarks.timing import BATCH, ROOT, best_of_three, print_table
from topicset import Tagger
from topicset.web.server import listening

CONNECTIONS = 32
ROUNDS = 3
SOAK = 100_000  # requests

# wrk sends the lines of a file in turn, each as one body.
SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/v1/tag", {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(99))
end
"""


class Load(NamedTuple):
    requests: int
    rate: float
    errors: int
    p99: float  # milliseconds


class Texts(BaseModel):
    texts: list[str]


def serve_parser() -> None:
    """The yardstick: the same server and settings, with an endpoint that parses the body and does nothing else."""
    app = FastAPI()

    @app.post("/v1/tag")
    async def parse(body: Texts) -> int:
        return len(body.texts)

    with listening("127.0.0.1", 0) as listener:
        print(listener.url, file=sys.stderr, flush=True)
        listener.run(app)


@contextmanager
def running(*arguments: Any) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], cwd=ROOT, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


def loader(folder: Path, batches: list[list[str]], seconds: int) -> Callable[[str], Load]:
    script = folder / "post.lua"
    bodies = folder / f"bodies-{len(batches[0])}.jsonl"
    script.write_text(SCRIPT)
    bodies.write_text("".join(json.dumps({"texts": texts}, ensure_ascii=False) + "\n" for texts in batches), "utf-8")

    def load(url: str) -> Load:
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout=60", "-s", script, url, "--", bodies]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        requests, duration, errors, p99 = map(float, report.splitlines()[-1].split())
        return Load(int(requests), requests / duration * 1e6, int(errors), p99 / 1e3)

    return load


def resident_megabytes(url: str) -> float:
    with urllib.request.urlopen(f"{url}/metrics") as response:
        return float(re.search(r"^process_resident_memory_bytes (\S+)", response.read().decode(), re.M)[1]) / 1e6


def rate_of(loads: list[Load]) -> float:
    return statistics.median(load.rate for load in loads)


def single_documents(url: str, load: Callable[[str], Load]) -> list[Any]:
    """The two servers take turns, so that a busy moment does not favour one."""
    with running("-c", "from benchmarks.serving import serve_parser; serve_parser()") as parser:
        turns = [(load(url), load(parser)) for _ in range(ROUNDS)]
    ours, parsing = map(list, zip(*turns, strict=True))
    return [
        f"{rate_of(ours):,.0f}",
        f"{rate_of(parsing):,.0f}",
        f"{rate_of(ours) / rate_of(parsing):.0%}",
        f"{statistics.median(own.p99 for own in ours):.1f}",
        sum(own.errors for own in ours),
    ]


def soak(url: str, load: Callable[[str], Load]) -> list[Any]:
    before = resident_megabytes(url)
    loads = list[Load]()
    while (requests := sum(own.requests for own in loads)) < SOAK:
        loads.append(load(url))
    return [f"{requests:,}", f"{before:.1f}", f"{resident_megabytes(url):.1f}", sum(own.errors for own in loads)]


def whole_batches(url: str, load: Callable[[str], Load], tagger: Tagger, batches: list[list[str]]) -> list[Any]:
    """One long burst, after the library's turn: the batches still queued when wrk stops keep the server busy."""
    _, seconds = best_of_three(lambda: [len(tagger.tag(texts)) for texts in batches], time.perf_counter)
    burst = load(url)
    served = burst.rate * BATCH
    library = sum(map(len, batches)) / seconds
    return [f"{served:,.0f}", f"{library:,.0f}", f"{served / library:.0%}", burst.errors]


def measure(data: Path, corpus: str, seconds: int, folder: Path) -> list[list[Any]]:
    train, test = train_and_test(data, corpus)
    model = folder / "model.topicset"
    Tagger().fit(*train).save(model)
    cycled = test.documents * (1 + 5 * BATCH // len(test.documents))
    batches = [cycled[first : first + BATCH] for first in range(0, 5 * BATCH, BATCH)]
    singly = loader(folder, [[text] for text in test.documents], seconds)
    in_batches = loader(folder, batches, 2 * ROUNDS * seconds)
    with running("-m", "topicset", "serve", model, "--port", 0, "--jobs", 1) as url:
        single = single_documents(url, singly)
        memory = soak(url, singly)
        batched = whole_batches(url, in_batches, Tagger.load(model, n_jobs=1), batches)
    return [[corpus, *row] for row in (single, batched, memory)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["nlupp", "reuters", "livedoor"])
    parser.add_argument("--seconds", type=int, default=5, help="of each burst of requests")
    arguments = parser.parse_args()
    if shutil.which("wrk") is None:
        parser.error("wrk is not installed")
    with tempfile.TemporaryDirectory() as folder:
        measured = [measure(arguments.data, corpus, arguments.seconds, Path(folder)) for corpus in arguments.corpora]
    single, batched, memory = zip(*measured, strict=True)
    print_table("One text a request", ["Corpus", "Requests/s", "Parsing only", "Share", "p99, ms", "Errors"], single)
    print_table(f"{BATCH:,} texts a request", ["Corpus", "Documents/s", "`Tagger.tag`", "Share", "Errors"], batched)
    print_table("Memory of a warm server", ["Corpus", "Requests", "Before, MB", "After, MB", "Errors"], memory)


if __name__ == "__main__":
    main()
