"""The one best group, as in the paper, for each family and each search."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, xlogy

from topicset.core.rows import Doubles, Integers, rows_from_matrix
from topicset.core.run import Run
from topicset.core.shards import sharded
from topicset.core.threads import thread_map
from topicset.discovery.paper.removal import remove_gaussian, remove_multinomial
from topicset.discovery.search.groups import MAX_SHARE, best_cut, best_first
from topicset.discovery.search.spread import Spread
from topicset.discovery.tables.discovery import FEWEST_ROWS, candidates
from topicset.discovery.tables.populations import log_mixture
from topicset.discovery.tables.search import search as search_numbers
from topicset.discovery.tables.space import Space, covariance, fit_space, standardising_space
from topicset.discovery.tables.student import GAUSSIAN, Component, log_density
from topicset.discovery.texts.bags import against, frequencies, presence, tfidf
from topicset.discovery.texts.family import Topic, log_ratios
from topicset.discovery.texts.search import Texts, all_members, topic_of
from topicset.discovery.texts.search import search as search_words
from topicset.errors import InputError

Search = Literal["local", "remove"]
Background = Literal["fitted", "uniform"]


class SearchSettings(NamedTuple):
    search: Search
    background: Background
    beta: float
    n_starts: int  # these three are for the remove-only search
    start_size: int
    min_size: int


class GaussianGroup(NamedTuple):
    space: Space
    group: Component
    background: list[Component]  # empty if uniform

    def log_ratios(self, table: Doubles) -> Doubles:
        rows = self.space(table)
        return log_density(rows, self.group) - log_mixture(rows, self.background)


class MultinomialGroup(NamedTuple):
    dictionary: Integers
    topic: Topic
    background: Doubles
    binary: bool  # whether a word counts once in a document

    def log_ratios(self, counts: csr_array) -> Doubles:
        counts = counts[:, self.dictionary]
        return log_ratios(against(presence(counts) if self.binary else counts, self.background), self.topic)


def fit_gaussian(table: Doubles, settings: SearchSettings, run: Run) -> tuple[GaussianGroup, Integers]:
    """The best group and its members. If no group improves on the background, it has none."""
    if not np.ptp(table, axis=0).any():
        raise InputError(f"All {len(table)} samples are the same, so there is no minority.")
    mixed = settings.search == "local" and settings.background == "fitted"
    if mixed and (model := _against_populations(table, settings.beta, run)):
        return _with_members(model, table, settings.beta)
    order, space, background = run.random.permutation(len(table)), standardising_space(table), []
    if settings.background == "uniform":
        space = fit_space(table[order], run.random, uniform=True)
        rows = space.blurred(table[order], run.random)
    else:
        background = [_gaussian(rows := space(table[order]), len(table))]
    if settings.search == "local":
        whole, shape = Spread.of(sharded(rows)), covariance(rows)
        found = search_numbers(whole, background, shape, settings.beta, run) if len(rows) >= FEWEST_ROWS else []
        group = next((group for group in found if group.share <= MAX_SHARE), None)
        return _with_members(group and GaussianGroup(space, group, background), table, settings.beta)
    densities = log_mixture(rows, background)
    members = _best_removal(
        lambda start: remove_gaussian(rows, densities, start, settings.min_size, settings.beta),
        lambda seed: -((rows - rows[seed]) ** 2).sum(axis=1),
        len(rows),
        settings,
        run,
    )
    return GaussianGroup(space, _gaussian(rows[members], len(rows)), background), order[members]


def _against_populations(table: Doubles, beta: float, run: Run) -> GaussianGroup | None:
    """The best significant candidate; failing that, the best."""
    if (judged := candidates(Spread.of(sharded(table)), None, beta, run)) is None or not judged[1]:
        return None
    best = next((verdict for verdict in judged[1] if verdict.p_value <= 0.01), judged[1][0])
    return GaussianGroup(judged[0], best.group, best.background)


def _with_members(model: GaussianGroup | None, table: Doubles, beta: float) -> tuple[GaussianGroup, Integers]:
    if model is None:
        whole = _gaussian((space := standardising_space(table))(table), len(table))
        return GaussianGroup(space, whole, [whole]), np.empty(0, np.int64)
    return model, best_cut(expit(beta * model.log_ratios(table) + logit(model.group.share)))


def fit_multinomial(
    counts: csr_array, n_words: int | None, settings: SearchSettings, run: Run
) -> tuple[MultinomialGroup, Integers]:
    """As `fit_gaussian`, over the `n_words` most informative words, or else all that two documents have."""
    repeated = np.flatnonzero(frequencies(counts) > 1)
    dictionary = np.sort(best_first(word_information(counts), n_words)) if n_words else repeated
    binary, counts = settings.search == "local", counts[:, dictionary]
    if not counts.nnz:
        raise InputError(f"No word occurs in two of the {counts.shape[0]} samples, so there is no minority.")
    counts = presence(counts) if binary else counts
    background = np.full(len(dictionary), 1 / len(dictionary)) if settings.background == "uniform" else _add_one(counts)
    if binary:
        topic, members = _best_topic(counts, background, settings.beta, run)
    else:
        rows, densities = rows_from_matrix(counts), counts @ np.log(background)
        [features] = tfidf(sharded(presence(counts))).values()
        members = _best_removal(
            lambda start: remove_multinomial(rows, len(dictionary), densities, start, settings.min_size, settings.beta),
            lambda seed: features @ features[[seed]].toarray()[0],
            counts.shape[0],
            settings,
            run,
        )
        topic = Topic(_add_one(counts[members]).astype(np.float32), 1.0)
    return MultinomialGroup(dictionary, topic, background, binary), members


def _best_topic(present: csr_array, background: Doubles, beta: float, run: Run) -> tuple[Topic, Integers]:
    texts = Texts(present, against(present, background))
    whole = Spread.of(sharded(present)).holding(sharded(texts))
    for found in search_words(whole, beta, run):
        if found.members.size <= MAX_SHARE * whole.n_rows:
            return topic_of(texts, found.basis), all_members(whole, found, beta)
    return Topic(background.astype(np.float32), 1.0), np.empty(0, np.int64)


def word_information(counts: csr_array) -> Doubles:
    """Each word's part of the mutual information I(W; X) between words and documents (section 5.2.1)."""
    joint = counts.astype(np.float64) / max(counts.sum(), 1e-300)
    independent = np.repeat(joint.sum(axis=1), np.diff(joint.indptr)) * joint.sum(axis=0)[joint.indices]
    return np.bincount(joint.indices, xlogy(joint.data, joint.data / independent), joint.shape[1]).astype(np.float64)


def _best_removal(
    remove: Callable[[Integers], tuple[Integers, float]],
    nearness: Callable[[int], Doubles],
    n_rows: int,
    settings: SearchSettings,
    run: Run,
) -> Integers:
    """Each start is the rows nearest to a random one, as a draw from an initial distribution would be."""
    seeds = run.random.integers(n_rows, size=settings.n_starts).tolist()
    results = thread_map(lambda seed: remove(best_first(nearness(seed), settings.start_size)), seeds, run.n_jobs)
    return min(results, key=lambda result: result[1])[0]


def _gaussian(rows: Doubles, n_rows: int) -> Component:
    scatter = np.atleast_2d(np.cov(rows.T, bias=True)) + 1e-6 * np.eye(rows.shape[1])
    whitener = np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(scatter)).T)
    return Component(len(rows) / n_rows, rows.mean(axis=0), whitener, GAUSSIAN)


def _add_one(counts: csr_array) -> Doubles:
    totals = counts.sum(axis=0, dtype=np.float64) + 1
    return np.asarray(totals / totals.sum())
