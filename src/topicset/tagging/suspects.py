"""What held-out documents say about whom to trust: the precision of the tagger, and the tags of the training rows."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Flags, Floats, Integers
from topicset.core.topic_sets import TopicSets
from topicset.tagging.labeler import HeldOut

_LEVELS = 200
_SURE = 0.9  # of a topic that the row lacks, or against one that it has
_WELL_KNOWN = 10  # documents; a rarer topic is improbable for want of examples, not for being wrong


class Suspect(NamedTuple):
    """A training row whose tags are probably wrong."""

    row: int
    missing: list[str]  # topics that it probably should have
    doubtful: list[str]  # topics that it probably should not
    confidence: float


def precision_curve(held_out: HeldOut) -> Floats:
    """Two rows: probabilities, falling; and the precision of the held-out tags that reach each.

    Each precision is lowered by one standard error, so that a floor is seldom missed for having been tuned on luck.
    """
    probabilities = held_out.labels.probabilities
    order = np.argsort(-probabilities, kind="stable")
    given = np.unique(np.linspace(1, len(order), min(_LEVELS, len(order))).astype(np.int64))
    precision = (np.cumsum(_shared(held_out.labels.sets, held_out.truth)[order])[given - 1] + 0.5) / (given + 1)
    return np.array(
        [probabilities[order][given - 1], precision - np.sqrt(precision * (1 - precision) / given)], np.float32
    )


def least_probability(curve: Floats, min_precision: float) -> float:
    """The probability that a tag needs for all tags together to reach `min_precision`."""
    enough = np.flatnonzero(curve[1] >= min_precision)
    if not len(enough):
        return np.inf
    return 0.0 if enough[-1] == curve.shape[1] - 1 else float(curve[0, enough[-1]])


@kernel
def needs_review(starts: Integers, probabilities: Floats, least: float) -> Flags:
    """Documents with no tag that is more likely than not, or with a tag below the `least` probability."""
    flags = np.empty(len(starts) - 1, np.bool_)
    for document in range(len(flags)):
        first = starts[document]
        end = starts[document + 1]
        flags[document] = first == end or probabilities[first] < 0.5 or probabilities[end - 1] < least
    return flags


def find_suspects(held_out: HeldOut, names: list[str]) -> list[Suspect]:
    """Rows that lack a topic the tagger is sure of, or have one that it rules out and seldom misses. Surest first."""
    truth = held_out.truth
    predicted, probabilities = held_out.labels
    missing = held_out.labels.keep((probabilities >= _SURE) & ~_shared(predicted, truth))
    uses = np.bincount(truth.topics)[truth.topics]
    doubtful = (held_out.true_probabilities <= 1 - _SURE) & (uses >= _WELL_KNOWN)
    seldom_missed = 1 - np.bincount(truth.topics, doubtful)[truth.topics] / uses
    confidences = np.zeros(len(held_out.documents))
    np.maximum.at(confidences, missing.sets.documents, missing.probabilities)
    np.maximum.at(confidences, truth.documents, doubtful * (1 - held_out.true_probabilities) * seldom_missed)
    confidences[predicted.sizes == 0] = 0  # the tagger has nothing better to offer

    def suspect(at: int) -> Suspect:
        lacked = slice(*missing.sets.starts[at : at + 2])
        own = slice(*truth.starts[at : at + 2])
        should = missing.sets.topics[lacked]
        should_not = truth.topics[own][doubtful[own]]
        topics = [names[topic] for topic in should], [names[topic] for topic in should_not]
        return Suspect(int(held_out.documents[at]), *topics, float(confidences[at]))

    found = np.flatnonzero(confidences >= _SURE)
    return list(map(suspect, found[np.argsort(-confidences[found], kind="stable")].tolist()))


def _shared(sets: TopicSets, others: TopicSets) -> Flags:
    """Which entries of `sets` are in the same document's other set."""
    return np.isin(sets.pairs, others.pairs, assume_unique=True, kind="sort")
