"""The cases, and what the features of one case share."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from benchmarks.generated import Recipe, chunks
from benchmarks.sweep.emails import as_emails
from benchmarks.timing import best_of_three

Result = TypeVar("Result")

_BASE = Recipe(2_000, n_topics=20)
CASES = {
    "base": _BASE,
    "100 documents": _BASE._replace(n_documents=100),
    "100,000 documents": _BASE._replace(n_documents=100_000),
    "short texts": _BASE._replace(length=10),
    "long texts": _BASE._replace(n_documents=500, length=800),
    "Cyrillic": _BASE._replace(script="cyrillic"),
    "Chinese": _BASE._replace(script="chinese"),
    "5 topics": _BASE._replace(n_topics=5),
    "4,000 topics": _BASE._replace(n_documents=10_000, n_topics=4_000),
    "100 emails": _BASE._replace(n_documents=100),
    "20,000 emails": _BASE._replace(n_documents=20_000),
}
SMALL = "100 documents"
LARGE = "100,000 documents"
SHORT = "short texts"
LONG = "long texts"
WIDE = "4,000 topics"
EMAILS = "100 emails", "20,000 emails"
PLAIN = tuple(case for case in CASES if case not in EMAILS)
FEW = 50  # texts for a call that takes one at a time

_BRIEF = 0.2  # seconds; longer work is timed once


class Feature(NamedTuple):
    name: str
    yardstick: str
    measure: Callable[["Bench"], tuple[float, float]]  # our seconds, and the yardstick's
    cases: Sequence[str] = PLAIN
    smaller: Mapping[str, int] = {}  # documents, for a case that would take minutes at its full size


class Part(NamedTuple):
    table: pa.Table
    texts: list[str]
    topics: list[list[str]]

    @classmethod
    def of(cls, recipe: Recipe, *, has_emails: bool) -> "Part":
        table = pa.concat_tables(chunks(recipe))
        if has_emails:
            table = table.set_column(0, "text", [as_emails(table["text"].to_pylist())])
        return cls(table, table["text"].to_pylist(), table["topics"].to_pylist())


class Bench(ExitStack):
    """A corpus to train on, another as large to tag, and whatever has been made from them."""

    def __init__(self, recipe: Recipe, folder: Path, *, has_emails: bool = False) -> None:
        super().__init__()
        self.recipe = recipe
        self.folder = folder
        self.has_emails = has_emails
        self._made = {}

    @cached_property
    def train(self) -> Part:
        return Part.of(self.recipe._replace(seed=1), has_emails=self.has_emails)

    @cached_property
    def test(self) -> Part:
        return Part.of(self.recipe._replace(seed=2), has_emails=self.has_emails)

    @property
    def n_topics(self) -> int:
        return len({topic for topics in self.train.topics for topic in topics})

    def once(self, key: Any, make: Callable[[], Result]) -> Result:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def timed(work: Callable[[], Result], clock: Callable[[], float] = time.process_time) -> tuple[Result, float]:
    start = clock()
    result = work()
    lap = clock() - start
    return best_of_three(work, clock) if lap < _BRIEF else (result, lap)


def seconds(work: Callable[[], Any]) -> float:
    return timed(work)[1]
