"""P-values for a group that has no reference, relative to documents that all come from one distribution.

Each test allows for every group that a search could have tried, so it holds however the members were chosen.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import bdtrc, betainc, betaln, gammaln, logsumexp

from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.discovery.texts.corpus import Corpus
from topicset.discovery.texts.ranking import best_first
from topicset.discovery.texts.refinement import MIN_MEMBERS
from topicset.discovery.texts.words import frequencies, lengths

_PRIOR_WORDS = 30.0 * 4.0 ** np.arange(6)  # the strengths of prior that the Bayes factor averages over
_PAIRED_WORDS = 50  # of a group's, that are tried with every other word
_LEAST_TOGETHER = 3  # documents, for a pair of words to be tested
_N_AXES = 30  # of the embeddings


class Tests(NamedTuple):
    """The tests of groups among some searched rows."""

    present: csr_array
    totals: Doubles  # `word_totals` of the whole data
    n_documents: int  # in the whole data
    sample: Integers  # the rows that were not chosen for their content
    axes: Floats  # their embeddings' leading principal components

    @classmethod
    def of(cls, searched: Corpus, weights: Doubles, totals: Doubles | None, n_documents: int) -> "Tests":
        """`totals` is None if these rows are the whole data. Otherwise the sample is those with the higher weight."""
        if totals is None:
            totals = word_totals(searched.present, np.ones(searched.size(), np.bool_))
        sample = np.flatnonzero(weights == weights.max())
        return cls(searched.present, totals, n_documents, sample, _whitened(searched.embeddings[sample]))

    @property
    def n_tests(self) -> int:
        """The number of tests, which share the level evenly."""
        return 3 if self.axes.size else 2

    def p_value(self, members: Integers) -> float:
        """The smallest of the tests' p-values, with Bonferroni's correction."""
        smallest = min(
            distribution_p_value(self.present[members], self.totals, self.n_documents),
            pair_p_value(self.present, members, self.totals),
            embedding_p_value(self.axes, np.isin(self.sample, members)),
        )
        return min(1.0, self.n_tests * smallest)

    def smallest_provable(self, alpha: float) -> int | None:
        """The fewest members that reach `alpha` by sharing two words that no other document has."""
        sizes = np.arange(MIN_MEMBERS, min(self.n_documents // 4, 100) + 1)
        proved = sizes[(sizes / self.n_documents) ** sizes * _n_pairs(self.totals) * self.n_tests <= alpha]
        return int(proved[0]) if len(proved) else None


def word_totals(present: csr_array, counted: Flags) -> Doubles:
    """For each word, the counted documents that have it and the other words in those: 2 x words. Shards' add up."""
    return (np.array([counted, counted * (lengths(present) - 1)], np.float32) @ present).astype(np.float64)


def distribution_p_value(members: csr_array, totals: Doubles, n_documents: int) -> float:
    """Whether a word distribution of the group's own saves more nats than it takes to name the members.

    That is a Bayes factor with a Dirichlet prior. Its mean is 1 if there is no group, so its inverse is a p-value.
    """
    counts = frequencies(members)
    shares = totals[0, counts > 0] / totals[0].sum()
    counts = counts[counts > 0]
    priors = np.outer(_PRIOR_WORDS, shares)
    likelihoods = (gammaln(priors + counts) - gammaln(priors)).sum(axis=1)
    likelihoods -= gammaln(_PRIOR_WORDS + counts.sum()) - gammaln(_PRIOR_WORDS)
    saved = logsumexp(likelihoods) - np.log(len(likelihoods)) - counts @ np.log(shares)
    return float(np.exp(min(0, _naming_cost(members.shape[0], n_documents) - saved)))


def pair_p_value(present: csr_array, members: Integers, totals: Doubles) -> float:
    """Whether one of the group's words goes with some other word more often than chance would have it.

    A word is the group's if at least half of its documents are members. Short texts say too little to pay for naming
    every member, but naming two words is cheap. The test is binomial, with Bonferroni's correction for all pairs.
    """
    overall, companions = totals
    counts = frequencies(present[members])
    words = np.flatnonzero((2 * counts >= frequencies(present)) & (overall >= _LEAST_TOGETHER))
    words = words[best_first(counts[words], _PAIRED_WORDS)]
    together = (csr_array(present[:, words].T) @ present).tocoo()
    is_pair = (together.data >= _LEAST_TOGETHER) & (words[together.row] != together.col)
    first = words[together.row[is_pair]]
    second = together.col[is_pair]
    chances = companions[first] / (overall.sum() - overall[first])  # that a use of another word is beside the first
    tails = bdtrc(together.data[is_pair].astype(np.int64) - 1, overall[second].astype(np.int64), chances)
    return float(min(1, np.nanmin(tails, initial=1) * _n_pairs(totals)))


def embedding_p_value(axes: Floats, is_member: Flags) -> float:
    """Whether the members are further from the rest than any as many rows of one normal distribution would be.

    `axes` is from `_whitened`. For rows that are chosen beforehand, the explained variance has a beta distribution.
    """
    n_rows, n_axes = axes.shape
    n_members = int(is_member.sum())
    if not (n_axes and 0 < n_members < n_rows):
        return 1.0
    explained = np.square(axes[is_member].sum(axis=0)).sum() * n_rows / n_members / (n_rows - n_members)
    shape = (n_rows - n_axes - 1) / 2, n_axes / 2
    unexplained = max(1 - float(explained), 1e-9)
    tail = betainc(*shape, unexplained)
    log_tail = np.log(tail) if tail else shape[0] * np.log(unexplained) - np.log(shape[0]) - betaln(*shape)
    return float(np.exp(min(0, log_tail + _naming_cost(n_members, n_rows))))


def _whitened(embeddings: Floats) -> Floats:
    """The leading principal components, as orthonormal columns."""
    if not embeddings.size:
        return embeddings
    axes, spreads, _ = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)
    return np.asarray(axes[:, : min(_N_AXES, len(axes) // 2, np.count_nonzero(spreads > 1e-4 * spreads[0]))])


def _n_pairs(totals: Doubles) -> int:
    return max(int(np.count_nonzero(totals[0] >= _LEAST_TOGETHER)), 1) ** 2


def _naming_cost(n_members: int, n_rows: int) -> float:
    """The nats that it takes to say how many rows a group has, and which."""
    return -float(betaln(n_members + 1, n_rows - n_members + 1))
