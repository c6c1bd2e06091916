"""What a model is fitted on, and which of it is held out."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Integers, Rows, count_rows, stack_rows
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.tagging.dealing import corpus_positions
from topicset.tagging.folds import NEVER_HELD_OUT, Folds
from topicset.tagging.labeler import TrainingShards

_JOINT = re.compile(r"_+|(?<=[a-z])(?=[A-Z][a-z])")  # in card_arrival or CardArrival


class NameExamples(NamedTuple):
    """The topics' names and descriptions, as documents that have one topic each."""

    texts: list[str]
    sets: TopicSets

    @classmethod
    def of(cls, names: Sequence[str], descriptions: Sequence[str]) -> "NameExamples":
        """A name without letters says nothing about its topic, and is left out."""
        texts = [*(_JOINT.sub(" ", name) for name in names), *descriptions]
        topics = np.r_[: len(names), : len(descriptions)]
        kept = np.flatnonzero([any(map(str.isalpha, text)) for text in texts])
        return cls([texts[position] for position in kept], TopicSets.one_each(topics[kept]))


class UntaggedUse(NamedTuple):
    """What became of the untagged texts."""

    guessed: int = 0  # different ones, of all or of a sample
    learnt: int = 0  # the others were too far from every topic
    unseeded: Sequence[int] = ()  # topics with no tag, and no word of their name or description in any text


class TrainingData(NamedTuple):
    """The tagged documents come first. Any untagged ones and the topics' names follow."""

    rows: Shards[Rows]
    truth: Shards[TopicSets]  # that held-out documents are judged by
    folds: Folds
    without: Callable[[int], TrainingShards]  # what to fit on, when a fold is held out
    held_out_weights: Doubles | None  # of each document in calibration
    untagged: UntaggedUse = UntaggedUse()


def tagged_data(
    rows: Shards[Rows],
    sets: Shards[TopicSets],
    weights: Doubles | None,
    folds: Folds,
    names: tuple[Rows, TopicSets] | None,
) -> TrainingData:
    """The tagged documents, and any `names`, which join the last shard."""
    numbers = folds.numbers
    if names is not None:
        name_rows, name_sets = names
        is_last = Shards[bool]([shard == len(rows) - 1 for shard in range(len(rows))])
        rows = rows.map(lambda shard, joins: stack_rows([shard, name_rows]) if joins else shard, is_last)
        sets = sets.map(lambda shard, joins: stack_sets([shard, name_sets]) if joins else shard, is_last)
        numbers = numbers.map(_padded, rows.map(count_rows))
    shard_weights = numbers.map(_weights_of_shard, folds.numbers, Shards[int](range(len(rows))), len(rows), weights)

    def without(fold: int) -> TrainingShards:
        is_chosen = numbers.map(np.not_equal, fold)
        return TrainingShards(rows, sets, is_chosen.map(np.multiply, shard_weights), is_chosen)

    return TrainingData(rows, sets, folds._replace(numbers=numbers), without, weights)


def _weights_of_shard(
    folds: Integers, tagged_folds: Integers, shard: int, n_shards: int, weights: Doubles | None
) -> Doubles:
    """The names, which follow the tagged documents, weigh 1."""
    shard_weights = np.ones(len(folds))
    if weights is not None:
        positions = corpus_positions(np.arange(len(tagged_folds)), shard, n_shards)
        shard_weights[: len(positions)] = weights[positions]
    return shard_weights


def _padded(numbers: Integers, n_rows: int) -> Integers:
    return np.pad(numbers, (0, n_rows - len(numbers)), constant_values=NEVER_HELD_OUT)
