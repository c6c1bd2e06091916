"""Split training documents into folds, to score each with a model that has not seen it."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from topicset.rows import Flags, Integers, Rows, fingerprints
from topicset.run import Run
from topicset.threads import thread_map
from topicset.topic_sets import TopicSets

Model = TypeVar("Model")
Scores = TypeVar("Scores")

Trainer: TypeAlias = Callable[[Flags, np.random.Generator, Callable[[float], None]], Model]
"""Fits a model on the flagged documents, reporting the share of the work that is done."""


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
    trainer: Trainer[Model], score: Callable[[Model, Integers], Scores], folds: Integers, enough: int, run: Run
) -> tuple[Model, Integers, list[Scores]]:
    """Train on every document; and, until `enough` documents are held out, without each fold in turn.

    Returns the full model, the held-out documents, and their scores fold by fold.
    """
    n_folds = int(folds.max()) + 1
    held = [np.flatnonzero(folds == fold) for fold in range(min(n_folds, math.ceil(enough * n_folds / len(folds))))]
    generators, done = run.random.spawn(len(held) + 1), np.zeros(len(held) + 1)

    def job(fold: int) -> Any:
        def report(share: float) -> None:
            done[fold] = max(done[fold], share)
            run.progress("Training", float(done.mean()))

        model = trainer(folds != fold, generators[fold], report)
        report(1)
        return model if fold < 0 else score(model, held[fold])

    model, *scores = thread_map(job, range(-1, len(held)), run.n_jobs)
    return model, np.concatenate(held), scores
