"""Whether a new model tags worse than an old one, judged on the same documents."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import bdtrc, stdtrit

from topicset.core.rows import Doubles
from topicset.core.topic_sets import TopicSets
from topicset.metrics import MEASURES, Quality, measure

CONFIDENCE = 0.95

Sets = Sequence[Collection[Any]]


class PairedDifference(NamedTuple):
    """A measure of both models, and the new one's gain with its interval."""

    old: float
    new: float
    difference: float
    low: float
    high: float


class WorseTopic(NamedTuple):
    """A topic whose F1 fell."""

    topic: Any
    old: float
    new: float
    documents: int
    beyond_chance: bool  # with a false discovery rate of 5% among the topics


class Update(NamedTuple):
    """How a new model compares with an old one."""

    documents: int
    measures: dict[str, PairedDifference]
    worse_topics: list[WorseTopic]  # the surest first


def compare_models(true_sets: Sets, old_sets: Sets, new_sets: Sets) -> Update:
    """Compare two models' tags for the same documents.

    Each document is its own control, so the intervals are far narrower than those of two separate measurements.
    """
    topics = sorted({topic for sets in (true_sets, old_sets, new_sets) for names in sets for topic in names})
    truth, old, new = (TopicSets.from_names(sets, topics) for sets in (true_sets, old_sets, new_sets))
    before = measure(truth, old, topics)
    after = measure(truth, new, topics)
    true_matrix, old_matrix, new_matrix = (_matrix(sets, len(topics)) for sets in (truth, old, new))
    old_influences = _influences(true_matrix, old_matrix, before)
    new_influences = _influences(true_matrix, new_matrix, after)

    n_documents = len(true_sets)
    quantile = stdtrit(max(n_documents - 1, 1), (1 + CONFIDENCE) / 2)
    measures = {}
    for name in MEASURES:
        error = (new_influences[name] - old_influences[name]).std() / np.sqrt(max(n_documents - 1, 1))
        margin = float(quantile * error) if n_documents > 1 else 1.0
        difference = getattr(after, name) - getattr(before, name)
        interval = max(difference - margin, -1.0), min(difference + margin, 1.0)
        measures[name] = PairedDifference(getattr(before, name), getattr(after, name), difference, *interval)
    p_values = _sign_tests(abs(old_matrix - true_matrix), abs(new_matrix - true_matrix))
    return Update(n_documents, measures, _worse_topics(before, after, p_values))


def _matrix(sets: TopicSets, n_topics: int) -> csr_array:
    return csr_array((np.ones(len(sets.topics)), (sets.documents, sets.topics)), (len(sets.sizes), n_topics))


def _influences(truth: csr_array, predicted: csr_array, quality: Quality) -> dict[str, Doubles]:
    """For each measure, values of the documents whose mean varies as the measure does (the delta method)."""
    hits = 2 * truth.multiply(predicted)
    sizes = truth + predicted
    document_hits = hits.sum(axis=1)
    document_sizes = sizes.sum(axis=1)
    topic_f1 = np.array([scores.f1 for scores in quality.per_topic.values()])
    is_averaged = truth.sum(axis=0) > 0
    topic_weights = is_averaged / max(is_averaged.sum(), 1) * truth.shape[0] / sizes.sum(axis=0).clip(1)
    return {
        "example_f1": np.where(document_sizes > 0, document_hits / document_sizes.clip(1), 1),
        "micro_f1": (document_hits - quality.micro_f1 * document_sizes) / max(document_sizes.mean(), 1e-9),
        "macro_f1": hits @ topic_weights - sizes @ (topic_f1 * topic_weights),
        "exact_match": 1.0 * (document_hits == document_sizes),
    }


def _sign_tests(old_errors: csr_array, new_errors: csr_array) -> Doubles:
    """For each topic, McNemar's exact test of the documents on which only one of the models errs."""
    shared = old_errors.multiply(new_errors).sum(axis=0)
    broken = new_errors.sum(axis=0) - shared
    mended = old_errors.sum(axis=0) - shared
    return bdtrc(broken - 1, (broken + mended).astype(np.int64), 0.5)


def _worse_topics(before: Quality, after: Quality, p_values: Doubles) -> list[WorseTopic]:
    """The topics whose F1 fell. Benjamini and Hochberg's procedure says which are beyond chance."""
    ascending = np.sort(p_values)
    limits = (1 - CONFIDENCE) * np.arange(1, len(ascending) + 1) / max(len(ascending), 1)
    threshold = ascending[ascending <= limits].max(initial=-1)
    topics = list(before.per_topic)
    worse = []
    for number in np.argsort(p_values, kind="stable").tolist():
        old = before.per_topic[topics[number]]
        new = after.per_topic[topics[number]]
        if new.f1 < old.f1:
            worse.append(WorseTopic(topics[number], old.f1, new.f1, old.support, bool(p_values[number] <= threshold)))
    return worse
