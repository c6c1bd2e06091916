"""Find the topic set with the highest score <W x, phi(L)>, exactly (eq. 8, section 4.1.3).

The best set of size n is the n best topics under h(n). Trying every size would take time quadratic in the number of
topics, so whole ranges of sizes are passed over when a bound shows that none of them can win.
"""

import numpy as np

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Floats, Indices, Integers, Rows
from topicset.core.vectors import LANES, lanes_above, load
from topicset.tagging.linear.products import multiply_row
from topicset.tagging.linear.weights import Weights

_GROWTH = 3  # after a range of sizes is passed over, the next is this many times as wide


@kernel
def decode(
    starts: Integers, columns: Indices, values: Floats, weights: Weights, vectors: Floats
) -> tuple[Integers, Indices, Floats]:
    """Each row's best set (as the two arrays of `TopicSets`, best topic first), and its score for every topic.

    A topic's score is the paper's a_n[k] at the chosen size n, times √n so that sizes compare.
    """
    rows = Rows(starts, columns, values)
    n_rows = len(starts) - 1
    n_topics = len(vectors) - 1
    set_starts = np.zeros(n_rows + 1, np.int64)
    chosen = np.empty(n_rows * n_topics, np.uint32)
    scores = np.empty((n_rows, n_topics), np.float32)
    point = np.empty(weights.dense.shape[1], np.float32)
    gains = np.empty(n_topics, np.float32)
    leaders = np.empty(n_topics, np.uint32)
    for row in range(n_rows):
        multiply_row(rows, row, weights, point)
        size = _best_size(point, vectors, gains, leaders)
        _gains(point, vectors, max(size, 1), max(size, 1), gains)
        rank_best(gains, size, leaders)
        for place in range(size):
            chosen[set_starts[row] + place] = leaders[place]
        set_starts[row + 1] = set_starts[row] + size
        scale = np.float32(np.sqrt(max(size, 1)))
        for topic in range(n_topics):
            scores[row, topic] = gains[topic] * scale
    return set_starts, chosen[: set_starts[-1]], scores


@inlined
def _best_size(point: Floats, vectors: Floats, gains: Floats, leaders: Indices) -> int:
    n_topics = len(gains)
    best_size = 0  # a_0; ties go to the smaller set
    best = point[vectors.shape[1] * n_topics]
    first = last = 1
    while first <= n_topics:
        _gains(point, vectors, first, last, gains)
        if _could_beat(best, gains, first, last):
            if first < last:
                last = (first + last) // 2
                continue
            score = rank_best(gains, first, leaders)
            if score > best:
                best_size = first
                best = score
        width = 1 if last == best_size else _GROWTH * (last - first + 1)
        first = last + 1
        last = min(last + width, n_topics)
    return best_size


@inlined
def _gains(point: Floats, vectors: Floats, first: int, last: int, gains: Floats) -> None:
    """The most that each topic adds to a set of `first` to `last` topics; for one size, exactly a_n[k]."""
    n_topics = len(gains)
    for topic in range(n_topics):
        gains[topic] = 0
    for component in range(vectors.shape[1]):
        low = high = vectors[first, component]
        for size in range(first + 1, last + 1):
            low = min(low, vectors[size, component])
            high = max(high, vectors[size, component])
        plane = np.uint64(component * n_topics)
        for topic in range(n_topics):
            value = point[plane + np.uint64(topic)]
            gains[topic] += value * (high if value > 0 else low)


@inlined
def _could_beat(best: np.float32, gains: Floats, first: int, last: int) -> bool:
    """For any level t, a set of n topics scores at most n t plus all that the gains have above t.

    A level above 0 rules out sets that gather many slight gains; one below, sets that are filled up with losses.
    """
    for level in (np.float32(0), best / np.float32(2 * last), -(abs(best) + np.float32(0.5)) / np.float32(first)):
        excess = np.float32(0)
        for topic in range(len(gains)):
            excess += gains[topic] - level if gains[topic] > level else np.float32(0)
        if excess + level * np.float32(last if level >= 0 else first) <= best:
            return False
    return True


@inlined
def rank_best(gains: Floats, size: int, leaders: Indices) -> np.float32:
    """Put the `size` best topics into `leaders`, best first, and return the sum of their gains."""
    for block in range(0, len(gains) if size else 0, LANES):
        may_pass_over = size <= block <= len(gains) - LANES
        if may_pass_over and not lanes_above(load(gains, block), gains[leaders[size - 1]]):
            continue
        for topic in range(block, min(block + LANES, len(gains))):
            place = min(topic, size - 1)
            if topic < size or gains[topic] > gains[leaders[place]]:
                while place and gains[topic] > gains[leaders[place - 1]]:
                    leaders[place] = leaders[place - 1]
                    place -= 1
                leaders[place] = topic
    total = np.float32(0)
    for place in range(size):
        total += gains[leaders[place]]
    return total
