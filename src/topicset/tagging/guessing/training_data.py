"""Train on guesses beside the true tags, and hold out the true tags alone."""

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.tagging.folds import NEVER_HELD_OUT, NO_FOLD, Folds, assign_folds
from topicset.tagging.guessing import settings
from topicset.tagging.guessing.guesses import Guesses, guess
from topicset.tagging.guessing.pool import Pool
from topicset.tagging.labeler import TrainingShards
from topicset.tagging.training_data import TrainingData, UntaggedUse

_UNGUESSABLE = (
    "The topics' names say nothing about these texts. Describe the topics in words that the texts use, "
    "tag a few of them, or use a teacher."
)

_N_FOLDS = 3
_ORPHAN_WEIGHT = 0.01


def guessed_data(pool: Pool, tagged_weights: Doubles | None, run: Run) -> TrainingData:
    """Each fold's model learns from guesses that were made without that fold's tags.

    With too few tags to calibrate on, untagged texts are held out too. They stand in for the missing ones, with topics
    drawn by their guessed probabilities, so that the model is no surer than the guesses were.
    """
    tagged = np.flatnonzero(pool.is_tagged)
    is_seeded = pool.seeded_topics(pool.is_tagged)
    if not is_seeded.any():
        raise InputError(_UNGUESSABLE)
    folds = np.full(pool.rows.n_rows, NEVER_HELD_OUT)
    folds[tagged] = assign_folds(pool.rows.take(tagged), pool.sets.take(tagged), _N_FOLDS, run.random)
    is_orphan = _orphans(pool, folds)
    guesses = guess(pool, folds, is_orphan, run)
    if not len(tagged) and not guesses[NO_FOLD].is_kept.any():
        raise InputError(_UNGUESSABLE)

    weights = np.where(pool.is_untagged, settings.GUESS_WEIGHT, 1.0)
    if tagged_weights is not None:
        weights[tagged] = tagged_weights
    held_out_weights = weights.copy()
    truth = pool.sets
    if (n_missing := settings.ENOUGH_TAGS - np.count_nonzero(~is_orphan[tagged])) > 0:
        held_out_weights[is_orphan] *= _ORPHAN_WEIGHT
        stand_ins = np.flatnonzero(guesses[NO_FOLD].is_kept)
        folds[stand_ins] = run.random.permutation(len(stand_ins)) % _N_FOLDS
        held_out_weights[stand_ins] = n_missing / max(len(stand_ins), 1)
        truth = truth.where(~pool.is_untagged, _drawn_sets(guesses[NO_FOLD], pool.dimensions.topics, run.random))

    def without(fold: int) -> TrainingShards:
        guessed = guesses.get(fold, guesses[NO_FOLD])
        sets = pool.sets.where(~pool.is_untagged, guessed.sets)
        guess_weights = guessed.is_kept * (0.5 + guessed.reach_ranks)  # a guess near the seeds counts for more
        chosen = weights * (folds != fold) * np.where(pool.is_untagged, guess_weights, 1)
        chosen /= chosen[chosen > 0].mean()
        is_typical = (chosen > 0) & (~pool.is_untagged | (guessed.reach_ranks >= 1 - settings.TYPICAL))
        return TrainingShards(Shards([pool.rows]), Shards([sets]), Shards([chosen]), Shards([is_typical]))

    held_out = np.unique(folds[folds != NEVER_HELD_OUT]).tolist()
    all_folds = Folds(Shards[Integers]([folds]), held_out, NO_FOLD)
    use = UntaggedUse(int(pool.is_untagged.sum()), int(guesses[NO_FOLD].is_kept.sum()), np.flatnonzero(~is_seeded).tolist())
    return TrainingData(Shards([pool.rows]), Shards([truth]), all_folds, without, held_out_weights, use)


def _orphans(pool: Pool, folds: Integers) -> Flags:
    """The tagged texts whose topics have no seed outside their own fold."""
    is_orphan = pool.is_tagged & (pool.sets.sizes > 0)
    documents = pool.sets.documents
    for fold in range(_N_FOLDS):
        is_seeded = pool.seeded_topics(folds != fold)[pool.sets.topics]
        is_orphan[documents[is_seeded & (folds[documents] == fold)]] = False
    return is_orphan


def _drawn_sets(guesses: Guesses, n_topics: int, random: np.random.Generator) -> TopicSets:
    """Each candidate by its probability. Where none is drawn, the text has some other topic."""
    is_drawn = random.random(guesses.probabilities.shape) < guesses.probabilities
    n_texts, n_candidates = is_drawn.shape
    candidates = TopicSets(n_candidates * np.arange(n_texts + 1), guesses.candidates.ravel())
    others = TopicSets.one_each(random.integers(n_topics, size=(n_texts,)))
    drawn = candidates.keep(is_drawn.ravel())
    return drawn.where(drawn.sizes > 0, others)
