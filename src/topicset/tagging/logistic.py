"""Logistic regression on a few inputs, with a ridge penalty around given weights."""

import numpy as np

from topicset.core.rows import Doubles

_MOST_STEPS = 100
_TOLERANCE = 1e-7  # of the loss


def logistic_regression(inputs: Doubles, hits: Doubles, trials: Doubles, prior: Doubles, strength: float) -> Doubles:
    """The weights, by Newton's method. Row i stands for `trials[i]` examples, of which `hits[i]` are true."""

    def loss(weights: Doubles) -> float:
        logits = inputs @ weights
        return float(trials @ np.logaddexp(0, logits) - hits @ logits + strength / 2 * np.sum((weights - prior) ** 2))

    weights = prior
    lowest = loss(weights)
    for _ in range(_MOST_STEPS):
        probabilities = np.exp(-np.logaddexp(0, -inputs @ weights))
        gradient = inputs.T @ (trials * probabilities - hits) + strength * (weights - prior)
        hessian = (inputs.T * (trials * probabilities * (1 - probabilities))) @ inputs + strength * np.eye(len(prior))
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step <= _TOLERANCE * lowest:
            break
        while (tried := loss(weights - step)) > lowest:
            step /= 2
        weights = weights - step
        lowest = tried
    return weights
