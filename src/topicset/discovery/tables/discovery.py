"""From a table to groups: survey the majority's populations, search against them, and judge what is found."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from operator import getitem
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.core.shards import sharded
from topicset.discovery.groups import MAX_LEADS
from topicset.discovery.search.groups import MAX_SHARE, Found, admit, largest_minority, p_value_of
from topicset.discovery.search.spread import Spread, map_randomly
from topicset.discovery.search.subsets import Likely, Quota, quotas
from topicset.discovery.tables.populations import (
    MIN_MEMBERS,
    add_populations,
    fit_mixture,
    has_gap,
    log_mixture,
    log_odds,
    memberships,
    reweigh,
    settle,
)
from topicset.discovery.tables.samples import SAMPLE, distinct_rows, in_turns, leading, outline, shell_size, thin
from topicset.discovery.tables.search import search
from topicset.discovery.tables.seeds import NEIGHBOURS
from topicset.discovery.tables.significance import evidence, novelty, relief
from topicset.discovery.tables.space import Space, covariance, fit_space
from topicset.discovery.tables.student import (
    BACKGROUND_TAILS,
    GROUP_TAIL,
    Component,
    Sample,
    fit_component,
    mahalanobis,
)
from topicset.errors import InputError

FEWEST_ROWS = MIN_MEMBERS / MAX_SHARE

_OUTLINE = 50_000  # rows that the space is fitted on
_FINALISTS = 10  # from each search
_AMPLE = 150  # members, beyond which size no longer raises a group's rank


class _Survey(NamedTuple):
    sample: Doubles  # of the table
    known: Spread[Doubles] | None  # the reference's rows
    shape: Doubles
    populations: list[Component]
    largest: float  # share that a group may have


class Verdict(NamedTuple):
    score: float
    p_value: float
    group: Component
    background: list[Component]


def find_groups(table: Spread[Doubles], reference: Spread[Doubles] | None, alpha: float, run: Run) -> list[Found]:
    """Disjoint groups with a p-value within `alpha`, best first, then a few that fall short."""
    if (judged := candidates(table, reference, 1.0, run)) is None:
        return []
    groups, rows = list[Found](), table.map(judged[0].__call__)
    unproven: list[Found] = []
    for score, p_value, group, background in judged[1]:
        if p_value > alpha and len(unproven) == MAX_LEADS:
            continue
        members = Likely.united(rows.ask(_likely, group, background, quotas(rows, whole=True))).cut()[0].rows
        members = members[np.argsort(rows.at(_distances, members, group), kind="stable")]
        if p_value <= alpha:
            groups = admit(groups, Found(members, score, p_value), MIN_MEMBERS, partial(_are_apart, rows))
        else:
            unproven = admit(unproven, Found(members, score, p_value), MIN_MEMBERS)
    return groups + unproven


def candidates(
    table: Spread[Doubles], reference: Spread[Doubles] | None, beta: float, run: Run
) -> tuple[Space, list[Verdict]] | None:
    """Every finalist, best first, and the space that they are in. None if there are too few rows."""
    rows = distinct_rows(table, run)
    if rows.n_rows < FEWEST_ROWS:
        return None
    known = reference and distinct_rows(reference, run)
    if known and known.n_rows <= NEIGHBOURS:
        raise InputError(f"The reference needs more than {NEIGHBOURS} different rows.")
    space, shape = _common_space([rows, known] if known else [rows], run)
    rows = rows.holding(map_randomly(rows.shards, _blurred, run, space))
    known = known and known.holding(map_randomly(known.shards, _blurred, run, space))
    survey, searches = _survey(rows, known, shape, beta, run)
    least = MIN_MEMBERS / rows.n_rows
    sizeable = ([one for one in found if least <= one.share <= survey.largest] for found in searches)
    finalists = [group for found in sizeable for group in found[:_FINALISTS]]
    verdicts = filter(None, rows.side_by_side(partial(_judge, survey), finalists, run))
    return space, sorted(verdicts, key=lambda verdict: -verdict.score)


def _are_apart(rows: Spread[Doubles], *sides: Integers) -> bool:
    stride = 1 + sum(map(len, sides)) // SAMPLE
    return has_gap(*(rows.at(getitem, side[::stride]) for side in sides))


def _common_space(tables: list[Spread[Doubles]], run: Run) -> tuple[Space, Doubles]:
    """Also returns the covariance of the rows in it."""
    share = _OUTLINE / sum(table.n_rows for table in tables)
    sample = np.vstack([outline(table, math.ceil(share * table.n_rows)) for table in tables])
    space = fit_space(sample, run.random)
    return space, covariance(space.blurred(sample, copy.deepcopy(run.random)))


def _survey(
    rows: Spread[Doubles], known: Spread[Doubles] | None, shape: Doubles, beta: float, run: Run
) -> tuple[_Survey, Sequence[list[Component]]]:
    """Search against one population and then, if that shows a mixed majority, against the mixture.

    With a reference, this finds its populations, and one more search finds what the rows have beyond them.
    """
    sample = leading(known or rows, SAMPLE)
    surveyed = Spread.of(sharded(sample)) if known else rows
    populations, searches = [fit_component(sample, np.ones(len(sample)), shape, BACKGROUND_TAILS)], []
    for _ in range(2):
        searches.append(search(surveyed, populations, shape, beta, run))
        populations = add_populations(sample, populations, searches[-1], shape)
        if len(populations) == 1:
            break
    if not known:
        largest = largest_minority([population.share for population in populations])
        return _Survey(sample, known, shape, populations, largest), [populations, *searches]
    populations = reweigh(sample := leading(rows, SAMPLE), populations)
    return _Survey(sample, known, shape, populations, 0.5), [search(rows, populations, shape, beta, run)]


def _judge(survey: _Survey, rows: Spread[Doubles], group: Component) -> Verdict | None:
    sample, known, shape, null, largest = survey
    rest = null
    if not known:  # its rivals are the populations at least twice its size
        rivals = [population for population in null if population.share >= 2 * group.share] or null[:1]
        null = fit_mixture(sample, memberships(sample, rivals), shape)
        group, rest = _polish(rows, group, null, shape)
    likely = Likely.united(rows.ask(_likely, group, rest, quotas(rows)))
    inside = likely.above(0)
    if len(inside.rows) < MIN_MEMBERS or inside.size > largest * rows.n_rows:
        return None
    members, n_sampled = rows.at(getitem, in_turns(rows, inside.rows)), rows.n_rows // inside.stride
    saved = evidence(members, null, n_sampled, shape)
    if known:
        n_inside, known_inside = (sum(table.ask(_count_inside, group, rest)) for table in (rows, known))
        p_value = max(p_value_of(saved), novelty(n_inside, rows.n_rows, known_inside, known.n_rows))
    else:
        p_value = p_value_of(saved + relief(sample[_odds(sample, group, rest) <= 0], null, shape))
    return Verdict(float(likely.odds[likely.odds > 0].mean() * min(inside.size, _AMPLE)), p_value, group, rest)


def _polish(
    rows: Spread[Doubles], group: Component, mixture: list[Component], shape: Doubles
) -> tuple[Component, list[Component]]:
    """Give the group heavy tails and refit it with the background, which then stops stretching to cover it."""
    near, weights = map(np.concatenate, zip(*rows.ask(_around, group, shell_size(rows.shards)), strict=True))
    posteriors = expit(_odds(near, group, mixture))
    start = np.vstack([posteriors, (1 - posteriors) * memberships(near, mixture)])
    group, *rest = settle(Sample(near, weights, shape), [group._replace(tail=GROUP_TAIL), *mixture], start)
    total = math.fsum(population.share for population in rest)
    return group, [population._replace(share=population.share / total) for population in rest]


def _blurred(rows: Doubles, space: Space, run: Run) -> Doubles:
    return space.blurred(rows, run.random)


def _around(rows: Doubles, group: Component, shell: int) -> tuple[Doubles, Doubles]:
    near, weights = thin(mahalanobis(rows, group), shell)
    return rows[near], weights


def _odds(rows: Doubles, group: Component, background: list[Component]) -> Doubles:
    return log_odds(rows, group, log_mixture(rows, background))


def _likely(rows: Doubles, group: Component, background: list[Component], quota: Quota) -> Likely:
    return Likely.of(_odds(rows, group, background), quota)


def _count_inside(rows: Doubles, group: Component, background: list[Component]) -> int:
    return int(np.count_nonzero(_odds(rows, group, background) > 0))


def _distances(rows: Doubles, chosen: Integers, group: Component) -> Doubles:
    return mahalanobis(rows[chosen], group)
