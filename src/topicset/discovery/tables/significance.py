"""How surprising a group is, given that a search picked it."""

import math

import numpy as np
from scipy.special import bdtrc

from topicset.core.rows import Doubles
from topicset.discovery.search.groups import naming_cost
from topicset.discovery.tables.populations import fit_mixture, log_mixture, memberships
from topicset.discovery.tables.student import GROUP_TAIL, Component, fit_component, log_density, scatter_of

_OWN_SHAPE, _GIVEN_SHAPE = (GROUP_TAIL, 1.0), (30.0, 30.0)  # a group's tail and stiffness
_MISFIT = 1.0  # nats by which a fitted background may understate the density at a member
_DRIFT = 4  # a known population may grow this much without being new


def evidence(members: Doubles, mixture: list[Component], count: int, shape: Doubles) -> float:
    """Nats saved by naming the members among `count` rows, then predicting each from the earlier ones alone.

    This is one term of a likelihood ratio averaged over every subset of rows, whose mean under the background is 1.
    That is exact for a known background, and approximate for a fitted one.
    """
    models = [(shape, *_OWN_SHAPE), (shape, *_GIVEN_SHAPE)]
    if len(mixture) > 1:  # or it may be shaped like the population that it lies beside
        models.append((scatter_of(mixture[memberships(members, mixture).sum(axis=1).argmax()]), *_GIVEN_SHAPE))
    background, saved, seen = log_mixture(members, mixture) + _MISFIT, np.zeros(len(models)), 2
    while seen < len(members):
        ahead = seen + seen // 4 + 1
        for at, (like, tail, stiffness) in enumerate(models):
            group = fit_component(members[:seen], np.ones(seen), like, (tail,), stiffness)
            group = group._replace(whitener=group.whitener / math.sqrt(1 + 2 / (seen - 1)))  # a fit to few is unsure
            saved[at] += (log_density(members[seen:ahead], group) - background[seen:ahead]).sum()
        seen = ahead
    return float(saved.max() - math.log(len(models)) - naming_cost(len(members), count))


def relief(others: Doubles, mixture: list[Component], shape: Doubles) -> float:
    """Nats saved on the rows outside a group when the background is refitted to them alone."""
    refitted = fit_mixture(others, memberships(others, mixture), shape)
    return (log_mixture(others, refitted) - log_mixture(others, mixture)).sum()


def novelty(inside: int, n_rows: int, known_inside: int, n_known: int) -> float:
    """P-value for the group's region being fuller in the table than in the reference, whatever the model missed."""
    if inside / n_rows < _DRIFT * known_inside / n_known:
        return 1.0
    return bdtrc(inside - 1, inside + known_inside, n_rows / (n_rows + n_known))
