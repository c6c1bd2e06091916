"""Fill in the empty cells of a numeric table."""

import numpy as np

from topicset.core.rows import Doubles
from topicset.core.shards import Shards


def completed(values: Shards[Doubles]) -> Shards[Doubles]:
    """Each empty cell filled in from the row's other cells, by regression, so that it does not stand out."""
    n_rows = values.total(len)
    counts, sums = values.total(_filled)
    if (counts == n_rows).all():
        return values
    products = values.total(_products, means := sums / np.maximum(counts, 1))
    deviations = np.sqrt(np.diag(products) / np.maximum(counts, 1))
    scales = np.where(deviations > 0, deviations, 1)
    precision = np.linalg.inv(products / np.outer(scales, scales) / n_rows + 0.01 * np.eye(len(means)))
    return values.map(_predicted, means, -precision / np.diag(precision) * deviations / scales[:, None])


def _filled(values: Doubles) -> Doubles:
    filled = ~np.isnan(values)
    return np.array([filled.sum(axis=0), values.sum(axis=0, where=filled)])


def _products(values: Doubles, means: Doubles) -> Doubles:
    centred = np.nan_to_num(values - means)
    return centred.T @ centred


def _predicted(values: Doubles, means: Doubles, slopes: Doubles) -> Doubles:
    """Without BLAS, whose rounding depends on where a row is, so that copies stay copies."""
    predictions = means + np.einsum("rc,cd->rd", np.nan_to_num(values - means), slopes)
    return np.where(np.isnan(values), predictions, values)
