"""Fit the linear scorers, and merge them into one set of weights so that a document is read once.

Each scorer sees the rows through a *view*: a scale for each feature, then unit length, then a constant for the bias.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Rows, column_totals
from topicset.core.shards import Shards
from topicset.core.simd import padded
from topicset.core.topic_sets import TopicSets
from topicset.tagging.linear.sparsity import Sparsity, topic_totals
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.rounds import Stop
from topicset.tagging.methods.mml.training import Examples, Solution, SolverSettings, View, topic_uses, train

MARGIN, CENTROID, MML = range(3)  # the planes of the merged weights, each with one output for each topic
BY_RELEVANCE, BY_RARITY = range(2)  # the views: the margin's, and the other scorers'

_MARGIN = SolverSettings(C=0.7, similarity=None, balance=0.2, bias=0.3, stop=Stop(0, 3), compact=True)
_MML = SolverSettings(C=1.0, loss="squared_hinge", balance=0.25, stop=Stop(0, 1), rank_tolerance=0.5, compact=True)
_FEW_DOCUMENTS = 2_000  # so few get three passes of MML; with more, one does as well
_EMBEDDING = 0.7, 2.0  # its length against the words', in each view
_NEGLIGIBLE = 0.04


class Scorers(NamedTuple):
    """Plane p's scores are `(row @ weights)[p] / |row * scales[:, its view]| + biases[p]`."""

    weights: Weights
    scales: Floats  # features x views
    biases: Floats  # of each topic's margin


class Shape(NamedTuple):
    words: int
    features: int  # the words, then the coordinates of an embedding
    topics: int


def fit_scorers(
    rows: Shards[Rows],
    sets: Shards[TopicSets],
    chosen: Shards[Flags],
    shape: Shape,
    random: np.random.Generator,
    progress: Callable[[float], None],
) -> Scorers:
    n_words, n_features, n_topics = shape
    n_chosen = chosen.total(np.sum)
    frequencies, squares = rows.total(column_totals, chosen, n_features).T.copy()
    rarity = np.where(frequencies > 0, np.log(n_chosen / np.maximum(frequencies, 1)).clip(0.5), 0)
    by_rarity = View.of(rows, _balanced(rarity, squares, n_words, _EMBEDDING[BY_RARITY]))
    sparsity, divergences = _survey(rows, sets, chosen, by_rarity, frequencies, shape)
    relevance = np.sqrt((rarity + 1) * (divergences + 0.05)) * (frequencies > 0)
    by_relevance = View.of(rows, _balanced(relevance, squares, n_words, _EMBEDDING[BY_RELEVANCE]))

    def trained(view: View, settings: SolverSettings, before: float) -> Solution:
        def report(done: float) -> None:
            progress(before + done / 2)

        examples = Examples(rows, sets, chosen.map(np.asarray, np.float64))
        return train(examples, (n_features, n_topics), settings, random, report, view=view, sparsity=sparsity)

    embedded = n_words < n_features  # its features converge slowly, and the encoder takes far longer than any pass
    margin = trained(by_relevance, replace(_MARGIN, stop=Stop(0, 6)) if embedded else _MARGIN, 0)
    thorough = embedded or chosen.total(len) <= _FEW_DOCUMENTS
    mml = trained(by_rarity, replace(_MML, stop=Stop(0, 3)) if thorough else _MML, 0.5)
    scales = np.column_stack([by_relevance.scales, by_rarity.scales])
    merged = Weights.zeros(sparsity.is_dense, padded(3 * n_topics))
    merged = _merge(margin.model.weights, sparsity.pairs, n_topics, mml.model.weights, scales, merged)
    return Scorers(merged, scales, margin.biases[:n_topics].copy())


def _survey(
    rows: Shards[Rows], sets: Shards[TopicSets], chosen: Shards[Flags], view: View, frequencies: Doubles, shape: Shape
) -> tuple[Sparsity, Doubles]:
    """What the features' totals in each topic say: which pairs deserve a weight, and each feature's divergence."""
    totals, counts = topic_totals(rows, sets, view.shrinks.map(np.multiply, chosen), (shape.features, shape.topics))
    priors = sets.total(topic_uses, chosen, shape.topics) / chosen.total(np.sum)
    divergences = _divergences(totals, counts, frequencies, priors)
    totals.values[:] *= np.repeat(view.scales, np.diff(totals.starts))
    return Sparsity.of(totals, shape.topics, always_dense=shape.features - shape.words), divergences


def _balanced(scales: Doubles, squares: Doubles, n_words: int, ratio: float) -> Floats:
    """Give the embedding's coordinates one scale, at which it is typically `ratio` times as long as the words."""
    words = (squares[:n_words] * scales[:n_words] ** 2).sum()
    scales[n_words:] = ratio * np.sqrt(words / max(squares[n_words:].sum(), 1e-6))
    return scales.astype(np.float32)


@kernel
def _divergences(totals: Rows, counts: Floats, frequencies: Doubles, priors: Doubles) -> Doubles:
    """How far each feature moves the topics' probabilities: Σ P(topic | feature) log(P(topic | feature) / P(topic))."""
    divergences = np.zeros(len(frequencies))
    for feature in range(len(frequencies)):
        for at in range(totals.starts[feature], totals.starts[feature + 1]):
            prior = priors[totals.columns[at]]
            given = (counts[at] + 2 * prior) / (frequencies[feature] + 2)
            divergences[feature] += given * np.log(np.float32(given / prior))
        divergences[feature] = max(divergences[feature], 0.0)
    return divergences


@kernel
def _merge(margin: Weights, centroids: Rows, n_topics: int, mml: Weights, scales: Floats, merged: Weights) -> Weights:
    """Fill in `merged`, scaling the centroids as the others are. Sparse weights too small to matter are dropped."""
    size = 0
    outputs = np.empty(3 * len(margin.values), np.uint32)
    values = np.empty(3 * len(margin.values), np.float32)
    for feature in range(len(scales)):
        place = merged.places[feature]
        relevance = scales[feature, BY_RELEVANCE]
        rarity = scales[feature, BY_RARITY]
        for topic in range(n_topics if place >= 0 else 0):
            merged.dense[place, MARGIN * n_topics + topic] = margin.dense[place, topic]
            merged.dense[place, MML * n_topics + topic] = mml.dense[place, topic]
        for at in range(centroids.starts[feature], centroids.starts[feature + 1]):
            topic = centroids.columns[at]
            centroid = centroids.values[at]
            if place >= 0:
                merged.dense[place, CENTROID * n_topics + topic] = rarity * centroid
                continue
            own = margin.starts[feature] + at - centroids.starts[feature]
            for plane, weight, scale in (
                (MARGIN, np.float32(margin.values[own]), relevance),
                (CENTROID, np.float32(rarity * centroid), rarity),
                (MML, np.float32(mml.values[own]), rarity),
            ):
                outputs[size] = plane * n_topics + topic
                values[size] = weight
                size += int(abs(weight) >= _NEGLIGIBLE * scale)
        merged.starts[feature + 1] = size
    return Weights(merged.places, merged.dense, merged.starts, outputs[:size].copy(), values[:size].copy())
