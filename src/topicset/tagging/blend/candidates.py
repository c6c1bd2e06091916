"""Pick each document's likeliest topics, and describe each for the calibrator."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Floats, Indices, Rows
from topicset.tagging.blend.scorers import BY_RARITY, BY_RELEVANCE, CENTROID, MARGIN, MML, Scorers
from topicset.tagging.linear.weights import multiply_row

# A candidate's clues. Each scorer gives two: its score, and the best score of any other candidate.
SCORES = 0
RIVALS = 3
NAME, NAME_PARTS, PRIOR, RANK, CROWD, LENGTH = range(6, 12)
N_CLUES = 12
_TOP_MERIT = np.float32(15)
_KEYS_AT_ONCE = 32
_LOG_RANKS = np.log(np.arange(1, 65)).astype(np.float32)

Candidates = NDArray[np.uint32]  # documents x places, the likeliest topic first


class Topics(NamedTuple):
    """What is known of the topics apart from the scorers."""

    names: Rows  # features x (the share of each topic's name that it is as a whole word, then as a stem or pair)
    log_priors: Floats


@kernel
def describe(rows: Rows, scorers: Scorers, topics: Topics, n_places: int, merits: Floats) -> tuple[Candidates, Floats]:
    """The candidates, and their clues: documents x clues x places.

    `merits` receives the score that they were picked by, if it has a row for each document.
    """
    n_rows = len(rows.starts) - 1
    n_topics = len(topics.log_priors)
    candidates = np.empty((n_rows, n_places), np.uint32)
    clues = np.empty((n_rows, N_CLUES, n_places), np.float32)
    scores = np.empty(scorers.weights.dense.shape[1], np.float32)
    named = np.empty(2 * n_topics, np.float32)
    keys = np.zeros(-(-n_topics // _KEYS_AT_ONCE) * _KEYS_AT_ONCE, np.uint32)
    _describe(rows, scorers, topics, candidates, clues, merits, scores, named, keys)
    return candidates, clues


@in_place
def _describe(
    rows: Rows,
    scorers: Scorers,
    topics: Topics,
    candidates: Candidates,
    clues: Floats,
    merits: Floats,
    scores: Floats,
    named: Floats,
    keys: Indices,
) -> None:
    n_topics = len(topics.log_priors)
    n_places = candidates.shape[1]
    spare = (1 << int(np.log2(n_topics) + 1)) - 1  # the low bits of a key
    for row in range(len(candidates)):
        multiply_row(rows, row, scorers.weights, scores)
        by_relevance, by_rarity, n_known = _measure(rows, row, scorers.scales, topics.names, named)
        for topic in range(n_topics):
            centroid = scores[np.uint64(CENTROID * n_topics + topic)] * by_rarity
            scores[topic] = scores[topic] * by_relevance + scorers.biases[topic]
            merit = scores[topic] + np.float32(0.5) * centroid + np.float32(0.3) * named[topic] * named[topic]
            keys[topic] = _key(merit, topic, spare)
            if len(merits):
                merits[row, topic] = merit
        _pick(keys, spare, candidates[row])

        crowd = np.float32(0.05)  # roughly, how many topics the margins speak for
        for place in range(n_places):
            topic = candidates[row, place]
            clues[row, SCORES + MARGIN, place] = scores[topic]
            clues[row, SCORES + CENTROID, place] = scores[CENTROID * n_topics + topic] * by_rarity
            clues[row, SCORES + MML, place] = scores[MML * n_topics + topic] * by_rarity
            clues[row, NAME, place] = named[topic]
            clues[row, NAME_PARTS, place] = named[n_topics + topic]
            clues[row, PRIOR, place] = topics.log_priors[topic]
            clues[row, RANK, place] = _LOG_RANKS[min(place, len(_LOG_RANKS) - 1)]
            crowd += min(max(np.float32(0.5) + np.float32(0.6) * scores[topic], np.float32(0)), np.float32(1)) ** 2
        crowd = np.log(crowd)
        length = np.log(np.float32(1 + n_known))
        for place in range(n_places):
            clues[row, CROWD, place] = crowd
            clues[row, LENGTH, place] = length
        nearest = np.float32(1e-3)  # cosines grow with the training data, but their ratios do not
        for place in range(n_places):
            nearest = max(nearest, clues[row, SCORES + CENTROID, place])
        for place in range(n_places):
            clues[row, SCORES + CENTROID, place] /= nearest
        for plane in range(3):
            _note_rivals(clues, row, plane)


@inlined
def _key(merit: np.float32, topic: int, spare: int) -> np.uint32:
    """The merit in fixed point, with the topic in the spare bits. No two keys are equal, and none is 0."""
    bounded = min(merit, _TOP_MERIT) if merit > -_TOP_MERIT else -_TOP_MERIT  # NaN too
    level = np.int32(bounded * np.float32(2**26)) + np.int32(2**30)
    return np.uint32((level | spare) - topic)


@inlined
def _pick(keys: Indices, spare: int, leaders: Indices) -> None:
    """The topics of the highest keys. A pass for each vectorises, which sorting by comparisons would not."""
    last = np.uint32(2**31)
    for place in range(len(leaders)):
        step = np.uint32(2**32 - 1)
        for at in range(len(keys)):
            step = min(step, np.uint32(last - keys[at] - 1))  # it wraps round for those already picked
        last = np.uint32(last - step - 1)
        leaders[place] = ~last & spare


@inlined
def _measure(rows: Rows, row: int, scales: Floats, names: Rows, named: Floats) -> tuple[np.float32, np.float32, int]:
    """The inverse of the row's length in each view, and how many of its features the scorers know. Fills `named`."""
    for output in range(len(named)):
        named[output] = 0
    by_relevance = by_rarity = np.float32(1e-12)
    n_known = 0
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        feature = rows.columns[entry]
        value = rows.values[entry]
        by_relevance += (value * scales[feature, BY_RELEVANCE]) ** 2
        by_rarity += (value * scales[feature, BY_RARITY]) ** 2
        n_known += scales[feature, BY_RARITY] > 0
        for at in range(names.starts[feature], names.starts[feature + 1]):
            named[names.columns[at]] += names.values[at]
    return np.float32(1 / np.sqrt(by_relevance)), np.float32(1 / np.sqrt(by_rarity)), n_known


@inlined
def _note_rivals(clues: Floats, row: int, plane: int) -> None:
    first = second = np.float32(-3)
    for place in range(clues.shape[2]):
        score = clues[row, SCORES + plane, place]
        first, second = max(first, score), max(second, min(first, score))
    for place in range(clues.shape[2]):
        clues[row, RIVALS + plane, place] = second if clues[row, SCORES + plane, place] == first else first
