"""Say in which columns a table's group differs from the other rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles

_COLUMNS = 5
_NOTABLE = 0.5  # standard deviations
_TIGHT = 0.4  # of the others' spread


class Difference(NamedTuple):
    """How a group differs from the other rows in one column of a table. Its `str` says so in words.

    Attributes:
        column: the column's name.
        inside: the members' median.
        outside: the median of the other rows, or of the reference if there is one.
        shift: `inside` less `outside`, in standard deviations of those other rows.
        spread: the members' standard deviation over theirs. Well below 1, the members are tightly bunched.
    """

    column: str
    inside: float
    outside: float
    shift: float
    spread: float

    def __str__(self) -> str:
        if abs(self.shift) < _NOTABLE and self.spread < _TIGHT:
            return f"{self.column} keeps close to {self.inside:.4g} ({self.spread:.0%} of the usual spread)"
        direction = "higher" if self.shift > 0 else "lower"
        return f"{self.column} is {direction} ({self.inside:.4g} against {self.outside:.4g}, {self.shift:+.1f} SD)"


def differences(members: Doubles, others: Doubles, names: Sequence[str]) -> list[Difference]:
    """The columns in which the members differ most, in level or in being tightly bunched."""
    inside = np.median(members, axis=0)
    outside = np.median(others, axis=0)
    range_outside = np.ptp(others, axis=0)
    scales = np.where(range_outside > 0, others.std(axis=0), np.vstack([members, others]).std(axis=0))
    range_with_members = np.ptp(np.vstack([members, others[:1]]), axis=0)
    varied = np.flatnonzero(range_with_members + range_outside > 0)
    shifts = (inside - outside)[varied] / scales[varied]
    spreads = members.std(axis=0)[varied] / scales[varied]
    strengths = np.maximum(np.abs(shifts), _NOTABLE * (1 - spreads) / (1 - _TIGHT))
    n_notable = int((strengths >= _NOTABLE).sum())
    n_shown = min(max(n_notable, 1), _COLUMNS)
    strongest = np.argsort(-strengths, kind="stable")[:n_shown]
    return [
        Difference(names[column], float(inside[column]), float(outside[column]), float(shift), float(spread))
        for column, shift, spread in zip(varied[strongest], shifts[strongest], spreads[strongest], strict=True)
    ]
