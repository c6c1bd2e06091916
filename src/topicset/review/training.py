"""One round of training, and what it says should be looked at next."""

import dataclasses
from copy import copy
from typing import NamedTuple

import numpy as np

from topicset.core.progress import Progress
from topicset.review.documents import ReviewDocuments
from topicset.review.holdout import Effect, Holdout
from topicset.review.ledger import Ledger
from topicset.tagging.suspects import Suspect
from topicset.tagging.tagger import Tagger

_BATCH = 1000  # documents whose probabilities are in memory at once


class Round(NamedTuple):
    """A trained tagger, its measured quality, and the queues that follow from it."""

    ledger: Ledger  # the decisions that it learnt from
    tagger: Tagger  # trained on every tagged document, the held-out ones too
    effect: Effect
    new_topics: list[str]  # those that neither file has
    unsure: list[int]  # a position for each different untagged text, least certain first
    suspects: dict[int, Suspect]  # by position, surest first


def train_round(
    documents: ReviewDocuments, ledger: Ledger, untrained: Tagger, holdout: Holdout, progress: Progress
) -> Round:
    """Train a copy of `untrained` on the topics in `ledger`, and measure what the decisions did."""
    effect = holdout.measure(ledger, lambda stage, done: progress("Measuring", done))
    texts = [document.text for document in documents.all]
    tagger = copy(untrained).fit(texts, ledger.topics, progress=progress)
    tagger.layout_ = dataclasses.asdict(documents.reference.dataset.layout)
    suspect_of_text = {documents.all[suspect.row].key: suspect for suspect in tagger.suspects_}
    suspects = {suspect.row: suspect for suspect in suspect_of_text.values()}
    in_files = ledger.renamed({topic for document in documents.all for topic in document.topics or ()})
    new_topics = sorted(set(tagger.topics_).difference(in_files))
    unsure = _least_certain(documents, tagger)
    return Round(ledger, tagger, effect, new_topics, unsure, suspects)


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
