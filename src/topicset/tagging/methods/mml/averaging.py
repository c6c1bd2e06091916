"""Merge the steps that several shards took from the same weights.

This is CoCoA+ (Ma, Smith, Jaggi, Jordan, Richtárik and Takáč, 2015), with a damping for each feature. There, each of K
shards takes its own steps as if the others moved the weights just as it does, which is K times as far as it does alone,
and the shards' weights are then averaged. That is right for a common word, which every shard learns alike. But a word
that only one document has would be learnt K times too slowly.

So a feature that n documents have is damped by σ = min(K, (n + 1) / 2). A shard moves its weights σ times as far, and
the sum of all shards' moves is divided by σ. At most min(K, n) shards move them, which is less than 2σ: together they
go less than twice too far, so every round still improves the dual.
"""

import numpy as np

from topicset.core.rows import Doubles, Floats, Rows, document_frequencies
from topicset.core.shards import Shards
from topicset.core.vectors import aligned_zeros
from topicset.tagging.methods.mml.solver import DualState


def feature_damping(rows: Shards[Rows], n_features: int, frequencies: Doubles | None) -> Floats:
    """σ of each feature. Its document frequency is counted unless it is given."""
    if len(rows) == 1:
        return np.ones(n_features, np.float32)
    if frequencies is None:
        frequencies = rows.total(document_frequencies, n_features)
    return ((frequencies + 1) / 2).clip(1, len(rows)).astype(np.float32)


class Averager:
    """Merges the shards' weights and biases after each round. It handles them as one vector."""

    def __init__(self, states: Shards[DualState], damping: Floats) -> None:
        first = states.only(0)
        self._damping = first.map(_damping_of_weights, first.each([damping]), len(states))
        self._merged = self._damping.map(np.zeros_like)

    def merge(self, states: Shards[DualState]) -> Shards[Floats]:
        """The weights after the steps of all these states, which began with the last merged weights, or with zeros."""
        self._merged = states.map(_as_vector).summed().map(_stepped, self._merged, self._damping, len(states))
        return self._merged


def with_weights(state: DualState, vector: Floats | None) -> DualState:
    """The state with a copy of the merged weights, if there are any."""
    if vector is None:
        return state
    dense, values, biases = np.split(vector, np.cumsum([state.weights.dense.size, len(state.weights.values)]))
    weights = state.weights._replace(dense=aligned_zeros(*state.weights.dense.shape), values=values.copy())
    weights.dense[:] = dense.reshape(weights.dense.shape)
    return state._replace(weights=weights, biases=biases.copy())


def _as_vector(state: DualState) -> Floats:
    return np.concatenate([state.weights.dense.ravel(), state.weights.values, state.biases])


def _damping_of_weights(state: DualState, damping: Floats, n_shards: int) -> Floats:
    """A bias is the weight of a feature that every document has."""
    weights = state.weights
    dense = np.repeat(damping[weights.dense_rows >= 0], weights.dense.shape[1])
    values = np.repeat(damping, np.diff(weights.starts))
    return np.concatenate([dense, values, np.full(len(state.biases), n_shards, np.float32)])


def _stepped(total: Floats, start: Floats, damping: Floats, n_shards: int) -> Floats:
    stepped = total - n_shards * start
    stepped /= damping
    stepped += start
    return stepped
