"""Where candidates come from, with a reference and without. Each source gives a queue of them, best first."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, expit, rel_entr

from topicset.core.rows import Doubles, Integers
from topicset.discovery.tables.candidates import Candidate, Entry, Likely, Pass
from topicset.discovery.tables.cells import Cells
from topicset.discovery.tables.clusters import Cluster, Refiner, best_cut
from topicset.discovery.tables.evidence import Members, Population, counted
from topicset.discovery.tables.families.binning import Binning
from topicset.discovery.tables.families.numbers import Ranges
from topicset.discovery.tables.gaps import Tail, beyond_gaps
from topicset.discovery.tables.populations import Background
from topicset.discovery.tables.rules import Conditions, Mask, new_rules, surprising_rules
from topicset.discovery.tables.seeds import all_branches, crowded_neighbourhoods, distinct, outlying_branches
from topicset.discovery.tables.settings import AMPLE_SHARE, ENRICHMENT, MAX_SHARE, MIN_MEMBERS, N_SEEDS, SEARCHED

N_TESTS = 3  # kinds of test that one search makes. Each p-value is multiplied by this


class Survey(NamedTuple):
    """What a search sees of a table. With a reference, the two are one table, with the batch's rows first."""

    n_rows: int
    n_batch: int
    sample: Cells  # in random order
    nominees: Cells  # likewise
    binnings: list[Binning]
    background: Background | None  # None if there are no numbers
    random: np.random.Generator

    def refiner(self, background: Background) -> tuple[Cells, Doubles, Refiner]:
        """The rows that clusters are sought in, with the sample's first; their weights; and their refiner."""
        first = self.sample.take(slice(SEARCHED))
        cells = Cells.joined([first, self.nominees.take(~np.isin(self.nominees.positions, first.positions))])
        is_nominee = np.isin(cells.positions, self.nominees.positions)
        weights = np.where(is_nominee, 1, (self.n_rows - is_nominee.sum()) / (~is_nominee).sum())
        others = [binning for binning in self.binnings if not isinstance(binning, Ranges)]
        return cells, weights, Refiner(cells, weights, background.log_density(cells.points), others)

    def queue(self, found: list[tuple[Candidate, Likely]]) -> list[Entry]:
        """The candidates that are minorities; or with a reference those that are new, the newest first."""
        entries = [(candidate, likely, likely.members()) for candidate, likely in found]
        if self.n_batch == self.n_rows:
            largest = self.background.largest_minority if self.background else MAX_SHARE
            return [entry for entry in entries if len(entry[2]) <= largest * self.n_rows]
        novelties = [novelty(members < self.n_batch, self.n_batch / self.n_rows) for _, _, members in entries]
        ranked = [entries[place] for place in np.argsort(novelties, kind="stable")[::-1] if novelties[place]]
        return [(candidate, likely, members[members < self.n_batch]) for candidate, likely, members in ranked]


def clusters(survey: Survey) -> tuple[list[Candidate], list[Candidate]]:
    """Without a reference: the clusters beyond the majority, and those among it.

    The first are outlying branches. They get one step of EM, as more would draw them into the majority. The second
    are wherever EM settles, ranked by what their members gain in eq. 6, up to an ample number of them.
    """
    if not (background := survey.background):
        return [], []
    cells, weights, refiner = survey.refiner(background)
    branches = outlying_branches(cells.points[: min(SEARCHED, survey.sample.n_rows)])
    beyond = [next(refiner.steps(branch))[0] for branch in branches]
    settled = []
    for seed in crowded_neighbourhoods(cells.points, refiner.background, weights, survey.random):
        *_, (cluster, log_odds) = refiner.steps(seed)
        members = best_cut(log_odds)
        share = cluster.student.share
        if len(members) >= MIN_MEMBERS and share <= background.largest_minority:
            mean_log_ratio = log_odds[members].mean() - math.log(share)
            settled.append((mean_log_ratio * min(share, AMPLE_SHARE), cluster, members))
    settled.sort(key=lambda entry: -entry[0])
    among = [settled[place][1] for place in distinct([members for _, _, members in settled], len(settled))]

    hosts = background.nearest(survey.sample.points)
    populations = dict[tuple[int, int], Population]()

    def p_value(found: Pass) -> float:
        """Without the better groups, it must stand out from the table, and from the population that it is nearest."""
        thinned = found.likely.thinned()
        read = found.read.at(thinned.positions)
        weight = survey.n_rows / survey.sample.n_rows * read.n_rows / len(found.likely.positions)
        is_free = ~np.isin(read.positions, found.taken)
        members = Members(found.likely.positions, read.take(is_free), expit(thinned.log_odds[is_free]), weight)
        nearest = int(np.bincount(background.nearest(read.points), expit(thinned.log_odds)).argmax())
        worst = 0.0
        for host in [-1, nearest][: len(background.populations)]:
            if (key := (host, len(found.taken))) not in populations:
                rows = ((hosts == host) | (host < 0)) & ~np.isin(survey.sample.positions, found.taken)
                if rows.sum() < 2 * MIN_MEMBERS:
                    return 1.0
                populations[key] = Population(survey.sample.take(rows), survey.random)
            worst = max(worst, populations[key].p_value(members))
        return N_TESTS * worst

    return [Candidate(cluster, p_value) for cluster in beyond], [Candidate(cluster, p_value) for cluster in among]


def rules(survey: Survey) -> list[Candidate]:
    """Without a reference: the conjunctions that are met far more often than by chance."""
    if all(binning.is_ordered for binning in survey.binnings):
        return []
    found = list(surprising_rules(Conditions(survey.binnings, survey.sample)))
    best = [found[place] for place in distinct([rows for _, rows, _ in found])]
    return [Candidate(rule, partial(_known_p_value, p_value), may_be_nested=True) for rule, _, p_value in best]


def gaps(survey: Survey, tails: list[Tail], counts: Integers) -> list[Candidate]:
    """Without a reference: the ranges that a gap parts from the rest of their column."""

    def p_value(of_counts: float, found: Pass) -> float:
        others = survey.sample.take(~np.isin(survey.sample.positions, found.likely.positions))
        are_copies = counted(found.read.at(found.likely.positions), others).mean() < 0.5
        return 1.0 if are_copies else N_TESTS * of_counts

    ranked = sorted(beyond_gaps(tails, counts, survey.sample), key=lambda found: found[1])
    return [Candidate(band, partial(p_value, of_counts)) for band, of_counts in ranked[:N_SEEDS]]


def _known_p_value(p_value: float, found: Pass) -> float:
    """The test of a candidate whose source has already made it."""
    return N_TESTS * p_value


def new_regions(survey: Survey) -> list[Candidate]:
    """With a reference: the conjunctions and clusters that are much fuller in the batch.

    Both come from lists that are drawn up blind to the rows' sides, so Bonferroni's bound holds for the best of them.
    """
    cells = Cells.joined([survey.sample, survey.nominees])
    proposed = list(new_rules(Conditions(survey.binnings, cells), cells.positions < survey.n_batch))

    def rule_p_value(cost: float, found: Pass) -> float:
        is_batch = found.likely.positions < survey.n_batch
        return N_TESTS * math.exp(cost) * _side_p_value(is_batch, survey.n_batch / survey.n_rows)

    best = [proposed[place] for place in distinct([rows for _, rows, _ in proposed])]
    candidates = [Candidate(rule, partial(rule_p_value, cost)) for rule, _, cost in best]
    if survey.background:
        searched, _, refiner = survey.refiner(survey.background)
        for part in survey.sample.take(slice(SEARCHED)), survey.nominees:
            for positions, p_value in _one_sided_branches(part, survey.n_batch):
                seed = np.flatnonzero(np.isin(searched.positions, positions))
                cluster = _newest_step(refiner, seed, searched.positions < survey.n_batch)
                candidates.append(Candidate(cluster, partial(_known_p_value, p_value)))
    return candidates


def novelty(is_batch: Mask, share: float) -> float:
    """The log likelihood ratio for a region's sides, or 0 unless it is `ENRICHMENT` times as full in the batch."""
    counts = np.array([is_batch.sum(), len(is_batch) - is_batch.sum()])
    expected = len(is_batch) * np.array([share, 1 - share])
    is_enriched = counts[0] * expected[1] >= ENRICHMENT * counts[1] * expected[0]
    return float(rel_entr(counts, expected).sum()) if is_enriched else 0.0


def _one_sided_branches(cells: Cells, n_batch: int) -> list[tuple[Integers, float]]:
    """The positions of the batch's rows in the branches that hold most of them, with each branch's p-value."""
    if cells.n_rows < 2 * MIN_MEMBERS:
        return []
    is_batch = cells.positions < n_batch
    share = float(is_batch.mean())
    branches = all_branches(cells.points)
    ranked = sorted(branches, key=lambda rows: -novelty(is_batch[rows], share))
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
        (novelty(is_batch[log_odds + offset > 0], share), cluster._replace(offset=offset))
        for cluster, log_odds in refiner.steps(seed)
        for offset in (0, 1, 2, 4)
    ]
    return max(options, key=lambda option: option[0])[1]


def _side_p_value(is_batch: Mask, share: float) -> float:
    """The chance that so many of a region's rows are the batch's, if each is with the probability `share`."""
    return float(bdtrc(int(is_batch.sum()) - 1, len(is_batch), share))
