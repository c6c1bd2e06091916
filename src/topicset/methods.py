"""The methods that `Tagger` offers: the features each learns from, and how it is trained and restored."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicset.errors import InputError
from topicset.files.model_file import Contents
from topicset.labeling.blend.model import Blend, train_blend
from topicset.labeling.blend.scorers import Shape
from topicset.labeling.calibrated import Calibrated, train_calibrated
from topicset.labeling.labeler import HeldOut, Labeler
from topicset.labeling.mml import model as mml
from topicset.rows import Flags, Rows, fingerprints, starts_of
from topicset.run import Run
from topicset.text.documents import Documents, Matrix
from topicset.text.embedding_features import EmbeddingFeatures
from topicset.text.encoder import Encoder
from topicset.text.featurizer import Featurizer, suitable_options
from topicset.text.tokenizer import DERIVED
from topicset.text.weighting import Scheme
from topicset.topic_sets import TopicSets

_MML = mml.Settings(tolerance=0.1, rank_tolerance=3e-3, max_epochs=15, compact=True)


class Task(NamedTuple):
    documents: Documents
    sets: TopicSets
    names: list[str]
    goal: int
    encoder: Encoder | None
    run: Run


class Trained(NamedTuple):
    featurizer: Featurizer
    rows: Rows  # without embeddings
    labeler: Labeler
    held_out: HeldOut


class Method(NamedTuple):
    train: Callable[[Task], Trained]
    restore: Callable[[Contents, tuple[int, int]], Labeler]


def _train_auto(task: Task) -> Trained:
    """The topics' names are read along with the texts, so that a text is known to mention one."""
    documents, n_documents, n_topics = task.documents, len(task.sets.sizes), len(task.names)
    names = [] if isinstance(documents, Matrix) else task.names * 2  # twice, since tokens seen once may be dropped
    featurizer, rows = _features(task, "log-tf", suitable_options(documents), names)
    name_rows, rows = rows.part(slice(n_documents, n_documents + n_topics)), rows.part(slice(0, n_documents))
    extended = rows
    if task.encoder is not None and isinstance(documents, list):
        embedding, vectors = EmbeddingFeatures.fit(task.encoder, documents, task.run.n_jobs, task.run.progress)
        featurizer, extended = (
            featurizer._replace(embedding=embedding),
            embedding.append(rows, vectors, featurizer.n_words),
        )
    shape = Shape(featurizer.n_words, featurizer.n_features, n_topics)
    blend, held_out = train_blend(extended, task.sets, _name_shares(featurizer, name_rows), shape, task.goal, task.run)
    return Trained(featurizer, rows, blend, held_out)


def _name_shares(featurizer: Featurizer, names: Rows) -> Rows:
    """For each feature, the share that it is of each name's words; or, past the topics, of its stems and pairs."""
    outputs = np.repeat(np.arange(names.n_rows), np.diff(names.starts))
    if featurizer.vocabulary is not None:
        outputs += names.n_rows * (featurizer.vocabulary.hashes[names.columns] >= DERIVED)
    outputs = outputs[np.argsort(names.columns, kind="stable")]
    starts = starts_of(np.bincount(names.columns, minlength=featurizer.n_features))
    return Rows(starts, outputs.astype(np.uint32), (1 / np.bincount(outputs)[outputs]).astype(np.float32))


def _train_mml(task: Task) -> Trained:
    featurizer, rows = _features(task, "log-tfidf")

    def trainer(chosen: Flags, random: np.random.Generator, report: Callable[[float], None]) -> mml.MarginModel:
        shape, weights = (featurizer.n_features, len(task.names)), chosen.astype(np.float64)
        return mml.train(rows, task.sets, shape, _MML, sample_weight=weights, random=random, progress=report)[0]

    return Trained(featurizer, rows, *train_calibrated(trainer, rows, task.sets, task.run))


def _features(task: Task, scheme: Scheme, options: int = 0, extra: list[str] | None = None) -> tuple[Featurizer, Rows]:
    documents = task.documents + extra if extra and isinstance(task.documents, list) else task.documents
    featurizer, rows = Featurizer.fit(documents, scheme, options, n_jobs=task.run.n_jobs, progress=task.run.progress)
    own = rows.part(slice(0, len(task.sets.sizes)))
    hashes = fingerprints(own)
    if not own.values.any() or (hashes == hashes[0]).all():
        raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")
    return featurizer, rows


METHODS = {
    "auto": Method(_train_auto, Blend.restore),
    "mml": Method(
        _train_mml, lambda contents, shape: Calibrated.restore(contents, mml.MarginModel.restore(contents, shape))
    ),
}
