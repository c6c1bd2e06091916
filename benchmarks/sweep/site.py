"""The review site, and the start of both servers, by the wall clock. The browser's figures need Chromium."""

import http.client
import json
import pickle
import re
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from html import unescape
from pathlib import Path
from typing import Any

import pyarrow.csv

from benchmarks.sweep import yardsticks
from benchmarks.sweep.bench import LARGE, SMALL, WIDE, Bench, Feature
from benchmarks.sweep.formats import peer_reading, written
from benchmarks.sweep.library import K_MEANS, SVM, peer_clusters, peer_seconds, saved
from benchmarks.sweep.processes import answer, request_seconds, started, topicset_server
from benchmarks.sweep.untagged import CHOSEN_K_MEANS, SELF_TRAINING, peer_proposal, peer_self_training

_SAVES = 15
_KEY_PRESSES = 5
_INSTANT = 0.1  # seconds
_SETTLING = 0.5  # seconds, within which the site takes a second press for a slip

# Resolves to the milliseconds from the next key press until the page has been replaced and painted.
_LAP = """() => {
  window.lap = new Promise((resolve) => {
    let pressed;
    document.addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true, capture: true });
    const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    new MutationObserver(painted).observe(document.body, { childList: true });
  });
}"""


def _untagged_file(bench: Bench) -> Path:
    path = bench.folder / "inbox.csv"
    bench.once(path, lambda: pyarrow.csv.write_csv(bench.test.table.select(["text"]), path))
    return path


def _site(bench: Bench, *, with_reference: bool = True) -> tuple[str, float]:
    reference = ["--reference", written(bench, "csv", "train")[0]] if with_reference else []
    decisions = bench.folder / f"decisions-{len(reference)}.sqlite"
    return topicset_server(bench, "review", _untagged_file(bench), *reference, "--decisions", decisions)


def _plain_site(bench: Bench) -> tuple[str, float]:
    model = bench.folder / "plain.pickle"
    texts = bench.folder / "plain.json"
    if not model.exists():
        model.write_bytes(pickle.dumps(yardsticks.linear_svm(bench)[0], 5))
        texts.write_text(json.dumps(bench.test.texts[:_SAVES]))
    return started(bench, "-m", "benchmarks.sweep.plain_site", model, texts)


def _serve_start(bench: Bench) -> tuple[float, float]:
    return topicset_server(bench, "serve", saved(bench))[1], _plain_site(bench)[1]


def _review_start(bench: Bench) -> tuple[float, float]:
    steps = 2 * peer_reading(bench, "csv") + _peer_round(bench) + peer_clusters(bench, with_reference=True)
    return _site(bench)[1], _plain_site(bench)[1] + steps


def _review_start_from_nothing(bench: Bench) -> tuple[float, float]:
    steps = peer_reading(bench, "csv") + peer_proposal(bench) + peer_self_training(bench, 0)
    return _site(bench, with_reference=False)[1], _plain_site(bench)[1] + steps


def _peer_round(bench: Bench) -> float:
    """One fit to measure and one to keep, and the probabilities that order the queue."""
    return 2 * yardsticks.linear_svm(bench)[1] + peer_seconds(bench, "predict_proba")


def _save_seconds(address: str, page_path: str, decision_on: Callable[[str], tuple[str, Any]]) -> float:
    """The median time to send a decision and get the next page."""
    laps = []
    with closing(http.client.HTTPConnection(address)) as connection:
        page = answer(connection, page_path)
        for _ in range(_SAVES):
            path, body = decision_on(page.decode())
            start = time.perf_counter()
            answer(connection, path, json.dumps(body))
            page = answer(connection, page_path)
            laps.append(time.perf_counter() - start)
    return statistics.median(laps)


def _ticked_topics(page: str) -> tuple[str, Any]:
    topics = list(map(unescape, re.findall(r'name="topic" value="([^"]+)" checked', page)))
    return re.search(r'data-do="tag" action="(.*?)"', page)[1], {"topics": topics}


def _save(with_reference: bool, bench: Bench) -> tuple[float, float]:
    ours = _save_seconds(_site(bench, with_reference=with_reference)[0], "/unsure", _ticked_topics)
    return ours, _save_seconds(_plain_site(bench)[0], "/", lambda page: ("/save", {"topics": ["topic-0"]}))


def _retrain(bench: Bench) -> tuple[float, float]:
    with closing(http.client.HTTPConnection(_site(bench)[0])) as connection:
        path, body = _ticked_topics(answer(connection, "/unsure").decode())
        answer(connection, path, json.dumps(body))
        start = time.perf_counter()
        answer(connection, "/review/training", "{}")
        while json.loads(answer(connection, "/review/training"))["running"]:
            time.sleep(0.01)
    return time.perf_counter() - start, _peer_round(bench)


def _export(format: str, bench: Bench) -> tuple[float, float]:
    ours = request_seconds(_site(bench)[0], f"/export/documents?format={format}", [None])
    return ours, peer_seconds(bench, "predict") + written(bench, format)[1]


def _in_browser(path: str, bench: Bench) -> tuple[float, float]:
    from playwright.sync_api import sync_playwright

    address, _ = _site(bench)
    laps = []
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline).new_page()
        page.goto(f"http://{address}{path}")
        for press in range(_KEY_PRESSES):
            if path == "/topics":
                page.locator("[name=new]").first.fill(f"renamed {press}")
            time.sleep(_SETTLING)
            page.evaluate(_LAP)
            page.keyboard.press("Enter")
            laps.append(page.evaluate("window.lap") / 1000)
    return statistics.median(laps), _INSTANT


_PLAIN = "a plain FastAPI and SQLite site"
_feature = partial(Feature, cases=(SMALL, LARGE, WIDE), smaller={LARGE: 20_000})
FEATURES = [
    _feature("site start, serve", _PLAIN, _serve_start),
    _feature("site start, review", f"{_PLAIN}, two fits of {SVM}, {K_MEANS}", _review_start),
    _feature("site start, no reference", f"{_PLAIN}, {CHOSEN_K_MEANS}, {SELF_TRAINING}", _review_start_from_nothing),
    _feature("site save", _PLAIN, partial(_save, True)),
    _feature("site save, no reference", _PLAIN, partial(_save, False)),
    _feature("site retrain", f"two fits of {SVM}", _retrain),
    _feature("site export, CSV", f"{SVM} and pyarrow", partial(_export, "csv")),
    _feature("site export, XLSX", f"{SVM} and xlsxwriter", partial(_export, "xlsx")),
]
if shutil.which("chromium"):
    FEATURES += [
        _feature(f"browser {action}", f"{_INSTANT} s, which feels instant", partial(_in_browser, path))
        for action, path in (("save", "/unsure"), ("rename", "/topics"))
    ]
