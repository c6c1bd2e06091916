"""Find the training rows whose tags are probably wrong."""

from typing import NamedTuple

import numpy as np

from topicset.tagging.labeler import HeldOut

_SURE = 0.9  # of a topic that the row lacks, or against one that it has
_WELL_KNOWN = 10  # documents; a rarer topic is improbable for want of examples, not for being wrong


class Suspect(NamedTuple):
    """A training row whose tags are probably wrong, as judged by a model that had not seen it.

    Attributes:
        row: its position among the documents given to `fit`.
        missing: topics that it probably should have.
        doubtful: topics that it probably should not have.
        confidence: how sure that is, from 0.9 to 1.
    """

    row: int
    missing: list[str]
    doubtful: list[str]
    confidence: float


def find_suspects(held_out: HeldOut, names: list[str]) -> list[Suspect]:
    """Rows that lack a topic the tagger is sure of, or have one that it rules out and seldom misses. Surest first."""
    truth = held_out.truth
    predicted, probabilities = held_out.labels
    missing = held_out.labels.keep((probabilities >= _SURE) & ~predicted.is_in(truth))
    uses = np.bincount(truth.topics)[truth.topics]
    is_doubtful = (held_out.true_probabilities <= 1 - _SURE) & (uses >= _WELL_KNOWN)
    recall = 1 - np.bincount(truth.topics, is_doubtful)[truth.topics] / uses

    confidences = np.zeros(len(held_out.documents))
    np.maximum.at(confidences, missing.sets.documents, missing.probabilities)
    np.maximum.at(confidences, truth.documents, is_doubtful * (1 - held_out.true_probabilities) * recall)
    confidences[predicted.sizes == 0] = 0  # the tagger has nothing better to offer

    found = np.flatnonzero(confidences >= _SURE)
    found = found[np.argsort(-confidences[found], kind="stable")]
    return list(
        map(
            Suspect,
            held_out.documents[found].tolist(),
            missing.sets.take(found).named(names),
            truth.keep(is_doubtful).take(found).named(names),
            confidences[found].tolist(),
        )
    )
