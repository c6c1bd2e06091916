"""Lay out small charts over time. templates/trends.html draws them as inline SVG."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles
from topicset.reports.charts import Axis, Point
from topicset.timeline.grid import Grid
from topicset.timeline.wording import percentage, period_name

_LEFT = 40
_TOP = 8
_RIGHT_MARGIN = 6
_BOTTOM_MARGIN = 22
_MOST_DOTS = 30
_LABEL_ROOM = 110
_BAR = 0.72  # of a period's width


class ChartFrame(NamedTuple):
    """The size of a chart, and where its axes' labels go."""

    width: int
    height: int
    x_labels: list[tuple[float, str, str]]  # each with its text and its anchor
    y_labels: list[tuple[float, str]]
    left: int = _LEFT
    top: int = _TOP

    @property
    def right(self) -> int:
        return self.width - _RIGHT_MARGIN

    @property
    def bottom(self) -> int:
        return self.height - _BOTTOM_MARGIN


class ShareChart(NamedTuple):
    """A topic's share of the documents. The line and the band are SVG paths, which break where periods are missing."""

    frame: ChartFrame
    line: str
    band: str
    dots: list[tuple[Point, bool]]  # each with whether its period is complete
    marks: list[float]  # where changes are


class VolumeChart(NamedTuple):
    """The number of documents in each period."""

    frame: ChartFrame
    bar_width: float
    bars: list[tuple[Point, bool]]  # the top left corner of each, and whether its period is complete


def share_chart(grid: Grid, topic: int, changes: Sequence[str], size: tuple[int, int]) -> ShareChart:
    """Lay out a topic's share over time, with marks at the periods of its `changes`."""
    shares, low, high = (values[:, topic] / grid.documents for values in (grid.counts, grid.low, grid.high))
    highest = np.minimum(high, 1.5 * shares.max(where=grid.are_sizeable, initial=0))[grid.are_sizeable].max()
    axis = _from_zero(max(highest, 1e-4))
    frame, x = _frame(grid, size)
    frame = frame._replace(y_labels=[(y, f"{100 * tick:g}%") for y, tick in _placed_ticks(axis, frame)])
    y, y_low, y_high = (_heights(values, axis, frame) for values in (shares, low, high))

    usual_step = max(int(np.median(np.diff(grid.times))), 1) if len(x) > 1 else 1
    longest_step = usual_step + 3 * (grid.every == "day" and grid.width == 1)  # a weekend is no gap
    runs = np.split(np.arange(len(x)), np.flatnonzero(np.diff(grid.times) > longest_step) + 1)
    line = " ".join(_path(x[run], y[run]) for run in runs)
    band = " ".join(_path(np.r_[x[run], x[run][::-1]], np.r_[y_low[run], y_high[run][::-1]]) + "Z" for run in runs)
    dotted = range(len(x)) if len(x) <= _MOST_DOTS else [run[0] for run in runs if len(run) == 1]
    dots = [(Point(x[at], y[at], _note(grid, at, topic)), bool(grid.is_complete[at])) for at in dotted]
    marks = [x[bisect_right(grid.periods, period) - 1] for period in changes]
    return ShareChart(frame, line, band, dots, marks)


def volume_chart(grid: Grid, size: tuple[int, int]) -> VolumeChart:
    """A bar for each period."""
    axis = _from_zero(grid.documents.max())
    frame, x = _frame(grid, size)
    frame = frame._replace(y_labels=axis.labels(frame.bottom, frame.top))
    width = round(min(_BAR * (frame.right - frame.left) / (grid.times[-1] + 1), 60), 1)
    tops = _heights(grid.documents, axis, frame)
    notes = (f"{period_name(period)}: {count:,.0f}" for period, count in zip(grid.periods, grid.documents, strict=True))
    corners = map(Point, (x - width / 2).round(1), tops, notes)
    return VolumeChart(frame, width, list(zip(corners, grid.is_complete.tolist(), strict=True)))


def _frame(grid: Grid, size: tuple[int, int]) -> tuple[ChartFrame, Doubles]:
    """A frame with its periods labelled, and each period's middle."""
    frame = ChartFrame(*size, [], [])
    x = (frame.left + (frame.right - frame.left) * (grid.times + 0.5) / (grid.times[-1] + 1)).round(1)
    last = len(x) - 1
    labelled = [0]
    for at in range(1, last):
        if min(x[at] - x[labelled[-1]], x[last] - x[at]) >= _LABEL_ROOM:
            labelled.append(at)
    for at in dict.fromkeys([*labelled, last]):
        text = period_name(grid.periods[at], short=True)
        if x[at] - frame.left < 3 * len(text):
            frame.x_labels.append((frame.left, text, "start"))
        elif frame.right - x[at] < 3 * len(text):
            frame.x_labels.append((frame.right, text, "end"))
        else:
            frame.x_labels.append((x[at], text, "middle"))
    return frame, x


def _from_zero(highest: float) -> Axis:
    """An axis with three round ticks, from 0 to at least `highest`."""
    power = 10.0 ** np.floor(np.log10(highest / 2))
    step = next(power * factor for factor in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if 2 * power * factor >= highest)
    return Axis("", [0, step, 2 * step])


def _placed_ticks(axis: Axis, frame: ChartFrame) -> list[tuple[float, float]]:
    return [(axis.place(tick, frame.bottom, frame.top), tick) for tick in axis.ticks]


def _heights(values: Doubles, axis: Axis, frame: ChartFrame) -> Doubles:
    return np.interp(values, [0, axis.ticks[-1]], [frame.bottom, frame.top]).round(1)


def _path(x: Doubles, y: Doubles) -> str:
    return "M" + "L".join(f"{across:g} {down:g}" for across, down in zip(x.tolist(), y.tolist(), strict=True))


def _note(grid: Grid, period: int, topic: int) -> str:
    share = percentage(grid.counts[period, topic] / grid.documents[period])
    return f"{period_name(grid.periods[period])}: {grid.count_text(period, topic)}, {share} of documents"
