import os
import subprocess
import sys

import numpy as np
import pytest

from topicset.core.rows import rows_from_matrix
from topicset.core.vectors import as_half
from topicset.tagging.linear.products import add_outer_product, multiply_row
from topicset.tagging.linear.weights import Weights

N_FEATURES = 3000
WIDEN_EVERY_HALF = """
import numba, numpy as np
from topicset.core.vectors import load, store

@numba.njit
def widen(halves, floats):
    for at in range(0, len(halves), 16):
        store(floats, at, load(halves, at))

halves = np.arange(2**16).astype(np.uint16)
floats = np.empty(2**16, np.float32)
widen(halves, floats)
finite = np.isfinite(halves.view(np.float16))
print(np.array_equal(floats[finite], halves.view(np.float16)[finite]))
"""


def as_matrix(weights):
    matrix = np.zeros((N_FEATURES, weights.dense.shape[1]))
    matrix[weights.dense_rows >= 0] = weights.dense
    matrix[np.repeat(np.arange(N_FEATURES), np.diff(weights.starts)), weights.outputs] = weights.values
    return matrix


@pytest.mark.parametrize("width", [16, 48, 64, 112])
@pytest.mark.parametrize("dense_share", [0, 0.5, 1])
@pytest.mark.parametrize("row_share", [0, 0.01, 0.9])
def test_products_are_those_of_the_whole_matrix(width, dense_share, row_share):
    random = np.random.default_rng(0)
    is_dense = random.random(N_FEATURES) < dense_share
    is_weight = (random.random((N_FEATURES, width)) < 0.2) | is_dense[:, None]
    weights = Weights.zeros(is_dense, width, rows_from_matrix(is_weight & ~is_dense[:, None]))
    row = random.normal(size=N_FEATURES) * (random.random(N_FEATURES) < row_share)
    rows = rows_from_matrix(np.array([np.ones(N_FEATURES), row]))
    gains, step = random.random(N_FEATURES, np.float32), random.random(width, np.float32)

    add_outer_product(rows, 1, gains, step, weights)
    assert np.allclose(as_matrix(weights), np.outer(gains * row, step) * is_weight, atol=1e-5)
    product = np.ones(width, np.float32)
    multiply_row(rows, 1, weights, product)
    assert product == pytest.approx(row @ as_matrix(weights), rel=1e-4)


def test_a_half_is_the_nearest_float16():
    values = (np.random.default_rng(0).normal(size=500) * np.geomspace(0.1, 1e4, 500)).astype(np.float32)
    halves = np.array([as_half(value) for value in [*values, *np.float32([0, 1e-7, -1e9])]], np.uint16)
    assert halves.view(np.float16).tolist() == [*values.astype(np.float16).tolist(), 0, 0, -65504]


@pytest.mark.parametrize("processor", [{}, {"NUMBA_CPU_NAME": "generic"}])
def test_every_half_is_widened_exactly(processor):
    printed = subprocess.check_output([sys.executable, "-c", WIDEN_EVERY_HALF], env=os.environ | processor, text=True)
    assert printed.strip() == "True"
