"""Train a model: learn the features, fit a method on them, and measure it on held-out documents."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from topicset.core.progress import Report
from topicset.core.rows import Floats, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.featurizer import Featurizer
from topicset.tagging.blend.names import name_shares
from topicset.tagging.blend.training import blend_learner
from topicset.tagging.blend.views import Dimensions
from topicset.tagging.confusion import Confusion
from topicset.tagging.familiarity.prototypes import Prototypes
from topicset.tagging.familiarity.scale import Familiarity, Resemblance, lower_probabilities
from topicset.tagging.familiarity.word_profiles import WordProfiles, only_words
from topicset.tagging.folds import cross_fit
from topicset.tagging.labeler import HeldOut, Learner, Nearest, TrainingShards
from topicset.tagging.methods.calibrated import Classifier, calibrated_learner
from topicset.tagging.methods.catalogue import PAPER_METHODS, Fit
from topicset.tagging.model import Model
from topicset.tagging.precision_floor import precision_curve
from topicset.tagging.preparation import prepare
from topicset.tagging.rare_topics import GOAL, RareTopics
from topicset.tagging.task import Task
from topicset.tagging.training_data import UntaggedUse


class Trained(NamedTuple):
    """A model, and what its training showed."""

    model: Model
    held_out: HeldOut  # labels for tagged documents, from fits that had not seen them
    untagged: UntaggedUse


def train(task: Task, run: Run) -> Trained:
    """Fit the task's method without each fold, to calibrate and measure it, and then on everything."""
    featurizer, data, hashes, is_repetitive = prepare(task, run)
    rows = data.rows
    learner = _learner(task, featurizer, data.without(data.folds.final).sets, run)
    n_topics = len(task.names)
    words = rows.map(only_words, rows.each([featurizer.is_word]))

    def fit(fold: int, random: np.random.Generator, report: Report) -> tuple[Any, Resemblance]:
        shards = data.without(fold)
        fitted = learner.fit(shards, random, report)
        profiles = WordProfiles.fit(words, shards.sets, shards.is_typical, featurizer, n_topics)
        prototypes = Prototypes.fit(rows, shards.sets, shards.is_typical, featurizer.coordinates, n_topics, random)
        return fitted, Resemblance(profiles, prototypes)

    score = partial(_score, learner.score)
    final, (documents, truth, scored) = cross_fit(fit, score, rows, data.truth, data.folds, run)
    fitted, resemblance = final
    weights = np.ones(len(documents)) if data.held_out_weights is None else data.held_out_weights[documents]
    held_out_scores = [scores for scores, _ in scored]
    labeler, labels, true_probabilities, candidates = learner.calibrate(fitted, held_out_scores, truth, weights)

    if task.rarity is not None:
        n_rare = task.rarity.n_rare
        is_rare = truth.topics < n_rare
        held_out = HeldOut(documents, truth.keep(is_rare), labels, true_probabilities[is_rare])
        rare_topics = RareTopics(labeler, n_rare, n_topics - n_rare)
        return Trained(Model(featurizer, rare_topics, None, precision_curve(held_out), hashes), held_out, data.untagged)

    signals = np.concatenate([signals for _, signals in scored])
    usual_signals = signals
    if is_repetitive:  # later documents will be these again, and a fold's slightly different scores would flag one
        usual_signals = np.concatenate(rows.gather(_signals, learner.score, rows.each([final])))
    familiarity = Familiarity.fit(resemblance, usual_signals, has_embeddings=task.encoder is not None)
    held_out_familiarity = familiarity.of_signals(signals)
    lower_probabilities(labels.sets.starts, labels.probabilities, held_out_familiarity)
    held_out = HeldOut(documents, truth, labels, true_probabilities)
    is_tagged = None
    if data.untagged.learnt:  # any that stood in for tags in calibration are no measure of quality
        is_tagged = documents < task.sets.total(lambda shard: len(shard.sizes))
        held_out = held_out.keep(is_tagged)
    confusion = Confusion.measure(truth, candidates, held_out_familiarity, n_topics, is_tagged)
    model = Model(featurizer, labeler, familiarity, precision_curve(held_out), hashes, confusion)
    return Trained(model, held_out, data.untagged)


def _learner(task: Task, featurizer: Featurizer, sets: Shards[TopicSets], run: Run) -> Learner:
    """`sets` has any guesses too."""
    shape = featurizer.n_features, len(task.names)
    at_most_one = not sets.total(lambda shard: np.count_nonzero(shard.sizes > 1))
    if task.method == "auto":
        names = name_shares(featurizer, task.names)
        dimensions = Dimensions(featurizer.n_words, *shape)
        goal = task.goal if task.rarity is None else GOAL
        return blend_learner(sets, names, dimensions, goal, run.random, at_most_one=at_most_one, rarity=task.rarity)
    method = PAPER_METHODS[task.method]

    def fit(shards: TrainingShards, random: np.random.Generator, report: Report) -> Classifier:
        return method.fit(Fit(shards.rows, shards.sets, shape, method.defaults, shards.weights, random, report))

    return calibrated_learner(fit, at_most_one=at_most_one)


def _score(
    score: Callable[[Any, Rows], tuple[Any, Nearest]], model: tuple[Any, Resemblance], rows: Rows
) -> tuple[Any, Floats]:
    """A method's scores for held-out rows, and their signals of familiarity. All their words are among the features."""
    fitted, resemblance = model
    scores, nearest = score(fitted, rows)
    return scores, resemblance.signals(rows, np.zeros(rows.n_rows, np.uint32), nearest)


def _signals(rows: Rows, score: Callable[[Any, Rows], tuple[Any, Nearest]], model: tuple[Any, Resemblance]) -> Floats:
    return _score(score, model, rows)[1]
