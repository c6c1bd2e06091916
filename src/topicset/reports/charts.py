"""Lay out line and scatter charts. templates/charts.html draws them as inline SVG."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_WIDTH = 440
_HEIGHT = 300
_LEFT = 58
_RIGHT = _WIDTH - 20
_TOP = 12
_BOTTOM = _HEIGHT - 46


class Point(NamedTuple):
    """A point of a series: in data units, until `plot` places it."""

    x: float
    y: float
    note: str = ""  # shown on hovering


class ChartSeries(NamedTuple):
    """Points that are drawn alike, and named in the legend."""

    name: str
    points: Sequence[Point]
    colour: int | None = 0  # None is grey, for what the others are compared with
    line: bool = False
    radius: float = 3.5


class Axis(NamedTuple):
    """A chart's axis, which runs from its first tick to its last."""

    title: str
    ticks: Sequence[float]
    logarithmic: bool = False

    @classmethod
    def around(cls, title: str, values: Iterable[float]) -> "Axis":
        """An axis with up to seven round ticks that enclose the values."""
        listed = list(values) or [0.0]
        low = min(listed)
        high = max(listed)
        is_constant = high - low <= 1e-9 * abs(high)
        extent = (abs(high) or 1) if is_constant else high - low
        least_step = extent / 5
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least_step)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls(title, [step * multiple for multiple in range(first, last + 1)])

    @classmethod
    def of_shares(cls, title: str) -> "Axis":
        """An axis from 0 to 1."""
        return cls(title, [n / 5 for n in range(6)])

    @classmethod
    def of_counts(cls, title: str, largest: int) -> "Axis":
        """A logarithmic axis from 1 to the first power of ten that reaches `largest`."""
        last_power = len(str(max(largest - 1, 1)))
        return cls(title, [10**power for power in range(last_power + 1)], logarithmic=True)

    def place(self, value: float, start: float, end: float) -> float:
        """The coordinate of a value, on an axis that is drawn from `start` to `end`."""
        scale = math.log if self.logarithmic else float
        low = scale(self.ticks[0])
        high = scale(self.ticks[-1])
        return round(start + (end - start) * (scale(value) - low) / (high - low), 1)

    def labels(self, start: float, end: float) -> list[tuple[float, str]]:
        """Each tick's coordinate and text."""
        return [(self.place(tick, start, end), _tick_text(tick)) for tick in self.ticks]


class Chart(NamedTuple):
    """A chart that is ready to draw, with everything in SVG coordinates."""

    x_title: str
    y_title: str
    x_labels: list[tuple[float, str]]
    y_labels: list[tuple[float, str]]
    series: list[ChartSeries]
    size: tuple[int, int] = _WIDTH, _HEIGHT
    frame: tuple[int, int, int, int] = _LEFT, _RIGHT, _TOP, _BOTTOM


def plot(x: Axis, y: Axis, all_series: Iterable[ChartSeries]) -> Chart:
    """Place the series on two axes."""

    def placed(point: Point) -> Point:
        return Point(x.place(point.x, _LEFT, _RIGHT), y.place(point.y, _BOTTOM, _TOP), point.note)

    drawn = [series._replace(points=list(map(placed, series.points))) for series in all_series]
    return Chart(x.title, y.title, x.labels(_LEFT, _RIGHT), y.labels(_BOTTOM, _TOP), drawn)


def _tick_text(value: float) -> str:
    for threshold, unit, suffix in (1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k"):
        if abs(value) >= threshold:
            return f"{value / unit:g}{suffix}"
    return f"{value:,g}"
