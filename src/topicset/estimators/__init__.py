"""The papers' methods as scikit-learn estimators: matrices in, 0/1 topic matrices out."""

from topicset.estimators.max_margin import MaxMarginLabeler

__all__ = ["MaxMarginLabeler"]
