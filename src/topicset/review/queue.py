"""Order the untagged documents so that the first ones teach the most.

While tags are few, the least certain documents are a poor choice: they are oddities, or many of one kind. A tag also
settles its document's neighbours. So the queue takes, again and again, the document that would settle the most doubt
that no tagged or queued document has settled yet. This is greedy facility location, weighted by doubt.
"""

import heapq
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, eye_array

from topicset.core.progress import Progress
from topicset.core.rows import Doubles, Flags
from topicset.core.run import Run
from topicset.discovery.proposals.features import TextVectors
from topicset.features.encoder import as_encoder
from topicset.features.fitting import fit_plain
from topicset.features.neighbours import nearest_neighbours
from topicset.review.documents import ReviewDocuments
from topicset.review.ledger import Ledger
from topicset.tagging.tagger import Tagger

N_NEIGHBOURS = 30
MOST_COMPARED = 10_000  # different texts, at random
N_CHOSEN = 1000  # the others follow, least certain first
OWN_DOUBT_POWER = 0.5  # of two documents with like neighbours, the more doubtful one teaches more
_BATCH = 1000  # documents whose probabilities are in memory at once


class TeachingOrder:
    """The neighbours among a review's different texts, which are found once and order the queue of every round."""

    def __init__(self, documents: ReviewDocuments, set_aside: Collection[str], untrained: Tagger, progress: Progress):
        keys = list(islice((key for key in documents.written if key not in set_aside), MOST_COMPARED))
        self._keys = keys
        self._positions = np.array([documents.copies[key][0] for key in keys], np.int64)
        self._settles = _neighbour_weights([documents.text_of(key) for key in keys], untrained, progress)

    def ordered(self, doubts: dict[int, float], ledger: Ledger) -> list[int]:
        """The positions that `doubts` has, with the most instructive moved to the front."""
        is_tagged = np.array([ledger.topics_of(key) is not None for key in self._keys], np.bool_)
        weights = np.array([doubts.get(position, 0) for position in self._positions.tolist()], np.float64)
        chosen = self._positions[most_instructive(self._settles, weights, is_tagged, N_CHOSEN)].tolist()
        return list(dict.fromkeys([*chosen, *doubts]))


def doubts_of(ledger: Ledger, tagger: Tagger, set_aside: Collection[str]) -> dict[int, float]:
    """For a position of each untagged text, the probability that some topic's likelier answer is wrong, highest first.

    It is 1 for a text with no known word.
    """
    documents = ledger.documents
    keys = [key for key in documents.written if key not in set_aside and ledger.topics_of(key) is None]
    doubts = list[float]()
    for first in range(0, len(keys), _BATCH):
        probabilities = tagger.predict_proba(list(map(documents.text_of, keys[first : first + _BATCH])))
        all_right = np.maximum(probabilities, 1 - probabilities).prod(axis=1, dtype=np.float64)
        has_known_words = probabilities.any(axis=1)
        doubts += (1 - all_right * has_known_words).tolist()
    positions = (documents.copies[key][0] for key in keys)
    return dict(sorted(zip(positions, doubts, strict=True), key=lambda pair: -pair[1]))


def most_instructive(settles: csr_array, doubts: Doubles, is_tagged: Flags, count: int) -> list[int]:
    """Up to `count` doubtful rows, in the order of the greedy choice.

    `settles[i, j]` is the share of row j's doubt that a tag for row i would remove. Several tags do not add up.
    """
    settled = np.zeros(len(doubts))

    def links_of(row: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(settles.indptr[row], settles.indptr[row + 1])
        return settles.indices[span], settles.data[span]

    def settle(row: int) -> None:
        np.maximum.at(settled, *links_of(row))

    def gain_of(row: int) -> float:
        neighbours, shares = links_of(row)
        return float(doubts[neighbours] @ (shares - settled[neighbours]).clip(0) * doubts[row] ** OWN_DOUBT_POWER)

    for row in np.flatnonzero(is_tagged).tolist():
        settle(row)
    # A gain can only fall, so a row whose fresh gain still beats the others' stale ones is the best.
    candidates = [(-gain_of(row), row) for row in np.flatnonzero(doubts).tolist()]
    heapq.heapify(candidates)
    chosen = list[int]()
    while candidates and len(chosen) < count:
        _, row = heapq.heappop(candidates)
        fresh = -gain_of(row), row
        if candidates and fresh > candidates[0]:
            heapq.heappush(candidates, fresh)
        else:
            chosen.append(row)
            settle(row)
    return chosen


def _neighbour_weights(texts: Sequence[str], untrained: Tagger, progress: Progress) -> csr_array:
    """Row i has 1 for text i itself, and its similarity to each text that has it among its nearest."""
    run = Run.of(untrained.random_state, untrained.n_jobs, progress)
    featurizer, rows = fit_plain(list(texts), "log-tfidf", n_jobs=run.n_jobs)
    vectors = TextVectors(rows.to_scipy(featurizer.n_features), np.empty((len(texts), 0), np.float32))
    if (encoder := untrained.teacher or untrained.embeddings) and featurizer.vocabulary:
        plain = featurizer.vocabulary.cleaner.plain(texts)
        vectors = vectors.with_embeddings(as_encoder(encoder).embed(plain, run.n_jobs, progress))
    nearest = nearest_neighbours(*vectors, N_NEIGHBOURS, MOST_COMPARED, run)
    return csr_array(nearest.T + eye_array(len(texts)))
