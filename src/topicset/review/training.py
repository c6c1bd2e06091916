"""One round of training, and what it says should be looked at next."""

import dataclasses
from copy import copy
from typing import NamedTuple

import numpy as np

from topicset.core.progress import Progress
from topicset.review.documents import ReviewDocuments
from topicset.review.ledger import Ledger
from topicset.review.yardstick import Effect, Yardstick
from topicset.tagging.suspects import Suspect
from topicset.tagging.tagger import Tagger

_BATCH = 1000  # documents whose probabilities are in memory at once


class Round(NamedTuple):
    ledger: Ledger  # the decisions that it learnt from
    tagger: Tagger  # trained on every tagged document, the held-out ones too
    effect: Effect
    new_topics: list[str]  # those that neither file has
    unsure: list[int]  # a position for each different untagged text, least certain first
    suspects: dict[int, Suspect]  # by position, surest first


def train_round(
    documents: ReviewDocuments, ledger: Ledger, untrained: Tagger, yardstick: Yardstick, progress: Progress
) -> Round:
    effect = yardstick.measure(ledger, lambda stage, done: progress("Measuring", done))
    tagger = copy(untrained).fit([document.text for document in documents.all], ledger.topics, progress=progress)
    tagger.layout_ = dataclasses.asdict(documents.reference.dataset.layout)
    suspects = {documents.all[suspect.row].key: suspect for suspect in tagger.suspects_}.values()
    in_files = ledger.renamed({topic for document in documents.all for topic in document.topics or ()})
    new_topics = sorted(set(tagger.topics_).difference(in_files))
    unsure = _least_certain(documents, tagger)
    return Round(ledger, tagger, effect, new_topics, unsure, {suspect.row: suspect for suspect in suspects})


def _least_certain(documents: ReviewDocuments, tagger: Tagger) -> list[int]:
    """By the chance that the likelier answer is right for every topic. Texts with no known word come first."""
    untagged = (
        copies[0] for copies in documents.copies.values() if all(documents.all[at].topics is None for at in copies)
    )
    positions = [at for at in untagged if documents.all[at].text.strip()]
    certainty = list[float]()
    for first in range(0, len(positions), _BATCH):
        chances = tagger.predict_proba([documents.all[at].text for at in positions[first : first + _BATCH]])
        certainty += (np.maximum(chances, 1 - chances).prod(axis=1) * chances.any(axis=1)).tolist()
    return [position for _, position in sorted(zip(certainty, positions, strict=True))]
