"""Turn a method's scores into probabilities with one sigmoid (Platt scaling)."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers
from topicset.core.topic_sets import TopicSets

_BINS = 512  # scores are pooled first, so the fit takes the same time for any number of them
_PRIOR_SLOPE = 4.0  # a margin of 1 means 98%; it decides only when there are hardly any scores
_PRIOR_STRENGTH = 0.3


class Sigmoid(NamedTuple):
    slope: float
    offset: float

    @classmethod
    def fit(cls, scores: Floats, truth: Flags) -> "Sigmoid":
        """Maximise the likelihood of `truth` under a weak prior, by Newton's method with step halving."""
        if not scores.size:
            return cls(_PRIOR_SLOPE, 0.0)
        low = scores.min()
        step = max(float(np.ptp(scores)), 1e-6) / (_BINS - 1)
        bins = ((scores - low) / step + 0.5).astype(np.int64)
        totals = np.bincount(bins.ravel(), minlength=_BINS)
        hits = np.bincount(bins[truth], minlength=_BINS)
        design = np.column_stack([low + step * np.arange(_BINS), np.ones(_BINS)])
        prior = np.array([_PRIOR_SLOPE, 0.0])

        def loss(parameters: Doubles) -> float:
            logits = design @ parameters
            penalty = _PRIOR_STRENGTH / 2 * ((parameters - prior) ** 2).sum()
            return float(totals @ np.logaddexp(0, logits) - hits @ logits + penalty)

        parameters = prior
        for _ in range(50):
            probabilities = 0.5 + 0.5 * np.tanh(design @ parameters / 2)
            gradient = (totals * probabilities - hits) @ design + _PRIOR_STRENGTH * (parameters - prior)
            hessian = design.T * (totals * probabilities * (1 - probabilities)) @ design + _PRIOR_STRENGTH * np.eye(2)
            change = np.linalg.solve(hessian, gradient)
            while loss(parameters - change) > loss(parameters):
                change /= 2
            parameters = parameters - change
            if abs(change).max() < 1e-6:
                break
        return cls(max(float(parameters[0]), 1e-3), float(parameters[1]))  # a better score is never less probable

    def __call__(self, scores: Floats) -> Floats:
        return _apply(scores.ravel(), *self).reshape(scores.shape)

    def of_sets(self, scores: Floats, sets: TopicSets) -> Floats:
        """The probability of each entry of `sets.topics`."""
        return _apply_to_sets(scores, *sets, *self)


@kernel
def _apply(scores: Floats, slope: float, offset: float) -> Floats:
    probabilities = np.empty_like(scores)
    for at in range(len(scores)):
        probabilities[at] = 1 / (1 + np.exp(np.float32(-slope * scores[at] - offset)))
    return probabilities


@kernel
def _apply_to_sets(scores: Floats, starts: Integers, topics: Indices, slope: float, offset: float) -> Floats:
    chosen = np.empty(len(topics), np.float32)
    for document in range(len(scores)):
        for entry in range(starts[document], starts[document + 1]):
            chosen[entry] = scores[document, topics[entry]]
    return _apply(chosen, slope, offset)
