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
from topicset.core.simd import LANES, add_scaled, padded
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.tagging.linear.model import LinearModel
from topicset.tagging.linear.weights import Weights

_ROUNDS_PER_CALL = 100  # after which the sums are made afresh, before rounding errors build up in them


class Rounds(NamedTuple):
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
) -> Rounds:
    n_words, n_topics = shape
    plane = padded(shape[1])
    if 8 * plane * (n_words + rows.n_rows) > limits.SOLVER_BYTES:
        raise InputError(f"{n_words:,} words and {n_topics:,} topics are too many for BoosTexter. Use auto or mml.")
    having = rows_from_matrix(rows.to_scipy(n_words).T)
    truth = sets.to_matrix(n_topics)
    weights = np.zeros((rows.n_rows, 2 * plane), np.float32)  # each topic's weight if it is positive, then if negative
    weights[:, :n_topics] = truth
    weights[:, plane : plane + n_topics] = ~truth
    sums = np.empty((n_words, 2 * plane), np.float32)
    words = np.empty(n_rounds, np.int64)
    votes = np.empty((n_rounds, plane), np.float32)
    first = 0
    while first < n_rounds:
        weights *= np.float32(truth.size / weights.sum(dtype=np.float64))  # ε is the mean weight
        part = slice(first, first + _ROUNDS_PER_CALL)
        first += _boost(rows, having, weights, truth.size, sums, Rounds(words[part], votes[part]))
        progress(first / n_rounds)
    return Rounds(words, votes[:, :n_topics])


@kernel
def _boost(rows: Rows, having: Rows, weights: Floats, n_cells: int, sums: Floats, rounds: Rounds) -> int:
    """Returns the rounds done. It stops early once the weights have shrunk so far that the sums are imprecise."""
    n_words, width = sums.shape
    plane = rounds.votes.shape[1]
    smoothing = 1.0
    gains = np.empty(n_words, np.float32)
    factors = np.empty(width, np.float32)
    changes = np.empty(width, np.float32)
    touched = np.empty(n_words + 1, np.uint32)
    touched_in = np.full(n_words, -1, np.int32)
    for word in range(n_words):
        _sum_weights(having, word, weights, sums)
        gains[word] = _gain(sums, word)
    for round in range(len(rounds.words)):
        pick = rounds.words[round] = _first_largest(gains)
        _sum_weights(having, pick, weights, sums)
        for topic in range(plane):
            factors[plane + topic] = np.sqrt((sums[pick, topic] + smoothing) / (sums[pick, plane + topic] + smoothing))
            factors[topic], rounds.votes[round, topic] = 1 / factors[plane + topic], np.log(factors[plane + topic])
        n_touched = 0
        for document in having.columns[having.starts[pick] : having.starts[pick + 1]]:
            for at in range(width):
                changes[at] = weights[document, at] * (factors[at] - np.float32(1))
                weights[document, at] *= factors[at]
            smoothing += changes.sum() / n_cells
            for entry in range(np.uint64(rows.starts[document]), np.uint64(rows.starts[document + 1])):
                word = touched[n_touched] = rows.columns[entry]
                n_touched = n_touched + (touched_in[word] != round)
                touched_in[word] = round
                for vector in range(width // LANES):
                    add_scaled(sums, word * width + vector * LANES, changes, vector * LANES, np.float32(1))
        for at in range(n_touched):
            gains[touched[at]] = _gain(sums, touched[at])
        if smoothing < 0.01:
            return round + 1
    return len(rounds.words)


@inlined
def _sum_weights(having: Rows, word: int, weights: Floats, sums: Floats) -> None:
    width = sums.shape[1]
    for at in range(width):
        sums[word, at] = 0
    for entry in range(np.uint64(having.starts[word]), np.uint64(having.starts[word + 1])):
        for vector in range(width // LANES):
            add_scaled(
                sums,
                word * width + vector * LANES,
                weights,
                having.columns[entry] * width + vector * LANES,
                np.float32(1),
            )


@inlined
def _gain(sums: Floats, word: int) -> np.float32:
    plane = np.uint64(sums.shape[1] // 2)
    gain = np.float32(0)
    for topic in range(plane):
        positive = sums[word, topic]
        negative = sums[word, plane + topic]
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
