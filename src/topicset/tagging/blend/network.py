"""The calibrator: a network with one small hidden layer, from a candidate's inputs to its probability.

    logit = direct · inputs + output · relu(hidden @ inputs)

Kernels set a batch of candidates side by side, one in each lane of a vector.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.core.vectors import LANES, Vector, clear, filled, if_less, larger, load, smaller, store
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.inputs import INPUT_NAMES, N_INPUTS, Float
from topicset.tagging.blend.scorers import MARGIN

N_HIDDEN = 16

_DIRECT = N_HIDDEN  # the last row of the layers
_BIAS = N_INPUTS  # their last column
_SUREST = Float(40)  # logit
_DOUBLINGS = 7
_AT_ONCE = 4 * LANES  # candidates, in tagging
_BATCH = 8  # documents to a step
_LEARNING_RATE = 0.02
_WEIGHT_DECAY = 0.01
_EPOCHS = 6
_MOST_VISITS = 40_000
_EXAMPLES_PER_UNIT = 15  # fewer true candidates than this for each hidden unit, and the layer is left out


class Network(NamedTuple):
    """The calibrator's weights."""

    layers: Floats  # each hidden unit's weights and bias, then the direct ones
    output: Floats  # of each hidden unit

    def store(self, contents: Contents) -> None:
        contents.values["calibrator_inputs"] = INPUT_NAMES
        contents.arrays["blend.layers"] = self.layers
        contents.arrays["blend.output"] = self.output

    @classmethod
    def restore(cls, contents: Contents) -> "Network":
        """An input that is newer than the model gets weights of 0."""
        names = contents.value("calibrator_inputs", list)
        require(all(name in INPUT_NAMES for name in names), "its calibrator is unknown; upgrade topicset")
        stored = contents.array("blend.layers", np.float32, N_HIDDEN + 1, len(names) + 1)
        layers = np.zeros((N_HIDDEN + 1, N_INPUTS + 1), np.float32)
        layers[:, [*map(INPUT_NAMES.index, names), _BIAS]] = stored
        return cls(layers, contents.array("blend.output", np.float32, N_HIDDEN))


def fit_network(inputs: Floats, truth: Flags, random: np.random.Generator, weights: Doubles | None = None) -> Network:
    """Minimise the log loss by RMSprop on standardised inputs, from a plain sigmoid of the margin.

    `inputs` is documents x inputs x candidates, and `truth` is documents x candidates.
    """
    sample = inputs[:: 1 + len(inputs) // 2000]
    means = sample.mean(axis=(0, 2))
    deviations = sample.std(axis=(0, 2)) + Float(0.02)

    layers = random.normal(0, 0.5 / np.sqrt(N_INPUTS), (N_HIDDEN + 1, N_INPUTS + 1)).astype(np.float32)
    output = random.normal(0, 0.1, N_HIDDEN).astype(np.float32)
    layers[_DIRECT] = 0
    layers[_DIRECT, MARGIN] = 4 * deviations[MARGIN]
    layers[_DIRECT, _BIAS] = 4 * means[MARGIN]
    if truth.sum() < _EXAMPLES_PER_UNIT * N_HIDDEN:
        layers[:N_HIDDEN] = 0

    _descend(inputs, means, 1 / deviations, truth, _visits(len(inputs), weights, random), Network(layers, output))

    layers[:, :N_INPUTS] /= deviations  # so that it takes inputs as they are
    layers[:, _BIAS] -= layers[:, :N_INPUTS] @ means
    return Network(layers, output)


def _visits(n_documents: int, weights: Doubles | None, random: np.random.Generator) -> Integers:
    """The documents in the order in which they are learnt from, each as often as its weight says."""
    if weights is not None and np.ptp(weights):
        return random.choice(n_documents, min(_EPOCHS * n_documents, _MOST_VISITS), p=weights / weights.sum())
    return np.concatenate([random.permutation(n_documents)[:_MOST_VISITS] for _ in range(_EPOCHS)])[:_MOST_VISITS]


@kernel
def probabilities_of(inputs: Floats, network: Network) -> Floats:
    """Documents x candidates."""
    probabilities = np.empty((len(inputs), inputs.shape[2]), np.float32)
    scratch = np.empty((N_INPUTS + N_HIDDEN + 1, _AT_ONCE), np.float32)
    _predict(inputs, network, scratch, probabilities)
    return probabilities


@in_place
def _predict(inputs: Floats, network: Network, scratch: Floats, probabilities: Floats) -> None:
    batch = scratch[:N_INPUTS]
    activations = scratch[N_INPUTS:]
    clear(batch, batch.size)
    size = done = 0
    for document in range(len(inputs)):
        for rank in range(inputs.shape[2]):
            for column in range(N_INPUTS):
                batch[column, np.uint64(size)] = inputs[document, column, rank]
            size += 1
            if size == _AT_ONCE or done + size == probabilities.size:
                _forward(batch, size, network, activations)
                for candidate in range(size):
                    probabilities.flat[done + candidate] = activations[_DIRECT, candidate]
                done += size
                size = 0


@inlined
def _forward(batch: Floats, size: int, network: Network, activations: Floats) -> None:
    """Fill in the hidden units' activations and, in the last row, the probabilities.

    `batch` is inputs x candidates, padded to whole vectors, and `activations` is as wide.
    """
    layers = network.layers
    width = batch.shape[1]
    for at in range(0, size, LANES):
        logits = filled(Float(0))
        for unit in range(N_HIDDEN + 1):
            totals = filled(layers[unit, _BIAS])
            for column in range(N_INPUTS):
                totals += layers[unit, column] * load(batch, column * width + at)
            if unit == _DIRECT:
                store(activations, unit * width + at, _sigmoid(logits + totals))
            else:
                active = larger(totals, Float(0))
                store(activations, unit * width + at, active)
                logits += network.output[unit] * active


@inlined
def _sigmoid(logits: Vector) -> Vector:
    """There is no vector `exp`. A short series gives exp(x) - 1 for a small x, and each squaring then doubles x."""
    distance = larger(logits, Float(0) - logits)
    small = smaller(distance, _SUREST) * Float(1 / 2**_DOUBLINGS)
    excess = filled(Float(0))
    for term in range(6, 0, -1):
        excess = (excess + Float(1)) * (small * Float(1 / term))
    for _ in range(_DOUBLINGS):
        excess = excess * (excess + Float(2))
    lesser = Float(1) / (excess + Float(2))
    return if_less(logits, Float(0), lesser, Float(1) - lesser)


@kernel
def _descend(inputs: Floats, means: Floats, scales: Floats, truth: Flags, order: Integers, network: Network) -> None:
    """A batch's candidates stand side by side, as if they were one document's."""
    layers = network.layers
    n_candidates = inputs.shape[2]
    size = _BATCH * n_candidates
    width = -(-size // LANES) * LANES
    batch = np.zeros((N_INPUTS, width), np.float32)
    targets = np.empty(size, np.float32)
    activations = np.empty((N_HIDDEN + 1, width), np.float32)
    unit_errors = np.empty(size, np.float32)
    squares = np.zeros((N_HIDDEN + 1, N_INPUTS + 2), np.float32)  # of the gradients: the layers', then the output's
    n_steps = len(order) // _BATCH
    for step in range(n_steps):
        for member in range(_BATCH):
            document = order[step * _BATCH + member]
            first = np.uint64(member * n_candidates)
            for rank in range(np.uint64(n_candidates)):
                targets[first + rank] = truth[document, rank]
                for column in range(N_INPUTS):
                    batch[column, first + rank] = (inputs[document, column, rank] - means[column]) * scales[column]
        _forward(batch, size, network, activations)

        rate = Float(_LEARNING_RATE * (1 - step / n_steps))
        forgetting = Float(max(0.02, 1 / (step + 1)))
        for unit in range(N_HIDDEN + 1):
            output_weight = network.output[unit] if unit < N_HIDDEN else Float(1)
            bias_gradient = output_gradient = Float(0)
            for candidate in range(size):
                error = activations[_DIRECT, candidate] - targets[candidate]
                unit_errors[candidate] = error * output_weight if activations[unit, candidate] > 0 else Float(0)
                bias_gradient += unit_errors[candidate]
                output_gradient += error * activations[unit, candidate]
            for column in range(N_INPUTS):
                gradient = Float(0)
                for candidate in range(size):
                    gradient += unit_errors[candidate] * batch[column, candidate]
                change = _rmsprop(layers[unit, column], gradient, squares, unit, column, forgetting)
                layers[unit, column] -= rate * change
            layers[unit, _BIAS] -= rate * _rmsprop(Float(0), bias_gradient, squares, unit, _BIAS, forgetting)
            if unit < N_HIDDEN:
                change = _rmsprop(output_weight, output_gradient, squares, unit, _BIAS + 1, forgetting)
                network.output[unit] -= rate * change


@inlined
def _rmsprop(weight: Float, gradient: Float, squares: Floats, unit: int, column: int, forgetting: Float) -> Float:
    """The gradient over its recent root mean square, plus the weight's decay."""
    squares[unit, column] += forgetting * (gradient * gradient - squares[unit, column])
    return Float(gradient / (np.sqrt(squares[unit, column]) + Float(1e-3)) + Float(_WEIGHT_DECAY) * weight)
