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


class Scorer(Protocol):
    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's topic set, best topic first, and its score for every topic."""

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows: ...

    def store(self, contents: Contents) -> None: ...


class Calibrated(NamedTuple):
    scorer: Scorer
    sigmoid: Sigmoid

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        return self.scorer.label(rows)[0]

    def label(self, rows: Rows, goal: int) -> Labels:
        sets, scores = self.scorer.label(rows)
        return Labels(sets, self.sigmoid.of_sets(scores, sets))

    def probabilities(self, rows: Rows) -> Floats:
        return self.sigmoid(self.scorer.label(rows)[1]) * (np.diff(rows.starts) > 0)[:, None]

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        return self.scorer.evidence(rows, sets)

    def store(self, contents: Contents) -> None:
        self.scorer.store(contents)
        contents.arrays["sigmoid"] = np.array(self.sigmoid)

    @classmethod
    def restore(cls, contents: Contents, scorer: Scorer) -> "Calibrated":
        return cls(scorer, Sigmoid(*contents.array("sigmoid", np.float64, 2).tolist()))


def train_calibrated(
    trainer: Trainer[Scorer], rows: Shards[Rows], sets: Shards[TopicSets], run: Run
) -> tuple[Calibrated, HeldOut]:
    scorer, held = cross_fit(trainer, lambda scorer, own: scorer.label(own), (rows, sets), _FOLDING, run)
    predicted = stack_sets([part for part, _ in held.scores])
    scores = np.concatenate([part for _, part in held.scores])
    sigmoid = Sigmoid.fit(scores, held.truth.to_matrix(scores.shape[1]))
    labels = Labels(predicted, sigmoid.of_sets(scores, predicted))
    return Calibrated(scorer, sigmoid), HeldOut(held.documents, held.truth, labels, sigmoid.of_sets(scores, held.truth))
