"""BoosTexter (Schapire and Singer): real abstaining AdaBoost.MH on the presence of words.

A weight sits on every (document, topic). For a word, W₊ and W₋ are each topic's positive and negative weight among the
documents that have it, and W₀ is all the rest. A round picks the word with the least Z = W₀ + 2 Σ sqrt(W₊ W₋), which
votes ½ ln((W₊ + ε) / (W₋ + ε)) for each topic, and abstains where it is absent.

Z is the total weight less the gain Σ (sqrt(W₊) − sqrt(W₋))². So the weights need no normalising, and a round changes
the gains of only those words that share a document with its pick.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Floats, Integers, Rows, rows_from_matrix
from topicset.core.topic_sets import TopicSets
from topicset.core.vectors import add_scaled, padded
from topicset.errors import InputError
from topicset.tagging.linear.model import LinearModel
from topicset.tagging.linear.weights import Weights

_ROUNDS_PER_CALL = 100  # after which the sums are made afresh, before rounding errors build up in them


class BoostingRounds(NamedTuple):
    """The weak rule of each round: a word, and its vote for every topic."""

    words: Integers  # each round's pick
    votes: Floats  # rounds x topics

    def model(self, n_words: int, n_rounds: int) -> LinearModel:
        """The first rounds as a model that expects rows of ones."""
        words = self.words[:n_rounds]
        n_topics = self.votes.shape[1]
        weights = Weights.zeros(np.bincount(words, minlength=n_words) > 0, padded(n_topics))
        np.add.at(weights.dense[:, :n_topics], weights.dense_rows[words], self.votes[:n_rounds])
        return LinearModel(weights, np.zeros(n_topics, np.float32))


def train(
    rows: Rows,
    sets: TopicSets,
    shape: tuple[int, int],
    n_rounds: int,
    progress: Callable[[float], None] = lambda done: None,
) -> BoostingRounds:
    """Boost for `n_rounds` on rows of ones. `shape` is (words, topics)."""
    n_words, n_topics = shape
    n_padded = padded(n_topics)
    if 8 * n_padded * (n_words + rows.n_rows) > limits.SOLVER_BYTES:
        raise InputError(f"{n_words:,} words and {n_topics:,} topics are too many for BoosTexter. Use auto or mml.")
    postings = rows_from_matrix(rows.to_scipy(n_words).T)
    truth = sets.to_matrix(n_topics)
    weights = np.zeros((rows.n_rows, 2 * n_padded), np.float32)  # each topic's weight if positive, then if not
    weights[:, :n_topics] = truth
    weights[:, n_padded : n_padded + n_topics] = ~truth
    sums = np.empty((n_words, 2 * n_padded), np.float32)
    words = np.empty(n_rounds, np.int64)
    votes = np.empty((n_rounds, n_padded), np.float32)
    first = 0
    while first < n_rounds:
        weights *= np.float32(truth.size / weights.sum(dtype=np.float64))  # ε is the mean weight
        part = slice(first, first + _ROUNDS_PER_CALL)
        first += _boost(rows, postings, weights, truth.size, sums, BoostingRounds(words[part], votes[part]))
        progress(first / n_rounds)
    return BoostingRounds(words, votes[:, :n_topics])


@kernel
def _boost(rows: Rows, postings: Rows, weights: Floats, n_cells: int, sums: Floats, rounds: BoostingRounds) -> int:
    """Do the `rounds`, and return how many. It stops early once the weights are too small for precise sums."""
    n_words, width = sums.shape
    n_padded = rounds.votes.shape[1]
    smoothing = 1.0
    gains = np.empty(n_words, np.float32)
    factors = np.empty(width, np.float32)
    changes = np.empty(width, np.float32)
    touched = np.empty(n_words + 1, np.uint32)
    touched_in = np.full(n_words, -1, np.int32)
    for word in range(n_words):
        _sum_weights(postings, word, weights, sums)
        gains[word] = _gain(sums, word)
    for step in range(len(rounds.words)):
        pick = _first_largest(gains)
        rounds.words[step] = pick
        _sum_weights(postings, pick, weights, sums)
        for topic in range(n_padded):
            positive = sums[pick, topic] + smoothing
            negative = sums[pick, n_padded + topic] + smoothing
            factors[n_padded + topic] = np.sqrt(positive / negative)
            factors[topic] = 1 / factors[n_padded + topic]
            rounds.votes[step, topic] = np.log(factors[n_padded + topic])
        n_touched = 0
        for document in postings.columns[postings.starts[pick] : postings.starts[pick + 1]]:
            for column in range(width):
                changes[column] = weights[document, column] * (factors[column] - np.float32(1))
                weights[document, column] *= factors[column]
            smoothing += changes.sum() / n_cells
            for entry in range(np.uint64(rows.starts[document]), np.uint64(rows.starts[document + 1])):
                word = rows.columns[entry]
                touched[n_touched] = word  # kept only if it is new in this round, which needs no branch
                n_touched = n_touched + (touched_in[word] != step)
                touched_in[word] = step
                add_scaled(sums, word * width, changes, 0, width, np.float32(1))
        for place in range(n_touched):
            gains[touched[place]] = _gain(sums, touched[place])
        if smoothing < 0.01:
            return step + 1
    return len(rounds.words)


@inlined
def _sum_weights(postings: Rows, word: int, weights: Floats, sums: Floats) -> None:
    """Set `sums[word]` to W₊ and W₋ of every topic."""
    width = sums.shape[1]
    for column in range(width):
        sums[word, column] = 0
    for entry in range(np.uint64(postings.starts[word]), np.uint64(postings.starts[word + 1])):
        document = postings.columns[entry]
        add_scaled(sums, word * width, weights, document * width, width, np.float32(1))


@inlined
def _gain(sums: Floats, word: int) -> np.float32:
    n_padded = np.uint64(sums.shape[1] // 2)
    gain = np.float32(0)
    for topic in range(n_padded):
        positive = sums[word, topic]
        negative = sums[word, n_padded + topic]
        gain += positive + negative - np.float32(2) * np.sqrt(abs(positive * negative))
    return abs(gain)


@inlined
def _first_largest(gains: Floats) -> int:
    """Floats that are not negative sort as their bits do, and the largest integer is found a vector at a time."""
    bits = gains.view(np.int32)
    largest = np.int32(0)
    for word in range(len(bits)):
        largest = max(largest, bits[word])
    word = 0
    while bits[word] != largest:
        word += 1
    return word
