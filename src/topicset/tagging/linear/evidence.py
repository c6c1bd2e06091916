"""What each feature adds to a linear score."""

import numpy as np

from topicset.core.compiling import in_place
from topicset.core.rows import Floats, Indices, Rows
from topicset.core.simd import stack_array
from topicset.core.vectors import LANES, load, store
from topicset.tagging.linear.weights import Weights


def linear_evidence(rows: Rows, outputs: Indices, weights: Weights) -> Rows:
    """Each value of row i, times its feature's weight for `outputs[i]`."""
    terms = np.empty_like(rows.values)
    _terms(rows, outputs, weights, terms)
    return rows._replace(values=terms)


@in_place
def _terms(rows: Rows, outputs: Indices, weights: Weights, terms: Floats) -> None:
    lanes = stack_array(LANES, np.float32)  # dense weights may be halves, which only `load` reads
    for row in range(len(outputs)):
        output = np.int64(outputs[row])
        for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            feature = rows.columns[entry]
            weight = np.float32(0)
            if weights.dense_rows[feature] >= 0:
                lane = output % LANES
                store(
                    lanes, 0, load(weights.dense, weights.dense_rows[feature] * weights.dense.shape[1] + output - lane)
                )
                weight = lanes[lane]
            else:
                for pair in range(np.uint64(weights.starts[feature]), np.uint64(weights.starts[feature + 1])):
                    weight += weights.values[pair] if weights.outputs[pair] == output else np.float32(0)
            terms[entry] = rows.values[entry] * weight
