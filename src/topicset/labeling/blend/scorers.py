"""Fit the linear scorers, and merge them into one set of weights so that a document is read once.

Each scorer sees the rows through a *view*: a scale for each feature, then unit length, then a constant for the bias.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicset.compiled import kernel
from topicset.labeling.mml.model import Settings, train
from topicset.labeling.weights import Sparsity, Weights, topic_totals
from topicset.rows import Doubles, Flags, Floats, Rows
from topicset.topic_sets import TopicSets
from topicset.vectors import padded

MARGIN, CENTROID, MML = range(3)  # the planes of the merged weights, each with one output for each topic
BY_RELEVANCE, BY_RARITY = range(2)  # the views: the margin's, and the other scorers'

_MARGIN = Settings(C=0.7, similarity=None, balance=0.2, tolerance=0, max_epochs=3, compact=True)
_MML = Settings(C=1.0, loss="squared_hinge", balance=0.25, tolerance=0, rank_tolerance=0.5, max_epochs=1, compact=True)
_FEW_DOCUMENTS = 2_000  # so few get three passes of MML; with more, one does as well
_BIAS = 0.3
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


def fit_scorers(rows: Rows, sets: TopicSets, chosen: Flags, shape: Shape, random: np.random.Generator) -> Scorers:
    n_words, n_features, n_topics = shape
    frequencies = _frequencies(rows, chosen, n_features)
    rarity = np.where(frequencies > 0, np.log(chosen.sum() / np.maximum(frequencies, 1)).clip(0.5), 0)
    _balance_embedding(rarity, rows, n_words, _EMBEDDING[BY_RARITY])
    rare_rows = _view(rows, rarity, 0.0)
    totals, counts = topic_totals(rare_rows, sets, chosen, n_features + 1, n_topics)
    priors = np.bincount(sets.topics, chosen[sets.documents], n_topics) / chosen.sum()
    relevance = np.sqrt((rarity + 1) * (_divergences(totals, counts, frequencies, priors) + 0.05)) * (frequencies > 0)
    _balance_embedding(relevance, rows, n_words, _EMBEDDING[BY_RELEVANCE])

    sparsity = Sparsity.of(totals, n_topics, always_dense=n_features + 1 - n_words)  # the embedding and the bias

    def trained(view: Rows, settings: Settings) -> Weights:
        weights, grown = chosen.astype(np.float64), (n_features + 1, n_topics)
        return train(view, sets, grown, settings, sample_weight=weights, random=random, sparsity=sparsity)[0].weights

    embedded = n_words < n_features  # its features converge slowly, and the encoder takes far longer than any pass
    margin = trained(_view(rows, relevance, _BIAS), replace(_MARGIN, max_epochs=6) if embedded else _MARGIN)
    mml = trained(rare_rows, replace(_MML, max_epochs=3) if embedded or rows.n_rows <= _FEW_DOCUMENTS else _MML)
    scales = np.column_stack([relevance, rarity]).astype(np.float32)
    merged = Weights.zeros(sparsity.is_dense[:n_features], padded(3 * n_topics))
    merged = _merge(margin, sparsity.pairs, n_topics, mml, scales, merged)
    return Scorers(merged, scales, (_BIAS * margin.dense[-1, :n_topics]).astype(np.float32))


def _balance_embedding(scales: Doubles, rows: Rows, n_words: int, ratio: float) -> None:
    """Give the embedding's coordinates one scale, at which it is typically `ratio` times as long as the words."""
    if n_words < len(scales):
        squares = np.bincount(rows.columns, np.square(rows.values), len(scales))
        words = squares[:n_words] @ scales[:n_words] ** 2
        scales[n_words:] = ratio * np.sqrt(words / max(squares[n_words:].sum(), 1e-6))


@kernel
def _frequencies(rows: Rows, chosen: Flags, n_features: int) -> Doubles:
    frequencies = np.zeros(n_features)
    for row in range(len(chosen)):
        for entry in range(rows.starts[row], rows.starts[row + 1] if chosen[row] else 0):
            frequencies[rows.columns[entry]] += 1
    return frequencies


@kernel
def _view(rows: Rows, scales: Doubles, bias: float) -> Rows:
    n_rows = len(rows.starts) - 1
    starts = rows.starts + np.arange(n_rows + 1)
    columns, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    for row in range(n_rows):
        entries, shift, squared_length = (
            range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])),
            np.uint64(row),
            0.0,
        )
        for entry in entries:
            value = rows.values[entry] * scales[rows.columns[entry]]
            columns[entry + shift], values[entry + shift] = rows.columns[entry], value
            squared_length += value * value
        shrink = np.float32(1 / np.sqrt(squared_length) if squared_length else 0.0)
        for entry in entries:
            values[entry + shift] *= shrink
        columns[starts[row + 1] - 1], values[starts[row + 1] - 1] = len(scales), bias
    return Rows(starts, columns, values)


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
    """Fill in `merged`, with each feature's scale folded in. Sparse weights too small to matter are dropped."""
    size = 0
    outputs, values = np.empty(3 * len(margin.values), np.uint32), np.empty(3 * len(margin.values), np.float32)
    for feature in range(len(scales)):
        place, relevance, rarity = merged.places[feature], scales[feature, BY_RELEVANCE], scales[feature, BY_RARITY]
        for topic in range(n_topics if place >= 0 else 0):
            merged.dense[place, MARGIN * n_topics + topic] = relevance * margin.dense[place, topic]
            merged.dense[place, MML * n_topics + topic] = rarity * mml.dense[place, topic]
        for at in range(centroids.starts[feature], centroids.starts[feature + 1]):
            topic, centroid = centroids.columns[at], centroids.values[at]
            if place >= 0:
                merged.dense[place, CENTROID * n_topics + topic] = rarity * centroid
                continue
            own = margin.starts[feature] + at - centroids.starts[feature]
            for plane, weight, scale in (
                (MARGIN, np.float32(margin.values[own]), relevance),
                (CENTROID, np.float32(centroid), rarity),
                (MML, np.float32(mml.values[own]), rarity),
            ):
                outputs[size], values[size] = plane * n_topics + topic, weight * scale
                size += int(abs(weight) >= _NEGLIGIBLE)
        merged.starts[feature + 1] = size
    return Weights(merged.places, merged.dense, merged.starts, outputs[:size].copy(), values[:size].copy())
