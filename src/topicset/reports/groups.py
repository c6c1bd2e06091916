"""The report of `topicset discover`."""

from itertools import islice
from pathlib import Path

import numpy as np

from topicset.core.rows import Integers
from topicset.discovery.discover import Group
from topicset.discovery.findings import Findings
from topicset.reports.charts import Axis, Chart, Point, Series, plot
from topicset.reports.rendering import write_report

_EXAMPLES = 6


def write_groups(path: Path, found: Findings, file: str, reference: str | None, alpha: float) -> None:
    write_report(
        path,
        "discovery.html",
        file=Path(file).name,
        n_rows=found.n_rows,
        reference=reference and Path(reference).name,
        alpha=alpha,
        groups=found.groups,
        examples=[{} if found.columns else _examples(group, found) for group in found.groups],
        scatters=[_scatter(group, found) if found.columns else None for group in found.groups],
    )


def _examples(group: Group, found: Findings) -> dict[str, int]:
    """The most typical distinct texts, each with its row, counted from 1."""
    rows: dict[str, int] = {}
    for member in filter(found.rows.__contains__, group.members.tolist()):
        rows.setdefault(found.rows[member], member + 1)
    return dict(islice(rows.items(), _EXAMPLES))


def _scatter(group: Group, found: Findings) -> Chart | None:
    """The members among the other rows, in the two columns that set them apart most."""
    values = np.array(list(found.rows.values()))
    varied = (name for name, column in zip(found.columns, values.T, strict=True) if len(np.unique(column)) > 1)
    names = list(dict.fromkeys([*(difference.column for difference in group.differences), *varied]))[:2]
    if len(names) < 2:
        return None
    columns = [found.columns.index(name) for name in names]

    def points(rows: Integers) -> list[Point]:
        drawn = (found.rows[row][columns] for row in rows.tolist() if row in found.rows)
        return [Point(*pair.tolist()) for pair in drawn if not np.isnan(pair).any()]

    members = points(group.members)
    others = points(np.setdiff1d(found.sample, group.members))
    x = Axis.around(names[0], (point.x for point in members + others))
    y = Axis.around(names[1], (point.y for point in members + others))
    return plot(x, y, [Series("Other rows", others, colour=None, radius=2), Series("Members", members, radius=2.5)])
