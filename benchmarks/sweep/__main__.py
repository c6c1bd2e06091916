"""Time every feature beside a peer or a floor, worst ratio first: python -m benchmarks.sweep

Times are CPU seconds on one thread; for HTTP, wall seconds. Each case changes one thing in the base case.
"""

import argparse
import gc
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from benchmarks.generated import Recipe
from benchmarks.sweep import commands, formats, library, server
from benchmarks.sweep.bench import CASES, FEW, Bench, Feature
from benchmarks.timing import print_table

FEATURES = [*library.FEATURES, *formats.FEATURES, *commands.FEATURES, *server.FEATURES]


class Row(NamedTuple):
    feature: Feature
    case: str
    ours: float
    theirs: float

    def cells(self) -> tuple[str, ...]:
        figures = f"{self.ours / self.theirs:.2f}x", f"{self.ours:.3g}", f"{self.theirs:.3g}"
        return self.feature.name, self.case, *figures, self.feature.yardstick


def measured(features: list[Feature], case: str) -> Iterator[Row]:
    """Features that run at the same size share their corpus and models."""
    sizes = [feature.smaller.get(case, CASES[case].n_documents) for feature in features]
    for size in dict.fromkeys(sizes):
        recipe = CASES[case]._replace(n_documents=size)
        with tempfile.TemporaryDirectory() as folder, closing(Bench(recipe, Path(folder))) as bench:
            label = case if recipe == CASES[case] else f"{case}, cut to {size:,} documents ({bench.n_topics:,} topics)"
            for feature, own in zip(features, sizes, strict=True):
                if own == size:
                    yield Row(feature, label, *feature.measure(bench))


def warm_up(features: list[Feature]) -> None:
    """So that neither imports nor compilation are timed."""
    with tempfile.TemporaryDirectory() as folder, closing(Bench(Recipe(100, 5, 20), Path(folder))) as bench:
        for feature in features:
            feature.measure(bench)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", default="", metavar="REGEX", help="such as 'knn|^read' or '^CLI'")
    parser.add_argument("--cases", default="", metavar="REGEX", help=f"of: {'; '.join(CASES)}")
    arguments = parser.parse_args()
    cases = [case for case in CASES if re.search(arguments.cases, case)]
    features = [one for one in FEATURES if re.search(arguments.features, one.name) and set(one.cases) & set(cases)]
    if not features:
        parser.error("no feature runs in those cases")
    threadpool_limits(1)
    pa.set_cpu_count(1)
    start = time.perf_counter()
    rows = []
    warm_up(features)
    gc.freeze()  # or a search of all libraries' objects falls into some timings
    for case in cases:
        for row in measured([feature for feature in features if case in feature.cases], case):
            print(f"{time.perf_counter() - start:4.0f} s", *row.cells()[:5], sep=" | ", file=sys.stderr)
            rows.append(row)
    sizes = ((case, *(f"{size:,}" for size in CASES[case][:3]), CASES[case].script) for case in cases)
    print_table("Cases", ("Case", "Documents", "Topics", "Words in a text", "Script"), sizes)
    rows.sort(key=lambda row: row.theirs / row.ours)
    headers = "Feature", "Case", "Ratio", "topicset, s", "Yardstick, s", "Yardstick"
    print_table(f"Worst first. Calls that take one text are timed on {FEW}.", headers, map(Row.cells, rows))


if __name__ == "__main__":
    main()
