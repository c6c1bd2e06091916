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
    x: float
    y: float
    note: str = ""  # shown on hovering


class Series(NamedTuple):
    name: str
    points: Sequence[Point]
    colour: int | None = 0  # None is grey, for what the others are compared with
    line: bool = False
    radius: float = 3.5


class Axis(NamedTuple):
    """Runs from its first tick to its last."""

    title: str
    ticks: Sequence[float]
    logarithmic: bool = False

    @classmethod
    def around(cls, title: str, values: Iterable[float]) -> "Axis":
        """With up to seven round ticks that enclose the values."""
        listed = list(values) or [0.0]
        low = min(listed)
        high = max(listed)
        rough = (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        first = math.floor(low / step)
        return cls(title, [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)])

    @classmethod
    def of_shares(cls, title: str) -> "Axis":
        return cls(title, [n / 5 for n in range(6)])

    @classmethod
    def of_counts(cls, title: str, largest: int) -> "Axis":
        return cls(title, [10**power for power in range(len(str(max(largest - 1, 1))) + 1)], logarithmic=True)

    def place(self, value: float, start: float, end: float) -> float:
        scale = math.log if self.logarithmic else float
        low = scale(self.ticks[0])
        high = scale(self.ticks[-1])
        return round(start + (end - start) * (scale(value) - low) / (high - low), 1)

    def labels(self, start: float, end: float) -> list[tuple[float, str]]:
        return [(self.place(tick, start, end), _short(tick)) for tick in self.ticks]


class Chart(NamedTuple):
    """Everything in it is in SVG coordinates."""

    x_title: str
    y_title: str
    x_labels: list[tuple[float, str]]
    y_labels: list[tuple[float, str]]
    series: list[Series]
    size: tuple[int, int] = _WIDTH, _HEIGHT
    frame: tuple[int, int, int, int] = _LEFT, _RIGHT, _TOP, _BOTTOM


def plot(x: Axis, y: Axis, series: Iterable[Series]) -> Chart:
    def placed(point: Point) -> Point:
        return Point(x.place(point.x, _LEFT, _RIGHT), y.place(point.y, _BOTTOM, _TOP), point.note)

    drawn = [own._replace(points=list(map(placed, own.points))) for own in series]
    return Chart(x.title, y.title, x.labels(_LEFT, _RIGHT), y.labels(_BOTTOM, _TOP), drawn)


def _short(value: float) -> str:
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e4, "k"):
        if abs(value) >= size:
            return f"{value / (1e3 if suffix == 'k' else size):g}{suffix}"
    return f"{value:,g}"
