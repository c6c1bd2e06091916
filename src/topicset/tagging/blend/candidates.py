"""Rank the topics for each document, and describe the best few for the calibrator."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Flags, Floats, Indices, Rows
from topicset.core.simd import BITS
from topicset.core.vectors import LANES, clear
from topicset.tagging.blend.inputs import N_INPUTS, Float, ScoredDocument, fill_inputs, score
from topicset.tagging.blend.merging import N_SCORERS, MergedScorers
from topicset.tagging.blend.scorers import MARGIN, SCORERS
from topicset.tagging.blend.selection import key_of, pick_highest
from topicset.tagging.blend.views import BY_IDF, BY_RELEVANCE
from topicset.tagging.linear.products import multiply_row

Candidates = NDArray[np.uint32]  # documents x ranks, the best topic first

_VOTES = np.array([scorer.vote for scorer in SCORERS], np.float32)
_NAME_VOTE = Float(0.3)
_NAME_COSINE_VOTE = Float(3)


class Ranker(NamedTuple):
    """The blend up to its calibrator."""

    scorers: MergedScorers
    names: Rows  # see `name_shares`
    is_in_a_name: Flags  # for each feature
    name_scales: Floats  # see `inverse_name_lengths`
    log_priors: Floats
    n_candidates: int  # for each document

    @classmethod
    def of(cls, scorers: MergedScorers, names: Rows, name_scales: Floats, log_priors: Floats, count: int) -> "Ranker":
        return cls(scorers, names, np.diff(names.starts) > 0, name_scales, log_priors, count)


class _Scratch(NamedTuple):
    products: Floats
    name_shares: Floats
    name_products: Floats
    named: Indices
    keys: Indices
    picking: Indices


@kernel
def describe_candidates(rows: Rows, ranker: Ranker, ranking_scores: Floats) -> tuple[Candidates, Floats]:
    """The candidates, and the calibrator's inputs: documents x inputs x candidates.

    `ranking_scores` receives the score that every topic was ranked by, if it has a row for each document.
    """
    n_rows = len(rows.starts) - 1
    n_topics = len(ranker.log_priors)
    candidates = np.empty((n_rows, ranker.n_candidates), np.uint32)
    inputs = np.empty((n_rows, N_INPUTS, ranker.n_candidates), np.float32)
    n_keys = (n_topics + BITS - 1) // BITS * BITS
    scratch = _Scratch(
        np.empty(ranker.scorers.weights.dense.shape[1], np.float32),
        np.empty(2 * n_topics + LANES, np.float32),
        np.empty(n_topics + LANES, np.float32),
        np.empty(len(rows.columns), np.uint32),
        np.zeros(n_keys, np.uint32),
        np.empty((3, n_keys + BITS), np.uint32),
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
    topic_bits = 1
    while topic_bits < n_topics:
        topic_bits += topic_bits + 1
    for row in range(len(candidates)):
        multiply_row(rows, row, ranker.scorers.weights, scratch.products)
        inverse_lengths, n_known, n_named = _measure(rows, row, ranker, scratch.named)
        _match_names(rows, row, ranker, n_named, scratch)
        document = ScoredDocument(
            candidates[row],
            scratch.products,
            inverse_lengths,
            scratch.name_shares,
            scratch.name_products,
            n_known,
            ranker.scorers.biases,
            ranker.log_priors,
        )
        for topic in range(n_topics):
            scratch.keys[topic] = key_of(_total(document, topic), topic, topic_bits)
        for topic in range(ranking_scores.shape[1]):
            ranking_scores[row, topic] = _total(document, topic)
        pick_highest(scratch.keys, n_topics, topic_bits, document.candidates, scratch.picking)
        fill_inputs(document, inputs[row])


@inlined
def _measure(rows: Rows, row: int, ranker: Ranker, named: Indices) -> tuple[tuple[Float, ...], int, int]:
    """The row's inverse length in each view, and how many of its features training had.

    Lists the positions of the features that are in a topic's name, and returns their number too.
    """
    scales = ranker.scorers.scales
    by_relevance = by_idf = Float(1e-12)
    n_known = n_named = 0
    first = np.uint64(rows.starts[row])
    for entry in range(first, np.uint64(rows.starts[row + 1])):
        feature = rows.columns[entry]
        relevant = rows.values[entry] * scales[feature, BY_RELEVANCE]
        rare = rows.values[entry] * scales[feature, BY_IDF]
        by_relevance += relevant * relevant
        by_idf += rare * rare
        n_known += scales[feature, BY_IDF] > 0
        named[np.uint64(n_named)] = entry - first
        n_named += ranker.is_in_a_name[feature]
    return (Float(1) / np.sqrt(by_relevance), Float(1) / np.sqrt(by_idf)), n_known, n_named


@inlined
def _match_names(rows: Rows, row: int, ranker: Ranker, n_named: int, scratch: _Scratch) -> None:
    names = ranker.names
    n_topics = len(ranker.log_priors)
    clear(scratch.name_shares, 2 * n_topics)
    clear(scratch.name_products, n_topics)
    for position in range(n_named):
        entry = np.uint64(rows.starts[row] + scratch.named[position])
        feature = rows.columns[entry]
        idf = ranker.scorers.scales[feature, BY_IDF]
        weight = rows.values[entry] * idf * idf
        for part in range(np.uint64(names.starts[feature]), np.uint64(names.starts[feature + np.uint32(1)])):
            output = np.int64(names.columns[part])
            topic = np.uint64(output - n_topics * (output >= n_topics))
            scratch.name_shares[np.uint64(output)] += names.values[part]
            scratch.name_products[topic] += weight * ranker.name_scales[topic]


@inlined
def _total(document: ScoredDocument, topic: int) -> Float:
    """The score by which candidates are picked."""
    total = _NAME_VOTE * document.name_shares[topic] * document.name_shares[topic]
    total += _NAME_COSINE_VOTE * document.inverse_lengths[BY_IDF] * document.name_products[topic]
    for scorer in range(N_SCORERS):
        if _VOTES[scorer]:
            total += _VOTES[scorer] * score(document, scorer, topic)
    return total
