"""The report of `topicset compare`."""

from collections.abc import Mapping
from pathlib import Path
from statistics import median

from topicset.comparison import Comparison
from topicset.metrics import MEASURES
from topicset.reports.charts import Axis, Chart, ChartSeries, Point, plot
from topicset.reports.rendering import write_report


def write_comparison(path: Path, results: Mapping[str, Comparison], *, file: str, settings: Mapping[str, str]) -> None:
    """Write the report of a comparison. `results` come best first; `settings` says what each picked most often."""
    write_report(
        path,
        "comparison.html",
        file=file,
        results=results,
        settings=settings,
        median=median,
        best={measure: max(result.spread(measure)[0] for result in results.values()) for measure in MEASURES},
        curves={measure: _learning_curves(results, measure) for measure in ("example_f1", "macro_f1")},
    )


def _learning_curves(results: Mapping[str, Comparison], measure: str) -> Chart:
    series = []
    for colour, (method, result) in enumerate(results.items()):
        curve = result.mean_curve(measure).items()
        points = [Point(size, score, f"{method}: {score:.3f} with {size:,} documents") for size, score in curve]
        series.append(ChartSeries(method, points, colour, line=True, radius=3))
    all_points = [point for curve_series in series for point in curve_series.points]
    x = Axis.around("Training documents", [0, *(point.x for point in all_points)])
    y = Axis.around(MEASURES[measure], (point.y for point in all_points))
    return plot(x, y, series)
