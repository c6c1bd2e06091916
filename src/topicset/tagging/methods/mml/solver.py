"""Dual coordinate descent for Maximal Margin Labeling (eq. 3 and 7, restricted as in section 4.1.2).

    minimise  ½‖W‖² + Σ_i C_i Σ_j loss(1 − margin_ij),    margin_ij = <W x_i, d_ij>

d_ij is the unit vector to document i's topic set from the set that differs from it in topic j, and the loss is the
hinge or its square. The dual has one variable alpha_ij for each margin, and W = Σ alpha_ij d_ij x_iᵀ (eq. 15).
A step reads W once, improves all of one document's variables on scalars alone, and writes W once.
Topics are handled a vector at a time. The lanes past the last topic have a margin so wide that they take no step.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined
from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows
from topicset.core.simd import bit_count, lowest_bit, prefetch
from topicset.core.topic_sets import TopicSets
from topicset.core.vectors import (
    LANES,
    Vector,
    add_scaled,
    aligned_zeros,
    clear,
    filled,
    if_less,
    lane_sum,
    lanes_above,
    larger,
    load,
    padded,
    smaller,
    store,
)
from topicset.tagging.linear.products import add_outer_product, multiply_row
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.embedding import ADD, REMOVE, SetNeighbours

Float = np.float32  # a Python number would widen the arithmetic, and halve the width of its vectors

_ROUNDS = 2  # of improving a document's removals, then its additions
_NEWTON_STEPS = 30  # at most; three or so are the rule
_BISECTIONS = 8
_ZERO = Float(0)
_ONE = Float(1)
_FAR = Float(1e15)


class DualProblem(NamedTuple):
    """Document i's point is `inverse_lengths[i] * read[i] @ weights + biases`.

    It is learnt by adding to the weights along `inverse_lengths[i] * gains * write[i]`, and to the biases times
    `bias_gain`. `read` and `write` are the feature rows for the linear kernel. For any other, they are the kernel
    matrix and the identity.
    """

    read: Rows
    write: Rows
    inverse_lengths: Floats
    gains: Floats
    bias_gain: float
    self_similarity: Doubles  # how far a step of 1 moves the document's own point
    sets: TopicSets
    costs: Doubles  # C times the sample weight
    removal_weights: Floats  # of each topic; above 1, missing the topic costs more than giving it wrongly
    squared: bool
    neighbours: SetNeighbours


class DualState(NamedTuple):
    """The dual variables, and the weights that they add up to."""

    weights: Weights  # features x embedding coordinates
    biases: Floats  # of each coordinate
    additions: (
        Floats  # the alphas for adding a topic: documents x padded topics, or documents x places on the shortlist
    )
    shortlists: Indices  # the topic in each place; no columns if every topic has its flipped
    removals: Floats  # the alphas for removing one, aligned with `sets.topics`
    duals: Doubles  # each document's share of the dual objective, when it was last visited
    gaps: Doubles  # and of the duality gap


class _Curve(NamedTuple):
    """The dual along one of a document's variables."""

    similarity: Float
    ridge: Float  # the squared hinge adds this to the curvature
    ceiling: Float  # the hinge bounds alpha by C


def sweep(problem: DualProblem, state: DualState, order: Integers, *, learn: bool) -> None:
    """Note each document's share of the dual objective and of the gap, then learn from it if asked to."""
    point = aligned_zeros(1, len(state.biases) + LANES)[0]
    scratch = aligned_zeros(6, padded(len(problem.removal_weights)) + LANES)
    _sweep(problem, state, order, learn, point, scratch)


@in_place
def _sweep(
    problem: DualProblem, state: DualState, order: Integers, learn: bool, point: Floats, scratch: Floats
) -> None:
    neighbours = problem.neighbours
    n_topics = len(problem.removal_weights)
    add_margins = scratch[0]
    add_steps = scratch[1]
    unpacked = scratch[2, :-LANES]
    remove_margins = scratch[3]
    remove_steps = scratch[4]
    remove_costs = scratch[5]
    shortlisted = state.shortlists.shape[1] > 0
    for visit, document in enumerate(order):
        _look_ahead(problem, state, order[min(visit + 1, len(order) - 1)], order[min(visit + 2, len(order) - 1)])
        first = problem.sets.starts[document]
        last = problem.sets.starts[document + 1]
        truth = problem.sets.topics[first:last]
        removals = state.removals[first:last]
        additions = unpacked if shortlisted else state.additions[document]
        if shortlisted:
            _unpack(state, document, additions)
        cost = Float(problem.costs[document])
        squared = problem.squared

        multiply_row(problem.read, document, state.weights, point)
        inverse_length = problem.inverse_lengths[document]
        for at in range(0, len(state.biases), LANES):
            store(point, at, inverse_length * load(point, at) + load(state.biases, at))
        _margins(neighbours, truth, n_topics, point, add_margins, remove_margins)
        duals = gaps = filled(_ZERO)
        for at in range(0, n_topics, LANES):
            duals, gaps = _add_terms(duals, gaps, load(additions, at), load(add_margins, at), cost, squared)
        dual = lane_sum(duals)
        gap = lane_sum(gaps)
        for at in range(len(truth)):
            remove_costs[at] = cost * problem.removal_weights[truth[at]]
            dual, gap = _add_terms(dual, gap, removals[at], remove_margins[at], remove_costs[at], squared)
        state.duals[document] = dual
        state.gaps[document] = gap
        if not learn or gap <= 0:
            continue

        similarity = Float(problem.self_similarity[document])
        overlap = neighbours.overlap[len(truth)]
        for at in range(len(truth)):
            remove_steps[at] = 0
        added = removed = _ZERO
        for _ in range(_ROUNDS):
            for at in range(len(truth)):
                removed -= remove_steps[at]
                others = overlap[REMOVE, ADD] * added + overlap[REMOVE, REMOVE] * removed
                curve = _curve(similarity, remove_costs[at], squared)
                remove_steps[at] = _best_step(curve, removals[at], remove_margins[at] + similarity * others)
                removed += remove_steps[at]
            curve = _curve(similarity, cost, squared)
            added = _improve_additions(curve, overlap, additions, add_margins, add_steps, added, removed)
            if overlap[ADD, REMOVE] == 0 and overlap[REMOVE, REMOVE] == 0:  # as when the topics are independent
                break
        if shortlisted:
            added = _shortlist(state, document, additions, add_steps)
        else:
            add_scaled(additions, 0, add_steps, 0, n_topics, _ONE)
        for at in range(len(truth)):
            removals[at] += remove_steps[at]
        _direction(neighbours, truth, n_topics, add_steps, remove_steps, added, removed, point)
        add_scaled(state.biases, 0, point, 0, len(state.biases), Float(problem.bias_gain))
        for at in range(0, len(state.biases), LANES):
            store(point, at, inverse_length * load(point, at))
        add_outer_product(problem.write, document, problem.gains, point, state.weights)


@inlined
def _look_ahead(problem: DualProblem, state: DualState, next_document: int, later: int) -> None:
    """Documents come in random order, so nothing of theirs is in the cache unless it is asked for in time."""
    for starts in problem.read.starts, problem.sets.starts:
        prefetch(starts, later)
    for numbers in problem.costs, problem.self_similarity, state.duals, state.gaps:
        prefetch(numbers, later)
    prefetch(problem.inverse_lengths, later)
    prefetch(problem.sets.topics, problem.sets.starts[next_document])
    prefetch(state.removals, problem.sets.starts[next_document])
    for entry in range(problem.read.starts[next_document], problem.read.starts[next_document + 1], LANES):
        prefetch(problem.read.columns, entry)
        prefetch(problem.read.values, entry)
    for place in range(0, state.additions.shape[1], LANES):
        prefetch(state.additions, next_document * state.additions.shape[1] + place)


@inlined
def _margins(
    neighbours: SetNeighbours, truth: Indices, n_topics: int, point: Floats, add: Floats, remove: Floats
) -> None:
    """<point, d> for adding each topic, and for removing each true one. A true topic cannot be added."""
    size = len(truth)
    rank = neighbours.flipped.shape[2]
    shared_add = point[rank * n_topics] * neighbours.empty[size, ADD]
    shared_remove = point[rank * n_topics] * neighbours.empty[size, REMOVE]
    for component in range(rank):
        for at in range(size):
            shared_add += point[component * n_topics + truth[at]] * neighbours.shared[size, ADD, component]
            shared_remove += point[component * n_topics + truth[at]] * neighbours.shared[size, REMOVE, component]
    for at in range(0, n_topics, LANES):
        margins = filled(shared_add)
        for component in range(rank):
            margins += load(point, component * n_topics + at) * neighbours.flipped[size, ADD, component]
        store(add, at, margins)
    store(add, n_topics, _FAR)
    for at in range(size):
        add[truth[at]] = _FAR
        remove[at] = shared_remove
        for component in range(rank):
            remove[at] += point[component * n_topics + truth[at]] * neighbours.flipped[size, REMOVE, component]


@inlined
def _add_terms(
    dual: Vector, gap: Vector, alpha: Vector, margin: Vector, cost: Float, squared: bool
) -> tuple[Vector, Vector]:
    """Add a variable's terms, or a vector's, to the dual objective and to the gap, using ‖W‖² = Σ alpha · margin."""
    penalty = alpha * (Float(0.25) / cost if squared else _ZERO)
    slack = larger(_ZERO, _ONE - margin)
    loss = cost * slack * slack if squared else cost * slack
    return dual + alpha * (_ONE - Float(0.5) * margin - penalty), gap + loss + alpha * (penalty + margin - _ONE)


@inlined
def _curve(similarity: Float, cost: Float, squared: bool) -> _Curve:
    return _Curve(similarity, Float(0.5 / cost), _FAR) if squared else _Curve(similarity, _ZERO, cost)


@inlined
def _best_step(curve: _Curve, alpha: Float, margin: Float) -> Float:
    wanted = (_ONE - margin - curve.ridge * alpha) / (curve.similarity + curve.ridge)
    return _clip(wanted, -alpha, curve.ceiling - alpha)


@inlined
def _improve_additions(
    curve: _Curve,
    overlap: Floats,
    alphas: Floats,
    margins: Floats,
    steps: Floats,
    added: Float,
    removed: Float,
) -> Float:
    """The best steps along all additions at once; returns their total.

    They interact only through that total. Given it, each has a closed form, which vectorises; and the total that
    reproduces itself is the root of a falling, piecewise linear function, found by bracketed Newton steps.
    """
    coupling = curve.similarity * overlap[ADD, ADD]
    rate = _ONE / (curve.similarity - coupling + curve.ridge)
    goal = _ONE - curve.similarity * overlap[ADD, REMOVE] * removed
    low = -_FAR
    high = _FAR
    total = _ZERO
    for _ in range(_NEWTON_STEPS):
        target = goal - coupling * added
        totals = travels = are_free = filled(_ZERO)
        for at in range(0, len(alphas), LANES):
            least = _ZERO - load(alphas, at)
            wanted = (target - load(margins, at) + curve.ridge * least) * rate
            step = _clip(wanted, least, least + curve.ceiling)
            store(steps, at, step)
            totals += step
            travels += larger(step, _ZERO - step)
            are_free += if_less(wanted, least, _ZERO, if_less(step, wanted, _ZERO, filled(_ONE)))
        total = lane_sum(totals)
        if coupling == 0:
            break
        travel = lane_sum(travels)
        free = lane_sum(are_free)
        slope = _ONE + free * rate * coupling
        if abs(total - added) <= Float(1e-2) * travel / slope + Float(2e-7) * free * rate:
            break
        low, high = (added, high) if total > added else (low, added)
        added += (total - added) / slope
        if not low < added < high:
            added = Float(0.5) * (low + high) if low > -_FAR and high < _FAR else total
    return total


@inlined
def _unpack(state: DualState, document: int, alphas: Floats) -> None:
    clear(alphas, len(alphas))
    for place in range(state.shortlists.shape[1]):
        alphas[state.shortlists[document, place]] += state.additions[document, place]


@inlined
def _shortlist(state: DualState, document: int, alphas: Floats, steps: Floats) -> Float:
    """Store the largest of the stepped alphas, and change the other steps to end at zero. Returns the steps' total."""
    room = state.shortlists.shape[1]
    low = _ZERO
    high = _ZERO
    sure = _count_above(high, alphas, steps)
    for attempt in range(_BISECTIONS if sure > room else 0):  # at most `room` alphas are above `high`, more above `low`
        middle = Float(0.5) * (low + high) if high else low + Float(4.0**attempt / 16)
        above = _count_above(middle, alphas, steps)
        low, high, sure = (middle, high, sure) if above > room else (low, middle, above)
    place = 0
    dropped = filled(_ZERO)
    for at in range(0, len(alphas), LANES):
        lanes = lanes_above(load(alphas, at) + load(steps, at), low)
        while lanes:
            topic = at + lowest_bit(lanes)
            lanes &= lanes - np.uint64(1)
            alpha = alphas[topic] + steps[topic]
            if place < room and (alpha > high or sure < room):
                state.shortlists[document, place] = topic
                state.additions[document, place] = alpha
                place += 1
                sure += alpha <= high
        store(steps, at, _ZERO - load(alphas, at))
        dropped += load(alphas, at)
    total = -lane_sum(dropped)
    for kept in range(place):
        steps[state.shortlists[document, kept]] += state.additions[document, kept]
        total += state.additions[document, kept]
    for unused in range(place, room):
        state.additions[document, unused] = 0
    return total


@inlined
def _count_above(level: Float, alphas: Floats, steps: Floats) -> int:
    count = 0
    for at in range(0, len(alphas), LANES):
        count += bit_count(lanes_above(load(alphas, at) + load(steps, at), level))
    return count


@inlined
def _direction(
    neighbours: SetNeighbours,
    truth: Indices,
    n_topics: int,
    add_steps: Floats,
    remove_steps: Floats,
    added: Float,
    removed: Float,
    point: Floats,
) -> None:
    """point = Σ step · d over the document's variables."""
    size = len(truth)
    rank = neighbours.flipped.shape[2]
    for component in range(rank):
        plane = component * n_topics
        for at in range(0, n_topics, LANES):
            store(point, plane + at, load(add_steps, at) * neighbours.flipped[size, ADD, component])
        shared = added * neighbours.shared[size, ADD, component] + removed * neighbours.shared[size, REMOVE, component]
        for at in range(size):
            point[plane + truth[at]] = shared + remove_steps[at] * neighbours.flipped[size, REMOVE, component]
    point[rank * n_topics] = added * neighbours.empty[size, ADD] + removed * neighbours.empty[size, REMOVE]


@inlined
def _clip(value: Vector, low: Vector, high: Vector) -> Vector:
    return smaller(larger(value, low), high)
