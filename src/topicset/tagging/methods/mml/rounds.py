"""Run the solver over shards until the duality gap is small.

This is CoCoA+ (Ma, Smith, Jaggi, Jordan, Richtárik and Takáč, 2015). In a round, each of K shards improves its own
alphas as if the others moved the weights just as it does, which is K times as far as it does alone. The mean of their
weights is then the sum of all their steps. With one shard, a round is one epoch of plain coordinate descent.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.shards import Shards
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.solver import DualProblem, DualState, sweep

_SETTLED = 0.3  # of a document's even share of the allowed gap; below it, the document rests until the next check
_CHECK_EVERY = 10  # epochs on one shard, at the least
_EPOCHS_IN_A_ROUND = 2  # on several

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
    stop: Stop,
    random: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[Primal, Convergence]:
    """The problems' gains and self-similarities must be multiplied by their number. Overwrites `states`."""
    tolerance, max_rounds = stop
    several = len(problems) > 1
    rounds = 0
    while True:
        rounds += 1
        randoms = problems.each(random.spawn(len(problems)) if several else [random])
        resting = -1.0 if rounds == 1 else _SETTLED * tolerance
        states = states.update(_learn, problems, randoms, _EPOCHS_IN_A_ROUND if several else 1, resting)
        primal = states.map(lambda state: (state.weights, state.biases)).merged(_sum)
        if several:
            primal = primal.update(_divided, len(problems))
        # An epoch notes each document's gap as it gets there, which tells when a real check is worth its time.
        due = several or rounds % _CHECK_EVERY == 0 or rounds == max_rounds
        if tolerance and (due or _gap(states.total(_terms, problems)) <= tolerance):
            states = states.map(_checked, problems, primal)
        terms = states.total(_terms, problems)
        gap = _gap(terms)
        if gap <= tolerance or rounds == max_rounds:
            return primal.values()[0], Convergence(rounds, float(terms[0] + terms[2]), gap, gap <= tolerance)
        progress(max(0.0, math.log(gap) / math.log(tolerance)) if 0 < tolerance < 1 else rounds / max_rounds)


def _documents(problem: DualProblem) -> Integers:
    return np.flatnonzero((problem.costs > 0) & (problem.self_similarity > 0))


def _learn(
    state: DualState, problem: DualProblem, random: np.random.Generator, epochs: int, resting: float
) -> DualState:
    """Documents whose gap is at most `resting` times their even share of the objective are passed over."""
    documents = _documents(problem)
    for _ in range(epochs if len(documents) else 0):
        share = (state.duals + state.gaps)[documents].mean()
        active = documents[state.gaps[documents] > resting * share] if resting >= 0 else documents
        sweep(problem, state, random.permutation(active), learn=True)
    return state


def _checked(state: DualState, problem: DualProblem, primal: Primal) -> DualState:
    weights, biases = primal
    state = state._replace(weights=weights, biases=biases, duals=state.duals.copy(), gaps=state.gaps.copy())
    sweep(problem, state, _documents(problem), learn=False)
    return state


def _terms(state: DualState, problem: DualProblem) -> Doubles:
    """The dual objective, the gap, and the loss of documents with no features, whose slacks are all 1."""
    blank = problem.costs[problem.self_similarity <= 0].sum() * len(problem.removal_weights)
    return np.array([state.duals.sum(), state.gaps.sum(), blank])


def _gap(terms: Doubles) -> float:
    return float(terms[1] / (terms[0] + terms[1])) if terms[1] else 0.0


def _sum(parts: list[Primal]) -> Primal:
    (left, left_biases), (right, right_biases) = parts
    return left._replace(dense=left.dense + right.dense, values=left.values + right.values), left_biases + right_biases


def _divided(primal: Primal, count: int) -> Primal:
    for numbers in primal[0].dense, primal[0].values, primal[1]:
        numbers /= count
    return primal
