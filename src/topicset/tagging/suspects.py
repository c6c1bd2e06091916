"""Find the training rows whose tags are probably wrong."""

from typing import Any, NamedTuple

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


def find_suspects(held_out: HeldOut, names: list[Any]) -> list[Suspect]:
    """Rows that lack a topic the tagger is sure of, or have one that it rules out and seldom misses. Surest first."""
    truth = held_out.truth
    predicted, probabilities = held_out.labels
    is_new = ~predicted.is_in(truth)
    is_missing = is_new & (probabilities >= _SURE)
    uses = np.bincount(truth.topics)[truth.topics]
    is_doubtful = (held_out.true_probabilities <= 1 - _SURE) & (uses >= _WELL_KNOWN)
    recall = 1 - np.bincount(truth.topics, is_doubtful)[truth.topics] / uses

    confidences = np.zeros(len(held_out.documents))
    np.maximum.at(confidences, predicted.documents, is_missing * probabilities)
    np.maximum.at(confidences, truth.documents, is_doubtful * (1 - held_out.true_probabilities) * recall)
    confidences[predicted.sizes == 0] = 0  # the tagger has nothing better to offer

    if max(truth.sizes.max(), predicted.sizes.max()) <= 1:  # one topic each, so the better one replaces the other
        is_doubtful = ~truth.is_in(predicted)
    loses_all = truth.keep(~is_doubtful).sizes == 0
    is_first = np.arange(len(predicted.topics)) == predicted.starts[predicted.documents]
    is_missing |= is_new & is_first & loses_all[predicted.documents]
    missing = predicted.keep(is_missing)
    doubtful = truth.keep(is_doubtful)

    found = np.flatnonzero((confidences >= _SURE) & (missing.sizes + doubtful.sizes > 0))
    found = found[np.argsort(-confidences[found], kind="stable")]
    rows = held_out.documents[found].tolist()
    topics = missing.take(found).named(names), doubtful.take(found).named(names)
    return list(map(Suspect, rows, *topics, confidences[found].tolist()))
