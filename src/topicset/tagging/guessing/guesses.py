"""Guess once with all tags, and once without each fold's, so that quality can be measured on that fold."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.core.run import Run
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets
from topicset.tagging.blend.candidates import Candidates
from topicset.tagging.blend.goals import EXAMPLE_F1, GOALS, DecisionRule, choose
from topicset.tagging.folds import NO_FOLD
from topicset.tagging.guessing.pool import GuessingPool
from topicset.tagging.guessing.reach import is_faint, ranks_among, reach_of, unknown_share
from topicset.tagging.guessing.signals import Signals, signals_of
from topicset.tagging.guessing.stacking import default_weights, fit_weights


class Guesses(NamedTuple):
    """Guesses for every text of a pool."""

    sets: TopicSets
    is_kept: Flags  # the untagged texts that are near enough to the seeds to be learnt from
    reach_ranks: Doubles  # among the untagged texts, from 0 to 1
    candidates: Candidates
    probabilities: Floats  # of the candidates


def guess(pool: GuessingPool, folds: Integers, is_orphan: Flags, run: Run) -> dict[int, Guesses]:
    """For each fold that has tagged texts, the guesses without its tags; and for `NO_FOLD`, those with all.

    Orphans, whose topics have no seed outside their own fold, say nothing of how good a guess is.
    """
    held_out = {fold: pool.is_tagged & (folds == fold) for fold in np.unique(folds[pool.is_tagged]).tolist()}
    held_out[NO_FOLD] = np.zeros(len(folds), np.bool_)
    seeds = {fold: ~pool.is_untagged & ~is_held for fold, is_held in held_out.items()}

    jobs = zip(seeds.values(), run.random.spawn(len(seeds)), strict=True)
    signals = dict[int, Signals]()
    for fold, found in zip(seeds, thread_map(lambda job: signals_of(pool, *job), list(jobs), run.n_jobs), strict=True):
        signals[fold] = found
        run.progress("Guessing", len(signals) / len(seeds))
    weights = _signal_weights(pool, signals, {fold: is_held & ~is_orphan for fold, is_held in held_out.items()})
    rule = _decision_rule(pool)

    guesses = {}
    for fold, (candidates, values) in signals.items():
        probabilities = expit(np.stack(list(values.values()), axis=-1) @ weights).astype(np.float32)
        probabilities *= pool.seeded_topics(seeds[fold])[candidates]
        starts, topics, _ = choose(candidates, probabilities, rule, EXAMPLE_F1)
        reach = reach_of(pool.graph, seeds[fold])
        is_kept = pool.is_untagged & ~is_faint(reach, pool.is_untagged)
        ranks = ranks_among(reach, pool.is_untagged)
        guesses[fold] = Guesses(TopicSets(starts, topics), is_kept, ranks, candidates, probabilities)

    held_out_ranks = sum(guesses[fold].reach_ranks * is_held for fold, is_held in held_out.items())
    unknown = unknown_share(np.asarray(held_out_ranks)[pool.is_tagged], _represented(pool, guesses[NO_FOLD].sets))
    for guessed in guesses.values():
        guessed.is_kept[guessed.reach_ranks < unknown] = False
    return guesses


def _represented(pool: GuessingPool, guessed: TopicSets) -> Doubles:
    """How many texts each tagged one stands for. People may tag two of every topic, however large it is."""
    tagged = pool.sets.take(np.flatnonzero(pool.is_tagged))
    n_tags = np.bincount(tagged.topics, minlength=pool.dimensions.topics)
    n_guesses = np.bincount(guessed.topics, minlength=pool.dimensions.topics)
    usual = len(guessed.topics) / max(len(tagged.topics), 1)
    totals = np.bincount(tagged.documents, n_guesses[tagged.topics] / n_tags[tagged.topics], len(tagged.sizes))
    return np.where(totals > 0, totals / np.maximum(tagged.sizes, 1), usual)


def _signal_weights(pool: GuessingPool, signals: dict[int, Signals], held_out: dict[int, Flags]) -> Doubles:
    inputs = []
    is_true = []
    for fold, (candidates, values) in signals.items():
        texts = np.flatnonzero(held_out[fold])
        inputs.append(np.column_stack([table[texts].ravel() for table in values.values()]))
        marks = pool.sets.take(texts).to_matrix(pool.dimensions.topics)
        is_true.append(np.take_along_axis(marks, candidates[texts], axis=1).ravel())
    defaults = default_weights(pool, list(signals[NO_FOLD].values))
    return fit_weights(np.concatenate(inputs), np.concatenate(is_true), defaults)


def _decision_rule(pool: GuessingPool) -> DecisionRule:
    """A guess is empty only if some tagged text is, and has several topics unless the tagged ones never do."""
    sizes = pool.sets.sizes[pool.is_tagged]
    thresholds = np.zeros((len(GOALS), pool.dimensions.topics), np.float32)
    return DecisionRule(thresholds, 0.0, bool((sizes == 0).any()), bool(len(sizes) and sizes.max() <= 1))
