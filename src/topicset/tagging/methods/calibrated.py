"""A method from the papers, given probabilities by a sigmoid of its scores. Its sets are never changed."""

from typing import NamedTuple, Protocol

import numpy as np

from topicset.core.rows import Floats, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.files.model_file import Contents
from topicset.tagging.calibration import Sigmoid
from topicset.tagging.folds import Folding, Trainer, cross_fit
from topicset.tagging.labeler import HeldOut, Labels

_FOLDING = Folding(fewest=5, largest=5_000, enough=1_000)


class Classifier(Protocol):
    """A fitted method from the paper, which has scores but no probabilities."""

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's topic set, best topic first, and its score for every topic."""

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows: ...

    def store(self, contents: Contents) -> None: ...


class Calibrated(NamedTuple):
    """The `Labeler` of a paper's method."""

    classifier: Classifier
    sigmoid: Sigmoid

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        return self.classifier.label(rows)[0]

    def label(self, rows: Rows, goal: int) -> Labels:
        sets, scores = self.classifier.label(rows)
        return Labels(sets, self.sigmoid.of_sets(scores, sets))

    def probabilities(self, rows: Rows) -> Floats:
        return self.sigmoid(self.classifier.label(rows)[1]) * (np.diff(rows.starts) > 0)[:, None]

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        return self.classifier.evidence(rows, sets)

    def store(self, contents: Contents) -> None:
        self.classifier.store(contents)
        contents.arrays["sigmoid"] = np.array(self.sigmoid)

    @classmethod
    def restore(cls, contents: Contents, classifier: Classifier) -> "Calibrated":
        return cls(classifier, Sigmoid(*contents.array("sigmoid", np.float64, 2).tolist()))


def train_calibrated(
    trainer: Trainer[Classifier], rows: Shards[Rows], sets: Shards[TopicSets], run: Run
) -> tuple[Calibrated, HeldOut]:
    """A method's fit with its sigmoid, and its labels for documents that it had not seen."""
    classifier, (documents, truth, labelled) = cross_fit(trainer, _label, rows, sets, _FOLDING, run)
    predicted = stack_sets([part for part, _ in labelled])
    scores = np.concatenate([part for _, part in labelled])
    sigmoid = Sigmoid.fit(scores, truth.to_matrix(scores.shape[1]))
    labels = Labels(predicted, sigmoid.of_sets(scores, predicted))
    return Calibrated(classifier, sigmoid), HeldOut(documents, truth, labels, sigmoid.of_sets(scores, truth))


def _label(classifier: Classifier, rows: Rows) -> tuple[TopicSets, Floats]:
    return classifier.label(rows)
