"""Split training documents into folds, to score each with a model that has not seen it."""

import math
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from topicset.core.rows import Flags, Integers, Rows, count_rows, fingerprints
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.errors import InputError

Model = TypeVar("Model")
Scores = TypeVar("Scores")

_AMPLE = 600_000  # documents

Trainer: TypeAlias = Callable[[Shards[Flags], np.random.Generator, Callable[[float], None]], Model]
"""Fits a model on the flagged documents, reporting the share of the work that is done."""


class Held(NamedTuple, Generic[Scores]):
    """Documents that a model scored without having seen them."""

    documents: Integers
    truth: TopicSets
    scores: list[Scores]  # of one run of them after another


class Folding(NamedTuple):
    """At least `fewest` folds, of about `largest` documents at most. They are used until `enough` are held out."""

    fewest: int
    largest: int
    enough: int


def assign_folds(rows: Rows, sets: TopicSets, n_folds: int, random: np.random.Generator) -> Integers:
    """Each document's fold. Copies share one, and the documents are spread evenly by their rarest topic."""
    _, originals, copies = np.unique(fingerprints(rows), return_index=True, return_inverse=True)
    rarity = np.full(rows.n_rows, np.iinfo(np.int64).max)
    np.minimum.at(rarity, sets.documents, np.bincount(sets.topics)[sets.topics] << 32 | sets.topics)
    shuffled = random.permutation(len(originals))
    folds = np.empty(len(originals), np.int64)
    folds[shuffled[np.argsort(rarity[originals[shuffled]], kind="stable")]] = np.arange(len(originals)) % n_folds
    return folds[copies]


def cross_fit(
    trainer: Trainer[Model],
    score: Callable[[Model, Rows], Scores],
    corpus: tuple[Shards[Rows], Shards[TopicSets]],
    folding: Folding,
    run: Run,
) -> tuple[Model, Held[Scores]]:
    """Train without each of the first folds in turn, and on every document.

    In an ample corpus one fold is little to lose, and the model without it is the final one.
    """
    rows, sets = corpus
    *firsts, n_rows = rows.first_rows(count_rows)
    n_folds = max(folding.fewest, n_rows // folding.largest)
    folds = rows.map(assign_folds, sets, n_folds, run.random) if len(rows) == 1 else rows.map(_by_hash, n_folds)
    sizes = folds.total(partial(np.bincount, minlength=n_folds))
    held = np.flatnonzero((sizes > 0) & (sizes < n_rows))[: math.ceil(folding.enough * n_folds / n_rows)].tolist()
    if not held:
        raise InputError("There are too few different documents to train on several workers.")
    final = -1 if n_rows < _AMPLE else held[0]
    jobs = list(dict.fromkeys([final, *held]))
    generators = dict(zip(jobs[1:] + jobs[:1], run.random.spawn(len(jobs)), strict=True))
    done = dict.fromkeys(jobs, 0.0)

    def job(fold: int) -> tuple[Model | None, list[tuple[Integers, TopicSets, Scores]]]:
        def report(share: float) -> None:
            done[fold] = max(done[fold], share)
            run.progress("Training", sum(done.values()) / len(done))

        model = trainer(folds.map(np.not_equal, fold), generators[fold], report)
        report(1)
        scored = [] if fold < 0 else folds.gather(_scored, fold, rows, sets, Shards(firsts), score, folds.each([model]))
        return model if fold == final else None, scored

    [model, *_], scored = zip(*thread_map(job, jobs, rows.within(run).n_jobs), strict=True)
    documents, truths, scores = zip(*chain.from_iterable(scored), strict=True)
    return model, Held(np.concatenate(documents), stack_sets(truths), list(scores))


def _by_hash(rows: Rows, n_folds: int) -> Integers:
    """Copies share a fold even if they are in different shards."""
    return (fingerprints(rows) % np.uint64(n_folds)).astype(np.int64)


def _scored(
    folds: Integers,
    fold: int,
    rows: Rows,
    sets: TopicSets,
    first: int,
    score: Callable[[Any, Rows], Scores],
    model: Any,
) -> tuple[Integers, TopicSets, Scores]:
    own = np.flatnonzero(folds == fold)
    return first + own, sets.take(own), score(model, rows.take(own))
