"""Embed topic sets so that their inner product is their similarity (eq. 1).

Both similarities are the overlap |A∩B| times a positive definite kernel on the two sizes, which factors as h(a)·h(b).
So phi(L) = indicator(L) ⊗ h(|L|), plus one coordinate for the empty set. With l topics, coordinate c·l + k belongs to
topic k and component c of h; the empty set's comes next, and zeros pad the rest.
"""

from typing import Literal, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.vectors import padded

Similarity = Literal["dice", "cosine"]
ADD = 0
REMOVE = 1


class SetNeighbours(NamedTuple):
    """The unit vectors from a set's neighbours to the set (section 4.1.2), indexed by [set size, ADD or REMOVE].

    The vector for flipping topic j is `shared` on each topic of the set, plus `flipped` on j, plus `empty` on the empty
    set's coordinate. Flips of j and k have the inner product `overlap[size, side of j, side of k]`, or 1 if j is k.
    """

    shared: Floats
    flipped: Floats
    empty: Floats
    overlap: Floats


def size_vectors(similarity: Similarity, size_counts: Integers, n_topics: int, tolerance: float) -> Floats:
    """h(n) for n from 0 to `n_topics`, as rows; h(0) is zero.

    It has the fewest components that keep the mean error in similarity within `tolerance`, over the training sets
    (`size_counts[n]` of size n) and their neighbours.
    """
    every = np.arange(1.0, n_topics + 1)
    if similarity == "cosine":
        return np.append(0, 1 / np.sqrt(every))[:, None].astype(np.float32)
    near = np.arange(len(size_counts)) + np.array([[-1], [0], [1]])
    uses = np.bincount(near.clip(1, n_topics).ravel(), np.tile(size_counts, 3))
    used = np.flatnonzero(uses)
    importance = np.sqrt(used * uses[used] / uses.sum())
    kernel = importance * 2 / (every[:, None] + used)
    values, vectors = np.linalg.eigh(importance[:, None] * kernel[used - 1])
    keep = np.cumsum(values.clip(0)) > np.clip(tolerance, 1e-13, 0.5)  # the eigenvalues sum to 1
    components = (kernel @ vectors[:, keep] / np.sqrt(values[keep]))[:, ::-1]  # projection covers the unused sizes
    components *= np.copysign(1, components[0])  # eigenvectors have either sign, and a calibrator spans several fits
    return np.ascontiguousarray(np.pad(components, ((1, 0), (0, 0))), np.float32)


def width_of(n_topics: int, rank: int) -> int:
    """How many coordinates the embedding has, with its padding."""
    return padded(n_topics * rank + 1)


def independent_topics(n_topics: int) -> SetNeighbours:
    """phi(L) = indicator(L): every flip is its own coordinate, and the problem is one linear SVM for each topic."""
    flipped = np.tile(np.array([[-1], [1]], np.float32), (n_topics + 1, 1, 1))
    return SetNeighbours(
        flipped * 0, flipped, np.zeros(flipped.shape[:2], np.float32), np.zeros((len(flipped), 2, 2), np.float32)
    )


def neighbours_of(vectors: Floats) -> SetNeighbours:
    """The unit vectors to each size of set, given h as `size_vectors` makes it."""
    h: Doubles = vectors.astype(np.float64)
    size = np.arange(len(h))
    other = np.stack([np.minimum(size + 1, size[-1]), np.maximum(size - 1, 0)], axis=1)
    shared = h[:, None] - h[other]
    flipped = h[other] * np.array([-1, 1])[:, None]
    empty = (size == 0)[:, None] * 1.0 - (other == 0)

    overlap = size[:, None, None] * shared @ shared.transpose(0, 2, 1) + empty[:, :, None] * empty[:, None, :]
    removed_meets_shared = np.einsum("sac,sc->sa", shared, flipped[:, REMOVE])  # a removed topic is in the set too
    overlap[:, :, REMOVE] += removed_meets_shared
    overlap[:, REMOVE, :] += removed_meets_shared
    squared_length = np.einsum("saa->sa", overlap) + (flipped**2).sum(axis=2)
    scale = 1 / np.sqrt(np.where(squared_length > 0, squared_length, 1))  # zero only for removing from the empty set
    parts = (
        shared * scale[..., None],
        flipped * scale[..., None],
        empty * scale,
        overlap * scale[..., None] * scale[:, None],
    )
    return SetNeighbours(*(np.ascontiguousarray(part, np.float32) for part in parts))
