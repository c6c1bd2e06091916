"""The report of `topicset trends`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from topicset.core.wording import counted
from topicset.reports.rendering import write_report
from topicset.reports.time_charts import ShareChart, share_chart, volume_chart
from topicset.timeline.grid import Grid
from topicset.timeline.result import Trends
from topicset.timeline.wording import Story, name_of, percentage, stories, summary

_MOST_POINTS = 120  # in a chart
_HEADLINES = 8
_MOST_CHARTS = 200  # of topics that changed, and of others
_FEWEST_CHARTED = 2  # documents of a topic in the average period; or in all, if it has:
_ENOUGH_CHARTED = 30
_LARGE = 400, 150
_SMALL = 300, 110
_WIDE = 820, 110


class _Panel(NamedTuple):
    """One topic's part of the report."""

    name: str
    total: int
    share: str
    example: str
    chart: ShareChart | None
    story: Story | None


def write_trends(path: Path, result: Trends, model: str, files: Sequence[str], alpha: float) -> None:
    """Write what changed in sentences, a chart and examples for each change, and then the steady topics."""
    grid = Grid.of(result).merged(_MOST_POINTS)
    totals = grid.counts.sum(axis=0)
    numbers = {topic: number for number, topic in enumerate(grid.topics)}

    def panel(topic: int, size: tuple[int, int] | None, story: Story | None = None) -> _Panel:
        marked = [change.period for change in story.changes] if story else []
        return _Panel(
            name_of(grid.topics[topic], result),
            round(totals[topic]),
            percentage(totals[topic] / grid.documents.sum()),
            result.examples.get(grid.topics[topic], ""),
            share_chart(grid, topic, marked, size) if size and len(grid.periods) > 1 else None,
            story,
        )

    told = stories(result)
    changed = {numbers[story.topic]: story for story in told}
    steady = [
        topic for topic in (-totals).argsort(kind="stable").tolist() if topic not in changed and totals[topic] > 0.5
    ]
    least = min(_FEWEST_CHARTED * len(grid.periods), _ENOUGH_CHARTED)
    n_charted = min(int((totals[steady] >= least).sum()), _MOST_CHARTS) if len(grid.periods) > 1 else 0
    sizes = [_LARGE] * _HEADLINES + [_SMALL] * _MOST_CHARTS + [None] * len(told)
    panels = [panel(topic, size, story) for (topic, story), size in zip(changed.items(), sizes, strict=False)]
    write_report(
        path,
        "trends.html",
        summary=summary(result),
        files=", ".join(Path(file).name for file in files) if len(files) <= 3 else counted(len(files), "file"),
        model=model,
        every=result.every,
        merged=grid.width,
        alpha=alpha,
        notes=result.notes,
        is_exact=(grid.low == grid.high).all(),
        is_complete=grid.is_complete.all(),
        volume=volume_chart(grid, _WIDE) if len(grid.periods) > 1 else None,
        headlines=panels[:_HEADLINES],
        other_changes=panels[_HEADLINES:],
        steady=[panel(topic, _SMALL) for topic in steady[:n_charted]],
        uncharted=[panel(topic, None) for topic in steady[n_charted:]],
    )
