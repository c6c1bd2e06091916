"""A method from the papers, with probabilities and a quality estimate from held-out documents."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from topicset.files.model_file import Contents
from topicset.labeling.calibration import Sigmoid
from topicset.labeling.folds import assign_folds
from topicset.progress import Progress
from topicset.rows import Flags, Floats, Indices, Integers, Rows
from topicset.threads import thread_map
from topicset.topic_sets import TopicSets, stack_sets

_FOLDS = 5  # at least; a large corpus has more, and so holds out a smaller share
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 1_000, 5_000


class Scorer(Protocol):
    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's topic set, best topic first, and its score for every topic."""

    def evidence(self, row: Rows, topics: Indices) -> Floats:
        """What each feature of one row adds to the score of each topic of its set: features x topics."""

    def store(self, contents: Contents) -> None: ...


Trainer = Callable[[Flags, np.random.Generator, Callable[[float], None]], Scorer]
"""Fits a scorer on the flagged documents, reporting the share that is done."""


class HeldOut(NamedTuple):
    """Training documents, and the sets given to them by models that had not seen them."""

    documents: Integers
    predicted: TopicSets


def train_calibrated(
    trainer: Trainer, rows: Rows, sets: TopicSets, *, seed: int | None, n_jobs: int | None, progress: Progress
) -> tuple[Scorer, Sigmoid, HeldOut]:
    """Train on everything, and again without each of enough folds to calibrate on."""
    random = np.random.default_rng(seed)
    folds = assign_folds(rows, sets, max(_FOLDS, rows.n_rows // _MOST_HELD_OUT), random)
    n_folds = int(folds.max()) + 1
    n_held = min(n_folds, math.ceil(_ENOUGH_HELD_OUT * n_folds / rows.n_rows))
    generators, done = random.spawn(n_held + 1), np.zeros(n_held + 1)

    def without(fold: int) -> Scorer:
        def report(share: float) -> None:
            done[fold] = max(done[fold], share)
            progress("Training", float(done.mean()))

        scorer = trainer(folds != fold, generators[fold], report)
        report(1)
        return scorer

    def hold_out(fold: int) -> tuple[Integers, TopicSets, Floats]:
        documents = np.flatnonzero(folds == fold)
        return documents, *without(fold).label(rows.take(documents))

    jobs: list[Callable[[], Any]] = [lambda: without(-1), *(partial(hold_out, fold) for fold in range(n_held))]
    scorer, *results = thread_map(lambda job: job(), jobs, n_jobs)
    documents, predicted, scores = zip(*results, strict=True)
    held_out = HeldOut(np.concatenate(documents), stack_sets(predicted))
    truth = sets.take(held_out.documents).to_matrix(scores[0].shape[1])
    return scorer, Sigmoid.fit(np.concatenate(scores), truth), held_out
