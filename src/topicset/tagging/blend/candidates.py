"""Rank the topics for each document, and describe the best few for the calibrator."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Floats, Indices, Rows
from topicset.tagging.blend.inputs import N_INPUTS, Float, ScoredDocument, fill_inputs, score
from topicset.tagging.blend.merging import N_SCORERS, MergedScorers
from topicset.tagging.blend.scorers import MARGIN, SCORERS
from topicset.tagging.blend.views import BY_IDF, BY_RELEVANCE
from topicset.tagging.linear.weights import multiply_row

Candidates = NDArray[np.uint32]  # documents x ranks, the best topic first

_VOTES = np.array([scorer.vote for scorer in SCORERS], np.float32)
_NAME_VOTE = Float(0.3)
_HIGHEST_SCORE = Float(15)  # that a sort key holds
_KEYS_AT_ONCE = 32


class Ranker(NamedTuple):
    """The blend up to its calibrator."""

    scorers: MergedScorers
    names: Rows  # see `name_shares`
    log_priors: Floats
    n_candidates: int  # for each document


class _Scratch(NamedTuple):
    products: Floats
    name_shares: Floats
    keys: Indices


@kernel
def describe_candidates(rows: Rows, ranker: Ranker, ranking_scores: Floats) -> tuple[Candidates, Floats]:
    """The candidates, and the calibrator's inputs: documents x inputs x candidates.

    `ranking_scores` receives the score that every topic was ranked by, if it has a row for each document.
    """
    n_rows = len(rows.starts) - 1
    n_topics = len(ranker.log_priors)
    candidates = np.empty((n_rows, ranker.n_candidates), np.uint32)
    inputs = np.empty((n_rows, N_INPUTS, ranker.n_candidates), np.float32)
    scratch = _Scratch(
        np.empty(ranker.scorers.weights.dense.shape[1], np.float32),
        np.empty(2 * n_topics, np.float32),
        np.zeros(-(-n_topics // _KEYS_AT_ONCE) * _KEYS_AT_ONCE, np.uint32),
    )
    _describe(rows, ranker, scratch, candidates, inputs, ranking_scores)
    return candidates, inputs


@kernel
def nearest_of(candidates: Candidates, inputs: Floats) -> tuple[Indices, Floats]:
    """Each document's first candidate, and its margin."""
    topics = np.empty(len(candidates), np.uint32)
    margins = np.empty(len(candidates), np.float32)
    for document in range(len(candidates)):
        topics[document] = candidates[document, 0]
        margins[document] = inputs[document, MARGIN, 0]
    return topics, margins


@in_place
def _describe(
    rows: Rows, ranker: Ranker, scratch: _Scratch, candidates: Candidates, inputs: Floats, ranking_scores: Floats
) -> None:
    n_topics = len(ranker.log_priors)
    topic_bits = (1 << int(np.log2(n_topics) + 1)) - 1
    for row in range(len(candidates)):
        multiply_row(rows, row, ranker.scorers.weights, scratch.products)
        inverse_lengths, n_known = _measure(rows, row, ranker, scratch)
        document = ScoredDocument(
            candidates[row],
            scratch.products,
            inverse_lengths,
            scratch.name_shares,
            n_known,
            ranker.scorers.biases,
            ranker.log_priors,
        )
        for topic in range(n_topics):
            total = _NAME_VOTE * scratch.name_shares[topic] * scratch.name_shares[topic]
            for scorer in range(N_SCORERS):
                if _VOTES[scorer]:
                    total += _VOTES[scorer] * score(document, scorer, topic)
            scratch.keys[topic] = _sort_key(total, topic, topic_bits)
            if len(ranking_scores):
                ranking_scores[row, topic] = total
        _pick_highest(scratch.keys, topic_bits, document.candidates)
        fill_inputs(document, inputs[row])


@inlined
def _measure(rows: Rows, row: int, ranker: Ranker, scratch: _Scratch) -> tuple[tuple[Float, ...], int]:
    """The row's inverse length in each view, and how many of its features training had. Fills in `name_shares`."""
    scales = ranker.scorers.scales
    names = ranker.names
    for output in range(len(scratch.name_shares)):
        scratch.name_shares[output] = 0
    by_relevance = by_idf = Float(1e-12)
    n_known = 0
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        feature = rows.columns[entry]
        by_relevance += (rows.values[entry] * scales[feature, BY_RELEVANCE]) ** 2
        by_idf += (rows.values[entry] * scales[feature, BY_IDF]) ** 2
        n_known += scales[feature, BY_IDF] > 0
        for part in range(names.starts[feature], names.starts[feature + 1]):
            scratch.name_shares[names.columns[part]] += names.values[part]
    return (Float(1 / np.sqrt(by_relevance)), Float(1 / np.sqrt(by_idf))), n_known


@inlined
def _sort_key(total: Float, topic: int, topic_bits: int) -> np.uint32:
    """The score in fixed point, with the topic in its low bits. No two keys are equal, and none is 0."""
    bounded = min(total, _HIGHEST_SCORE) if total > -_HIGHEST_SCORE else -_HIGHEST_SCORE  # NaN too
    level = np.int32(bounded * Float(2**26)) + np.int32(2**30)
    return np.uint32((level | topic_bits) - topic)


@inlined
def _pick_highest(keys: Indices, topic_bits: int, best: Indices) -> None:
    """The topics of the highest keys. A pass for each vectorises, which sorting by comparisons would not."""
    last = np.uint32(2**31)
    for rank in range(len(best)):
        drop = np.uint32(2**32 - 1)
        for topic in range(len(keys)):
            drop = min(drop, np.uint32(last - keys[topic] - 1))  # it wraps round for those already picked
        last = np.uint32(last - drop - 1)
        best[rank] = ~last & topic_bits
