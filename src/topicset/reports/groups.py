"""The report of `topicset discover`."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from topicset.core.rows import Integers
from topicset.discovery.findings import Findings, MemberRows
from topicset.discovery.groups import Group
from topicset.reports.charts import Axis, Chart, Point, Series, plot
from topicset.reports.rendering import write_report

_EXAMPLES = 6


def write_groups(path: Path, findings: Findings, file: str, references: Sequence[str], alpha: float) -> None:
    """Write the report of the groups found in `file`: typical texts, or for a table a scatter plot, of each."""
    write_report(
        path,
        "discovery.html",
        file=Path(file).name,
        n_rows=findings.n_rows,
        reference=", ".join(Path(reference).name for reference in references),
        alpha=alpha,
        groups=findings.groups,
        examples=[
            {} if findings.columns else _examples(group, member_rows, findings)
            for group, member_rows in zip(findings.groups, findings.member_rows, strict=True)
        ],
        scatters=[_scatter(group, findings) if findings.columns else None for group in findings.groups],
    )


def _examples(group: Group, member_rows: MemberRows, findings: Findings) -> dict[str, str]:
    """The most typical distinct texts, each with the row where the user finds it."""
    places: dict[str, str] = {}
    for rank, member in enumerate(group.members.tolist()):
        if member in findings.rows:
            part = f"{member_rows.files[rank]}, " if member_rows.files else ""
            places.setdefault(findings.rows[member], f"{part}row {member_rows.numbers[rank]:,}")
    return dict(islice(places.items(), _EXAMPLES))


def _scatter(group: Group, findings: Findings) -> Chart | None:
    """The members among the other rows, in the two columns that set them apart most."""
    values = np.array(list(findings.rows.values()))
    varied = (name for name, column in zip(findings.columns, values.T, strict=True) if len(np.unique(column)) > 1)
    differing = [difference.column for difference in group.differences]
    names = list(dict.fromkeys([*differing, *varied]))[:2]
    if len(names) < 2:
        return None
    columns = [findings.columns.index(name) for name in names]

    def points(rows: Integers) -> list[Point]:
        drawn = (findings.rows[row][columns] for row in rows.tolist() if row in findings.rows)
        return [Point(*pair.tolist()) for pair in drawn if not np.isnan(pair).any()]

    members = points(group.members)
    others = points(np.setdiff1d(findings.sample, group.members))
    x = Axis.around(names[0], (point.x for point in members + others))
    y = Axis.around(names[1], (point.y for point in members + others))
    return plot(x, y, [Series("Other rows", others, colour=None, radius=2), Series("Members", members, radius=2.5)])
