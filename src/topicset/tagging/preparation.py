"""Turn a task into features and training data, with guesses for its untagged texts if they can help."""

from typing import NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.rows import Floats, Rows, count_rows, stack_rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.errors import InputError
from topicset.features.documents import Frame, Matrix, as_texts, count_of
from topicset.features.featurizer import Featurizer
from topicset.features.fitting import FeatureOptions, fit_featurizer
from topicset.features.text.tokenizer import Hashes
from topicset.tagging.blend import training as blend
from topicset.tagging.blend.names import name_shares
from topicset.tagging.dealing import deal, joined, shard_count
from topicset.tagging.folds import draw_folds
from topicset.tagging.guessing.sampling import room_for_untagged, sample_texts
from topicset.tagging.methods import calibrated
from topicset.tagging.methods.catalogue import PAPER_METHODS
from topicset.tagging.task import Task
from topicset.tagging.training_data import NameExamples, TrainingData, tagged_data

_REPEATS = 4  # of each different document, on average
_FEW_ROWS = 1000  # different ones, in a table
_FEW_TEXTS = 3  # different ones for each topic


class Prepared(NamedTuple):
    """A task, ready for its method."""

    featurizer: Featurizer
    data: TrainingData
    hashes: Hashes  # the lowest fingerprints of the tagged documents
    is_repetitive: bool = False


def prepare(task: Task, run: Run) -> Prepared:
    """Only the blend learns from untagged documents, and only if they are texts."""
    are_texts = not task.documents.gather(isinstance, Matrix | Frame)[0]
    if task.teacher is not None and not (are_texts and task.method == "auto"):
        raise InputError("A teacher needs texts, and the method auto.")
    n_tagged = task.sets.total(lambda shard: len(shard.sizes))
    if are_texts and task.method == "auto" and task.untagged is not None:
        has_teacher = task.teacher is not None or task.encoder is not None
        room = room_for_untagged(n_tagged, task.untagged.total(len), len(task.names), has_teacher=has_teacher)
        tagged = task.documents.total(as_texts) if room else []
        if room and (untagged := sample_texts(task.untagged, room, tagged, run.random)):
            return _with_guesses(task, tagged, untagged, run)
        if not room and n_tagged < 2 and task.untagged.total(len) > n_tagged:
            raise InputError(f"{len(task.names):,} topics are too many to guess among. Shorten the list, or tag rows.")
    if n_tagged < 2:
        others = " Or give it a topic list and untagged texts." if are_texts and task.method == "auto" else ""
        raise InputError(f"Training needs at least 2 tagged documents, and has {n_tagged}.{others}")
    names = NameExamples.of(task.names, task.descriptions) if are_texts and task.descriptions else None
    return _from_tags(task, names, run)


def _from_tags(task: Task, names: NameExamples | None, run: Run) -> Prepared:
    n_shards = shard_count(task.documents.total(count_of), task.documents.n_workers)
    if n_shards > 1:
        documents, sets = deal(task.documents.on_threads(run.n_jobs), task.sets.on_threads(run.n_jobs), n_shards)
        task = task._replace(documents=documents, sets=sets)
    featurizer, rows = fit_featurizer(task.documents, _feature_options(task, names), run)
    hashes = _training_hashes(rows, featurizer)
    _check_varied(hashes)
    sets = task.sets
    if n_shards == 1:
        rows = joined(rows, stack_rows)
        sets = joined(sets, stack_sets)
    is_repetitive = _has_few_cases(featurizer, len(hashes), rows.total(count_rows), len(task.names))
    folding = blend.FOLDING if task.method == "auto" else calibrated.FOLDING
    folds = draw_folds(rows, sets, folding._replace(keeps_copies_together=not is_repetitive), run)
    examples = (featurizer.transform(names.texts), names.sets) if names and names.texts else None
    return Prepared(featurizer, tagged_data(rows, sets, task.weights, folds, examples), hashes, is_repetitive)


def _with_guesses(task: Task, tagged: list[str], untagged: list[str], run: Run) -> Prepared:
    """There are few enough texts for this process, even if they came from a cluster."""
    from topicset.tagging.guessing.pool import GuessingPool  # these import SciPy, which tagging does without
    from topicset.tagging.guessing.training_data import guessed_data

    names = NameExamples.of(task.names, task.descriptions)
    if not names.texts and len(set(tagged)) < 2:
        raise InputError("Training needs at least 2 tagged documents, or topics with names or descriptions in words.")
    texts = tagged + untagged
    true_sets = stack_sets(task.sets.values())
    options = _feature_options(task, names)._replace(sets=Shards([true_sets]))
    featurizer, shards = fit_featurizer(Shards([texts]), options, run)
    _check_varied(_training_hashes(shards, featurizer))
    rows = stack_rows([*shards.values(), featurizer.transform(names.texts)])

    pool = GuessingPool.of(
        rows,
        stack_sets([true_sets, TopicSets.empty(len(untagged)), names.sets]),
        (len(tagged), len(untagged)),
        featurizer,
        name_shares(featurizer, task.names),
        len(task.names),
        _teacher_vectors(task, featurizer, texts + names.texts, rows, run),
        run,
    )
    hashes = _training_hashes(Shards([rows.part(slice(0, len(tagged)))]), featurizer)
    return Prepared(featurizer, guessed_data(pool, task.weights, run), hashes)


def _teacher_vectors(task: Task, featurizer: Featurizer, texts: list[str], rows: Rows, run: Run) -> Floats | None:
    """A model's own embeddings teach it, if nothing else does."""
    if task.teacher is not None and featurizer.vocabulary is not None:
        return task.teacher.embed(featurizer.vocabulary.cleaner.plain(texts), run.n_jobs, run.progress)
    if task.encoder is None:
        return None
    vectors: Floats = rows.to_scipy(featurizer.n_features)[:, featurizer.n_words :].toarray()
    return vectors


def _feature_options(task: Task, names: NameExamples | None) -> FeatureOptions:
    examples = names.texts if names else []
    if task.method == "auto":
        return FeatureOptions(
            "log-tf",
            "early-log-tf",
            derived_tokens=True,
            names=task.names,
            examples=examples,
            sets=task.sets,
            encoder=task.encoder,
        )
    if task.encoder is not None:
        raise InputError("Embeddings need texts, and the method auto.")
    method = PAPER_METHODS[task.method]
    return FeatureOptions(method.defaults["weights"], method.text_weights, examples=examples, sets=task.sets)


def _has_few_cases(featurizer: Featurizer, n_different: int, n_documents: int, n_topics: int) -> bool:
    """Whether the same few documents recur, as in a table of categories or the answers from a menu.

    A fold with all the copies of one is unlike the other folds, and would teach the calibrator to invert the scores.
    """
    few = _FEW_ROWS if featurizer.table and featurizer.table.encoding else _FEW_TEXTS * n_topics
    return n_different <= few and _REPEATS * n_different <= n_documents


def _check_varied(hashes: Hashes) -> None:
    if len(hashes) < 2:
        raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")


def _training_hashes(rows: Shards[Rows], featurizer: Featurizer) -> Hashes:
    hashing = featurizer.hashing
    [hashes] = rows.map(lambda shard: _lowest([hashing(shard)])).merged(_lowest).values()
    return hashes


def _lowest(parts: list[Hashes]) -> Hashes:
    hashes = np.sort(np.concatenate(parts))
    distinct = np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])  # `np.unique` is several times slower
    return distinct[: limits.REMEMBERED]
