"""Train a model: learn the features, fit a method on them, and measure it on held-out documents."""

from typing import Any, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.progress import Report
from topicset.core.rows import Flags, Rows, fingerprints, stack_rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.errors import InputError
from topicset.features.embeddings import EmbeddingFeatures
from topicset.features.encoder import Encoder
from topicset.features.featurizer import Featurizer, matrix_width, suitable_options
from topicset.features.text.tokenizer import Hashes
from topicset.tagging.blend.names import name_shares
from topicset.tagging.blend.training import train_blend
from topicset.tagging.blend.views import Dimensions
from topicset.tagging.labeler import HeldOut, Labeler
from topicset.tagging.methods.calibrated import Classifier, train_calibrated
from topicset.tagging.methods.catalogue import PAPER_METHODS, Fit
from topicset.tagging.model import Model
from topicset.tagging.precision_floor import precision_curve


class Task(NamedTuple):
    """What to learn, and with which method."""

    method: str
    documents: Shards[Any]  # columns of texts, or `Matrix`es
    sets: Shards[TopicSets]
    names: list[str]
    goal: int
    encoder: Encoder | None


def train(task: Task, run: Run) -> tuple[Model, HeldOut]:
    """The model, and labels for training documents from fits that had not seen them."""
    featurizer, rows = _fit_features(task, run)
    hashes = _training_hashes(rows)
    if task.encoder is not None:
        embedding, vectors = EmbeddingFeatures.fit(task.encoder, task.documents, run)
        featurizer = featurizer._replace(embedding=embedding)
        rows = rows.map(_with_embeddings, rows.each([embedding]), vectors, featurizer.n_words)
    rows = rows.regrouped(stack_rows)
    sets = task.sets.regrouped(stack_sets)
    labeler, held_out = _fit_method(task, featurizer, rows, sets, run)
    return Model(featurizer, labeler, precision_curve(held_out), hashes), held_out


def _fit_features(task: Task, run: Run) -> tuple[Featurizer, Shards[Rows]]:
    has_texts = matrix_width(task.documents) is None
    if task.encoder is not None and (task.method != "auto" or not has_texts):
        raise InputError("Embeddings need texts, and the method auto.")
    if task.method == "auto":
        options = suitable_options(task.documents) if has_texts else 0
        names = task.names * 2  # their words join the vocabulary; twice, since tokens seen once may be dropped
        return Featurizer.fit_shards(task.documents, "log-tf", run, options, names)
    method = PAPER_METHODS[task.method]
    scheme = (has_texts and method.text_weights) or method.defaults["weights"]
    return Featurizer.fit_shards(task.documents, scheme, run)


def _fit_method(
    task: Task, featurizer: Featurizer, rows: Shards[Rows], sets: Shards[TopicSets], run: Run
) -> tuple[Labeler, HeldOut]:
    shape = featurizer.n_features, len(task.names)
    if task.method == "auto":
        dimensions = Dimensions(featurizer.n_words, *shape)
        return train_blend(rows, sets, name_shares(featurizer, task.names), dimensions, task.goal, run)
    method = PAPER_METHODS[task.method]

    def fit(chosen: Shards[Flags], random: np.random.Generator, report: Report) -> Classifier:
        weights = chosen.map(np.asarray, np.float64)
        return method.fit(Fit(rows, sets, shape, method.defaults, weights, random, report))

    return train_calibrated(fit, rows, sets, run)


def _with_embeddings(rows: Rows, embedding: EmbeddingFeatures, vectors: Any, n_words: int) -> Rows:
    return embedding.append(rows, vectors, n_words)


def _training_hashes(rows: Shards[Rows]) -> Hashes:
    [hashes] = rows.map(lambda shard: _lowest([fingerprints(shard)])).merged(_lowest).values()
    if len(hashes) < 2:
        raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")
    return hashes


def _lowest(parts: list[Hashes]) -> Hashes:
    hashes = np.sort(np.concatenate(parts))
    distinct = np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])  # `np.unique` is several times slower
    return distinct[: limits.REMEMBERED]
