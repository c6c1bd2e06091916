"""What `Tagger` needs from a trained method, and what training hands back."""

from typing import NamedTuple, Protocol

import numpy as np

from topicset.core.rows import Flags, Floats, Integers, Rows, starts_of
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.files.model_file import Contents


class Labels(NamedTuple):
    sets: TopicSets  # best topic first
    probabilities: Floats  # the probability of each entry of `sets.topics`

    def keep(self, entries: Flags) -> "Labels":
        starts = starts_of(entries)[self.sets.starts]
        return Labels(TopicSets(starts, self.sets.topics[entries]), self.probabilities[entries])


def stack_labels(parts: list[Labels]) -> Labels:
    return Labels(stack_sets([part.sets for part in parts]), np.concatenate([part.probabilities for part in parts]))


class Labeler(Protocol):
    """A row with no features gets no topic, and a probability of 0 for each."""

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        """Those of `label`, for a method that can give them sooner without their probabilities."""

    def label(self, rows: Rows, goal: int) -> Labels: ...

    def probabilities(self, rows: Rows) -> Floats:
        """Documents x topics."""

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """For each entry of `sets.topics`, its document's row, holding what each feature adds to the topic's score."""

    def store(self, contents: Contents) -> None: ...


class HeldOut(NamedTuple):
    """Training documents, labelled by models that had not seen them."""

    documents: Integers
    truth: TopicSets
    labels: Labels
    true_probabilities: Floats  # the probability of each true topic, in the order of `truth`
