"""Score every text for every topic in several ways, from the seeds alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Floats, Integers, Rows, unit_rows
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.tagging.blend.candidates import Candidates, Ranker, describe_candidates
from topicset.tagging.blend.training import fit_ranker
from topicset.tagging.guessing import settings
from topicset.tagging.guessing.pool import GuessingPool
from topicset.tagging.guessing.spreading import agreed_shares, likely_sizes, standardised

_PRIOR_TEXTS = 20  # imagined ones, spread evenly over the topics
_UNSEEDED = 0.01  # of its prior, for a topic that there is no sign of. Balancing would fill it with any texts
_RIDGE = 0.5
_LEAST_SHARE = np.float32(1e-4)
_LOGITS_PER_MARGIN = 4


class Signals(NamedTuple):
    """What speaks for each of a text's likeliest topics."""

    candidates: Candidates
    values: dict[str, Floats]  # each is texts x candidates


def signals_of(pool: GuessingPool, is_seed: Flags, random: np.random.Generator) -> Signals:
    """The tags of a text that is no seed are not looked at."""
    seed_sets = pool.sets.take(np.flatnonzero(is_seed))
    marks = seed_sets.to_matrix(pool.dimensions.topics).astype(np.float32)
    priors = marks[pool.is_tagged[is_seed]].sum(axis=0) + np.float32(_PRIOR_TEXTS / marks.shape[1])
    priors[~pool.seeded_topics(is_seed)] *= _UNSEEDED
    priors /= priors.sum()

    ranker = _fitted(pool, pool.sets, is_seed.astype(np.float64), random)
    scores = {"words": _word_scores(pool, ranker)}
    mentions = _word_scores(pool, ranker, with_name_cosines=True) - scores["words"]
    if pool.vectors is not None:
        scores["teacher"] = _ridge_scores(pool.vectors, is_seed, marks)
    shares = _cluster_shares(pool, is_seed, marks, priors, scores["words"], random)
    scores["cluster"] = np.log(shares + _LEAST_SHARE) / 2

    total = sum(values * (_LOGITS_PER_MARGIN if name == "words" else 1) for name, values in scores.items())
    total += _LOGITS_PER_MARGIN * mentions
    n_candidates = min(settings.CANDIDATES, len(priors))
    candidates = np.argpartition(total, -n_candidates, axis=1)[:, -n_candidates:].astype(np.uint32)
    values = {name: np.take_along_axis(table, candidates, axis=1) for name, table in _tables(pool, scores)}
    values["mention"] = np.take_along_axis(mentions, candidates, axis=1)
    values["prior"] = np.log(priors * len(priors))[candidates]
    values["bias"] = np.ones(candidates.shape, np.float32)
    return Signals(candidates, values)


def _tables(pool: GuessingPool, scores: dict[str, Floats]) -> Iterator[tuple[str, Floats]]:
    """Each score as it is, against the text's best, and against the topic's other texts."""
    for name, table in scores.items():
        yield name, table
        yield f"{name} gap", table - table.max(axis=1, keepdims=True)
        if name != "cluster":
            yield f"{name} z", standardised(table, each_topic=True)
    yield "coverage", pool.coverage
    if pool.name_cosines is not None:
        yield "name z", standardised(pool.name_cosines, each_topic=True)


def _fitted(pool: GuessingPool, sets: TopicSets, weights: Doubles, random: np.random.Generator) -> Ranker:
    """The blend's scorers, fitted to the texts that have weight."""
    relative = weights / weights[weights > 0].mean()
    examples = Shards[Rows]([pool.rows]), Shards[TopicSets]([sets]), Shards[Doubles]([relative])
    return fit_ranker(examples, pool.name_shares, pool.dimensions, 1, random, lambda _: None)


def _word_scores(pool: GuessingPool, ranker: Ranker, *, with_name_cosines: bool = False) -> Floats:
    """Texts x topics. The names' cosines are kept apart: they mislead in some corpora, and only tags can show which."""
    if not with_name_cosines:
        ranker = ranker._replace(name_scales=np.zeros_like(ranker.name_scales))
    scores = np.empty((pool.rows.n_rows, pool.dimensions.topics), np.float32)
    describe_candidates(pool.rows, ranker, scores)
    return scores


def _ridge_scores(vectors: Floats, is_seed: Flags, marks: Floats) -> Floats:
    """Ridge regression of the seeds' topics on their embeddings, on about the scale of a logit."""
    seeds = vectors[is_seed]
    gram = seeds.T @ seeds + _RIDGE * np.eye(seeds.shape[1], dtype=np.float32)
    scores: Floats = vectors @ np.linalg.solve(gram, seeds.T @ (marks - marks.mean(axis=0)))
    return _LOGITS_PER_MARGIN * scores


def _cluster_shares(
    pool: GuessingPool, is_seed: Flags, marks: Floats, priors: Floats, word_scores: Floats, random: np.random.Generator
) -> Floats:
    """Self-training: spread the scores over the graph, learn from the result, and score again."""
    seed_shares = marks / np.maximum(marks.sum(axis=1, keepdims=True), 1)
    if pool.vectors is None:
        anchor = settings.NAME_WEIGHT * standardised(pool.coverage)
        scores = standardised(standardised(word_scores) + anchor)
    else:
        anchor = scores = _centroid_scores(pool.vectors, marks.T @ pool.vectors[is_seed])
    sizes = likely_sizes(scores, priors, pool.graph)

    shares = agreed_shares(scores, sizes, pool.graph, is_seed, seed_shares)
    for _ in range(settings.ROUNDS - 1):
        scores = standardised(_word_scores(pool, _fitted(pool, *_surest(pool, shares, sizes, is_seed), random)))
        if pool.vectors is not None:
            scores = _centroid_scores(pool.vectors, shares.T @ pool.vectors) + settings.WORDS_BESIDE_TEACHER * scores
        shares = agreed_shares(standardised(scores + anchor), sizes, pool.graph, is_seed, seed_shares)
    return shares


def _centroid_scores(vectors: Floats, sums: Floats) -> Floats:
    return standardised(vectors @ unit_rows(sums).T)


def _surest(pool: GuessingPool, shares: Floats, priors: Floats, is_seed: Flags) -> tuple[TopicSets, Doubles]:
    """Sets and weights to learn from: the seeds', and each topic's surest texts up to most of its expected size."""
    best = shares.argmax(axis=1)
    is_sure = _ranks_within(best, -shares.max(axis=1)) < settings.SUREST * len(best) * priors[best]
    sets = pool.sets.where(is_seed, TopicSets.one_each(best))
    return sets, np.where(is_seed, 1.0, settings.GUESS_WEIGHT * is_sure)


def _ranks_within(groups: Integers, keys: Floats) -> Integers:
    """Each item's place among those of its group, from 0 for the lowest key."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
