"""The report of `topicset discover`."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.discovery.findings import Finding, Findings
from topicset.discovery.groups import Group
from topicset.reports.charts import Axis, Chart, ChartSeries, Point, plot
from topicset.reports.rendering import write_report

_EXAMPLES = 6
_FAR = 1.0  # lengths of a chart's axis; other rows that are further out would squeeze the rest into a corner


def write_groups(path: Path, findings: Findings, file: str, references: Sequence[str], alpha: float) -> None:
    """Write the report of the groups and leads in `file`: typical texts, or for a table a scatter plot, of each."""
    found = [*findings.groups, *findings.leads]
    is_table = findings.columns is not None
    write_report(
        path,
        "discovery.html",
        file=Path(file).name,
        n_rows=findings.n_rows,
        reference=", ".join(Path(reference).name for reference in references),
        alpha=alpha,
        groups=findings.groups,
        leads=findings.leads,
        notes=findings.notes(has_reference=bool(references)),
        examples={one.title: {} if is_table else _examples(one, findings) for one in found},
        scatters={one.title: _scatter(one.group, findings) for one in found},
    )


def _examples(finding: Finding, findings: Findings) -> dict[str, str]:
    """The most typical distinct texts, each with the row where the user finds it."""
    places: dict[str, str] = {}
    for rank, member in enumerate(finding.group.members.tolist()):
        if member in findings.rows:
            places.setdefault(findings.rows[member], finding.place(rank))
    return dict(islice(places.items(), _EXAMPLES))


def _scatter(group: Group, findings: Findings) -> Chart | None:
    """The members among the other rows, in the columns of numbers that set them apart most. None if none does."""
    if not (columns := findings.columns):
        return None
    members = _values(group.members, findings)
    others = _values(np.setdiff1d(findings.sample, group.members), findings)
    differing = [columns.index(difference.column) for difference in group.differences if difference.column in columns]
    if not differing or not len(others):
        return None
    n_values = np.array([len(np.unique(column[np.isfinite(column)])) for column in np.vstack([members, others]).T])
    drawable = np.isfinite(members).any(axis=0) & (n_values > 1)
    most_varied = np.argsort(-n_values, kind="stable").tolist()
    chosen = [column for column in dict.fromkeys([*differing, *most_varied]) if drawable[column]][:2]
    if len(chosen) < 2 or chosen[0] not in differing:
        return None
    members, others = (rows[np.isfinite(rows).all(axis=1)] for rows in (members[:, chosen], others[:, chosen]))
    if not len(members) or not len(others):
        return None

    body = np.vstack([members, np.quantile(others, [0.01, 0.99], axis=0)])
    margin = _FAR * np.ptp(body, axis=0)
    others = others[((others >= body.min(axis=0) - margin) & (others <= body.max(axis=0) + margin)).all(axis=1)]
    drawn = np.vstack([members, others])
    x = Axis.around(columns[chosen[0]], drawn[:, 0].tolist())
    y = Axis.around(columns[chosen[1]], drawn[:, 1].tolist())
    series = (
        ChartSeries("Other rows", _points(others), colour=None, radius=2),
        ChartSeries("Members", _points(members), radius=2.5),
    )
    return plot(x, y, series)


def _values(positions: Integers, findings: Findings) -> Doubles:
    """The numbers of those of these rows that were kept."""
    return np.array([findings.rows[row] for row in positions.tolist() if row in findings.rows])


def _points(pairs: Doubles) -> list[Point]:
    return [Point(x, y) for x, y in pairs.tolist()]
