"""k nearest neighbours by cosine: a topic is given if most of the k nearest training documents have it."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Flags, Floats, Indices, Integers, Rows, rows_from_matrix, starts_of
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.methods.mml.decoding import rank_best


class NearestNeighbours(NamedTuple):
    postings: Rows  # features x training documents
    sets: TopicSets
    n_topics: int
    k: int

    @classmethod
    def of(cls, rows: Rows, sets: TopicSets, shape: tuple[int, int], k: int) -> "NearestNeighbours":
        """`rows` have unit length."""
        return cls(rows_from_matrix(rows.to_scipy(shape[0]).T), sets, shape[1], min(k, rows.n_rows))

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """A topic's score is its share of the votes less ½, nudged by how near its voters are."""
        nearest, cosines = self._nearest(rows)
        voters = self.sets.take(nearest.ravel())
        pairs, pair_of = np.unique(voters.documents // self.k << 32 | voters.topics, return_inverse=True)
        documents = pairs >> 32
        topics = pairs.astype(np.uint32)
        nearness = cosines.ravel()[voters.documents].clip(0)
        votes, nearness = (np.bincount(pair_of, each).astype(np.float32) for each in (nearness > 0, nearness))
        scores = np.full((rows.n_rows, self.n_topics), -0.5, np.float32)
        scores[documents, topics] += (votes + nearness / (2 * self.k + 1)) / self.k
        order = np.lexsort((-votes - nearness, documents))
        chosen = order[2 * votes[order] > self.k]
        return TopicSets(starts_of(np.bincount(documents[chosen], minlength=rows.n_rows)), topics[chosen]), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """Each feature's part in the cosines of the neighbours that have the topic."""
        own = rows.take(sets.documents)
        nearest = self._nearest(rows)[0][sets.documents]
        voters = self.sets.take(nearest.ravel())
        agrees = np.zeros(nearest.shape, np.bool_)
        agrees.flat[voters.documents[voters.topics == sets.topics[voters.documents // self.k]]] = True
        return own._replace(values=own.values * _shared(own, self.postings, nearest, agrees))

    def _nearest(self, rows: Rows) -> tuple[Integers, Floats]:
        nearest, cosines = _nearest(rows, self.postings, len(self.sets.starts) - 1, self.k)
        return nearest.astype(np.int64), cosines

    def store(self, contents: Contents) -> None:
        contents.values["k"] = self.k
        lengths = {
            "knn.lengths": np.diff(self.postings.starts).astype(np.uint32),
            "knn.sizes": self.sets.sizes.astype(np.uint32),
        }
        contents.arrays |= lengths | {
            "knn.documents": self.postings.columns,
            "knn.values": self.postings.values,
            "knn.topics": self.sets.topics,
        }

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "NearestNeighbours":
        starts, set_starts = (
            starts_of(contents.array(f"knn.{name}", np.uint32, size))
            for name, size in (("lengths", shape[0]), ("sizes", None))
        )
        documents = contents.array("knn.documents", np.uint32, int(starts[-1]))
        topics = contents.array("knn.topics", np.uint32, int(set_starts[-1]))
        k = contents.value("k", int)
        in_range = (documents < len(set_starts) - 1).all() and (topics < shape[1]).all() and 0 < k < len(set_starts)
        require(in_range, "a neighbour is out of range")
        postings = Rows(starts, documents, contents.array("knn.values", np.float32, len(documents)))
        return cls(postings, TopicSets(set_starts, topics), shape[1], k)


@kernel
def _nearest(rows: Rows, postings: Rows, n_documents: int, k: int) -> tuple[Indices, Floats]:
    n_rows = len(rows.starts) - 1
    nearest = np.empty((n_rows, k), np.uint32)
    best = np.empty((n_rows, k), np.float32)
    cosines = np.empty(n_documents, np.float32)
    for row in range(n_rows):
        cosines[:] = 0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            feature = rows.columns[entry]
            value = rows.values[entry]
            for at in range(np.uint64(postings.starts[feature]), np.uint64(postings.starts[feature + 1])):
                cosines[postings.columns[at]] += value * postings.values[at]
        rank_best(cosines, k, nearest[row])
        for place in range(k):
            best[row, place] = cosines[nearest[row, place]]
    return nearest, best


@kernel
def _shared(rows: Rows, postings: Rows, nearest: Integers, counted: Flags) -> Floats:
    """For each entry, the sum of that feature's values in its row's `counted` neighbours."""
    sums = np.zeros(len(rows.values), np.float32)
    for row, place in np.ndindex(nearest.shape):
        for entry in range(rows.starts[row], rows.starts[row + 1] if counted[row, place] else 0):
            begin = postings.starts[rows.columns[entry]]
            end = postings.starts[rows.columns[entry] + 1]
            at = begin + np.searchsorted(postings.columns[begin:end], nearest[row, place])
            if at < end and postings.columns[at] == nearest[row, place]:
                sums[entry] += postings.values[at]
    return sums
