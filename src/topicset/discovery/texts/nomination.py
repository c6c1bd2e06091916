"""Data that is too large to search: shards nominate rows, the search sees those and a sample, one pass does the rest.

Nothing here looks at a row's side, except to thin a reference at random. So the betting stays fair.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.core.shards import Shards
from topicset.discovery.ranking import best_first
from topicset.discovery.texts import settings
from topicset.discovery.texts.clusters import centroids, k_means, sums_by_label
from topicset.discovery.texts.copies import word_set_hashes
from topicset.discovery.texts.corpus import Corpus
from topicset.discovery.texts.refinement import GroupScorer, fit_classifier, membership
from topicset.discovery.texts.words import frequencies, lengths, tfidf
from topicset.features.text.tokenizer import Hashes


class SearchedRows(NamedTuple):
    """The rows that are searched."""

    corpus: Corpus
    weights: Doubles  # the rows that each stands for: 1, or more for one of a sample
    totals: Integers | None = None  # the distinct rows that have each word, if some were left out


class _Usual(NamedTuple):
    """What the sample's clusters have led one to expect."""

    surprises: Floats  # of each word, in all documents together
    savings: csr_array  # words x clusters: how much less of a surprise it is in each
    centroids: Floats  # of the embeddings


def select(corpus: Shards[Corpus], n_batch: int, budget: tuple[int, int], random: np.random.Generator) -> SearchedRows:
    """All rows, if they are within the budget. Otherwise a random sample and the rows most likely to be in a group."""
    n_sampled, n_nominees = budget
    n_controls = corpus.total(Corpus.size) - n_batch
    enough = max(sum(budget) - n_batch, settings.CONTROLS_PER_DOCUMENT * n_batch)
    if n_controls > enough:
        corpus = corpus.map(_thinned, n_batch, enough / n_controls, int(random.integers(2**63)))
    if n_batch + min(n_controls, enough) <= sum(budget):
        whole = Corpus.joined(corpus.values())
        return SearchedRows(whole, np.ones(whole.size()))

    rate = n_sampled / corpus.total(Corpus.size)
    in_sample = corpus.map(_drawn, rate, int(random.integers(2**63)))
    sample = Corpus.joined(corpus.gather(_flagged, in_sample))
    is_distinct = corpus.map(_distinct, int(random.integers(2**63)))
    totals = corpus.total(_word_totals, is_distinct)
    is_eligible = is_distinct.map(np.greater, in_sample)
    usual = corpus.each([_fit_usual(sample, totals, random)])
    scores = [_by_words(corpus, usual, is_eligible)]
    if sample.embeddings.size:
        scores.append(corpus.map(_by_embedding, usual))
    nominated = np.concatenate([_best(corpus, one, is_eligible, n_nominees // len(scores)) for one in scores])
    nominees = Corpus.joined(corpus.gather(_at_positions, nominated))
    weights = np.repeat([1 / rate, 1], [sample.size(), nominees.size()])
    return SearchedRows(Corpus.joined([sample, nominees]), weights, totals)


def widen(corpus: Shards[Corpus], searched: Integers, random: np.random.Generator) -> tuple[Corpus, Flags]:
    """The rows at the `searched` positions with a larger random sample, and which of them are of that sample."""
    in_sample = corpus.map(_drawn, settings.TESTED / corpus.total(Corpus.size), int(random.integers(2**63)))
    sampled = np.concatenate(corpus.gather(_positions, in_sample))
    rows = Corpus.joined(corpus.gather(_at_positions, np.union1d(searched, sampled)))
    return rows, np.isin(rows.positions, sampled)


def complete(corpus: Shards[Corpus], n_batch: int, selection: SearchedRows, groups: list[Integers]) -> list[Integers]:
    """For each group of the selection's rows, the positions of its members among the batch's other rows.

    A row joins if it scores above the point where members cease to be most of what the selection stands for.
    """
    searched = selection.corpus
    words = np.flatnonzero(frequencies(searched.present))
    columns = np.full(searched.present.shape[1], len(words), np.int32)  # the last is for any word that is not here
    columns[words] = np.arange(len(words))
    is_member = membership(groups, searched.size()).T.toarray() > 0
    classifier, ratios = fit_classifier(_renumbered(searched.present, columns), searched.embeddings, is_member)
    thresholds = []
    for flags, scores in zip(is_member.T, ratios.T, strict=True):
        order = np.argsort(-scores)
        surplus = np.cumsum(np.where(flags, selection.weights, -selection.weights)[order])
        first_outside = scores[order[min(int(surplus.argmax()) + 1, len(order) - 1)]]
        thresholds.append(max(first_outside, -logit(np.average(flags, weights=selection.weights))))
    classifier = classifier._replace(offsets=classifier.offsets - thresholds)
    hashes = word_set_hashes(searched.present)
    given = corpus.each([(classifier, columns, searched.positions, [hashes[members] for members in groups])])
    positions, chosen, margins = map(np.concatenate, zip(*corpus.gather(_joining, n_batch, given), strict=True))
    order = np.argsort(-margins, kind="stable")
    return [positions[order][chosen[order] == group] for group in range(len(groups))]


def _joining(
    shard: Corpus, n_batch: int, given: tuple[GroupScorer, Integers, Integers, list[Hashes]]
) -> tuple[Integers, Integers, Doubles]:
    """The positions of the rows that join a group, their groups, and their margins. Copies follow their originals."""
    classifier, columns, searched, member_hashes = given
    margins = classifier.log_ratios(_renumbered(shard.present, columns), shard.embeddings)
    hashes = word_set_hashes(shard.present)
    _, texts, n_copies = np.unique(hashes, return_inverse=True, return_counts=True)
    margins[n_copies[texts] >= settings.STOCK_COPIES] = 0
    for group, originals in enumerate(member_hashes):
        margins[np.isin(hashes, originals), group] = np.inf
    is_open = (shard.positions < n_batch) & ~np.isin(shard.positions, searched) & (lengths(shard.present) > 0)
    rows = np.flatnonzero(is_open & (margins > 0).any(axis=1))
    return shard.positions[rows], margins[rows].argmax(axis=1), margins[rows].max(axis=1)


def _renumbered(present: csr_array, columns: Integers) -> csr_array:
    return csr_array((present.data, columns[present.indices], present.indptr), (present.shape[0], columns.max() + 1))


def _random_for(shard: Corpus, seed: int) -> np.random.Generator:
    """A stream that differs between shards, and is the same if a lost one is computed again."""
    return np.random.default_rng([seed, *shard.positions[:1]])


def _drawn(shard: Corpus, rate: float, seed: int) -> Flags:
    return _random_for(shard, seed).random(shard.size()) < rate


def _thinned(shard: Corpus, n_batch: int, rate: float, seed: int) -> Corpus:
    return _flagged(shard, (shard.positions < n_batch) | _drawn(shard, rate, seed))


def _flagged(shard: Corpus, flags: Flags) -> Corpus:
    return shard.take(np.flatnonzero(flags))


def _positions(shard: Corpus, flags: Flags) -> Integers:
    return shard.positions[flags]


def _at_positions(shard: Corpus, positions: Integers) -> Corpus:
    return _flagged(shard, np.isin(shard.positions, positions))


def _distinct(shard: Corpus, seed: int) -> Flags:
    """A random one of each set of rows with the same words."""
    order = _random_for(shard, seed).permutation(shard.size())
    _, firsts = np.unique(word_set_hashes(shard.present)[order], return_index=True)
    flags = np.zeros(shard.size(), np.bool_)
    flags[order[firsts]] = True
    return flags


def _word_totals(shard: Corpus, counted: Flags) -> Integers:
    return frequencies(shard.present[np.flatnonzero(counted)])


def _fit_usual(sample: Corpus, overall: Integers, random: np.random.Generator) -> _Usual:
    """Cluster the sample. A document takes half of its words from a cluster, if two there have the word."""
    n_clusters = max(sample.size() // settings.ROWS_PER_CLUSTER, 1)
    shares = ((overall + 0.5) / (overall + 0.5).sum()).astype(np.float32)
    features = tfidf(sample.present)[:, np.flatnonzero(frequencies(sample.present) > 1)]
    counts = csr_array(sums_by_label(sample.present, k_means(features, n_clusters, random)))
    counts.data -= 1
    counts.eliminate_zeros()
    savings = csr_array((counts / counts.sum(axis=1).clip(1)[:, None] / shares).log1p().T)
    labels = k_means(sample.embeddings, n_clusters, random)
    return _Usual(-np.log(shares), savings, centroids(sums_by_label(sample.embeddings, labels)))


def _by_words(corpus: Shards[Corpus], usual: Shards[_Usual], is_eligible: Shards[Flags]) -> Shards[Doubles]:
    """How much of each row is words whose rows tend to be surprising. That adds up over shards, however thinly."""
    surprises = corpus.map(_surprises, usual)
    total, n_words = corpus.total(_surprise_totals, surprises, is_eligible)
    excess, uses = corpus.total(_excess_by_word, surprises, is_eligible, total / max(n_words, 1))
    return corpus.map(_word_scores, corpus.each([np.square(excess.clip(0) / (uses + settings.SHRINKAGE))]))


def _surprises(shard: Corpus, usual: _Usual) -> Floats:
    return np.asarray(shard.present @ usual.surprises - (shard.present @ usual.savings).max(axis=1).toarray())


def _surprise_totals(shard: Corpus, surprises: Floats, counted: Flags) -> Doubles:
    return np.array([surprises[counted].sum(dtype=np.float64), lengths(shard.present)[counted].sum()])


def _excess_by_word(shard: Corpus, surprises: Floats, counted: Flags, usual_surprise: float) -> Floats:
    n_words = lengths(shard.present)
    excess = (surprises - usual_surprise * n_words) / np.sqrt(n_words + 1)
    return np.asarray(np.array([excess * counted, counted], np.float32) @ shard.present)


def _word_scores(shard: Corpus, weights: Floats) -> Doubles:
    return np.asarray(shard.present @ weights / np.sqrt(lengths(shard.present) + 1))


def _by_embedding(shard: Corpus, usual: _Usual) -> Doubles:
    return np.asarray(-(shard.embeddings @ usual.centroids).max(axis=1))


def _best(corpus: Shards[Corpus], scores: Shards[Doubles], is_eligible: Shards[Flags], count: int) -> Integers:
    """The positions of the eligible rows with the highest scores."""
    positions, best = map(np.concatenate, zip(*corpus.gather(_best_here, scores, is_eligible, count), strict=True))
    return np.asarray(positions[best_first(best, count)])


def _best_here(shard: Corpus, scores: Doubles, is_eligible: Flags, count: int) -> tuple[Integers, Doubles]:
    rows = np.flatnonzero(is_eligible)
    rows = rows[best_first(scores[rows], count)]
    return shard.positions[rows], scores[rows]
