"""Turn a method's scores into probabilities with one sigmoid (Platt scaling)."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers
from topicset.core.topic_sets import TopicSets
from topicset.tagging.logistic import logistic_regression

_BINS = 512  # scores are pooled first, so the fit takes the same time for any number of them
_PRIOR_SLOPE = 4.0  # a margin of 1 means 98%; it decides only when there are hardly any scores
_PRIOR_STRENGTH = 0.3


class Sigmoid(NamedTuple):
    """probability = 1 / (1 + exp(−slope · score − offset))"""

    slope: float
    offset: float

    @classmethod
    def fit(cls, scores: Floats, truth: Flags, weights: Doubles | None = None) -> "Sigmoid":
        """Maximise the likelihood of `truth` under a weak prior. It is documents x topics, and so are the scores."""
        if not scores.size:
            return cls(_PRIOR_SLOPE, 0.0)
        lowest = float(scores.min())
        step = max(float(scores.max()) - lowest, 1e-6) / (_BINS - 1)
        weights = np.ones(len(scores)) if weights is None else weights
        misses, hits = _pooled(scores, truth, weights, lowest, step)
        design = np.column_stack([lowest + step * np.arange(_BINS), np.ones(_BINS)])
        prior = np.array([_PRIOR_SLOPE, 0.0])
        slope, offset = logistic_regression(design, hits, hits + misses, prior, _PRIOR_STRENGTH).tolist()
        return cls(max(slope, 1e-3), offset)  # a better score is never less probable

    def __call__(self, scores: Floats) -> Floats:
        return _apply(scores.ravel(), *self).reshape(scores.shape)

    def of_sets(self, scores: Floats, sets: TopicSets) -> Floats:
        """The probability of each entry of `sets.topics`."""
        return _apply_to_sets(scores, *sets, *self)


@kernel
def _pooled(scores: Floats, truth: Flags, weights: Doubles, lowest: float, step: float) -> Doubles:
    """The weight of the false topics in each bin of scores, and that of the true ones."""
    totals = np.zeros((2, _BINS))
    for document in range(len(scores)):
        for topic in range(scores.shape[1]):
            place = int((scores[document, topic] - lowest) / step + 0.5)
            totals[int(truth[document, topic]), place] += weights[document]
    return totals


@kernel
def _apply(scores: Floats, slope: float, offset: float) -> Floats:
    probabilities = np.empty_like(scores)
    for entry in range(len(scores)):
        probabilities[entry] = 1 / (1 + np.exp(np.float32(-slope * scores[entry] - offset)))
    return probabilities


@kernel
def _apply_to_sets(scores: Floats, starts: Integers, topics: Indices, slope: float, offset: float) -> Floats:
    chosen = np.empty(len(topics), np.float32)
    for document in range(len(scores)):
        for entry in range(starts[document], starts[document + 1]):
            chosen[entry] = scores[document, topics[entry]]
    return _apply(chosen, slope, offset)
