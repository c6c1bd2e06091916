"""A few typical vectors of each topic, for documents that have coordinates: an embedding, or a table's numbers."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import inlined
from topicset.core.rows import Flags, Floats, Rows
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents

_MOST = 8  # prototypes of a topic
_FEWEST_MEMBERS = 4  # for each, on average
_SAMPLE = 200  # documents of a topic, from each shard


class Prototypes(NamedTuple):
    """A document is the nearer to a topic, the nearer it is to one of the topic's k-means centres."""

    centres: Floats  # topics x prototypes x coordinates, which are the last features
    radii: Floats  # each topic's root mean square distance from its mean

    @classmethod
    def fit(
        cls,
        rows: Shards[Rows],
        sets: Shards[TopicSets],
        chosen: Shards[Flags],
        coordinates: range,
        n_topics: int,
        random: np.random.Generator,
    ) -> "Prototypes":
        """Cluster a sample of each topic's chosen documents. `coordinates` says which features those are."""
        centres = np.zeros((n_topics, _MOST, len(coordinates)), np.float32)
        radii = np.zeros(n_topics, np.float32)
        if coordinates:
            samples = rows.gather(_samples, sets, chosen, coordinates, n_topics)
            for topic, vectors in enumerate(map(np.vstack, zip(*samples, strict=True))):
                if len(vectors):
                    centres[topic] = np.resize(_k_means(vectors, random), centres.shape[1:])
                    radii[topic] = np.sqrt(vectors.var(axis=0).sum())
        return cls(centres.astype(np.float16).astype(np.float32), radii)  # as the model file has them

    def store(self, contents: Contents) -> None:
        contents.arrays["prototypes.centres"] = self.centres.astype(np.float16)
        contents.arrays["prototypes.radii"] = self.radii

    @classmethod
    def restore(cls, contents: Contents, n_coordinates: int, n_topics: int) -> "Prototypes":
        centres = contents.array("prototypes.centres", np.float16, n_topics, _MOST, n_coordinates)
        return cls(centres.astype(np.float32), contents.array("prototypes.radii", np.float32, n_topics))


@inlined
def nearness(prototypes: Prototypes, rows: Rows, row: int, topic: int) -> float:
    """The topic's radius less the distance to its nearest prototype."""
    n_coordinates = prototypes.centres.shape[2]
    first = rows.starts[row + 1] - n_coordinates  # a row has all the coordinates, at its end, or is empty
    if not n_coordinates or first < rows.starts[row]:
        return 0.0
    least = np.float32(np.inf)
    for prototype in range(_MOST):
        squares = np.float32(0)
        for coordinate in range(n_coordinates):
            squares += (rows.values[first + coordinate] - prototypes.centres[topic, prototype, coordinate]) ** 2
        least = squares if squares < least else least
    return prototypes.radii[topic] - np.sqrt(least)


def _samples(rows: Rows, sets: TopicSets, chosen: Flags, coordinates: range, n_topics: int) -> list[Floats]:
    """For each topic, the coordinates of evenly spaced documents."""
    usable = sets.keep((chosen & (np.diff(rows.starts) >= len(coordinates)))[sets.documents])
    by_topic = usable.documents[np.argsort(usable.topics, kind="stable")]
    members = np.split(by_topic, np.cumsum(np.bincount(usable.topics, minlength=n_topics))[:-1])
    offsets = np.arange(-len(coordinates), 0)
    ends = (rows.starts[documents[:: 1 + len(documents) // _SAMPLE] + 1] for documents in members)
    return [rows.values[end[:, None] + offsets] for end in ends]


def _k_means(vectors: Floats, random: np.random.Generator) -> Floats:
    """A cluster of one is dropped, since its centre would be a training document."""
    from scipy.cluster.vq import kmeans, vq

    distinct = np.unique(vectors, axis=0)
    count = min(len(distinct) // _FEWEST_MEMBERS, _MOST)
    if count < 2:
        return distinct.mean(axis=0)
    centres, _ = kmeans(distinct, random.choice(distinct, count, replace=False))
    sizes = np.bincount(vq(distinct, centres)[0], minlength=len(centres))
    return centres[sizes > 1]
