"""Regions of a table that may hold a group, and the choice among them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from topicset.core.rows import Doubles, Integers
from topicset.discovery.groups import MAX_GROUPS, MAX_LEADS
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.clusters import Cluster, members_of
from topicset.discovery.tables.families.binning import Conjunction
from topicset.discovery.tables.populations import Background
from topicset.discovery.tables.settings import MEMBERS_READ, MIN_MEMBERS, N_TESTS, UNLIKELY

Region = Cluster | Conjunction

_CERTAIN = 30.0  # the log odds of a row that meets a rule


class LikelyRows(NamedTuple):
    """The rows that may be members of a group, in the table's order."""

    positions: Integers
    log_odds: Doubles

    @classmethod
    def joined(cls, parts: Sequence["LikelyRows"]) -> "LikelyRows":
        positions, log_odds = map(np.concatenate, zip(*parts, strict=True))
        order = positions.argsort(kind="stable")
        return cls(positions[order], log_odds[order])

    def members(self) -> Integers:
        """The positions of the members, best fit first."""
        return self.positions[members_of(self.log_odds)]

    def thinned(self) -> "LikelyRows":
        """An evenly spaced sample of at most `MEMBERS_READ` rows."""
        stride = 1 + len(self.positions) // MEMBERS_READ
        return LikelyRows(self.positions[::stride], self.log_odds[::stride])


class Observed(NamedTuple):
    """What the pass over the whole table gives a candidate's test."""

    likely: LikelyRows
    read: TypedRows  # holds its `thinned` rows
    taken: Integers  # the members of better groups


class TestedRegion(NamedTuple):
    """A region, and the test that gives its p-value."""

    region: Region
    p_value: Callable[[Observed], float]
    may_be_nested: bool = False  # whether it takes its rows from a much larger group


def known_p_value(p_value: float, found: Observed) -> float:
    """The test of a candidate whose source has already made it."""
    return p_value


class Found(NamedTuple):
    """A candidate, with its rows in the whole table."""

    candidate: TestedRegion
    likely: LikelyRows
    members: Integers


class Chosen(NamedTuple):
    """A group or a lead, not yet described."""

    region: Region
    members: Integers
    p_value: float


def likely_rows(cells: TypedRows, regions: list[Region], background: Background | None) -> list[LikelyRows]:
    """Each region's rows among these."""
    log_densities = background.log_density(cells.points) if background else np.empty(0)
    found = []
    for region in regions:
        if isinstance(region, Cluster):
            log_odds = region.log_odds(cells, log_densities)
        else:
            log_odds = np.where(region.matches(cells), _CERTAIN, -_CERTAIN)
        is_likely = log_odds > logit(UNLIKELY)
        found.append(LikelyRows(cells.positions[is_likely], log_odds[is_likely]))
    return found


def choose(
    queues: dict[str, list[Found]], turns: Sequence[str], read: TypedRows, alpha: float
) -> tuple[list[Chosen], list[Chosen]]:
    """At each turn, take that queue's next candidate that is within `alpha` and is no repeat of an earlier group.

    Returns the groups, and as leads the best of the other candidates. No two share a row.
    """
    groups = list[Chosen]()
    unproven = list[tuple[int, Chosen]]()
    remaining = {source: enumerate(queue) for source, queue in queues.items()}
    for turn in [*turns] * MAX_GROUPS:
        for place, (candidate, likely, members) in remaining[turn] if len(groups) < MAX_GROUPS else ():
            is_rival = [not candidate.may_be_nested or len(group.members) < 4 * len(members) for group in groups]
            free = _free(members, compress(groups, is_rival))
            if not len(free):
                continue
            taken = np.concatenate([free[:0], *(group.members for group in groups)])
            p_value = N_TESTS * candidate.p_value(Observed(likely, read, taken))
            chosen = Chosen(candidate.region, free, min(p_value, 1.0))
            if chosen.p_value <= alpha:
                groups = [group._replace(members=group.members[~np.isin(group.members, free)]) for group in groups]
                groups.append(chosen)
                break
            unproven.append((place, chosen))
    groups = [group for group in groups if len(group.members) >= MIN_MEMBERS]
    leads = list[Chosen]()
    for _, chosen in sorted(unproven, key=lambda entry: (entry[1].p_value, entry[0])):
        if len(leads) < MAX_LEADS and len(free := _free(chosen.members, groups + leads)):
            leads.append(chosen._replace(members=free))
    return groups, leads


def _free(members: Integers, earlier: Iterable[Chosen]) -> Integers:
    """The members that no earlier group has; none if too few are left."""
    free = members
    for group in earlier:
        free = free[~np.isin(free, group.members)]
    return free if len(free) >= max(MIN_MEMBERS, len(members) / 2) else free[:0]
