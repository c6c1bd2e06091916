"""Turn a peer's scores into topic sets, at the threshold that suits each measure. Runs in the peers' environments."""

from typing import NamedTuple

import numpy as np

MEASURES = "example_f1", "micro_f1", "macro_f1", "exact_match"


class Choice(NamedTuple):
    """A threshold, and the value that a measure has there."""

    value: float
    threshold: float


def is_tagged(scores: np.ndarray, threshold: float, *, may_be_empty: bool) -> np.ndarray:
    """Documents x topics. Unless sets may be empty, a document's best topic is given whatever its score."""
    tagged = scores > threshold
    tagged[np.arange(len(scores)), scores.argmax(axis=1)] |= not may_be_empty
    return tagged


def best_thresholds(
    scores: np.ndarray, topics: np.ndarray, true_sets: list[list[str]], *, may_be_empty: bool
) -> dict[str, Choice]:
    """For each measure, the best of the percentiles of the documents' leading scores. `topics` names the columns.

    The measures are those of `topicset.evaluate`, which the peers' environments cannot import.
    """
    columns = {topic: column for column, topic in enumerate(topics)}
    true_columns = [[columns.setdefault(topic, len(columns)) for topic in true_set] for true_set in true_sets]
    is_true = np.zeros((len(scores), len(columns)), bool)
    for row, true in zip(is_true, true_columns, strict=True):
        row[true] = True
    true_sizes = is_true.sum(axis=1)
    support = is_true.sum(axis=0)

    n_leading = 2 * int(np.ceil(true_sizes.mean())) + 1
    thresholds = np.unique(np.quantile(np.sort(scores)[:, -n_leading:], np.linspace(0, 1, 101)))
    tag_documents, tag_topics = np.nonzero(is_tagged(scores, thresholds[0], may_be_empty=may_be_empty))
    tag_scores = scores[tag_documents, tag_topics]
    is_forced = is_tagged(scores, np.inf, may_be_empty=may_be_empty)[tag_documents, tag_topics]
    is_right = is_true[tag_documents, tag_topics]

    def measures(threshold: float) -> tuple[float, ...]:
        given = (tag_scores > threshold) | is_forced
        sizes = true_sizes + np.bincount(tag_documents[given], minlength=len(scores))
        hits = np.bincount(tag_documents[given & is_right], minlength=len(scores))
        topic_sizes = support + np.bincount(tag_topics[given], minlength=len(columns))
        topic_hits = np.bincount(tag_topics[given & is_right], minlength=len(columns))
        return (
            np.where(sizes > 0, 2 * hits / np.maximum(sizes, 1), 1).mean(),
            2 * hits.sum() / sizes.sum(),
            np.mean(2 * topic_hits[support > 0] / topic_sizes[support > 0]),
            np.mean(2 * hits == sizes),
        )

    values = np.transpose([measures(threshold) for threshold in thresholds])
    return {
        name: Choice(float(row.max()), float(thresholds[row.argmax()]))
        for name, row in zip(MEASURES, values, strict=True)
    }
