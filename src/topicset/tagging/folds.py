"""Split training documents into folds, to score each with a model that has not seen it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from topicset.core.progress import Report, shared
from topicset.core.rows import Integers, Rows, count_rows, fingerprints
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.errors import InputError
from topicset.tagging.dealing import AMPLE, corpus_positions

Fitted = TypeVar("Fitted")
Scores = TypeVar("Scores")

NO_FOLD = -1  # the model without it has every document
NEVER_HELD_OUT = -2  # a document's fold

Trainer: TypeAlias = Callable[[int, np.random.Generator, Report], Fitted]
"""Fits a model without one fold."""


class OutOfFold(NamedTuple, Generic[Scores]):
    """Documents that a model scored without having seen them."""

    documents: Integers
    truth: TopicSets
    scores: list[Scores]  # of one run of them after another


class Folding(NamedTuple):
    """At least `fewest` folds, of about `largest` documents at most. They are used until `enough` are held out."""

    fewest: int
    largest: int
    enough: int
    keeps_copies_together: bool = True


class Folds(NamedTuple):
    """Each document's fold, the folds that are held out in turn, and the one that the final model goes without."""

    numbers: Shards[Integers]
    held_out: list[int]
    final: int


def assign_folds(rows: Rows, sets: TopicSets, n_folds: int, random: np.random.Generator) -> Integers:
    """Each document's fold. Copies share one, and the documents are spread evenly by their rarest topic."""
    _, originals, original_of = np.unique(fingerprints(rows), return_index=True, return_inverse=True)
    uses = np.bincount(sets.topics)
    rarest_topic = np.full(rows.n_rows, np.iinfo(np.int64).max)
    np.minimum.at(rarest_topic, sets.documents, uses[sets.topics] << 32 | sets.topics)
    shuffled = random.permutation(len(originals))
    by_topic = shuffled[np.argsort(rarest_topic[originals[shuffled]], kind="stable")]
    folds = np.empty(len(originals), np.int64)
    folds[by_topic] = np.arange(len(originals)) % n_folds
    return folds[original_of]


def draw_folds(rows: Shards[Rows], sets: Shards[TopicSets], folding: Folding, run: Run) -> Folds:
    """In an ample corpus one fold is little to lose, and the model without it is the final one."""
    n_rows = rows.total(count_rows)
    n_folds = max(folding.fewest, n_rows // folding.largest)
    if not folding.keeps_copies_together:
        folds = rows.map(_at_random, Shards(run.random.spawn(len(rows))), n_folds)
    elif len(rows) == 1:
        folds = rows.map(assign_folds, sets, n_folds, run.random)
    else:
        folds = rows.map(_by_hash, n_folds)
    sizes = folds.total(partial(np.bincount, minlength=n_folds))
    usable = np.flatnonzero((sizes > 0) & (sizes < n_rows)).tolist()
    if not usable:
        raise InputError("There are too few different documents to hold some out.")
    held_out = usable[: math.ceil(folding.enough * n_folds / n_rows)]
    return Folds(folds, held_out, NO_FOLD if n_rows < AMPLE else held_out[0])


def cross_fit(
    trainer: Trainer[Fitted],
    score: Callable[[Fitted, Rows], Scores],
    rows: Shards[Rows],
    sets: Shards[TopicSets],
    folds: Folds,
    run: Run,
) -> tuple[Fitted, OutOfFold[Scores]]:
    """The final model, and the scores of each held-out fold from a model that was trained without it.

    Several shards must have come from `deal`.
    """
    numbers, held_out, final = folds
    shard_numbers = Shards[int](range(len(rows)))
    others = [fold for fold in held_out if fold != final]
    generators = dict(zip([*others, final], run.random.spawn(len(others) + 1), strict=True))
    progress = dict(zip(generators, shared(run.progress, len(generators)), strict=True))

    def train_without(fold: int) -> tuple[Fitted | None, list[OutOfFold[Scores]]]:
        report = partial(progress[fold], "Training")
        model = trainer(fold, generators[fold], report)
        report(1)
        if fold == NO_FOLD:
            return model, []
        scored = numbers.gather(_score_fold, fold, rows, sets, shard_numbers, len(rows), score, numbers.each([model]))
        return model if fold == final else None, scored

    models, scored = zip(*thread_map(train_without, [final, *others], rows.within(run).n_jobs), strict=True)
    parts = [part for fold in scored for part in fold]
    return models[0], OutOfFold(
        np.concatenate([part.documents for part in parts]),
        stack_sets([part.truth for part in parts]),
        [scores for part in parts for scores in part.scores],
    )


def _at_random(rows: Rows, random: np.random.Generator, n_folds: int) -> Integers:
    return random.permutation(rows.n_rows) % n_folds


def _by_hash(rows: Rows, n_folds: int) -> Integers:
    """Copies share a fold even if they are in different shards."""
    return (fingerprints(rows) % np.uint64(n_folds)).astype(np.int64)


def _score_fold(
    folds: Integers,
    fold: int,
    rows: Rows,
    sets: TopicSets,
    shard: int,
    n_shards: int,
    score: Callable[[Any, Rows], Scores],
    model: Any,
) -> OutOfFold[Scores]:
    documents = np.flatnonzero(folds == fold)
    positions = corpus_positions(documents, shard, n_shards)
    return OutOfFold(positions, sets.take(documents), [score(model, rows.take(documents))])
