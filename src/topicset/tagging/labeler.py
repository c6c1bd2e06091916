"""What a model needs from a trained method, and what training needs from the method."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from topicset.core.progress import Report
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers, Rows
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.files.model_file import Contents


class Labels(NamedTuple):
    """Predicted topic sets with their probabilities, as arrays."""

    sets: TopicSets  # best topic first
    probabilities: Floats  # of each entry of `sets.topics`

    @classmethod
    def of_candidates(cls, topics: Indices, probabilities: Floats) -> "Labels":
        """From two arrays that are documents x ranks."""
        starts = topics.shape[1] * np.arange(len(topics) + 1)
        return cls(TopicSets(starts, topics.ravel()), probabilities.ravel())

    def keep(self, entries: Flags) -> "Labels":
        return Labels(self.sets.keep(entries), self.probabilities[entries])

    def of_documents(self, flags: Flags) -> "Labels":
        """Those of the flagged documents."""
        return Labels(self.sets.take(np.flatnonzero(flags)), self.probabilities[flags[self.sets.documents]])


def stack_labels(parts: list[Labels]) -> Labels:
    """The documents of one part after another."""
    return Labels(stack_sets([part.sets for part in parts]), np.concatenate([part.probabilities for part in parts]))


class Nearest(NamedTuple):
    """Each document's best topic before calibration, and the method's own score for it."""

    topics: Indices
    scores: Floats


class Labeler(Protocol):
    """A trained method. A row with no features gets no topic, and a probability of 0 for each."""

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        """Those of `label`, for a method that can give them sooner without their probabilities."""

    def label(self, rows: Rows, goal: int) -> tuple[Labels, Nearest]:
        """Each row's topic set, with its probabilities."""

    def candidates(self, rows: Rows) -> tuple[Labels, Nearest]:
        """Each row's few likeliest topics, in any order, whether or not they are in its set."""

    def probabilities(self, rows: Rows) -> tuple[Floats, Nearest]:
        """Documents x topics."""

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """For each entry of `sets.topics`, its document's row, holding what each feature adds to the topic's score."""

    def store(self, contents: Contents) -> None:
        """Add the method's own values and arrays to a model file's."""


class HeldOut(NamedTuple):
    """Training documents, labelled by models that had not seen them."""

    documents: Integers
    truth: TopicSets
    labels: Labels
    true_probabilities: Floats  # of each true topic, in the order of `truth`

    def keep(self, flags: Flags) -> "HeldOut":
        """With only the flagged documents."""
        kept = np.flatnonzero(flags)
        labels = self.labels.of_documents(flags)
        true_probabilities = self.true_probabilities[flags[self.truth.documents]]
        return HeldOut(self.documents[kept], self.truth.take(kept), labels, true_probabilities)


class TrainingShards(NamedTuple):
    """Documents to fit on. One with the weight 0 is left out."""

    rows: Shards[Rows]
    sets: Shards[TopicSets]
    weights: Shards[Doubles]
    is_typical: Shards[Flags]  # those that later documents are compared with, for their familiarity


class Learner(NamedTuple):
    """An untrained method, as the steps that cross-validation takes."""

    fit: Callable[[TrainingShards, np.random.Generator, Report], Any]
    score: Callable[[Any, Rows], tuple[Any, Nearest]]
    """Scores other documents with such a fit. It runs where their shard is."""
    calibrate: Callable[[Any, list[Any], TopicSets, Doubles], tuple[Labeler, Labels, Floats, Labels]]
    """From the final fit and the held-out scores, truth and weights: the labeler, and for those documents its labels,
    its probabilities of the true topics, and its candidates."""
