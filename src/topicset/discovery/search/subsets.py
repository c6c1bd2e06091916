"""Sets of rows as the driver sees them: whole, or if they are large, one row in every `stride`.

Whether a row is in the sample depends only on its number and the stride, so samples of different sets can be compared.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from topicset.core.rows import Doubles, Flags, Integers
from topicset.core.shards import Shards
from topicset.discovery.search.groups import UNLIKELY, best_cut, best_first
from topicset.discovery.search.spread import Spread

MOST_ROWS = 20_000  # of one set, from all shards together
_LEAST_QUOTA = 1000
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fall in step with no pattern in the rows' order


class Quota(NamedTuple):
    first: int  # the number of a shard's first row
    most: int  # members that it may send

    def stride(self, n_members: int) -> int:
        return 1 << (max(n_members - 1, 0) // self.most).bit_length()


def quotas(rows: Spread[Any], *, whole: bool = False) -> Shards[Quota]:
    most = rows.n_rows if whole else max(MOST_ROWS // len(rows.shards), _LEAST_QUOTA)
    return Shards([Quota(int(first), most) for first in rows.firsts[:-1]])


class Subset(NamedTuple):
    rows: Integers
    stride: int = 1

    @classmethod
    def of(cls, own_rows: Integers, quota: Quota) -> "Subset":
        return cls(quota.first + own_rows.astype(np.int64)).thinned(quota.stride(len(own_rows)))

    @classmethod
    def united(cls, parts: Sequence["Subset"]) -> "Subset":
        return cls(np.concatenate([part.rows for part in parts])).thinned(max(part.stride for part in parts))

    @property
    def size(self) -> int:
        return len(self.rows) * self.stride

    def thinned(self, stride: int) -> "Subset":
        return Subset(self.rows[_sampled(self.rows, stride)], stride)

    def overlap(self, other: "Subset") -> float:
        """The Dice coefficient."""
        shared = np.count_nonzero(np.isin(self.rows, other.rows)) * max(self.stride, other.stride)
        return float(2 * shared / max(self.size + other.size, 1))


class Likely(NamedTuple):
    """The rows that may be in a group, in ascending order."""

    rows: Integers
    odds: Doubles  # in nats, that each is
    stride: int
    mass: float  # the sum of all rows' posteriors

    @classmethod
    def of(cls, odds: Doubles, quota: Quota) -> "Likely":
        """From the odds of all of a shard's rows."""
        posteriors = expit(odds)
        rows = np.flatnonzero(posteriors >= UNLIKELY * posteriors.max(initial=0))
        stride = quota.stride(int(np.count_nonzero(odds[rows] > -1)))
        rows = rows[_sampled(quota.first + rows, stride)]
        if len(rows) > 2 * quota.most:
            rows = np.sort(rows[best_first(odds[rows], 2 * quota.most)])
        return cls(quota.first + rows, odds[rows], stride, float(posteriors.sum()))

    @classmethod
    def united(cls, parts: Sequence["Likely"]) -> "Likely":
        rows, odds, strides, masses = zip(*parts, strict=True)
        kept = _sampled(all_rows := np.concatenate(rows), max(strides))
        return cls(all_rows[kept], np.concatenate(odds)[kept], max(strides), sum(masses))

    def above(self, floor: float) -> Subset:
        return Subset(self.rows[self.odds > floor], self.stride)

    def cut(self, *, by_odds: bool = False) -> tuple[Subset, Doubles]:
        """The members by `best_cut`, and their odds. Only `by_odds` are those that are all but certain in order."""
        best = best_cut(expit(self.odds), self.odds if by_odds else None, self.mass / self.stride)
        return Subset(self.rows[best], self.stride), self.odds[best]


def _sampled(rows: Integers, stride: int) -> Flags | slice:
    return slice(None) if stride == 1 else rows * _GOLDEN % 1 < 1 / stride
