"""P-values for a group that has no reference, relative to documents that all come from one distribution.

Each test allows for every group that a search could have tried, so it holds however the members were chosen.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc, betaln, gammaln, logsumexp

from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.discovery.texts.corpus import Corpus
from topicset.discovery.texts.keywords import word_gains
from topicset.discovery.texts.ranking import best_first
from topicset.discovery.texts.refinement import MIN_MEMBERS
from topicset.discovery.texts.words import frequencies, lengths

_PRIOR_WORDS = 30.0 * 4.0 ** np.arange(6)  # the strengths of prior that the Bayes factor averages over
_KEYWORDS = 30  # of a group, that are tried
_KEYWORD_USES = 3  # the fewest documents that a keyword is in
_N_PARTNERS = np.array([2.0, 8.0, 32.0])  # words that go with a keyword; the Bayes factor averages over these
_PARTNER_SHARES = np.array([0.1, 0.3, 0.7])  # of a partner's uses, that are with the keyword; and over these
_FEW_WORDS = 3  # the embeddings prove nothing if this many telling words
_COVERED = 0.75  # are in this share of the members
_N_AXES = 60  # of the embeddings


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
            keyword_p_value(self.present, members, self.totals),
        )
        if not _rests_on_few_words(self.present, members):
            smallest = min(smallest, embedding_p_value(self.axes, np.isin(self.sample, members)))
        return min(1.0, self.n_tests * smallest)

    def smallest_provable(self, alpha: float) -> int | None:
        """About the fewest members that reach `alpha` by sharing two words that no other document has."""
        sizes = np.arange(MIN_MEMBERS, min(self.n_documents // 4, 100) + 1)
        chances = (sizes / self.n_documents / _PARTNER_SHARES[-1]) ** sizes
        proved = sizes[chances * _n_keywords(self.totals) ** 2 * self.n_tests <= alpha]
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


def keyword_p_value(present: csr_array, members: Integers, totals: Doubles) -> float:
    """Whether the documents with one of the group's keywords share more other words than chance would have them.

    Short texts say too little to pay for naming every member, but naming a word is cheap. This is a Bayes factor too,
    averaged over all words.
    """
    overall = totals[0]
    keywords = _keywords(present, members)
    keywords = keywords[overall[keywords] >= _KEYWORD_USES]
    together = csr_array(present[:, keywords].T) @ present
    is_partner = overall > 1
    uses, n_words = np.unique(overall[is_partner], return_counts=True)
    rates = np.minimum(_N_PARTNERS / max(n_words.sum(), 1), 0.5)[:, None]
    if_apart = _partner_evidence(0 * uses, uses, 0.5, rates) @ n_words
    evidence = [-np.inf]
    for keyword, begin, end in zip(keywords, together.indptr, together.indptr[1:], strict=False):
        words = together.indices[begin:end]
        kept = is_partner[words] & (words != keyword)
        shared = together.data[begin:end][kept]
        chance = totals[1, keyword] / max(overall.sum() - overall[keyword], 1)
        gains = _partner_evidence(shared, overall[words[kept]], chance, rates)
        gains -= _partner_evidence(0 * shared, overall[words[kept]], chance, rates)
        evidence.extend(if_apart + gains.sum(axis=1))
    return float(np.exp(min(0, np.log(len(rates) * _n_keywords(totals)) - logsumexp(evidence))))


def _partner_evidence(together: Doubles, uses: Doubles, chance: float, rates: Doubles) -> Doubles:
    """For each rate and word, the log Bayes factor that the word may be a partner of the keyword.

    Any use of a word falls beside the keyword with this `chance`. A partner sends some of its uses there on purpose.
    """
    drawn = _PARTNER_SHARES[:, None]
    ratios = together * np.log1p(drawn * (1 / max(chance, 1e-12) - 1)) + (uses - together) * np.log1p(-drawn)
    as_partner = np.logaddexp.reduce(ratios, axis=0) - np.log(len(drawn))
    return np.asarray(np.logaddexp(np.log1p(-rates), np.log(rates) + as_partner))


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


def _keywords(present: csr_array, members: Integers) -> Integers:
    """The words of which at least half of the documents are members, commonest first."""
    counts = frequencies(present[members])
    keywords = np.flatnonzero(2 * counts >= frequencies(present).clip(1))
    return keywords[best_first(counts[keywords], _KEYWORDS)]


def _rests_on_few_words(present: csr_array, members: Integers) -> bool:
    """Whether a few words cover the members. A telling word moves an embedding even if chance put it there."""
    rows = present[members]
    gains = word_gains(frequencies(rows), len(members), frequencies(present), present.shape[0])
    return bool(np.mean(lengths(rows[:, best_first(gains, _FEW_WORDS)]) > 0) >= _COVERED)


def _n_keywords(totals: Doubles) -> int:
    return max(int(np.count_nonzero(totals[0] >= _KEYWORD_USES)), 1)


def _naming_cost(n_members: int, n_rows: int) -> float:
    """The nats that it takes to say how many rows a group has, and which."""
    return -float(betaln(n_members + 1, n_rows - n_members + 1))
