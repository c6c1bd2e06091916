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
from topicset.tagging.methods.constant_topics import ConstantTopics

NO_BIASES = np.empty((0, 0))  # the alphas of PMM1
_FACTORS = 12  # probabilities that can be multiplied before the product might underflow
_PARTS = 64  # in which a pass goes over the thetas, so as not to need their memory twice
_MOST_REPEATS = 24  # of a word, past which a logarithm is quicker than multiplying


class MixtureParameters(NamedTuple):
    """What EM estimates."""

    thetas: Floats  # words x topics; each column sums to 1
    alphas: Doubles  # topics x topics, or `NO_BIASES`


class Mixture(NamedTuple):
    """A trained mixture model.

    The likelihood alone would favour a topic that training lacked, whose uniform distribution suits any rare word, and
    has no reason to keep one that every document had. So the search for a set is told of both.
    """

    thetas: Floats
    alphas: Doubles
    constant: ConstantTopics

    def label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        """Each row's likeliest topic set, and its score for every topic. A row without words gets no topic."""
        starts, topics, scores = _label(rows, self.thetas, self.alphas, self.constant)
        if len(self.constant.never):
            scores[:, self.constant.never] = scores.min(axis=1, keepdims=True) - 1
        return TopicSets(starts, topics), scores

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """How much likelier each word is in the topic than in an average one."""
        tag_rows = rows.take(sets.documents)
        words, word_of_entry = np.unique(tag_rows.columns, return_inverse=True)
        topic_of_entry = np.repeat(sets.topics, np.diff(tag_rows.starts))
        averages = self.thetas[words].mean(axis=1)
        lifts = self.thetas[tag_rows.columns, topic_of_entry] / averages[word_of_entry]
        return tag_rows._replace(values=tag_rows.values * np.log(lifts))

    def store(self, contents: Contents) -> None:
        contents.arrays |= {"pmm.thetas": self.thetas, "pmm.alphas": self.alphas}
        for name, topics in self.constant._asdict().items():
            if len(topics):
                contents.arrays[f"pmm.{name}"] = topics

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "Mixture":
        n_topics = shape[1]
        thetas = contents.array("pmm.thetas", np.float32, *shape)
        alphas = contents.array("pmm.alphas", np.float64, None, None)
        require(alphas.shape in ((0, 0), (n_topics, n_topics)), "pmm.alphas has the wrong shape")
        require((thetas > 0).all() and (alphas > 0).all(), "a probability is not positive")
        always, never = (
            contents.array(name, np.uint32, None) if name in contents.arrays else np.empty(0, np.uint32)
            for name in ("pmm.always", "pmm.never")
        )
        listed = np.concatenate([always, never])
        require((listed < n_topics).all() and len(np.unique(listed)) == len(listed), "a constant topic is out of range")
        return cls(thetas, alphas, ConstantTopics(always, never))


def train(
    rows: Rows,
    sets: TopicSets,
    start: MixtureParameters,
    *,
    smoothing: float = 1.0,
    tolerance: float = 1e-5,
    max_iterations: int = 100,
    progress: Callable[[float], None] = lambda done: None,
) -> tuple[Mixture, list[float]]:
    """EM from `start`, whose arrays it reuses. Also returns the log posterior before each step.

    Documents with the empty set play no part.
    """
    if (rows.values < 0).any():
        raise InputError("A mixture model needs counts, but some features are negative.")
    thetas, alphas = start
    word_counts, pair_counts, likelihood = credit_words(rows, sets, thetas, alphas)
    word_cells = np.flatnonzero(word_counts > 0)  # no step gives a count to any other cell
    pair_cells = np.flatnonzero(pair_counts > 0)
    log_thetas = sum(np.log(part).sum(dtype=np.float64) for part in np.array_split(thetas, _PARTS))
    objectives = [float(likelihood + smoothing * log_thetas + np.log(alphas).sum())]
    alphas[:] = 0.5
    while True:
        unseen_thetas, log_thetas = _update_thetas(thetas, word_counts, word_cells, smoothing)
        log_alphas = _update_alphas(alphas, pair_counts, pair_cells)
        progress(len(objectives) / max_iterations)
        gain = objectives[-1] - objectives[-2] if len(objectives) > 1 else np.inf
        if len(objectives) == max_iterations or gain <= tolerance * abs(likelihood):
            break
        likelihood = _add_expected_counts(rows, sets, thetas, alphas, word_counts, pair_counts)
        objectives.append(float(likelihood + smoothing * log_thetas + log_alphas))
    seen_thetas = thetas.take(word_cells)
    thetas[:] = unseen_thetas
    thetas.put(word_cells, seen_thetas)
    constant = ConstantTopics.of(sets.take(np.flatnonzero(sets.sizes)), thetas.shape[1])
    return Mixture(thetas, alphas, constant), objectives


def _update_thetas(thetas: Floats, word_counts: Floats, cells: Integers, smoothing: float) -> tuple[Doubles, float]:
    """The M step for `cells`, whose counts it clears. Returns each topic's theta elsewhere, and Σ log theta."""
    n_words, n_topics = thetas.shape
    counts = word_counts.take(cells)
    topics = cells % n_topics
    totals = np.bincount(topics, counts, n_topics) + smoothing * n_words
    thetas.put(cells, (counts + smoothing) / totals.astype(np.float32)[topics])
    word_counts.put(cells, 0)
    unseen_thetas = smoothing / totals
    log_thetas = np.log1p(counts / smoothing).sum(dtype=np.float64) + n_words * np.log(unseen_thetas).sum()
    return unseen_thetas, float(log_thetas)


def _update_alphas(alphas: Doubles, pair_counts: Doubles, cells: Integers) -> float:
    """The M step for `cells`, whose counts it clears; the other alphas stay at ½. Returns Σ log alpha."""
    topics, others = np.divmod(cells, max(len(alphas), 1))
    updated = (pair_counts[topics, others] + 1) / (pair_counts[topics, others] + pair_counts[others, topics] + 2)
    alphas[topics, others] = updated
    pair_counts[topics, others] = 0
    return float(np.log(2 * updated).sum() - alphas.size * np.log(2))


def uniform_start(shape: tuple[int, int], biased: bool) -> MixtureParameters:
    """Uniform word distributions for (words, topics), with PMM2's pair biases if `biased`."""
    n_words, n_topics = shape
    if 12 * n_words * n_topics + 24 * biased * n_topics**2 > limits.SOLVER_BYTES:
        raise InputError(
            f"{n_words:,} words and {n_topics:,} topics are too many for a mixture model. Use auto or mml."
        )
    thetas = np.full(shape, 1 / n_words, np.float32)
    alphas = np.full((n_topics, n_topics), 0.5) if biased else NO_BIASES
    return MixtureParameters(thetas, alphas)


def credit_words(rows: Rows, sets: TopicSets, thetas: Floats, alphas: Doubles) -> tuple[Floats, Doubles, float]:
    """The E step: the expected counts for words x topics and for pairs of topics, and the log likelihood."""
    word_counts = np.zeros(thetas.shape, np.float32)
    pair_counts = np.zeros(alphas.shape)
    likelihood = _add_expected_counts(rows, sets, thetas, alphas, word_counts, pair_counts)
    return word_counts, pair_counts, likelihood


@kernel
def _add_expected_counts(
    rows: Rows, sets: TopicSets, thetas: Floats, alphas: Doubles, word_counts: Floats, pair_counts: Doubles
) -> float:
    weights = np.empty(thetas.shape[1])
    totals = np.empty(thetas.shape[1])
    likelihood = 0.0
    for document in range(len(rows.starts) - 1):
        topics = sets.topics[sets.starts[document] : sets.starts[document + 1]]
        size = len(topics)
        if size == 0:
            continue
        _mixing_weights(topics, size, alphas, weights)
        for place in range(size):
            totals[place] = 0
        for entry in range(rows.starts[document], rows.starts[document + 1]):
            word = rows.columns[entry]
            count = rows.values[entry]
            mixed = 0.0
            for place in range(size):
                mixed += weights[place] * thetas[word, topics[place]]
            likelihood += count * np.log(mixed)
            for place in range(size):
                share = count * thetas[word, topics[place]] / mixed
                word_counts[word, topics[place]] += share * weights[place]
                totals[place] += share
        if len(alphas):
            for place in range(size):
                topic = topics[place]
                for other in topics:
                    pair_counts[topic, other] += totals[place] * 2 * alphas[topic, other] / size**2
    return likelihood


@kernel
def best_set(
    probabilities: Doubles, counts: Floats, alphas: Doubles, max_size: int
) -> tuple[Indices, Doubles, Doubles]:
    """Add the topic that raises a document's likelihood most, until none does or the set has `max_size`.

    `probabilities` is its words x topics. Returns the set, each word's probability under it, and the log likelihood
    of each topic alone.
    """
    no_topics = np.empty(0, np.uint32)
    return _greedy_search(probabilities, counts, alphas, max_size, ConstantTopics(no_topics, no_topics))


@kernel
def _greedy_search(
    probabilities: Doubles, counts: Floats, alphas: Doubles, max_size: int, constant: ConstantTopics
) -> tuple[Indices, Doubles, Doubles]:
    """`best_set`, starting from the topics that are always given, and passing over those that never are."""
    n_words, n_topics = probabilities.shape
    chosen = np.empty(min(max_size, n_topics), np.uint32)
    mixed = np.ones(n_words)
    weights = np.empty((len(chosen), n_topics))
    best = -np.inf
    size = 0
    alone = np.zeros(n_topics)
    while size < len(chosen) and n_words:
        _weights_with_each(chosen, size, alphas, weights)
        likelihoods = _likelihoods(probabilities, counts, chosen, size, weights)
        for excluded in constant.never:
            likelihoods[excluded] = -np.inf
        if size == 0:
            alone = likelihoods.copy()
        for place in range(size):
            likelihoods[chosen[place]] = -np.inf
        is_required = size < len(constant.always)
        topic = np.int64(constant.always[size]) if is_required else np.argmax(likelihoods)
        if not (is_required or likelihoods[topic] > best):
            break
        chosen[size] = topic
        best = likelihoods[topic]
        size = size + 1
        for word in range(n_words):
            mixed[word] = 0
            for place in range(size):
                mixed[word] += weights[place, topic] * probabilities[word, chosen[place]]
    return chosen[:size], mixed, alone


@inlined
def _mixing_weights(topics: Indices, size: int, alphas: Doubles, weights: Doubles) -> None:
    for place in range(size):
        if len(alphas):
            weights[place] = 0.0
            for other in range(size):
                weights[place] += 2 * alphas[topics[place], topics[other]] / size**2
        else:
            weights[place] = 1 / size


@inlined
def _weights_with_each(chosen: Indices, size: int, alphas: Doubles, weights: Doubles) -> None:
    """weights[:, t] become the mixing weights of `chosen[:size]` with t added. It reads alphas only along rows."""
    n_topics = weights.shape[1]
    scale = 2 / (size + 1) ** 2
    for place in range(size + 1):
        among_chosen = 0.5 * (size + 1)  # with every alpha at ½
        if len(alphas) and place < size:
            for other in range(size):
                among_chosen += alphas[chosen[place], chosen[other]] - 0.5
        for topic in range(n_topics):
            weights[place, topic] = scale * among_chosen
    if len(alphas):
        for place in range(size):
            for topic in range(n_topics):
                bias = scale * (alphas[chosen[place], topic] - 0.5)
                weights[place, topic] += bias
                weights[size, topic] -= bias


@kernel
def _likelihoods(probabilities: Doubles, counts: Floats, chosen: Indices, size: int, weights: Doubles) -> Doubles:
    """The log likelihood with each topic added to `chosen[:size]`. Multiplying probabilities saves logarithms."""
    n_words, n_topics = probabilities.shape
    likelihoods = np.zeros(n_topics)
    products = np.ones(n_topics)
    mixed = np.empty(n_topics)
    factors = 0
    for word in range(n_words):
        for topic in range(n_topics):
            mixed[topic] = weights[size, topic] * probabilities[word, topic]
        for place in range(size):
            probability = probabilities[word, chosen[place]]
            for topic in range(n_topics):
                mixed[topic] += weights[place, topic] * probability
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
    for topic in range(len(bits)):
        exponent = (bits[topic] >> 52) - 1023
        bits[topic] -= exponent << 52
        logarithms[topic] += np.int32(exponent) * np.log(2.0)


@kernel
def _label(rows: Rows, thetas: Floats, alphas: Doubles, constant: ConstantTopics) -> tuple[Integers, Indices, Floats]:
    """A chosen topic scores above 0, the more if early and in a small set; any other, by how far it trails the best."""
    n_rows = len(rows.starts) - 1
    n_topics = thetas.shape[1]
    set_starts = np.zeros(n_rows + 1, np.int64)
    topics = np.empty(n_rows * n_topics, np.uint32)
    scores = np.zeros((n_rows, n_topics), np.float32)
    for row in range(n_rows):
        words = rows.columns[rows.starts[row] : rows.starts[row + 1]]
        counts = rows.values[rows.starts[row] : rows.starts[row + 1]]
        probabilities = np.empty((len(words), n_topics))
        length = 1e-9
        for word in range(len(words)):
            length += counts[word]
            for topic in range(n_topics):
                probabilities[word, topic] = thetas[words[word], topic]
        chosen, _, alone = _greedy_search(probabilities, counts, alphas, n_topics, constant)
        set_starts[row + 1] = set_starts[row] + len(chosen)
        if len(chosen) == 0:
            continue
        best = alone[np.argmax(alone)]
        for topic in range(n_topics):
            if alone[topic] > -np.inf:
                scores[row, topic] = -np.log1p((best - alone[topic]) / np.sqrt(length))
        for place in range(len(chosen)):
            topics[set_starts[row] + place] = chosen[place]
            scores[row, chosen[place]] = 1 / (place + len(chosen) / 2 + 0.5)
    return set_starts, topics[: set_starts[-1]], scores
