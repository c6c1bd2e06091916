"""Time every feature beside a peer or a floor, worst ratio first: python -m benchmarks.sweep

Times are CPU seconds on one thread; for HTTP and the site, wall seconds. Each case changes one thing in the base case.
"""

import argparse
import gc
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from benchmarks.generated import Recipe
from benchmarks.sweep import commands, formats, library, server, site, tables, timeline, untagged, workbooks
from benchmarks.sweep.bench import CASES, EMAILS, FEW, Bench, Feature
from benchmarks.timing import print_table

AREAS = {
    module.__name__.rpartition(".")[2]: module.FEATURES
    for module in (library, formats, commands, server, untagged, tables, workbooks, timeline, site)
}
FEATURES = [feature for features in AREAS.values() for feature in features]


class Row(NamedTuple):
    feature: Feature
    case: str
    ours: float
    theirs: float

    def cells(self) -> tuple[str, ...]:
        figures = f"{self.ours / self.theirs:.2f}x", f"{self.ours:.3g}", f"{self.theirs:.3g}"
        return self.feature.name, self.case, *figures, self.feature.yardstick


@contextmanager
def _bench(recipe: Recipe, *, has_emails: bool) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, Bench(recipe, Path(folder), has_emails=has_emails) as bench:
        yield bench


def measured(features: list[Feature], case: str) -> Iterator[Row]:
    """Features that run at the same size share their corpus and models."""
    sizes = [feature.smaller.get(case, CASES[case].n_documents) for feature in features]
    for size in dict.fromkeys(sizes):
        recipe = CASES[case]._replace(n_documents=size)
        with _bench(recipe, has_emails=case in EMAILS) as bench:
            label = case if recipe == CASES[case] else f"{case}, cut to {size:,} documents ({bench.n_topics:,} topics)"
            for feature, its_size in zip(features, sizes, strict=True):
                if its_size == size:
                    yield Row(feature, label, *feature.measure(bench))


def warm_up(features: list[Feature]) -> None:
    """So that neither imports nor compilation are timed."""
    for has_emails in False, True:
        with _bench(Recipe(100, 5, 20), has_emails=has_emails) as bench:
            for feature in features:
                if any((case in EMAILS) == has_emails for case in feature.cases):
                    feature.measure(bench)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--areas", nargs="+", default=AREAS, choices=AREAS)
    parser.add_argument("--features", default="", metavar="REGEX", help="such as 'knn|^read' or '^CLI'")
    parser.add_argument("--cases", default="", metavar="REGEX", help=f"of: {'; '.join(CASES)}")
    parser.add_argument("--list", action="store_true", help="show what would be timed, and stop")
    arguments = parser.parse_args()
    cases = [case for case in CASES if re.search(arguments.cases, case)]
    in_areas = (feature for area in arguments.areas for feature in AREAS[area])
    features = [one for one in in_areas if re.search(arguments.features, one.name) and set(one.cases) & set(cases)]
    if not features:
        parser.error("no feature runs in those cases")
    if arguments.list:
        listed = ((one.name, "; ".join(case for case in cases if case in one.cases), one.yardstick) for one in features)
        print_table("Features", ("Feature", "Cases", "Yardstick"), listed)
        return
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
