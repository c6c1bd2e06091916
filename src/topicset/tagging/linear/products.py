"""Multiply a row by `Weights`, and add to them along it.

Whether the next feature is dense cannot be predicted, so a row's entries are first parted by kind, a block at a time.
"""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import inlined
from topicset.core.rows import Floats, Indices, Integers, Rows
from topicset.core.simd import either, prefetch, stack_array
from topicset.core.vectors import LANES, add_scaled, clear, load, store
from topicset.tagging.linear.weights import Weights

_BLOCK = 1024  # entries
_AHEAD = 6  # sparse features, whose weights are asked for before they are needed


class _Parts(NamedTuple):
    """A block's dense entries from the front, and its sparse ones from the back."""

    features: Indices
    values: Floats
    firsts: Integers  # where each one's weights start


@inlined
def multiply_row(rows: Rows, row: int, weights: Weights, product: Floats) -> None:
    """product = rows[row] @ weights."""
    parts = _Parts(stack_array(_BLOCK, np.uint32), stack_array(_BLOCK, np.float32), stack_array(_BLOCK, np.int64))
    clear(product, weights.dense.shape[1])
    for block in range(rows.starts[row], rows.starts[row + 1], _BLOCK):
        n_dense, first_sparse = _part(rows, row, block, weights, parts)
        _add_dense(parts, n_dense, weights, product)
        for entry in range(np.uint64(first_sparse), np.uint64(_BLOCK)):
            _ask_for(weights, parts, entry + np.uint64(_AHEAD))
            value = parts.values[entry]
            for pair in _pairs(weights, parts, entry):
                product[weights.outputs[pair]] += value * weights.values[pair]


@inlined
def add_outer_product(rows: Rows, row: int, gains: Floats, step: Floats, weights: Weights) -> None:
    """weights += (gains * rows[row]) ⊗ step, wherever there is a weight."""
    parts = _Parts(stack_array(_BLOCK, np.uint32), stack_array(_BLOCK, np.float32), stack_array(_BLOCK, np.int64))
    for block in range(rows.starts[row], rows.starts[row + 1], _BLOCK):
        n_dense, first_sparse = _part(rows, row, block, weights, parts)
        for entry in range(np.uint64(n_dense)):
            value = parts.values[entry] * gains[parts.features[entry]]
            add_scaled(weights.dense, parts.firsts[entry], step, 0, weights.dense.shape[1], value)
        for entry in range(np.uint64(first_sparse), np.uint64(_BLOCK)):
            value = parts.values[entry] * gains[parts.features[entry]]
            for pair in _pairs(weights, parts, entry):
                weights.values[pair] += value * step[weights.outputs[pair]]


@inlined
def _part(rows: Rows, row: int, block: int, weights: Weights, parts: _Parts) -> tuple[int, int]:
    """Returns where the dense entries end, and where the sparse ones start."""
    n_dense = 0
    first_sparse = _BLOCK
    end = either(block + _BLOCK < rows.starts[row + 1], block + _BLOCK, rows.starts[row + 1])
    for entry in range(np.uint64(block), np.uint64(end)):
        feature = rows.columns[entry]
        dense_row = weights.dense_rows[feature]
        place = np.uint64(either(dense_row >= 0, n_dense, first_sparse - 1))
        parts.features[place] = feature
        parts.values[place] = rows.values[entry]
        parts.firsts[place] = dense_row * weights.dense.shape[1]
        n_dense += dense_row >= 0
        first_sparse -= dense_row < 0
    for entry in range(np.uint64(first_sparse), np.uint64(_BLOCK)):
        parts.firsts[entry] = weights.starts[parts.features[entry]]
    for ahead in range(_AHEAD):
        _ask_for(weights, parts, np.uint64(first_sparse + ahead))
    return n_dense, first_sparse


@inlined
def _add_dense(parts: _Parts, n_dense: int, weights: Weights, product: Floats) -> None:
    """Four sums at a time stay in registers. At the row's end some of them are the same vector."""
    dense = weights.dense
    last = dense.shape[1] - LANES
    for a in range(0, dense.shape[1], 4 * LANES):
        b = either(a < last, a + LANES, last)
        c = either(b < last, b + LANES, last)
        d = either(c < last, c + LANES, last)
        sums = load(product, a), load(product, b), load(product, c), load(product, d)
        for entry in range(np.uint64(n_dense)):
            first = parts.firsts[entry]
            value = parts.values[entry]
            sums = (
                sums[0] + value * load(dense, first + a),
                sums[1] + value * load(dense, first + b),
                sums[2] + value * load(dense, first + c),
                sums[3] + value * load(dense, first + d),
            )
        store(product, a, sums[0])
        store(product, b, sums[1])
        store(product, c, sums[2])
        store(product, d, sums[3])


@inlined
def _pairs(weights: Weights, parts: _Parts, entry: int) -> range:
    return range(np.uint64(parts.firsts[entry]), np.uint64(weights.starts[parts.features[entry] + np.uint32(1)]))


@inlined
def _ask_for(weights: Weights, parts: _Parts, entry: np.uint64) -> None:
    first = parts.firsts[either(entry < _BLOCK, entry, np.uint64(_BLOCK - 1))]
    for line in range(3):
        prefetch(weights.outputs, first + line * LANES)
        prefetch(weights.values, first + line * LANES)
