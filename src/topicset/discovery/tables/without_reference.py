"""The four sources of candidates in a table with no reference. Each gives its best first."""

import math
from functools import partial

import numpy as np
from scipy.special import expit

from topicset.core.rows import Integers
from topicset.discovery.tables.candidates import Found, Observed, TestedRegion, known_p_value
from topicset.discovery.tables.clusters import members_of
from topicset.discovery.tables.evidence import Members, Population, counted
from topicset.discovery.tables.gaps import Tail, beyond_gaps
from topicset.discovery.tables.populations import Background
from topicset.discovery.tables.rules import Conditions, surprising_rules
from topicset.discovery.tables.seeds import crowded_neighbourhoods, distinct, outlying_branches
from topicset.discovery.tables.settings import AMPLE_SHARE, MAX_SHARE, MIN_MEMBERS, N_SEEDS, SEARCHED
from topicset.discovery.tables.survey import Survey

TURNS = "beyond", "among", "rules", "among", "gaps", "rules", "beyond"  # the order in which sources give a group
RELATIVE_TO = (
    "the table's main populations, each with its own margins and correlations, no gap in a column's tail, and "
    "categories that are independent of the rest"
)


def sources(survey: Survey, tails: list[Tail], counts: Integers) -> dict[str, list[TestedRegion]]:
    """The candidates of each source. `counts` are the whole table's for these tails."""
    beyond, among = _clusters(survey, survey.background) if survey.background else ([], [])
    return {"beyond": beyond, "among": among, "rules": _rules(survey), "gaps": _gaps(survey, tails, counts)}


def minorities(survey: Survey, found: list[Found]) -> list[Found]:
    """The candidates that are small enough."""
    largest = survey.background.largest_minority if survey.background else MAX_SHARE
    return [one for one in found if len(one.members) <= largest * survey.n_rows]


def _clusters(survey: Survey, background: Background) -> tuple[list[TestedRegion], list[TestedRegion]]:
    """The clusters beyond the majority, and those among it.

    The first are outlying branches. They get one step of EM, as more would draw them into the majority. The second
    are wherever EM settles, ranked by what their members gain in eq. 6, up to an ample number of them.
    """
    cells, weights, refiner = survey.refiner(background)
    branches = outlying_branches(cells.points[: min(SEARCHED, survey.sample.n_rows)])
    beyond = [next(refiner.steps(branch))[0] for branch in branches]
    settled = []
    for seed in crowded_neighbourhoods(cells.points, refiner.background, weights, survey.random):
        *_, (cluster, log_odds) = refiner.steps(seed)
        members = members_of(log_odds)
        share = cluster.student.share
        if len(members) >= MIN_MEMBERS and share <= background.largest_minority:
            mean_log_ratio = log_odds[members].mean() - math.log(share)
            settled.append((mean_log_ratio * min(share, AMPLE_SHARE), cluster, members))
    settled.sort(key=lambda entry: -entry[0])
    among = [settled[place][1] for place in distinct([members for _, _, members in settled], len(settled))]
    test = _ClusterTest(survey, background)
    return [TestedRegion(cluster, test) for cluster in beyond], [TestedRegion(cluster, test) for cluster in among]


class _ClusterTest:
    """Once the better groups are set aside, a cluster must stand out from the table and from its nearest population."""

    def __init__(self, survey: Survey, background: Background) -> None:
        self.survey = survey
        self.background = background
        self.nearest = background.nearest(survey.sample.points)
        self.populations = dict[tuple[int | None, int], Population]()

    def __call__(self, found: Observed) -> float:
        sample = self.survey.sample
        thinned = found.likely.thinned()
        read = found.read.at(thinned.positions)
        posteriors = expit(thinned.log_odds)
        weight = self.survey.n_rows / sample.n_rows * read.n_rows / len(found.likely.positions)
        is_free = ~np.isin(read.positions, found.taken)
        members = Members(found.likely.positions, read.take(is_free), posteriors[is_free], weight)
        nearest = int(np.bincount(self.background.nearest(read.points), posteriors).argmax())
        is_left = ~np.isin(sample.positions, found.taken)
        worst = 0.0
        for population in (None, nearest) if len(self.background.populations) > 1 else (None,):
            rows = is_left if population is None else is_left & (self.nearest == population)
            if worst >= 1 or rows.sum() < 2 * MIN_MEMBERS:
                return 1.0
            if (key := (population, len(found.taken))) not in self.populations:
                self.populations[key] = Population(sample.take(rows), self.survey.random)
            worst = max(worst, self.populations[key].p_value(members))
        return worst


def _rules(survey: Survey) -> list[TestedRegion]:
    """The conjunctions that are met far more often than by chance."""
    if all(binning.is_ordered for binning in survey.binnings):
        return []
    found = list(surprising_rules(Conditions(survey.binnings, survey.sample)))
    best = [found[place] for place in distinct([rows for _, rows, _ in found])]
    return [TestedRegion(rule, partial(known_p_value, p_value), may_be_nested=True) for rule, _, p_value in best]


def _gaps(survey: Survey, tails: list[Tail], counts: Integers) -> list[TestedRegion]:
    """The ranges that a gap parts from the rest of their column."""

    def p_value(of_counts: float, found: Observed) -> float:
        others = survey.sample.take(~np.isin(survey.sample.positions, found.likely.positions))
        are_copies = counted(found.read.at(found.likely.positions), others).mean() < 0.5
        return 1.0 if are_copies else of_counts

    ranked = sorted(beyond_gaps(tails, counts, survey.sample), key=lambda found: found[1])
    return [TestedRegion(band, partial(p_value, of_counts)) for band, of_counts in ranked[:N_SEEDS]]
