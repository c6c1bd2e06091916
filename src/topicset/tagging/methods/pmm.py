"""Parametric mixture models (Ueda and Saito): a document draws its words from a mixture of its topics' distributions.

PMM1 mixes the topics of a set L equally. PMM2 gives topic t the weight 2 Σ_{u∈L} alpha_tu / |L|², where
alpha_tu + alpha_ut = 1; so PMM1 is PMM2 with every alpha at ½.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.files.model_file import Contents, require

NO_BIASES = np.empty((0, 0))  # the alphas of PMM1
_FACTORS = 12  # probabilities that can be multiplied before the product might underflow
_PARTS = 64  # in which a pass goes over the thetas, so as not to need their memory twice
_MOST_REPEATS = 24  # of a word, past which a logarithm is quicker than multiplying


class Mixture(NamedTuple):
    thetas: Floats  # words x topics; each column sums to 1
    alphas: Doubles  # topics x topics, or `NO_BIASES`

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        starts, topics, scores = _label(*rows, *self)
        return TopicSets(starts, topics), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """How much likelier each word is in the topic than in an average one."""
        own = rows.take(sets.documents)
        words, places = np.unique(own.columns, return_inverse=True)
        thetas = self.thetas[own.columns, np.repeat(sets.topics, np.diff(own.starts))]
        lifts = thetas / self.thetas[words].mean(axis=1)[places]
        return own._replace(values=own.values * np.log(lifts))

    def store(self, contents: Contents) -> None:
        contents.arrays |= {"pmm.thetas": self.thetas, "pmm.alphas": self.alphas}

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "Mixture":
        thetas = contents.array("pmm.thetas", np.float32, *shape)
        alphas = contents.array("pmm.alphas", np.float64, None, None)
        require(alphas.shape in ((0, 0), (shape[1], shape[1])), "pmm.alphas has the wrong shape")
        require((thetas > 0).all() and (alphas > 0).all(), "a probability is not positive")
        return cls(thetas, alphas)


def train(
    rows: Rows,
    sets: TopicSets,
    mixture: Mixture,
    *,
    smoothing: float = 1.0,
    tolerance: float = 1e-5,
    max_iterations: int = 100,
    progress: Callable[[float], None] = lambda done: None,
) -> tuple[Mixture, list[float]]:
    """EM on `mixture`, in place. Also returns the log posterior before each step. Empty sets play no part."""
    if (rows.values < 0).any():
        raise InputError("A mixture model needs counts, but some features are negative.")
    credits, pair_credits, likelihood = credit_words(rows, sets, *mixture)
    words = np.flatnonzero(credits > 0)  # no step credits any other cell
    pairs = np.flatnonzero(pair_credits > 0)
    prior = smoothing * sum(np.log(part).sum(dtype=np.float64) for part in np.array_split(mixture.thetas, _PARTS))
    objectives = [float(likelihood + prior + np.log(mixture.alphas).sum())]
    mixture.alphas[:] = 0.5
    while True:
        floors, log_thetas = _update_thetas(mixture.thetas, credits, words, smoothing)
        log_alphas = _update_alphas(mixture.alphas, pair_credits, pairs)
        progress(len(objectives) / max_iterations)
        gain = objectives[-1] - objectives[-2] if len(objectives) > 1 else np.inf
        if len(objectives) == max_iterations or gain <= tolerance * abs(likelihood):
            break
        likelihood = _add_credits(rows, sets, *mixture, credits, pair_credits)
        objectives.append(float(likelihood + smoothing * log_thetas + log_alphas))
    credited = mixture.thetas.take(words)
    mixture.thetas[:] = floors
    mixture.thetas.put(words, credited)
    return mixture, objectives


def _update_thetas(thetas: Floats, credits: Floats, cells: Integers, smoothing: float) -> tuple[Doubles, float]:
    """The M step for `cells`, whose credits it clears. Returns each topic's theta elsewhere, and Σ log theta."""
    n_words, n_topics = thetas.shape
    own = credits.take(cells)
    topics = cells % n_topics
    totals = np.bincount(topics, own, n_topics) + smoothing * n_words
    updated = (own + smoothing) / totals.astype(np.float32)[topics]
    floors = smoothing / totals
    thetas.put(cells, updated)
    credits.put(cells, 0)
    return floors, float(np.log1p(own / smoothing).sum(dtype=np.float64) + n_words * np.log(floors).sum())


def _update_alphas(alphas: Doubles, credits: Doubles, cells: Integers) -> float:
    """Likewise; the other alphas stay at ½. Returns Σ log alpha."""
    topics, others = np.divmod(cells, max(len(alphas), 1))
    updated = (credits[topics, others] + 1) / (credits[topics, others] + credits[others, topics] + 2)
    alphas[topics, others] = updated
    credits[topics, others] = 0
    return float(np.log(2 * updated).sum() - alphas.size * np.log(2))


def uniform_start(shape: tuple[int, int], biased: bool) -> Mixture:
    n_words, n_topics = shape
    if 12 * n_words * n_topics + 24 * biased * n_topics**2 > limits.SOLVER_BYTES:
        raise InputError(
            f"{n_words:,} words and {n_topics:,} topics are too many for a mixture model. Use auto or mml."
        )
    return Mixture(np.full(shape, 1 / n_words, np.float32), np.full((n_topics, n_topics), 0.5) if biased else NO_BIASES)


def credit_words(rows: Rows, sets: TopicSets, thetas: Floats, alphas: Doubles) -> tuple[Floats, Doubles, float]:
    """The E step: each word's count credited to its document's topics and pairs of topics; and the log likelihood."""
    credits = np.zeros(thetas.shape, np.float32)
    pair_credits = np.zeros(alphas.shape)
    return credits, pair_credits, _add_credits(rows, sets, thetas, alphas, credits, pair_credits)


@kernel
def _add_credits(
    rows: Rows, sets: TopicSets, thetas: Floats, alphas: Doubles, credits: Floats, pair_credits: Doubles
) -> float:
    weights = np.empty(thetas.shape[1])
    totals = np.empty(thetas.shape[1])
    likelihood = 0.0
    for document in range(len(rows.starts) - 1):
        topics = sets.topics[sets.starts[document] : sets.starts[document + 1]]
        _mixing_weights(topics, len(topics), alphas, weights)
        for at in range(len(topics)):
            totals[at] = 0
        for entry in range(rows.starts[document], rows.starts[document + 1] if len(topics) else 0):
            word = rows.columns[entry]
            count = rows.values[entry]
            mixed = 0.0
            for at in range(len(topics)):
                mixed += weights[at] * thetas[word, topics[at]]
            likelihood += count * np.log(mixed)
            for at in range(len(topics)):
                share = count * thetas[word, topics[at]] / mixed
                credits[word, topics[at]] += share * weights[at]
                totals[at] += share
        for at in range(len(topics) if len(alphas) else 0):
            for other in topics:
                pair_credits[topics[at], other] += totals[at] * 2 * alphas[topics[at], other] / len(topics) ** 2
    return likelihood


@kernel
def best_set(probabilities: Doubles, counts: Floats, alphas: Doubles, most: int) -> tuple[Indices, Doubles, Doubles]:
    """Add the topic that raises a document's likelihood most, until none does or the set has `most`.

    `probabilities` is its words x topics. Returns the set, each word's probability under it, and the log likelihood
    of each topic alone.
    """
    n_words, n_topics = probabilities.shape
    chosen = np.empty(min(most, n_topics), np.uint32)
    mixed = np.ones(n_words)
    weights = np.empty((len(chosen), n_topics))
    best = -np.inf
    size = 0
    alone = np.zeros(n_topics)
    while size < len(chosen) and n_words:
        _weights_with_each(chosen, size, alphas, weights)
        likelihoods = _likelihoods(probabilities, counts, chosen, size, weights)
        if not size:
            alone = likelihoods.copy()
        for at in range(size):
            likelihoods[chosen[at]] = -np.inf
        topic = int(np.argmax(likelihoods))
        if not likelihoods[topic] > best:
            break
        chosen[size] = topic
        best = likelihoods[topic]
        size = size + 1
        for word in range(n_words):
            mixed[word] = 0
            for at in range(size):
                mixed[word] += weights[at, topic] * probabilities[word, chosen[at]]
    return chosen[:size], mixed, alone


@inlined
def _mixing_weights(topics: Indices, size: int, alphas: Doubles, weights: Doubles) -> None:
    for at in range(size):
        weights[at] = 0.0 if len(alphas) else 1 / size
        for other in range(size if len(alphas) else 0):
            weights[at] += 2 * alphas[topics[at], topics[other]] / size**2


@inlined
def _weights_with_each(chosen: Indices, size: int, alphas: Doubles, weights: Doubles) -> None:
    """weights[:, t] become the mixing weights of `chosen[:size]` with t added. It reads alphas only along rows."""
    n_topics = weights.shape[1]
    scale = 2 / (size + 1) ** 2
    for at in range(size + 1):
        among_chosen = 0.5 * (size + 1)  # with every alpha at ½
        for other in range(size if len(alphas) and at < size else 0):
            among_chosen += alphas[chosen[at], chosen[other]] - 0.5
        for topic in range(n_topics):
            weights[at, topic] = scale * among_chosen
    for at in range(size if len(alphas) else 0):
        for topic in range(n_topics):
            bias = scale * (alphas[chosen[at], topic] - 0.5)
            weights[at, topic] += bias
            weights[size, topic] -= bias


@kernel
def _likelihoods(probabilities: Doubles, counts: Floats, chosen: Indices, size: int, weights: Doubles) -> Doubles:
    """For each topic added to `chosen[:size]`. Probabilities are multiplied up, to save logarithms."""
    n_words, n_topics = probabilities.shape
    likelihoods = np.zeros(n_topics)
    products = np.ones(n_topics)
    mixed = np.empty(n_topics)
    factors = 0
    for word in range(n_words):
        for topic in range(n_topics):
            mixed[topic] = weights[size, topic] * probabilities[word, topic]
        for at in range(size):
            probability = probabilities[word, chosen[at]]
            for topic in range(n_topics):
                mixed[topic] += weights[at, topic] * probability
        repeats = int(min(counts[word], _MOST_REPEATS))
        if repeats < 0 or repeats != counts[word]:
            for topic in range(n_topics):
                likelihoods[topic] += counts[word] * np.log(mixed[topic])
            continue
        for _ in range(repeats):
            for topic in range(n_topics):
                products[topic] *= mixed[topic]
            factors += 1
            if factors % _FACTORS == 0:
                _move_exponents(products, likelihoods)
    for topic in range(n_topics):
        likelihoods[topic] += np.log(products[topic])
    return likelihoods


@inlined
def _move_exponents(products: Doubles, logarithms: Doubles) -> None:
    """Scale each product into [1, 2) by a power of 2, and add that power's logarithm to make up for it."""
    bits = products.view(np.int64)
    for at in range(len(bits)):
        exponent = (bits[at] >> 52) - 1023
        bits[at] -= exponent << 52
        logarithms[at] += np.int32(exponent) * np.log(2.0)


@kernel
def _label(
    starts: Integers, columns: Indices, values: Floats, thetas: Floats, alphas: Doubles
) -> tuple[Integers, Indices, Floats]:
    """A chosen topic scores above 0, the more if early and in a small set; any other, by how far it trails the best."""
    n_rows = len(starts) - 1
    n_topics = thetas.shape[1]
    set_starts = np.zeros(n_rows + 1, np.int64)
    topics = np.empty(n_rows * n_topics, np.uint32)
    scores = np.zeros((n_rows, n_topics), np.float32)
    for row in range(n_rows):
        words = columns[starts[row] : starts[row + 1]]
        counts = values[starts[row] : starts[row + 1]]
        probabilities = np.empty((len(words), n_topics))
        length = 1e-9
        for word in range(len(words)):
            length += counts[word]
            for topic in range(n_topics):
                probabilities[word, topic] = thetas[words[word], topic]
        chosen, _, alone = best_set(probabilities, counts, alphas, n_topics)
        for topic in range(n_topics if len(chosen) else 0):
            scores[row, topic] = -np.log1p((alone[chosen[0]] - alone[topic]) / np.sqrt(length))
        for place in range(len(chosen)):
            topics[set_starts[row] + place] = chosen[place]
            scores[row, chosen[place]] = 1 / (place + len(chosen) / 2 + 0.5)
        set_starts[row + 1] = set_starts[row] + len(chosen)
    return set_starts, topics[: set_starts[-1]], scores
