"""The calibrator: a network with one small hidden layer, from a candidate's clues to its probability.

    logit = direct · clues + output · relu(hidden @ clues)

Kernels loop over a document's candidates innermost, so that one vector holds them all.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Flags, Floats, Integers
from topicset.tagging.blend.candidates import N_CLUES, SCORES
from topicset.tagging.blend.scorers import MARGIN

HIDDEN = 16

_BATCH = 8  # documents to a step
_RATE = 0.02
_DECAY = 0.01
_EPOCHS = 6
_MOST_VISITS = 40_000
_EXAMPLES_PER_UNIT = 15  # fewer true candidates than this for each hidden unit, and the layer is left out


class Network(NamedTuple):
    layers: Floats  # (HIDDEN + 1) x (N_CLUES + 1): each hidden unit's weights and bias, then the direct ones
    output: Floats  # HIDDEN


def fit_network(clues: Floats, truth: Flags, random: np.random.Generator) -> Network:
    """Minimise the log loss by RMSprop on standardised clues, from a plain sigmoid of the margin."""
    sample = clues[:: 1 + len(clues) // 2000]
    means = sample.mean(axis=(0, 2))
    deviations = sample.std(axis=(0, 2)) + np.float32(0.02)
    layers = random.normal(0, 0.5 / np.sqrt(N_CLUES), (HIDDEN + 1, N_CLUES + 1)).astype(np.float32)
    output = random.normal(0, 0.1, HIDDEN).astype(np.float32)
    layers[HIDDEN] = 0
    layers[HIDDEN, [SCORES + MARGIN, N_CLUES]] = 4 * deviations[SCORES + MARGIN], 4 * means[SCORES + MARGIN]
    if truth.sum() < _EXAMPLES_PER_UNIT * HIDDEN:
        layers[:HIDDEN] = 0
    order = np.concatenate([random.permutation(len(clues))[:_MOST_VISITS] for _ in range(_EPOCHS)])[:_MOST_VISITS]
    _descend(clues, means, 1 / deviations, truth, order, Network(layers, output))
    layers[:, :N_CLUES] /= deviations
    layers[:, N_CLUES] -= layers[:, :N_CLUES] @ means
    return Network(layers, output)


@kernel
def probabilities_of(clues: Floats, network: Network) -> Floats:
    probabilities = np.empty((len(clues), clues.shape[2]), np.float32)
    _fill_in(clues, network, np.empty((HIDDEN + 1, clues.shape[2]), np.float32), probabilities)
    return probabilities


@in_place
def _fill_in(clues: Floats, network: Network, units: Floats, probabilities: Floats) -> None:
    for document in range(len(clues)):
        _forward(clues, document, network, units)
        for place in range(clues.shape[2]):
            probabilities[document, place] = units[HIDDEN, place]


@inlined
def _forward(clues: Floats, document: int, network: Network, units: Floats) -> None:
    """Fill `units` with the hidden activations, and its last row with the probabilities."""
    layers = network.layers
    n_places = units.shape[1]
    for unit in range(HIDDEN + 1):
        for place in range(n_places):
            total = layers[unit, N_CLUES]
            for clue in range(N_CLUES):
                total += layers[unit, clue] * clues[document, clue, place]
            units[unit, place] = total if total > 0 or unit == HIDDEN else np.float32(0)
    for place in range(n_places):
        logit = units[HIDDEN, place]
        for unit in range(HIDDEN):
            logit += network.output[unit] * units[unit, place]
        units[HIDDEN, place] = np.float32(1) / (np.float32(1) + np.exp(-logit))


@kernel
def _descend(clues: Floats, means: Floats, scales: Floats, truth: Flags, order: Integers, network: Network) -> None:
    n_places = clues.shape[2]
    size = _BATCH * n_places
    batch = np.empty((1, N_CLUES, size), np.float32)
    wanted = np.empty(size, np.float32)
    units = np.empty((HIDDEN + 1, size), np.float32)
    errors = np.empty(size, np.float32)
    squares = np.zeros((HIDDEN + 1, N_CLUES + 2), np.float32)
    n_steps = len(order) // _BATCH
    for step in range(n_steps):
        for member in range(_BATCH):
            document = order[step * _BATCH + member]
            first = np.uint64(member * n_places)
            for place in range(np.uint64(n_places)):
                wanted[first + place] = truth[document, place]
                for clue in range(N_CLUES):
                    batch[0, clue, first + place] = (clues[document, clue, place] - means[clue]) * scales[clue]
        _forward(batch, 0, network, units)
        rate = np.float32(_RATE * (1 - step / n_steps))
        memory = np.float32(max(0.02, 1 / (step + 1)))
        for unit in range(HIDDEN + 1):
            to_bias = to_output = np.float32(0)
            onward = network.output[unit] if unit < HIDDEN else np.float32(1)
            for at in range(size):
                error = units[HIDDEN, at] - wanted[at]
                errors[at] = error * onward if units[unit, at] > 0 else np.float32(0)
                to_bias = to_bias + errors[at]
                to_output = to_output + error * units[unit, at]
            for clue in range(N_CLUES):
                gradient = np.float32(0)
                for at in range(size):
                    gradient += errors[at] * batch[0, clue, at]
                network.layers[unit, clue] -= rate * _step(
                    network.layers[unit, clue], gradient, squares, unit, clue, memory
                )
            network.layers[unit, N_CLUES] -= rate * _step(np.float32(0), to_bias, squares, unit, N_CLUES, memory)
            if unit < HIDDEN:
                network.output[unit] -= rate * _step(onward, to_output, squares, unit, N_CLUES + 1, memory)


@inlined
def _step(
    weight: np.float32, gradient: np.float32, squares: Floats, unit: int, at: int, memory: np.float32
) -> np.float32:
    squares[unit, at] += memory * (gradient * gradient - squares[unit, at])
    return np.float32(gradient / (np.sqrt(squares[unit, at]) + np.float32(1e-3)) + np.float32(_DECAY) * weight)
