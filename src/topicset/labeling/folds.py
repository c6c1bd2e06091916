"""Split training documents into folds, to score each with a model that has not seen it."""

import numpy as np

from topicset.rows import Integers, Rows, fingerprints
from topicset.topic_sets import TopicSets


def assign_folds(rows: Rows, sets: TopicSets, n_folds: int, random: np.random.Generator) -> Integers:
    """Each document's fold. Copies share one, and the documents are spread evenly by their rarest topic."""
    _, originals, copies = np.unique(fingerprints(rows), return_index=True, return_inverse=True)
    rarity = np.full(rows.n_rows, np.iinfo(np.int64).max)
    np.minimum.at(rarity, sets.documents, np.bincount(sets.topics)[sets.topics] << 32 | sets.topics)
    shuffled = random.permutation(len(originals))
    folds = np.empty(len(originals), np.int64)
    folds[shuffled[np.argsort(rarity[originals[shuffled]], kind="stable")]] = np.arange(len(originals)) % n_folds
    return folds[copies]
