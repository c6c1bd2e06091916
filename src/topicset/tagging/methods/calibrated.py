"""A method from the papers, given probabilities by a sigmoid of its scores."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from topicset.core.progress import Report
from topicset.core.rows import Doubles, Floats, Rows
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.files.model_file import Contents
from topicset.tagging.calibration import Sigmoid
from topicset.tagging.folds import Folding
from topicset.tagging.labeler import Labels, Learner, Nearest, TrainingShards

FOLDING = Folding(fewest=5, largest=5_000, enough=1_000)
_CANDIDATES = 16

Scored = tuple[TopicSets, Floats]


class Classifier(Protocol):
    """A fitted method from the paper, which has scores but no probabilities."""

    def label(self, rows: Rows) -> Scored:
        """Each row's topic set, best topic first, and its score for every topic."""

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """As `Labeler.evidence`."""

    def store(self, contents: Contents) -> None:
        """As `Labeler.store`."""


class Calibrated(NamedTuple):
    """The `Labeler` of a paper's method."""

    classifier: Classifier
    sigmoid: Sigmoid
    at_most_one: bool  # whether to cut each set down to its best topic

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        return self._allowed(self.classifier.label(rows)[0])

    def label(self, rows: Rows, goal: int) -> tuple[Labels, Nearest]:
        scored, nearest = _score(self.classifier, rows)
        return self._labels(*scored), nearest

    def candidates(self, rows: Rows) -> tuple[Labels, Nearest]:
        probabilities, nearest = self.probabilities(rows)
        return _candidates(probabilities), nearest

    def probabilities(self, rows: Rows) -> tuple[Floats, Nearest]:
        (_, scores), nearest = _score(self.classifier, rows)
        has_features = np.diff(rows.starts) > 0
        return self.sigmoid(scores) * has_features[:, None], nearest

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        return self.classifier.evidence(rows, sets)

    def store(self, contents: Contents) -> None:
        self.classifier.store(contents)
        contents.arrays["sigmoid"] = np.array(self.sigmoid)
        contents.values["at_most_one"] = self.at_most_one

    @classmethod
    def restore(cls, contents: Contents, classifier: Classifier) -> "Calibrated":
        sigmoid = Sigmoid(*contents.array("sigmoid", np.float64, 2).tolist())
        return cls(classifier, sigmoid, contents.value("at_most_one", bool))

    def _allowed(self, sets: TopicSets) -> TopicSets:
        return sets.firsts() if self.at_most_one else sets

    def _labels(self, sets: TopicSets, scores: Floats) -> Labels:
        sets = self._allowed(sets)
        return Labels(sets, self.sigmoid.of_sets(scores, sets))


def calibrated_learner(
    fit: Callable[[TrainingShards, np.random.Generator, Report], Classifier], *, at_most_one: bool
) -> Learner:
    """The `Learner` of the paper's method that `fit` fits."""
    return Learner(fit, _score, partial(_calibrate, at_most_one))


def _score(classifier: Classifier, rows: Rows) -> tuple[Scored, Nearest]:
    sets, scores = classifier.label(rows)
    best = scores.argmax(axis=1)
    return (sets, scores), Nearest(best.astype(np.uint32), scores[np.arange(len(best)), best])


def _calibrate(
    at_most_one: bool, classifier: Classifier, scored: list[Scored], truth: TopicSets, weights: Doubles
) -> tuple[Calibrated, Labels, Floats, Labels]:
    predicted = stack_sets([sets for sets, _ in scored])
    scores = np.concatenate([scores for _, scores in scored])
    sigmoid = Sigmoid.fit(scores, truth.to_matrix(scores.shape[1]), weights)
    labeler = Calibrated(classifier, sigmoid, at_most_one)
    return labeler, labeler._labels(predicted, scores), sigmoid.of_sets(scores, truth), _candidates(sigmoid(scores))


def _candidates(probabilities: Floats) -> Labels:
    n_others = max(probabilities.shape[1] - _CANDIDATES, 0)
    topics = np.argpartition(probabilities, n_others, axis=1)[:, n_others:]
    return Labels.of_candidates(topics.astype(np.uint32), np.take_along_axis(probabilities, topics, axis=1))
