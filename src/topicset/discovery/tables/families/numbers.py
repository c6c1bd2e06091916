"""Numbers, in ranges with round ends. Their density, for clusters, is in `discovery/student.py`."""

from dataclasses import dataclass

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Binning
from topicset.discovery.tables.settings import MIN_MEMBERS, N_BINS


@dataclass(frozen=True, eq=False)
class Ranges(Binning):
    """A binning of numbers, in which each bin runs from one edge up to, but without, the next."""

    edges: Doubles
    is_ordered = True

    def bins(self, cells: TypedRows) -> Integers:
        bins = self.edges.searchsorted(cells.numbers[:, self.position], "right") - 1
        return np.where(bins < self.n_bins, bins, -1)

    def query(self, start: int, stop: int) -> str:
        low, high = (np.format_float_positional(edge, trim="-") for edge in self.edges[[start, stop]])
        if high == "inf":
            return f"{self.variable}.notna()" if low == "-inf" else f"{self.variable} >= {low}"
        return f"{self.variable} < {high}" if low == "-inf" else f"{low} <= {self.variable} < {high}"

    def around(self, members: TypedRows, cells: TypedRows) -> "Ranges":
        """Other ranges of the same column of `cells`, with edges near the ends of the members' values."""
        inside = real(members.numbers[:, self.position])
        if not len(inside):
            return self
        left_out = np.array([0, 0.02, 0.05, 0.1, 0.2])
        lows, highs = np.quantile(inside, [left_out, 1 - left_out], method="nearest")
        return ranges(self.column, self.position, real(cells.numbers[:, self.position]), lows, highs)


def ranges(column: str, position: int, values: Doubles, lows: Doubles, highs: Doubles) -> Ranges:
    """Ranges with an edge at or just below each of `lows`, and just above each of `highs`.

    `values` are the column's, none empty. They decide how finely edges are rounded. One that is far beyond all but
    a few others is left in no bin, so that it joins no group.
    """
    ordered = np.sort(values)
    lower, upper = ordered[[len(ordered) // 4, 3 * len(ordered) // 4]]
    decimals = int(np.ceil(-np.log10((upper - lower or ordered[-1] - ordered[0] or 1) / (2 * N_BINS))))
    while decimals > 0 and np.allclose(ordered.round(decimals - 1), ordered, rtol=1e-7, atol=0):
        decimals -= 1  # no finer than the cells themselves
    unit = 10.0**-decimals
    rank = min(MIN_MEMBERS, len(ordered)) - 1
    least, greatest = ordered[[rank, -1 - rank]]
    reach = 2 * (greatest - least) or np.inf
    bottom = least - reach if ordered[0] < least - reach else -np.inf
    top = greatest + reach if ordered[-1] > greatest + reach else np.inf
    in_units = np.r_[bottom, lows, highs + unit, top].clip(bottom, top) / unit
    edges = np.unique((np.floor(in_units + 1e-6) * unit).round(decimals)) + 0.0  # adding zero turns -0.0 into 0.0
    return Ranges(column, position, len(edges) - 1, edges)


def number_binnings(names: list[str], cells: TypedRows) -> list[Ranges]:
    """Ranges of about equal counts for each column that varies."""
    binnings = []
    for position, name in enumerate(names):
        values = real(cells.numbers[:, position])
        if len(values) and np.ptp(values):
            quantiles = np.sort(values)[np.arange(1, N_BINS) * len(values) // N_BINS]
            repeated = quantiles[1:][np.diff(quantiles) == 0]  # a common value gets a bin to itself
            binnings.append(ranges(name, position, values, quantiles[quantiles > values.min()], repeated))
    return binnings


def real(values: Doubles) -> Doubles:
    """The values that are not empty."""
    return values[~np.isnan(values)]
