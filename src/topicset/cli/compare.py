"""topicset compare"""

import json
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from topicset.cli.console import notice, results, say, show_table, working
from topicset.cli.inputs import read_tagged
from topicset.comparison import Comparison, compare
from topicset.core.wording import counted
from topicset.files.options import Options
from topicset.files.writing import check_output
from topicset.metrics import MEASURES, Quality
from topicset.reports.comparison import write_comparison


def run_compare(
    file: str, options: Options, *, as_json: bool, curves: bool, breakdown: bool, report: Path | None = None, **how: Any
) -> None:
    if report is not None:
        check_output(report, [Path(file)])
    with working() as progress:
        corpus, _ = read_tagged([file], options, progress)
        compared = compare(corpus.texts, corpus.topics, curves=curves or report is not None, progress=progress, **how)
    compared = dict(sorted(compared.items(), key=lambda item: -item[1].spread("example_f1")[0]))
    if report is not None:
        settings = {method: _usual(result) for method, result in compared.items()}
        write_comparison(report, compared, file=Path(file).name, settings=settings)
        notice(f"Wrote {report}.", "green")
    if as_json:
        results.out(json.dumps({method: _as_json(result) for method, result in compared.items()}, indent=2))
        return
    first = next(iter(compared.values()))
    say(
        f"Mean ± standard deviation over {len(first.qualities)} folds of {counted(len(corpus.topics), 'document')}",
        "bold",
    )
    spreads = (
        (method, *("{:.3f} ±{:.3f}".format(*result.spread(name)) for name in MEASURES))
        for method, result in compared.items()
    )
    show_table(("Method", *MEASURES.values()), spreads)
    say()
    say("Time on one thread, and the settings picked most often", "bold")
    times = (
        (method, median(own.train_seconds), round(median(own.documents_per_second)), _usual(own))
        for method, own in compared.items()
    )
    show_table(("Method", "Train, s", "Documents/s", "Settings"), times)
    if curves:
        _show_example_f1(
            "number of training documents", {method: result.mean_curve() for method, result in compared.items()}
        )
    if breakdown:
        for title, name in ("size of the true set", "by_size"), ("whether training had the set", "by_familiarity"):
            parts = {method: getattr(result, name).items() for method, result in compared.items()}
            _show_example_f1(
                title, {method: {kind: own.example_f1 for kind, own in part} for method, part in parts.items()}
            )


def _show_example_f1(by: str, values: dict[str, dict[Any, float]]) -> None:
    say()
    say(f"Example F1 by {by}", "bold")
    show_table(
        ("Method", *map(str, next(iter(values.values())))), ((method, *own.values()) for method, own in values.items())
    )


def _usual(result: Comparison) -> str:
    [(settings, _)] = Counter(tuple(settings.items()) for settings in result.settings).most_common(1)
    return ", ".join(value if name == "weights" else f"{name} = {value:g}" for name, value in settings)


def _as_json(result: Comparison) -> dict[str, Any]:
    def measures(qualities: dict[Any, Quality]) -> dict[Any, Any]:
        return {key: {name: getattr(own, name) for name in (*MEASURES, "documents")} for key, own in qualities.items()}

    return {
        **{name: result.spread(name)[0] for name in MEASURES},
        "standard_deviation": {name: result.spread(name)[1] for name in MEASURES},
        "train_seconds": median(result.train_seconds),
        "documents_per_second": median(result.documents_per_second),
        "settings": result.settings,
        "curve": result.mean_curve(),
        "by_size": measures(result.by_size),
        "by_familiarity": measures(result.by_familiarity),
    }
