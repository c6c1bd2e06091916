"""Weigh the signals by logistic regression on held-out tags, starting from weights that suit most corpora."""

import numpy as np

from topicset.core.rows import Doubles, Flags, Floats
from topicset.tagging.guessing import settings
from topicset.tagging.guessing.pool import GuessingPool
from topicset.tagging.guessing.spreading import spread
from topicset.tagging.logistic import logistic_regression

_BY_CLUSTER = {"cluster": 4.0, "bias": 2.0}
_BY_WORDS = {"words": 2.1, "coverage": 1.3, "cluster": 1.25, "cluster gap": -0.45, "bias": 0.4}
_BY_TEACHER = {"words": 2.4, "teacher": 2.6, "teacher gap": 0.4, "cluster": 1.3, "cluster gap": -0.3, "bias": 0.6}
_SMOOTHNESS = 0.6, 0.8  # from where topics begin to count as clusters, to where they do so fully


def default_weights(pool: GuessingPool, signal_names: list[str]) -> Doubles:
    """The weights before any tag is seen.

    Where each text has one topic, the topics are clusters, and a text's likeness to the names is much the same as its
    neighbours'. Its cluster is then the best guide. Where texts mix several topics, their own words are.
    """
    likeness = pool.coverage if pool.name_cosines is None else pool.name_cosines
    likeness = likeness - likeness.mean(axis=0)
    smoothness = spread(likeness, pool.graph).std() / (likeness.std() + 1e-9)
    by_cluster = np.interp(smoothness, _SMOOTHNESS, (0, 1))
    direct = _BY_WORDS if pool.vectors is None else _BY_TEACHER
    return np.array(
        [by_cluster * _BY_CLUSTER.get(name, 0) + (1 - by_cluster) * direct.get(name, 0) for name in signal_names]
    )


def fit_weights(inputs: Floats, is_true: Flags, defaults: Doubles) -> Doubles:
    """The signals' weights, held near the `defaults`. `inputs` is candidates x signals."""
    hits = is_true.astype(np.float64)
    trials = np.ones(len(hits))
    return logistic_regression(inputs.astype(np.float64), hits, trials, defaults, settings.TRUST_IN_DEFAULTS)
