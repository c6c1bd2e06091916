"""Run the solver for a number of rounds, or until the duality gap is small.

A round is one epoch of coordinate descent on each shard. The weights of several shards are then merged.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.shards import Shards
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.averaging import Averager, with_weights
from topicset.tagging.methods.mml.solver import DualProblem, DualState, sweep

_SETTLED = 0.3  # of a document's even share of the allowed gap; below it, the document rests until the next check
_CHECK_EVERY = 10  # rounds, at the least

Primal = tuple[Weights, Floats]  # and the biases


class Convergence(NamedTuple):
    """How far the solver got."""

    rounds: int
    objective: float  # the dual's, eq. 7
    gap: float  # primal minus dual, as a share of the primal
    converged: bool


class Stop(NamedTuple):
    """When the solver stops."""

    tolerance: float  # of the gap, checked on every document. 0 asks for exactly `max_rounds`, and no check
    max_rounds: int


def solve(
    problems: Shards[DualProblem],
    states: Shards[DualState],
    damping: Floats,
    stop: Stop,
    random: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[Primal, Convergence]:
    """The problems' gains and self-similarities must include each feature's `damping`. Overwrites `states`."""
    tolerance, max_rounds = stop
    several = len(problems) > 1
    averager = Averager(states, damping) if several else None
    merged = None
    rounds = 0
    while True:
        rounds += 1
        randoms = Shards[np.random.Generator](random.spawn(len(problems)) if several else [random])
        resting = -1.0 if rounds == 1 else _SETTLED * tolerance
        states = states.update(_learn, problems, merged, randoms, resting)
        merged = averager and averager.merge(states)
        # An epoch notes each document's gap as it gets there, which tells when a real check is worth its time.
        due = rounds % _CHECK_EVERY == 0 or rounds == max_rounds
        if tolerance and (due or _gap(states.total(_terms, problems)) <= tolerance):
            states = states.map(_checked, problems, merged)
        terms = states.total(_terms, problems)
        gap = _gap(terms)
        if gap <= tolerance or rounds == max_rounds:
            [primal] = states.only(0).gather(_primal, merged)
            return primal, Convergence(rounds, float(terms[0] + terms[2]), gap, gap <= tolerance)
        progress(max(0.0, math.log(gap) / math.log(tolerance)) if 0 < tolerance < 1 else rounds / max_rounds)


def _documents(problem: DualProblem) -> Integers:
    return np.flatnonzero((problem.costs > 0) & (problem.self_similarity > 0))


def _learn(
    state: DualState, problem: DualProblem, merged: Floats | None, random: np.random.Generator, resting: float
) -> DualState:
    """Documents whose gap is at most `resting` times their even share of the objective are passed over."""
    state = with_weights(state, merged)
    documents = _documents(problem)
    if resting >= 0 and len(documents):
        share = (state.duals + state.gaps)[documents].mean()
        documents = documents[state.gaps[documents] > resting * share]
    sweep(problem, state, random.permutation(documents), learn=True)
    return state


def _primal(state: DualState, merged: Floats | None) -> Primal:
    state = with_weights(state, merged)
    return state.weights, state.biases


def _checked(state: DualState, problem: DualProblem, merged: Floats | None) -> DualState:
    state = with_weights(state, merged)._replace(duals=state.duals.copy(), gaps=state.gaps.copy())
    sweep(problem, state, _documents(problem), learn=False)
    return state


def _terms(state: DualState, problem: DualProblem) -> Doubles:
    """The dual objective, the gap, and the loss of documents with no features, whose slacks are all 1."""
    blank = problem.costs[problem.self_similarity <= 0].sum() * len(problem.removal_weights)
    return np.array([state.duals.sum(), state.gaps.sum(), blank])


def _gap(terms: Doubles) -> float:
    return float(terms[1] / (terms[0] + terms[1])) if terms[1] else 0.0
