"""Train on guesses beside the true tags, and hold out the true tags alone."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.tagging.folds import NEVER_HELD_OUT, NO_FOLD, Folds, assign_folds
from topicset.tagging.guessing import settings
from topicset.tagging.guessing.guesses import Guesses, guess
from topicset.tagging.guessing.pool import GuessingPool
from topicset.tagging.labeler import TrainingShards
from topicset.tagging.training_data import TrainingData, UntaggedUse

_N_FOLDS = 3
_ORPHAN_WEIGHT = 0.01


class _Holdout(NamedTuple):
    """For each text: its fold, and the topics and the weight that it has in calibration."""

    folds: Integers
    truth: TopicSets
    weights: Doubles


def guessed_data(pool: GuessingPool, tagged_weights: Doubles | None, run: Run) -> TrainingData:
    """Each fold's model learns from guesses that were made without that fold's tags."""
    tagged = np.flatnonzero(pool.is_tagged)
    folds = np.full(pool.rows.n_rows, NEVER_HELD_OUT)
    folds[tagged] = assign_folds(pool.rows.take(tagged), pool.sets.take(tagged), _N_FOLDS, run.random)
    is_orphan = _orphans(pool, folds)
    guesses = guess(pool, folds, is_orphan, run)
    final = guesses[NO_FOLD]
    is_seeded = pool.seeded_topics(pool.is_tagged)
    if not is_seeded.any() or not (len(tagged) or final.is_kept.any()):
        raise InputError(
            "The topics' names say nothing about these texts. Describe the topics in words that the texts use, "
            "tag a few of them, or use a teacher."
        )

    weights = np.where(pool.is_untagged, settings.GUESS_WEIGHT, 1.0)
    weights[tagged] = 1.0 if tagged_weights is None else tagged_weights
    holdout = _with_stand_ins(pool, _Holdout(folds, pool.sets, weights), is_orphan, final, run.random)

    def without(fold: int) -> TrainingShards:
        return _shards(pool, guesses.get(fold, final), weights * (holdout.folds != fold))

    held_out = np.setdiff1d(holdout.folds, NEVER_HELD_OUT).tolist()
    use = UntaggedUse(int(pool.is_untagged.sum()), int(final.is_kept.sum()), np.flatnonzero(~is_seeded).tolist())
    all_folds = Folds(Shards([holdout.folds]), held_out, NO_FOLD)
    return TrainingData(Shards([pool.rows]), Shards([holdout.truth]), all_folds, without, holdout.weights, use)


def _shards(pool: GuessingPool, guesses: Guesses, weights: Doubles) -> TrainingShards:
    """A guess counts for more the nearer it is to the seeds. Only the nearest say what is familiar."""
    sets = pool.sets.where(~pool.is_untagged, guesses.sets)
    weights = weights * np.where(pool.is_untagged, guesses.is_kept * (0.5 + guesses.reach_ranks), 1)
    weights /= weights[weights > 0].mean()
    is_typical = (weights > 0) & (~pool.is_untagged | (guesses.reach_ranks >= 1 - settings.TYPICAL))
    return TrainingShards(Shards([pool.rows]), Shards([sets]), Shards([weights]), Shards([is_typical]))


def _with_stand_ins(
    pool: GuessingPool, holdout: _Holdout, is_orphan: Flags, guesses: Guesses, random: np.random.Generator
) -> _Holdout:
    """With too few tags to calibrate on, untagged texts are held out too, and together weigh as the missing ones would.

    Their topics are drawn by the guessed probabilities, so that the model is no surer than the guesses were. Those
    cannot know what a name fails to say, so the fewer the tags, the more of them get any topic at all.
    """
    n_missing = settings.ENOUGH_TAGS - np.count_nonzero(pool.is_tagged & ~is_orphan)
    n_kept = np.count_nonzero(guesses.is_kept)
    if n_missing <= 0 or not n_kept:
        return holdout
    folds = holdout.folds.copy()
    folds[guesses.is_kept] = random.permutation(n_kept) % _N_FOLDS
    weights = holdout.weights * np.where(is_orphan, _ORPHAN_WEIGHT, 1)
    weights[guesses.is_kept] = n_missing / n_kept
    is_doubted = random.random(len(folds)) < settings.DOUBT * n_missing / settings.ENOUGH_TAGS
    seeded_topics = np.flatnonzero(pool.seeded_topics(pool.is_tagged))
    any_topic = TopicSets.one_each(random.choice(seeded_topics, len(folds)))
    drawn = any_topic.where(is_doubted, _drawn_sets(guesses, random))
    return _Holdout(folds, pool.sets.where(~pool.is_untagged, drawn), weights)


def _orphans(pool: GuessingPool, folds: Integers) -> Flags:
    """The tagged texts whose topics have no seed outside their own fold."""
    is_orphan = pool.is_tagged & (pool.sets.sizes > 0)
    documents = pool.sets.documents
    for fold in range(_N_FOLDS):
        is_seeded = pool.seeded_topics(folds != fold)[pool.sets.topics]
        is_orphan[documents[is_seeded & (folds[documents] == fold)]] = False
    return is_orphan


def _drawn_sets(guesses: Guesses, random: np.random.Generator) -> TopicSets:
    """Each candidate by its probability. Where none is drawn, the text gets the first guess for another."""
    is_drawn = random.random(guesses.probabilities.shape) < guesses.probabilities
    n_texts, n_candidates = is_drawn.shape
    candidates = TopicSets(n_candidates * np.arange(n_texts + 1), guesses.candidates.ravel())
    others = guesses.sets.firsts().take(random.permutation(n_texts))
    drawn = candidates.keep(is_drawn.ravel())
    return drawn.where(drawn.sizes > 0, others)
