"""Groups that a gap in one column sets apart. Normal scores close such gaps, so these need a test of their own.

The null hypothesis is that far from its median, a column's density falls at least as fast as 1 / distance^2, which is
the slowest that any usual distribution's does. A band may then hold only so many rows for each in the band before it.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Condition, Conjunction
from topicset.discovery.tables.families.numbers import Ranges, ranges, real
from topicset.discovery.tables.settings import ENRICHMENT, MIN_MEMBERS

_DISTANCES = 1.5 * 2 ** np.arange(0, 20, 0.25)  # from the median, in interquartile ranges
_SPANS = 1, 2, 4  # of a gap or a band, in steps between those
_STEP = 4  # how many times as far out as one value of a price list the next may be
_FEWEST_VALUES = 12  # a column with fewer is a rating or a code, and may have any shape


class Tail(NamedTuple):
    """One side of one column, cut into bands."""

    column: Ranges
    position: int  # among the smoothed columns
    edges: Doubles  # outwards


def count_beyond(cells: TypedRows, tails: list[Tail]) -> Integers:
    """The rows beyond each edge of each tail. The counts of a table's parts add up."""
    counts = np.empty((len(tails), len(_DISTANCES)), np.int64)
    for row, (_, position, edges) in enumerate(tails):
        side = np.sign(edges[-1] - edges[0])
        values = side * cells.smoothed[:, position]
        beyond = np.sort(values[values >= side * edges[0]])
        counts[row] = len(beyond) - beyond.searchsorted(side * edges)
    return counts


def tails_of(sample: TypedRows, columns: list[Ranges]) -> list[Tail]:
    """Both tails of each column of measurements."""
    tails = []
    for position, column in enumerate(columns):
        values = real(sample.numbers[:, column.position])
        if len(np.unique(values)) >= _FEWEST_VALUES:
            median = np.median(values)
            lower, upper = np.quantile(values[values != median], [0.25, 0.75])  # the median may be most of the column
            scale = max(upper - lower, abs(upper - median), abs(lower - median))
            tails += [Tail(column, position, median + side * scale * _DISTANCES) for side in (-1, 1)]
    return tails


def beyond_gaps(tails: list[Tail], counts: Integers, sample: TypedRows) -> Iterator[tuple[Conjunction, float]]:
    """Yield the best band of each tail that has one, with its p-value. `counts` are of the whole table."""
    tests = np.array(list(product(range(len(_DISTANCES) - 2 * max(_SPANS)), _SPANS, _SPANS))).cumsum(axis=1)
    gap_starts, band_starts, band_stops = tests.T
    gap_masses, band_masses = -np.diff(1 / _DISTANCES[tests]).T
    priors = 1 / (gap_starts + 4.0) ** 2  # Bonferroni's weights: most gaps are near
    priors /= priors.sum() * max(len(tails), 1)
    for tail, beyond in zip(tails, counts, strict=True):
        in_gap, in_band = -np.diff(beyond[tests]).T
        is_full = (in_band >= MIN_MEMBERS) & (in_band / band_masses >= ENRICHMENT * (in_gap + 1) / gap_masses)
        if not is_full.any():
            continue
        p_values = bdtrc(in_band - 1, in_band + in_gap, band_masses / (band_masses + gap_masses)) / priors
        best = np.where(is_full, p_values, np.inf).argmin()
        in_steps = np.append(-np.diff(beyond), 0)
        start = band_starts[best] - in_steps[gap_starts[best] : band_starts[best]][::-1].argmin()
        stop = band_stops[best] + (in_steps[band_stops[best] :] == 0).argmax()
        low, high = np.sort(tail.edges[[start, stop]])
        values = real(sample.numbers[:, tail.column.position])
        if _is_next_step(values, low, high):
            continue
        values = np.append(values, np.repeat([low, high], MIN_MEMBERS).round())
        binning = ranges(tail.column.column, tail.column.position, values, np.array([low]), np.array([high]))
        middle = int(binning.edges.searchsorted((low + high) / 2))
        yield Conjunction([Condition(binning, middle - 1, middle)]), float(p_values[best])


def _is_next_step(values: Doubles, low: float, high: float) -> bool:
    """Whether a band is just a further value or two of a column that has few, such as a price list's dearest."""
    distinct = np.unique(values)
    in_band = values[(values >= low) & (values < high)]
    if 2 * len(distinct) > len(values) or len(in_band) < MIN_MEMBERS or len(np.unique(in_band)) > 2:
        return False
    median = np.median(values)
    previous = distinct[distinct < low].max() if low > median else distinct[distinct >= high].min()
    return bool(abs(in_band[0] - median) < _STEP * abs(previous - median))
