"""The local search: refit the group, let every row join or leave by eq. 6, and repeat until few move."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.discovery.discover import discover
from topicset.discovery.ranking import best_cut

_MAX_ROUNDS = 40
_SETTLED = 0.003  # of the group's size: the change in memberships at which it has stopped moving
_MIN_SIZE = 3
_MAX_SHARE = 1 / 3  # of the rows; more is no minority


class Grown(NamedTuple):
    """A group in the soft form of eq. 6, in which a row belongs with the odds M / (N - M) times its ratio ** beta."""

    memberships: Doubles  # each row's probability of being a member
    gain: float  # the log likelihood that the group adds to the background's

    def members(self) -> Integers:
        """The rows, likeliest first, whose expected F1 is highest."""
        return best_cut(self.memberships, self.memberships)


def grow(log_ratios: Callable[[Doubles], Doubles], start: Doubles, n_rows: int, beta: float) -> Grown | None:
    """The group that the memberships in `start` settle into, or None if it dissolves or outgrows a minority.

    `log_ratios` fits a group to memberships, and gives each row's log P(x | group) / P(x | background) under a fit to
    the other rows. It may cover only some of the `n_rows`, if the rest are too far away to join.
    """
    memberships = start
    for _ in range(_MAX_ROUNDS):
        share = memberships.sum() / n_rows
        log_odds = beta * log_ratios(memberships) + logit(share)
        moved = np.abs(expit(log_odds) - memberships).sum()
        memberships = expit(log_odds)
        if not _MIN_SIZE <= memberships.sum() <= _MAX_SHARE * n_rows:
            return None
        if moved < _SETTLED * memberships.sum():
            break
    gain = np.logaddexp(0, log_odds).sum() + n_rows * np.log1p(-share)
    return Grown(memberships, float(gain))


def discovered_starts(data: Any, run: Run) -> list[Doubles]:
    """The groups and then the leads that `discover` finds, each as memberships of 0 or 1."""
    groups = discover(data, n_jobs=run.n_jobs, random_state=int(run.random.integers(2**31)))
    rows = np.arange(data.shape[0])
    return [np.isin(rows, group.members).astype(np.float64) for group in (*groups, *groups.leads)]
