"""What the searches of numbers and of words have in common."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln

from topicset.core.rows import Doubles, Integers

MAX_GROUPS = 10
MAX_SHARE = 0.25  # of the rows; more is no minority
UNLIKELY = 0.01  # of the highest posterior; a row with less is never a member


class Found(NamedTuple):
    members: Integers  # best fit first
    score: float
    p_value: float


def best_first(scores: NDArray[Any], count: int) -> Integers:
    chosen = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def best_cut(posteriors: Doubles, fits: Doubles | None = None, mass: float | None = None) -> Integers:
    """The rows, best fit first, whose expected F1 is highest. Eq. 6's own cut misses too many where groups overlap.

    `mass` is the sum of all posteriors, if unlikely rows were left out.
    """
    order = np.flatnonzero(posteriors >= UNLIKELY * posteriors.max(initial=0))
    order = order[np.argsort(-(posteriors if fits is None else fits)[order], kind="stable")]
    expected = posteriors[order].cumsum() / (np.arange(1, len(order) + 1) + (mass or posteriors.sum()))
    return order[: expected.argmax() + 1] if len(order) else order


def largest_minority(shares: list[float]) -> float:
    """A minority is under two thirds the size of the population that a typical row is in."""
    return min(MAX_SHARE, 2 / 3 * sum(share**2 for share in shares))


def naming_cost(n_members: int, n_rows: int) -> float:
    """The nats it takes to say how many rows a group has, and which."""
    return -float(betaln(n_members + 1, n_rows - n_members + 1))


def p_value_of(evidence: float) -> float:
    """For the log of a likelihood ratio, or of a gambler's winnings, whose mean is at most 1 when there is no group.

    By Markov's inequality it then exceeds log k with probability at most 1 / k, however hard the search looked.
    """
    return math.exp(min(0.0, -evidence))


def admit(
    groups: list[Found], new: Found, least: int, are_apart: Callable[[Integers, Integers], bool] | None = None
) -> list[Found]:
    """Append a group unless it mostly repeats better ones.

    It takes its rows from a group four times its size, and from one whose other rows are apart from its own.
    """
    members = new.members
    for group in groups:
        if len(group.members) >= 4 * len(new.members):
            continue
        shared = np.isin(members, group.members)
        if are_apart and shared.sum() > len(new.members) / 2:
            rest = np.setdiff1d(group.members, new.members)
            if len(rest) >= least and are_apart(new.members, rest):
                continue
        members = members[~shared]
    if len(members) < max(least, len(new.members) / 2) or len(groups) == MAX_GROUPS:
        return groups
    others = [group._replace(members=group.members[~np.isin(group.members, members)]) for group in groups]
    return [*others, new._replace(members=members)]
