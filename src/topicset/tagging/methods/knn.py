"""k nearest neighbours by cosine: a topic is given if most of the k nearest training documents have it."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Flags, Floats, Indices, Integers, Rows, rows_from_matrix, starts_of
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.methods.mml.decoding import rank_best


class NearestNeighbours(NamedTuple):
    """The training documents, indexed by feature, with their topic sets."""

    postings: Rows  # features x training documents
    sets: TopicSets
    n_topics: int
    k: int

    @classmethod
    def of(cls, rows: Rows, sets: TopicSets, shape: tuple[int, int], k: int) -> "NearestNeighbours":
        """Index training `rows` of unit length. `shape` is (features, topics)."""
        return cls(rows_from_matrix(rows.to_scipy(shape[0]).T), sets, shape[1], min(k, rows.n_rows))

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """A topic's score is its share of the votes less ½, nudged by how near its voters are."""
        nearest, cosines = self._nearest(rows)
        voters = self.sets.take(nearest.ravel())
        row_of_vote = voters.documents // self.k
        pairs, pair_of_vote = np.unique(row_of_vote << 32 | voters.topics, return_inverse=True)
        documents = pairs >> 32
        topics = pairs.astype(np.uint32)
        cosine_of_vote = cosines.ravel()[voters.documents].clip(0)
        votes = np.bincount(pair_of_vote, cosine_of_vote > 0).astype(np.float32)
        similarities = np.bincount(pair_of_vote, cosine_of_vote).astype(np.float32)
        scores = np.full((rows.n_rows, self.n_topics), -0.5, np.float32)
        scores[documents, topics] += (votes + similarities / (2 * self.k + 1)) / self.k
        order = np.lexsort((-votes - similarities, documents))
        chosen = order[2 * votes[order] > self.k]
        sizes = np.bincount(documents[chosen], minlength=rows.n_rows)
        return TopicSets(starts_of(sizes), topics[chosen]), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """Each feature's part in the cosines of the neighbours that have the topic."""
        tag_rows = rows.take(sets.documents)
        nearest = self._nearest(rows)[0][sets.documents]
        voters = self.sets.take(nearest.ravel())
        has_topic = voters.topics == sets.topics[voters.documents // self.k]
        agrees = np.zeros(nearest.shape, np.bool_)
        agrees.flat[voters.documents[has_topic]] = True
        return tag_rows._replace(values=tag_rows.values * _neighbour_sums(tag_rows, self.postings, nearest, agrees))

    def _nearest(self, rows: Rows) -> tuple[Integers, Floats]:
        nearest, cosines = _nearest(rows, self.postings, len(self.sets.starts) - 1, self.k)
        return nearest.astype(np.int64), cosines

    def store(self, contents: Contents) -> None:
        contents.values["k"] = self.k
        contents.arrays |= {
            "knn.lengths": np.diff(self.postings.starts).astype(np.uint32),
            "knn.sizes": self.sets.sizes.astype(np.uint32),
            "knn.documents": self.postings.columns,
            "knn.values": self.postings.values,
            "knn.topics": self.sets.topics,
        }

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "NearestNeighbours":
        starts = starts_of(contents.array("knn.lengths", np.uint32, shape[0]))
        set_starts = starts_of(contents.array("knn.sizes", np.uint32, None))
        documents = contents.array("knn.documents", np.uint32, int(starts[-1]))
        topics = contents.array("knn.topics", np.uint32, int(set_starts[-1]))
        k = contents.value("k", int)
        n_documents = len(set_starts) - 1
        in_range = (documents < n_documents).all() and (topics < shape[1]).all() and 0 < k <= n_documents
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
            for posting in range(np.uint64(postings.starts[feature]), np.uint64(postings.starts[feature + 1])):
                cosines[postings.columns[posting]] += value * postings.values[posting]
        rank_best(cosines, k, nearest[row])
        for place in range(k):
            best[row, place] = cosines[nearest[row, place]]
    return nearest, best


@kernel
def _neighbour_sums(rows: Rows, postings: Rows, nearest: Integers, counted: Flags) -> Floats:
    """For each entry, the sum of that feature's values in its row's `counted` neighbours."""
    sums = np.zeros(len(rows.values), np.float32)
    for row, place in np.ndindex(nearest.shape):
        if not counted[row, place]:
            continue
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            begin = postings.starts[rows.columns[entry]]
            end = postings.starts[rows.columns[entry] + 1]
            posting = begin + np.searchsorted(postings.columns[begin:end], nearest[row, place])
            if posting < end and postings.columns[posting] == nearest[row, place]:
                sums[entry] += postings.values[posting]
    return sums
