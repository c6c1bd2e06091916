"""One round of training, and what it says should be looked at next."""

import dataclasses
from copy import copy
from typing import NamedTuple

import numpy as np

from topicset.core.progress import Progress
from topicset.review.documents import ReviewDocuments
from topicset.review.holdout import Effect, Holdout
from topicset.review.ledger import Ledger
from topicset.review.new_topics import Likely, new_topics_of, training_topics
from topicset.tagging.suspects import Suspect
from topicset.tagging.tagger import Tagger

_BATCH = 1000  # documents whose probabilities are in memory at once


class Correction(NamedTuple):
    """How a tagged document's topics should probably change, in the tagger's names."""

    missing: list[str]
    doubtful: list[str]
    since: int = 0  # a person's check of the document settles it if the decision's number is at least this


class Round(NamedTuple):
    """A trained tagger, its measured quality, and the queues that follow from it."""

    ledger: Ledger  # the decisions that it learnt from
    tagger: Tagger  # trained on the held-out documents too
    effect: Effect
    new_topics: list[str]  # those that decisions brought in
    n_left_out: int  # tagged documents that it did not learn from, since they likely have a new topic
    unsure: list[int]  # a position for each different untagged text, least certain first
    suspects: dict[int, Correction]  # by position: those that likely have a new topic, then the surest


def train_round(ledger: Ledger, untrained: Tagger, holdout: Holdout, progress: Progress) -> Round:
    """Train a copy of `untrained` on the topics in `ledger`, and measure what the decisions did."""
    documents = ledger.documents
    effect = holdout.measure(ledger, lambda stage, done: progress("Measuring", done))
    topics, likely = training_topics(ledger, untrained.n_jobs)
    tagger = copy(untrained).fit([document.text for document in documents.all], topics, progress=progress)
    tagger.layout_ = dataclasses.asdict(documents.reference.dataset.layout)
    n_left_out = topics.count(None) - ledger.topics.count(None)
    unsure = _least_certain(documents, tagger)
    suspects = _corrections(ledger, likely, tagger.suspects_)
    return Round(ledger, tagger, effect, sorted(new_topics_of(ledger)), n_left_out, unsure, suspects)


def _corrections(ledger: Ledger, likely: list[Likely], suspects: list[Suspect]) -> dict[int, Correction]:
    """One correction for each different text. Where the reference has one topic each, a new one replaces the old."""
    documents = ledger.documents.all
    has_one_each = all(len(document.topics or ()) <= 1 for document in documents)
    by_key: dict[str, tuple[int, Correction]] = {}
    for position, topic, since in likely:
        replaced = (ledger.topics[position] or []) if has_one_each else []
        by_key.setdefault(documents[position].key, (position, Correction([topic], replaced, since)))
    for suspect in suspects:
        by_key.setdefault(documents[suspect.row].key, (suspect.row, Correction(suspect.missing, suspect.doubtful)))
    return dict(by_key.values())


def _least_certain(documents: ReviewDocuments, tagger: Tagger) -> list[int]:
    """The untagged texts, by the probability that the likelier answer is right for every topic.

    Texts with no known word come first.
    """
    positions = []
    for copies in documents.copies.values():
        is_untagged = all(documents.all[position].topics is None for position in copies)
        if is_untagged and documents.all[copies[0]].text.strip():
            positions.append(copies[0])
    certainties = list[float]()
    for first in range(0, len(positions), _BATCH):
        texts = [documents.all[position].text for position in positions[first : first + _BATCH]]
        probabilities = tagger.predict_proba(texts)
        all_right = np.maximum(probabilities, 1 - probabilities).prod(axis=1)
        has_known_words = probabilities.any(axis=1)
        certainties += (all_right * has_known_words).tolist()
    return [position for _, position in sorted(zip(certainties, positions, strict=True))]
