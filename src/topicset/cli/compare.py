"""topicset compare"""

from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from topicset.cli.console import notice, say, show_json, show_table, working
from topicset.cli.inputs import read_tagged
from topicset.comparison import Comparison, compare
from topicset.core.wording import counted
from topicset.files.options import Options
from topicset.files.outputs import REPORT, Outputs
from topicset.metrics import MEASURES, Quality
from topicset.reports.comparison import write_comparison


def run_compare(
    file: str,
    options: Options,
    *,
    as_json: bool,
    curves: bool,
    breakdown: bool,
    report: Path | None,
    **arguments: Any,
) -> None:
    """Cross-validate methods on a tagged file, and show them best first. `arguments` are those of `compare`."""
    Outputs({REPORT: report}, [file]).check_replaceable()
    with working() as progress:
        corpus = read_tagged(file, options, progress)
        with_curves = curves or report is not None
        compared = compare(corpus.texts, corpus.topics, curves=with_curves, progress=progress, **arguments)
    compared = dict(sorted(compared.items(), key=lambda item: -item[1].spread("example_f1")[0]))
    if report is not None:
        settings = {method: _usual_settings(result) for method, result in compared.items()}
        write_comparison(report, compared, file=Path(file).name, settings=settings)
        notice(f"Wrote {report}.", "green")
    if as_json:
        show_json({method: _as_json(result) for method, result in compared.items()})
        return
    _show_measures(compared, len(corpus))
    _show_times(compared)
    if curves:
        mean_curves = {method: result.mean_curve() for method, result in compared.items()}
        _show_example_f1("number of training documents", mean_curves)
    if breakdown:
        by_size = {method: _example_f1(result.by_size) for method, result in compared.items()}
        _show_example_f1("size of the true set", by_size)
        by_familiarity = {method: _example_f1(result.by_familiarity) for method, result in compared.items()}
        _show_example_f1("whether training had the set", by_familiarity)


def _show_measures(compared: dict[str, Comparison], n_documents: int) -> None:
    n_folds = len(next(iter(compared.values())).qualities)
    say(f"Mean ± standard deviation over {n_folds} folds of {counted(n_documents, 'document')}", "bold")
    rows = []
    for method, result in compared.items():
        spreads = map(result.spread, MEASURES)
        rows.append((method, *(f"{mean:.3f} ±{deviation:.3f}" for mean, deviation in spreads)))
    show_table(("Method", *MEASURES.values()), rows)


def _show_times(compared: dict[str, Comparison]) -> None:
    say()
    say("Time on one thread, and the settings picked most often", "bold")
    rows = (
        (method, median(result.train_seconds), round(median(result.documents_per_second)), _usual_settings(result))
        for method, result in compared.items()
    )
    show_table(("Method", "Train, s", "Documents/s", "Settings"), rows)


def _example_f1(qualities: dict[Any, Quality]) -> dict[Any, float]:
    return {kind: quality.example_f1 for kind, quality in qualities.items()}


def _show_example_f1(subject: str, by_method: dict[str, dict[Any, float]]) -> None:
    say()
    say(f"Example F1 by {subject}", "bold")
    headers = map(str, next(iter(by_method.values())))
    show_table(("Method", *headers), ((method, *scores.values()) for method, scores in by_method.items()))


def _usual_settings(result: Comparison) -> str:
    [(settings, _)] = Counter(tuple(settings.items()) for settings in result.settings).most_common(1)
    return ", ".join(value if name == "weights" else f"{name} = {value:g}" for name, value in settings)


def _as_json(result: Comparison) -> dict[str, Any]:
    def measures(qualities: dict[Any, Quality]) -> dict[Any, Any]:
        names = *MEASURES, "documents"
        return {kind: {name: getattr(quality, name) for name in names} for kind, quality in qualities.items()}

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
