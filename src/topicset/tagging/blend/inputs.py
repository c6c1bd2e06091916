"""What the calibrator is told about each of a document's candidates.

To add an input, write one function here under `@calibrator_input`. It fills in a value for each candidate. The model
file names its inputs, so models that were saved without the new one still load.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from topicset.core.compiling import inlined
from topicset.core.rows import Floats, Indices
from topicset.core.simd import either
from topicset.core.vectors import larger, smaller
from topicset.tagging.blend.merging import N_SCORERS, VIEW_OF
from topicset.tagging.blend.scorers import MARGIN, SCORERS
from topicset.tagging.blend.views import BY_IDF

Float = np.float32

_IS_RELATIVE = np.array([scorer.relative for scorer in SCORERS])
_LOG_RANKS = np.log(np.arange(1, 65)).astype(np.float32)
_LOWEST_RIVAL = Float(-3)


class ScoredDocument(NamedTuple):
    """All that one pass over a document has found."""

    candidates: Indices  # its best topics, best first
    products: Floats  # with the merged weights
    inverse_lengths: tuple[Float, ...]  # in each view
    name_shares: Floats  # how much it has of each topic's name: as whole words, then as stems and pairs
    name_products: Floats  # of its TF-IDF vector with each name's, which has unit length
    n_known: int  # features that training had
    biases: Floats
    log_priors: Floats


Input = Callable[[ScoredDocument, Floats], None]

# Each scorer gives two inputs: its score, and the best score of any other candidate.
INPUT_NAMES = [scorer.name for scorer in SCORERS] + [f"rival_{scorer.name}" for scorer in SCORERS]
_INPUTS: dict[int, Input] = {}


def calibrator_input(function: Input) -> Input:
    """Give the calibrator one more input, named after the function."""
    _INPUTS[len(INPUT_NAMES)] = inlined(function)
    INPUT_NAMES.append(function.__name__)
    return function


@inlined
def score(document: ScoredDocument, scorer: int, topic: int) -> Float:
    """One scorer's score for one topic."""
    output = np.uint64(scorer * len(document.log_priors) + topic)
    return document.products[output] * document.inverse_lengths[VIEW_OF[scorer]] + document.biases[output]


@calibrator_input
def name_words(document: ScoredDocument, values: Floats) -> None:
    """The share of the topic's name that the text has."""
    for rank in range(len(values)):
        values[rank] = document.name_shares[document.candidates[rank]]


@calibrator_input
def name_stems(document: ScoredDocument, values: Floats) -> None:
    """The share of that name's stems and pairs."""
    for rank in range(len(values)):
        values[rank] = document.name_shares[len(document.log_priors) + document.candidates[rank]]


@calibrator_input
def name_cosine(document: ScoredDocument, values: Floats) -> None:
    """The cosine of the text to the topic's name, which grows with how early and often a rare name is mentioned."""
    for rank in range(len(values)):
        values[rank] = document.name_products[document.candidates[rank]] * document.inverse_lengths[BY_IDF]


@calibrator_input
def log_prior(document: ScoredDocument, values: Floats) -> None:
    """How common the topic is."""
    for rank in range(len(values)):
        values[rank] = document.log_priors[document.candidates[rank]]


@calibrator_input
def log_rank(document: ScoredDocument, values: Floats) -> None:
    """The topic's place among the candidates."""
    for rank in range(len(values)):
        values[rank] = _LOG_RANKS[either(rank < len(_LOG_RANKS), rank, len(_LOG_RANKS) - 1)]


@calibrator_input
def log_set_size(document: ScoredDocument, values: Floats) -> None:
    """Roughly, how many topics the margins speak for."""
    size = Float(0.05)
    for rank in range(len(values)):
        support = Float(0.5) + Float(0.6) * score(document, MARGIN, document.candidates[rank])
        share = smaller(larger(support, Float(0)), Float(1))
        size += share * share
    _fill(values, np.log(size))


@calibrator_input
def log_length(document: ScoredDocument, values: Floats) -> None:
    """How many known features the document has."""
    _fill(values, np.log(Float(1 + document.n_known)))


@inlined
def _fill(values: Floats, value: Float) -> None:
    for rank in range(len(values)):
        values[rank] = value


@inlined
def _fill_scores(document: ScoredDocument, inputs: Floats) -> None:
    n_candidates = len(document.candidates)
    for scorer in range(N_SCORERS):
        for rank in range(n_candidates):
            inputs[scorer, rank] = score(document, scorer, document.candidates[rank])
        if _IS_RELATIVE[scorer]:
            largest = Float(1e-3)
            for rank in range(n_candidates):
                largest = larger(largest, inputs[scorer, rank])
            for rank in range(n_candidates):
                inputs[scorer, rank] /= largest

        best = second = _LOWEST_RIVAL
        for rank in range(n_candidates):
            second = larger(second, smaller(best, inputs[scorer, rank]))
            best = larger(best, inputs[scorer, rank])
        for rank in range(n_candidates):
            inputs[N_SCORERS + scorer, rank] = second if inputs[scorer, rank] == best else best


def _followed_by(fill_earlier: Input, position: int) -> Input:
    """Numba cannot loop over functions, so they are chained, and compile into one."""
    fill_one = _INPUTS[position]

    def fill(document: ScoredDocument, inputs: Floats) -> None:
        fill_earlier(document, inputs)
        fill_one(document, inputs[position])

    return inlined(fill)


N_INPUTS = len(INPUT_NAMES)
fill_inputs: Input = reduce(_followed_by, _INPUTS, cast(Input, _fill_scores))
"""Fills in one document's inputs x candidates."""
