"""Beam search over conjunctions of conditions, for groups that a rule defines, and for the rules of other groups."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.families.binning import Binning, Condition, Conjunction
from topicset.discovery.tables.families.numbers import Ranges
from topicset.discovery.tables.settings import (
    BEAM_WIDTH,
    ENRICHMENT,
    MAX_CONDITIONS,
    MAX_SHARE,
    MIN_MEMBERS,
    RULE_COLUMNS,
)

Mask = NDArray[np.bool_]
Path = tuple[int, ...]  # a conjunction, as the numbers of its conditions


class Scored(NamedTuple):
    """A conjunction in the beam, with its score and the rows that meet it."""

    score: float
    path: Path
    rows: Integers


class Conditions:
    """Every condition that some binnings allow, numbered, with a quick way to count the rows that meet each.

    Attributes:
        costs: the nats that it takes to name each. The sum of exp(-cost) is at most 1, so these are Bonferroni weights.
    """

    def __init__(self, binnings: list[Binning], cells: TypedRows) -> None:
        self.binnings = binnings
        self.offsets = np.cumsum([1, *(binning.n_bins for binning in binnings)])  # slot 0 is for no bin
        bins = np.column_stack([binning.bins(cells) for binning in binnings])
        self.slots = np.where(bins < 0, 0, bins + self.offsets[:-1])
        runs = [binning.runs() for binning in binnings]
        self.owners = np.repeat(np.arange(len(runs)), [len(starts) for starts, _, _ in runs])
        starts, stops, priors = map(np.concatenate, zip(*runs, strict=True))
        self.starts = starts + self.offsets[self.owners]
        self.stops = stops + self.offsets[self.owners]
        self.totals = self.counts(np.arange(cells.n_rows))
        self.is_range = np.array([binning.is_ordered for binning in binnings])[self.owners]
        priors = np.where(self.is_range, priors, self.totals + 1)  # a common category is cheap to name
        self.costs = np.log(len(binnings) * np.bincount(self.owners, priors)[self.owners] / priors)
        # The ranges of one binning are rivals: only the best of them extends a conjunction.
        self.rivals = np.where(self.is_range, self.offsets[self.owners], self.starts)

    def counts(self, rows: Integers) -> Integers:
        """How many of these rows meet each condition."""
        cumulative = np.bincount(self.slots[rows].ravel(), minlength=self.offsets[-1]).cumsum()
        return cumulative[self.stops - 1] - cumulative[self.starts - 1]

    def meeting(self, condition: int, rows: Integers) -> Integers:
        """Those of these rows that meet a condition."""
        slots = self.slots[rows, self.owners[condition]]
        return rows[(slots >= self.starts[condition]) & (slots < self.stops[condition])]

    def conjunction(self, path: Path) -> Conjunction:
        conditions = []
        for condition in sorted(path):
            offset = self.offsets[self.owners[condition]]
            start = int(self.starts[condition] - offset)
            stop = int(self.stops[condition] - offset)
            conditions.append(Condition(self.binnings[self.owners[condition]], start, stop))
        return Conjunction(conditions)

    def search(self, score: Callable[[Path, Integers], Doubles], width: int, depth: int) -> list[Scored]:
        """The best conjunctions of each length, best first.

        `score` is given a conjunction and its rows. It scores each condition as the next, or refuses it with -inf.
        """
        beam = [Scored(0.0, (), np.arange(len(self.slots)))]
        found = []
        for _ in range(depth):
            extensions = {}
            for _, path, rows in beam:
                scores = score(path, rows)
                for condition in path:
                    scores[self.owners == self.owners[condition]] = -np.inf
                for condition in self._best(scores)[:width].tolist():
                    extensions[frozenset((*path, condition))] = scores[condition], (*path, condition), rows
            best = sorted(extensions.values(), key=lambda extension: -extension[0])[:width]
            beam = [Scored(value, path, self.meeting(path[-1], rows)) for value, path, rows in best]
            found += beam
        return sorted(found, key=lambda scored: -scored.score)

    def _best(self, scores: Doubles) -> Integers:
        allowed = np.flatnonzero(scores > -np.inf)
        ranked = allowed[np.argsort(-scores[allowed])]
        return ranked[np.sort(np.unique(self.rivals[ranked], return_index=True)[1])]

    def cost(self, path: Path) -> float:
        """The nats that it takes to name a conjunction's length and its conditions, in any order."""
        return float(self.costs[list(path)].sum()) + math.log(MAX_CONDITIONS / math.factorial(len(path)))


def new_rules(conditions: Conditions, is_batch: Mask) -> Iterator[tuple[Conjunction, Integers, float]]:
    """Yield conjunctions that are much commoner in the batch than in the reference, with their rows and costs."""
    share = float(is_batch.mean())

    def score(path: Path, rows: Integers) -> Doubles:
        in_batch = conditions.counts(rows[is_batch[rows]])
        in_both = conditions.counts(rows)
        return _log_likelihood_ratios(in_batch, in_both, share, conditions.costs + conditions.cost(path))

    for _, path, rows in conditions.search(score, BEAM_WIDTH, MAX_CONDITIONS):
        yield conditions.conjunction(path), rows, conditions.cost(path)


def surprising_rules(conditions: Conditions) -> Iterator[tuple[Conjunction, Integers, float]]:
    """Yield conjunctions whose conditions meet far more often than by chance, with their rows and p-values.

    Chance is the likeliest of the hypotheses that one of the conditions is independent of the others. A conjunction
    starts from a category, and has at most one range of numbers and one of times, since those often move together.
    """
    everything = np.arange(len(conditions.slots))
    shares = conditions.totals / len(everything)
    is_number = np.array([isinstance(binning, Ranges) for binning in conditions.binnings])[conditions.owners]
    counts_with = cache(lambda condition: conditions.counts(conditions.meeting(condition, everything)))

    def splits(path: Path, rows: Integers) -> list[tuple[Any, Any]]:
        """For each condition left out: the rows that meet the others, and its own share."""
        pairs = zip(path, path[::-1], strict=True) if len(path) == 2 else ()
        return [(len(rows), shares), *((counts_with(kept), shares[dropped]) for kept, dropped in pairs)]

    def score(path: Path, rows: Integers) -> Doubles:
        if not path:
            return np.where(conditions.is_range | (conditions.totals < MIN_MEMBERS), -np.inf, -conditions.costs)
        counts = conditions.counts(rows)
        for condition in path:
            is_implied = counts_with(condition) > 0.9 * np.minimum(conditions.totals, conditions.totals[condition])
            is_second_range = conditions.is_range[condition] & conditions.is_range & (is_number == is_number[condition])
            counts[is_implied | is_second_range] = 0
        costs = conditions.costs + conditions.cost(path) - math.log(len(path) + 1)
        return np.min([_log_likelihood_ratios(counts, *split, costs) for split in splits(path, rows)], axis=0)

    for value, path, rows in conditions.search(score, BEAM_WIDTH, MAX_CONDITIONS):
        if len(path) > 1 and len(rows) <= MAX_SHARE * len(everything):
            parent = conditions.meeting(path[0], everything)
            parent = conditions.meeting(path[1], parent) if len(path) > 2 else parent
            enriched = (trials * _enriched(share) for trials, share in splits(path[:-1], parent))
            if len(rows) >= max(counts[path[-1]] for counts in enriched):
                yield conditions.conjunction(path), rows, math.exp(min(-value, 0))  # Chernoff's bound


def _enriched(shares: Any) -> Any:
    """The shares with `ENRICHMENT` times the odds. A condition that a third of all rows meet can reach that too."""
    return ENRICHMENT * shares / (1 - shares + ENRICHMENT * shares)


def closest_rule(
    members: TypedRows, others: TypedRows, weight: float, binnings: list[Binning], differing: list[str]
) -> Conjunction:
    """The short conjunction with the best F1 for the members. Each other row counts `weight` times.

    It uses the first of the `differing` columns, and cuts numbers near the ends of the members' values.
    """
    cells = TypedRows.joined([members, others])
    is_member = np.arange(cells.n_rows) < members.n_rows
    columns = dict.fromkeys(differing[:RULE_COLUMNS])
    usable = [binning for column in columns for binning in binnings if binning.column == column] or binnings[:1]
    usable = [binning.around(members, cells) if isinstance(binning, Ranges) else binning for binning in usable]
    conditions = Conditions(usable, cells)

    def gain(path: Path, rows: Integers) -> Doubles:
        """Recall times the log of the lift. F1 itself would give up members too early."""
        hits = conditions.counts(rows[is_member[rows]]) + 1e-9
        misses = conditions.counts(rows[~is_member[rows]])
        lifts = hits / (hits + weight * misses) * (1 + weight * others.n_rows / members.n_rows)
        return hits / members.n_rows * np.log(lifts) - 0.002 * (conditions.costs + conditions.owners)

    def f1(scored: Scored) -> float:
        """A conjunction's F1, less a little for each condition."""
        hits = int(is_member[scored.rows].sum())
        return 2 * hits / (hits + weight * (len(scored.rows) - hits) + members.n_rows) - 0.02 * len(scored.path)

    return conditions.conjunction(max(conditions.search(gain, 3, MAX_CONDITIONS + 1), key=f1).path)


def _log_likelihood_ratios(hits: Integers, trials: Any, share: Any, costs: Doubles) -> Doubles:
    """Binomial log likelihood ratios, less the costs; -inf where the hits are few, or no more than expected."""
    expected = trials * share
    ratios = np.full(len(hits), -np.inf)
    kept = np.flatnonzero((hits >= MIN_MEMBERS) & (hits > expected))
    misses = (trials - hits)[kept]
    ratios[kept] = rel_entr(hits[kept], expected[kept]) + rel_entr(misses, (trials - expected)[kept]) - costs[kept]
    return ratios
