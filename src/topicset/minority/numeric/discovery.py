"""From a table to groups: survey the majority's populations, search against them, and judge what is found."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from topicset.errors import InputError
from topicset.minority.groups import MAX_SHARE, Found, admit, best_cut, largest_minority, p_value_of
from topicset.minority.numeric.populations import (
    MIN_MEMBERS,
    add_populations,
    fit_mixture,
    log_mixture,
    log_odds,
    memberships,
    reweigh,
    settle,
)
from topicset.minority.numeric.search import SAMPLE, search, thin
from topicset.minority.numeric.seeds import NEIGHBOURS
from topicset.minority.numeric.significance import evidence, novelty, relief
from topicset.minority.numeric.space import Space, covariance, distinct_rows, fit_space
from topicset.minority.numeric.student import (
    BACKGROUND_TAILS,
    GROUP_TAIL,
    Component,
    Sample,
    fit_component,
    mahalanobis,
)
from topicset.rows import Doubles
from topicset.run import Run
from topicset.threads import thread_map

FEWEST_ROWS = MIN_MEMBERS / MAX_SHARE

_FINALISTS = 10  # from each search
_AMPLE = 150  # members, beyond which size no longer raises a group's rank
_MISFIT = 1.0  # nats by which a fitted background may understate the density at a member


class _Survey(NamedTuple):
    rows: Doubles
    known: Doubles  # the reference's rows; none without one
    shape: Doubles
    populations: list[Component]
    largest: float  # share that a group may have


class Verdict(NamedTuple):
    score: float
    p_value: float
    group: Component
    background: list[Component]


def find_groups(table: Doubles, reference: Doubles | None, alpha: float, run: Run) -> list[Found]:
    """Disjoint groups with a p-value within `alpha`, best first. Both tables must be finite."""
    if (judged := candidates(table, reference, 1.0, run)) is None:
        return []
    groups, rows = list[Found](), judged[0](table)
    for score, p_value, group, background in judged[1]:
        if p_value <= alpha:
            members = best_cut(expit(log_odds(rows, group, log_mixture(rows, background))))
            members = members[np.argsort(mahalanobis(rows[members], group), kind="stable")]
            groups = admit(groups, Found(members, score, p_value), MIN_MEMBERS)
    return groups


def candidates(table: Doubles, reference: Doubles | None, beta: float, run: Run) -> tuple[Space, list[Verdict]] | None:
    """Every finalist, best first, and the space that they are in. None if there are too few rows."""
    pooled = distinct_rows(table, run.random)
    n_rows = len(pooled)
    if n_rows < FEWEST_ROWS:
        return None
    if reference is not None:
        pooled = np.vstack([pooled, distinct_rows(reference, run.random)])
        if len(pooled) - n_rows <= NEIGHBOURS:
            raise InputError(f"The reference needs more than {NEIGHBOURS} different rows.")
    space, pooled = fit_space(pooled, run.random)
    survey, searches = _survey(pooled[:n_rows], pooled[n_rows:], covariance(pooled), beta, run)
    sizeable = ([one for one in found if MIN_MEMBERS / n_rows <= one.share <= survey.largest] for found in searches)
    finalists = [group for found in sizeable for group in found[:_FINALISTS]]
    verdicts = filter(None, thread_map(lambda group: _judge(survey, group), finalists, run.n_jobs))
    return space, sorted(verdicts, key=lambda verdict: -verdict.score)


def _survey(
    rows: Doubles, known: Doubles, shape: Doubles, beta: float, run: Run
) -> tuple[_Survey, Sequence[list[Component]]]:
    """Search against one population and then, if that shows a mixed majority, against the mixture.

    With a reference, this finds its populations, and one more search finds what the rows have beyond them.
    """
    surveyed = known[:SAMPLE] if len(known) else rows
    sample = surveyed[:SAMPLE]
    populations, searches = [fit_component(sample, np.ones(len(sample)), shape, BACKGROUND_TAILS)], []
    for _ in range(2):
        searches.append(search(surveyed, log_mixture(surveyed, populations), shape, beta, run))
        populations = add_populations(sample, populations, searches[-1], shape)
        if len(populations) == 1:
            break
    if not len(known):
        largest = largest_minority([population.share for population in populations])
        return _Survey(rows, known, shape, populations, largest), [populations, *searches]
    populations = reweigh(rows[:SAMPLE], populations)
    found = search(rows, log_mixture(rows, populations), shape, beta, run)
    return _Survey(rows, known, shape, populations, 0.5), [found]


def _judge(survey: _Survey, group: Component) -> Verdict | None:
    rows, known, shape, null, largest = survey
    sample, rest = rows[:SAMPLE], null
    if not len(known):  # its rivals are the populations at least twice its size
        rivals = [population for population in null if population.share >= 2 * group.share] or null[:1]
        null = fit_mixture(sample, memberships(sample, rivals), shape)
    background = log_mixture(rows, null)
    if not len(known):
        group, rest = _polish(rows, group, null, background, shape)
    odds = log_odds(rows, group, log_mixture(rows, rest))
    members = rows[inside := odds > 0]
    if not MIN_MEMBERS <= len(members) <= largest * len(rows):
        return None
    saved = evidence(members, background[inside] + _MISFIT, len(rows), shape)
    if len(known):
        p_value = max(p_value_of(saved), novelty(inside, log_odds(known, group, log_mixture(known, rest)) > 0))
    else:
        p_value = p_value_of(saved + relief(sample[~inside[:SAMPLE]], null, shape))
    return Verdict(float(odds[inside].mean() * min(len(members), _AMPLE)), p_value, group, rest)


def _polish(
    rows: Doubles, group: Component, mixture: list[Component], background: Doubles, shape: Doubles
) -> tuple[Component, list[Component]]:
    """Give the group heavy tails and refit it with the background, which then stops stretching to cover it."""
    near, weights = thin(mahalanobis(rows, group))
    posteriors = expit(log_odds(rows[near], group, background[near]))
    start = np.vstack([posteriors, (1 - posteriors) * memberships(rows[near], mixture)])
    group, *rest = settle(Sample(rows[near], weights, shape), [group._replace(tail=GROUP_TAIL), *mixture], start)
    total = math.fsum(population.share for population in rest)
    return group, [population._replace(share=population.share / total) for population in rest]
