"""Run commands and servers as whole processes, and time them."""

import http.client
import os
import resource
import subprocess
import sys
import time
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from benchmarks.serving import running
from benchmarks.sweep.bench import Bench, timed
from benchmarks.timing import ONE_THREAD


def process_seconds(bench: Bench, *arguments: Any) -> float:
    """The CPU time of Python with these arguments."""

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


def command_seconds(bench: Bench, *arguments: Any) -> float:
    """The CPU time of a topicset command."""
    return process_seconds(bench, "-m", "topicset", *arguments, "--jobs", 1)


def import_seconds(bench: Bench) -> float:
    """What a peer's script spends before its first step."""
    return process_seconds(bench, "-c", "import sklearn.svm")


def started(bench: Bench, *arguments: Any) -> tuple[str, float]:
    """The address of a server that lasts as long as the bench, and the wall time until its first page."""

    def start() -> tuple[str, float]:
        before = time.perf_counter()
        address = urlsplit(bench.enter_context(running(*arguments))).netloc
        with closing(http.client.HTTPConnection(address)) as connection:
            answer(connection, "/")
        return address, time.perf_counter() - before

    return bench.once(("server", *arguments), start)


def topicset_server(bench: Bench, *arguments: Any) -> tuple[str, float]:
    """`started`, for topicset serve or review."""
    return started(bench, "-m", "topicset", *arguments, "--port", 0, "--jobs", 1)


def answer(connection: http.client.HTTPConnection, path: str, body: bytes | str | None = None) -> bytes:
    """Get a page, or post a body of JSON."""
    connection.request("GET" if body is None else "POST", path, body, {"content-type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    if response.status >= 300:
        raise RuntimeError(content)
    return content


def request_seconds(address: str, path: str, bodies: list[Any]) -> float:
    """The wall time of these requests, one after another on one connection."""

    def send_all() -> None:
        with closing(http.client.HTTPConnection(address)) as connection:
            for body in bodies:
                answer(connection, path, body)

    return timed(send_all, time.perf_counter)[1]
