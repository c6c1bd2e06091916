"""What `Tagger` needs from a trained method, and what training hands back."""

from typing import NamedTuple, Protocol

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Flags, Floats, Integers, Rows
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.files.model_file import Contents


class Labels(NamedTuple):
    """Predicted topic sets with their probabilities, as arrays."""

    sets: TopicSets  # best topic first
    probabilities: Floats  # the probability of each entry of `sets.topics`

    def keep(self, entries: Flags) -> "Labels":
        return Labels(self.sets.keep(entries), self.probabilities[entries])


@kernel
def needs_review(starts: Integers, probabilities: Floats, least: float) -> Flags:
    """Documents with no tag that is more likely than not, or with a tag below the `least` probability."""
    flags = np.empty(len(starts) - 1, np.bool_)
    for document in range(len(flags)):
        first = starts[document]
        end = starts[document + 1]
        flags[document] = first == end or probabilities[first] < 0.5 or probabilities[end - 1] < least
    return flags


def stack_labels(parts: list[Labels]) -> Labels:
    """The documents of one part after another."""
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
