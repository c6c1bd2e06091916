"""The papers' methods as scikit-learn estimators. The labelers take matrices, and give 0/1 topic matrices."""

from topicset.estimators.baselines import BoosTexter, NearestNeighborsLabeler, OneVsRestSVM, ParametricMixture
from topicset.estimators.max_margin import MaxMarginLabeler
from topicset.estimators.minority import MinorityDetector

__all__ = [
    "BoosTexter",
    "MaxMarginLabeler",
    "MinorityDetector",
    "NearestNeighborsLabeler",
    "OneVsRestSVM",
    "ParametricMixture",
]
