"""The report of `topicset discover`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from topicset.discovery import Group
from topicset.files.dataset import Dataset
from topicset.reports.charts import Axis, Chart, Point, Series, plot
from topicset.reports.rendering import write_report
from topicset.rows import Integers
from topicset.table import Table, data_of

_EXAMPLES = 6
_MEMBERS_DRAWN, _OTHERS_DRAWN = 200, 600


def write_groups(path: Path, groups: Sequence[Group], dataset: Dataset, known: Dataset | None, alpha: float) -> None:
    data = data_of(dataset)
    write_report(
        path,
        "discovery.html",
        file=Path(dataset.name).name,
        n_rows=len(dataset),
        reference=None if known is None else Path(known.name).name,
        alpha=alpha,
        groups=groups,
        examples=[_examples(group, data) if isinstance(data, list) else {} for group in groups],
        scatters=[_scatter(group, data) if isinstance(data, Table) else None for group in groups],
    )


def _examples(group: Group, texts: list[str]) -> dict[str, int]:
    """The most typical distinct texts, each with its row, counted from 1."""
    rows: dict[str, int] = {}
    for member in group.members.tolist():
        rows.setdefault(texts[member], member + 1)
        if len(rows) == _EXAMPLES:
            break
    return rows


def _scatter(group: Group, table: Table) -> Chart | None:
    """The members among the other rows, in the two columns that set them apart most."""
    varied = (name for name, column in zip(table.names, table.values.T, strict=True) if len(np.unique(column)) > 1)
    names = list(dict.fromkeys([*(difference.column for difference in group.differences), *varied]))[:2]
    if len(names) < 2:
        return None
    values = table.values[:, [table.names.index(name) for name in names]]

    def sample(rows: Integers, most: int) -> list[Point]:
        drawn = values[rows[:: 1 + len(rows) // most]]
        return [Point(x, y) for x, y in drawn[~np.isnan(drawn).any(axis=1)].tolist()]

    members = sample(group.members, _MEMBERS_DRAWN)
    others = sample(np.delete(np.arange(len(values)), group.members), _OTHERS_DRAWN)
    x = Axis.around(names[0], (point.x for point in members + others))
    y = Axis.around(names[1], (point.y for point in members + others))
    return plot(x, y, [Series("Other rows", others, colour=None, radius=2), Series("Members", members, radius=2.5)])
