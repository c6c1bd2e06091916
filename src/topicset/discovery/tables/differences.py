"""How a table's group differs from the other rows. Only real cells count: an empty one is never filled in."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Binning
from topicset.discovery.tables.families.numbers import Ranges, real

_COLUMNS = 5
_NOTABLE = 0.5  # standard deviations
_TIGHT = 0.4  # of the others' spread


class Difference(NamedTuple):
    """How a group differs from the other rows in one column of a table. Its `str` says so in words.

    Attributes:
        column: the column's name.
        inside: the members' median; or with a `value`, the share of them that have it.
        outside: the same for the other rows, or for the reference if there is one.
        shift: `inside` less `outside`, in standard deviations of those other rows.
        spread: the members' standard deviation over theirs. Well below 1, the members are tightly bunched.
        value: a category, a time or "empty". None for a number.
    """

    column: str
    inside: float
    outside: float
    shift: float
    spread: float
    value: str | None = None

    @property
    def strength(self) -> float:
        """What differences are ranked by: the shift, or as much for being tightly bunched."""
        return max(abs(self.shift), _NOTABLE * (1 - self.spread) / (1 - _TIGHT))

    def shown(self, level: float) -> str:
        """`inside` or `outside` as text: a percentage, or plain digits."""
        if self.value is not None:
            return f"{level:.0%}"
        digits = max(4, len(str(int(abs(level)))))
        return np.format_float_positional(level, digits, fractional=False, trim="-")

    def __str__(self) -> str:
        inside = self.shown(self.inside)
        outside = self.shown(self.outside)
        if self.value is not None:
            return f"{self.column} is {self.value} ({inside} against {outside})"
        if abs(self.shift) < _NOTABLE and self.spread < _TIGHT:
            return f"{self.column} keeps close to {inside} ({self.spread:.0%} of the usual spread, around {outside})"
        direction = "higher" if self.shift > 0 else "lower"
        return f"{self.column} is {direction} ({inside} against {outside}, {self.shift:+.1f} SD)"


def differences(members: TypedRows, others: TypedRows, binnings: list[Binning]) -> list[Difference]:
    """The columns in which the members differ, strongest first."""
    found = [
        _in_numbers(binning.column, members.numbers[:, binning.position], others.numbers[:, binning.position])
        if isinstance(binning, Ranges)
        else _in_bins(binning, members, others)
        for binning in binnings
    ]
    return sorted(filter(None, found), key=lambda difference: -difference.strength)


def notable(ranked: list[Difference]) -> list[Difference]:
    """The differences that are worth showing, or else the strongest."""
    return [difference for difference in ranked[:_COLUMNS] if difference.strength >= _NOTABLE] or ranked[:1]


def _in_numbers(column: str, member_cells: Doubles, other_cells: Doubles) -> Difference | None:
    members = real(member_cells)
    others = np.sort(real(other_cells))
    if 2 * len(members) < len(member_cells) or not len(others):
        return None
    scale = _deviation(others) or np.r_[members, others].std()
    if not scale:
        return None
    inside = float(np.median(members))
    outside = float(np.median(others))
    spread = _deviation(np.sort(members)) / scale
    return Difference(column, inside, outside, float((inside - outside) / scale), float(spread))


def _deviation(ordered: Doubles) -> float:
    """The standard deviation without the few most extreme values, so that one wild cell cannot set it."""
    trimmed = 1 + len(ordered) // 1000 if len(ordered) > 10 else 0
    kept = ordered[trimmed : len(ordered) - trimmed]
    return float(kept.std()) if kept[0] < kept[-1] else 0.0


def _in_bins(binning: Binning, members: TypedRows, others: TypedRows) -> Difference | None:
    """The bin, or run of bins, that the members' share exceeds the others' in by most, if it is by a third."""
    below = [
        np.bincount(binning.bins(cells).clip(-1) + 1, minlength=binning.n_bins + 1).cumsum()
        for cells in (members, others)
    ]
    starts, stops, _ = binning.runs()
    inside, outside = ((counts[stops] - counts[starts]) / counts[-1] for counts in below)
    best = (inside - outside).argmax()
    if inside[best] - outside[best] < 1 / 3 + 1 / members.n_rows**0.5 / 2:
        return None
    deviation, usual = (np.sqrt(share * (1 - share)) for share in (inside[best], max(outside[best], 0.01)))
    shift = float((inside[best] - outside[best]) / usual)
    words = binning.words(int(starts[best]), int(stops[best]))
    return Difference(binning.column, float(inside[best]), float(outside[best]), shift, float(deviation / usual), words)
