"""Train a model: learn the features, fit a method on them, and measure it on held-out documents."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.progress import Report
from topicset.core.rows import Doubles, Flags, Floats, Rows, count_rows, fingerprints, stack_rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.errors import InputError
from topicset.features.encoder import Encoder
from topicset.features.featurizer import Featurizer
from topicset.features.fitting import FeatureOptions, fit_featurizer
from topicset.features.text.tokenizer import Hashes
from topicset.tagging.blend.names import name_shares
from topicset.tagging.blend.training import blend_learner
from topicset.tagging.blend.views import Dimensions
from topicset.tagging.confusion import Confusion
from topicset.tagging.familiarity.prototypes import Prototypes
from topicset.tagging.familiarity.scale import Familiarity, Resemblance, lower_probabilities
from topicset.tagging.familiarity.word_profiles import WordProfiles, only_words
from topicset.tagging.folds import cross_fit
from topicset.tagging.labeler import HeldOut, Learner, Nearest
from topicset.tagging.methods.calibrated import Classifier, calibrated_learner
from topicset.tagging.methods.catalogue import PAPER_METHODS, Fit
from topicset.tagging.model import Model
from topicset.tagging.precision_floor import precision_curve
from topicset.tagging.rare_topics import GOAL, RareTopics, Rarity

_REPEATS = 4  # of each different document, on average
_FEW_ROWS = 1000  # different ones, in a table
_FEW_TEXTS = 3  # different ones for each topic


class Task(NamedTuple):
    """What to learn, and with which method."""

    method: str
    documents: Shards[Any]  # columns of texts, `Matrix`es or `Frame`s
    sets: Shards[TopicSets]
    names: list[str]
    goal: int
    encoder: Encoder | None
    weights: Doubles | None = None  # of the documents, if they are in one shard
    rarity: Rarity | None = None  # for the blend, if only its first topics are to be given


def train(task: Task, run: Run) -> tuple[Model, HeldOut]:
    """The model, and labels for training documents from fits that had not seen them."""
    featurizer, rows = fit_featurizer(task.documents, _feature_options(task), run)
    hashes = _training_hashes(rows, featurizer)
    rows = rows.regrouped(stack_rows)
    sets = task.sets.regrouped(stack_sets)
    learner = _learner(task, featurizer, rows, sets, run)
    n_topics = len(task.names)
    words = rows.map(only_words, rows.each([featurizer.is_word]))

    def fit(chosen: Shards[Flags], random: np.random.Generator, report: Report) -> tuple[Any, Resemblance]:
        fitted = learner.fit(chosen.map(np.multiply, 1.0 if task.weights is None else task.weights), random, report)
        profiles = WordProfiles.fit(words, sets, chosen, featurizer, n_topics)
        prototypes = Prototypes.fit(rows, sets, chosen, featurizer.coordinates, n_topics, random)
        return fitted, Resemblance(profiles, prototypes)

    is_repetitive = _has_few_cases(featurizer, len(hashes), rows.total(count_rows), n_topics)
    folding = learner.folding._replace(keeps_copies_together=not is_repetitive)
    final, (documents, truth, scored) = cross_fit(fit, partial(_score, learner.score), rows, sets, folding, run)
    fitted, resemblance = final
    weights = np.ones(len(documents)) if task.weights is None else task.weights[documents]
    held_out_scores = [scores for scores, _ in scored]
    labeler, labels, true_probabilities, candidates = learner.calibrate(fitted, held_out_scores, truth, weights)

    if task.rarity is not None:
        n_rare = task.rarity.n_rare
        is_rare = truth.topics < n_rare
        held_out = HeldOut(documents, truth.keep(is_rare), labels, true_probabilities[is_rare])
        rare_topics = RareTopics(labeler, n_rare, n_topics - n_rare)
        return Model(featurizer, rare_topics, None, precision_curve(held_out), hashes), held_out

    signals = np.concatenate([signals for _, signals in scored])
    usual_signals = signals
    if is_repetitive:  # later documents will be these again, and a fold's slightly different scores would flag one
        usual_signals = np.concatenate(rows.gather(_signals, learner.score, rows.each([final])))
    familiarity = Familiarity.fit(resemblance, usual_signals, has_embeddings=task.encoder is not None)
    held_out_familiarity = familiarity.of_signals(signals)
    lower_probabilities(labels.sets.starts, labels.probabilities, held_out_familiarity)
    confusion = Confusion.measure(truth, candidates, held_out_familiarity, n_topics)
    held_out = HeldOut(documents, truth, labels, true_probabilities)
    return Model(featurizer, labeler, familiarity, precision_curve(held_out), hashes, confusion), held_out


def _has_few_cases(featurizer: Featurizer, n_different: int, n_documents: int, n_topics: int) -> bool:
    """Whether the same few documents recur, as in a table of categories or the answers from a menu.

    A fold with all the copies of one is unlike the other folds, and would teach the calibrator to invert the scores.
    """
    few = _FEW_ROWS if featurizer.table and featurizer.table.encoding else _FEW_TEXTS * n_topics
    return n_different <= few and _REPEATS * n_different <= n_documents


def _feature_options(task: Task) -> FeatureOptions:
    if task.method == "auto":
        return FeatureOptions("log-tf", derived_tokens=True, names=task.names, sets=task.sets, encoder=task.encoder)
    if task.encoder is not None:
        raise InputError("Embeddings need texts, and the method auto.")
    method = PAPER_METHODS[task.method]
    return FeatureOptions(method.defaults["weights"], text_scheme=method.text_weights, sets=task.sets)


def _learner(task: Task, featurizer: Featurizer, rows: Shards[Rows], sets: Shards[TopicSets], run: Run) -> Learner:
    shape = featurizer.n_features, len(task.names)
    at_most_one = not sets.total(lambda shard: np.count_nonzero(shard.sizes > 1))
    if task.method == "auto":
        names = name_shares(featurizer, task.names)
        dimensions = Dimensions(featurizer.n_words, *shape)
        goal = task.goal if task.rarity is None else GOAL
        return blend_learner(
            rows, sets, names, dimensions, goal, run.random, at_most_one=at_most_one, rarity=task.rarity
        )
    method = PAPER_METHODS[task.method]

    def fit(weights: Shards[Doubles], random: np.random.Generator, report: Report) -> Classifier:
        return method.fit(Fit(rows, sets, shape, method.defaults, weights, random, report))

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


def _training_hashes(rows: Shards[Rows], featurizer: Featurizer) -> Hashes:
    n_hashed = featurizer.n_exact_features
    [hashes] = rows.map(lambda shard: _lowest([fingerprints(shard, n_hashed)])).merged(_lowest).values()
    if len(hashes) < 2:
        raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")
    return hashes


def _lowest(parts: list[Hashes]) -> Hashes:
    hashes = np.sort(np.concatenate(parts))
    distinct = np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])  # `np.unique` is several times slower
    return distinct[: limits.REMEMBERED]
