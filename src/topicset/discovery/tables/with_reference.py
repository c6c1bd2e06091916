"""The candidates in a batch that has a reference: regions that hold far more than its share of the rows."""

import math
from functools import partial

import numpy as np
from scipy.special import bdtrc, rel_entr

from topicset.core.rows import Integers
from topicset.discovery.tables.candidates import Found, Observed, TestedRegion, known_p_value
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.clusters import Cluster, Refiner
from topicset.discovery.tables.rules import Conditions, Mask, new_rules
from topicset.discovery.tables.seeds import all_branches, distinct
from topicset.discovery.tables.settings import ENRICHMENT, MIN_MEMBERS, N_SEEDS, N_TESTS, SEARCHED
from topicset.discovery.tables.survey import Survey


def new_regions(survey: Survey) -> list[TestedRegion]:
    """The conjunctions and clusters that are much fuller in the batch.

    Both come from lists that are drawn up blind to the rows' sides, so Bonferroni's bound holds for the best of them.
    """
    cells = TypedRows.joined([survey.sample, survey.nominees])
    proposed = list(new_rules(Conditions(survey.binnings, cells), cells.positions < survey.n_batch))

    def rule_p_value(cost: float, found: Observed) -> float:
        is_batch = found.likely.positions < survey.n_batch
        return math.exp(cost) * _side_p_value(is_batch, survey.n_batch / survey.n_rows)

    best = [proposed[place] for place in distinct([rows for _, rows, _ in proposed])]
    candidates = [TestedRegion(rule, partial(rule_p_value, cost)) for rule, _, cost in best]
    if survey.background:
        searched, _, refiner = survey.refiner(survey.background)
        for part in survey.sample.take(slice(SEARCHED)), survey.nominees:
            for positions, p_value in _one_sided_branches(part, survey.n_batch):
                seed = np.flatnonzero(np.isin(searched.positions, positions))
                cluster = _newest_step(refiner, seed, searched.positions < survey.n_batch)
                candidates.append(TestedRegion(cluster, partial(known_p_value, p_value)))
    return candidates


def newest_first(survey: Survey, found: list[Found]) -> list[Found]:
    """The candidates that are much fuller in the batch, without their rows of the reference."""
    novelties = [_novelty(one.members < survey.n_batch, survey.n_batch / survey.n_rows) for one in found]
    ranked = [found[place] for place in np.argsort(novelties, kind="stable")[::-1] if novelties[place]]
    return [one._replace(members=one.members[one.members < survey.n_batch]) for one in ranked]


def smallest_provable(survey: Survey, alpha: float) -> int:
    """About the fewest members that can reach `alpha`.

    A member is worth at most log(n_rows / n_batch) nats, and there are about as many regions to try as rows.
    """
    needed = math.log(N_TESTS * min(survey.n_rows, SEARCHED) / alpha)
    return max(math.ceil(needed / math.log(survey.n_rows / survey.n_batch)), MIN_MEMBERS)


def _novelty(is_batch: Mask, share: float) -> float:
    """The log likelihood ratio for a region's sides, or 0 unless it is `ENRICHMENT` times as full in the batch."""
    counts = np.array([is_batch.sum(), len(is_batch) - is_batch.sum()])
    expected = len(is_batch) * np.array([share, 1 - share])
    is_enriched = counts[0] * expected[1] >= ENRICHMENT * counts[1] * expected[0]
    return float(rel_entr(counts, expected).sum()) if is_enriched else 0.0


def _one_sided_branches(cells: TypedRows, n_batch: int) -> list[tuple[Integers, float]]:
    """The positions of the batch's rows in the branches that hold most of them, with each branch's p-value."""
    if cells.n_rows < 2 * MIN_MEMBERS:
        return []
    is_batch = cells.positions < n_batch
    share = float(is_batch.mean())
    branches = all_branches(cells.points)
    ranked = sorted(branches, key=lambda rows: -_novelty(is_batch[rows], share))
    best = [ranked[place] for place in distinct(ranked, N_SEEDS // 2)]
    return [
        (cells.positions[rows[is_batch[rows]]], len(branches) * _side_p_value(is_batch[rows], share))
        for rows in best
        if is_batch[rows].sum() >= MIN_MEMBERS
    ]


def _newest_step(refiner: Refiner, seed: Integers, is_batch: Mask) -> Cluster:
    """The step of EM, and the cut in its log odds, at which the members are most one-sided."""
    share = float(is_batch.mean())
    options = [
        (_novelty(is_batch[log_odds + offset > 0], share), cluster._replace(offset=offset))
        for cluster, log_odds in refiner.steps(seed)
        for offset in (0, 1, 2, 4)
    ]
    return max(options, key=lambda option: option[0])[1]


def _side_p_value(is_batch: Mask, share: float) -> float:
    """The chance that so many of a region's rows are the batch's, if each is with the probability `share`."""
    return float(bdtrc(int(is_batch.sum()) - 1, len(is_batch), share))
