"""P-values for a group that has no reference, relative to documents whose terms all come from one distribution.

Each test allows for every group that a search could have tried, so it holds however the members were chosen.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betaln, gammaln, logsumexp

from topicset.core.rows import Doubles, Flags, Floats, Integers, rows_from_matrix
from topicset.discovery.ranking import best_first
from topicset.discovery.texts import settings
from topicset.discovery.texts.keyword_game import Deck, winnings
from topicset.discovery.texts.phrases import Terms
from topicset.discovery.texts.words import frequencies


class Tests(NamedTuple):
    """The tests of groups among some rows of the data."""

    positions: Integers  # of those rows
    terms: Terms
    uses: Doubles | Integers  # of each term, in the whole data
    n_documents: int  # in the whole data
    sample: Integers  # the rows that were not chosen for their content

    @property
    def n_tests(self) -> int:
        """The number of tests, which share the level evenly."""
        return 2 if self.terms.embeddings is None else 3

    def p_value(self, members: Integers) -> float:
        """The smallest of the tests' p-values, with Bonferroni's correction, for the members at these positions."""
        is_member = np.isin(self.positions, members)
        present, embeddings = self.terms
        shares = self.uses / self.uses.sum()
        evidence = distribution_evidence(present[np.flatnonzero(is_member)], shares, self.n_documents)
        if evidence < settings.CERTAINTY:
            sample = present[self.sample]
            is_member = is_member[self.sample]
            evidence = max(evidence, keyword_evidence(sample, is_member))
            if embeddings is not None:
                evidence = max(evidence, keyword_evidence(sample, is_member, embeddings))
        return float(np.exp(min(0, np.log(self.n_tests) - evidence)))

    def smallest_provable(self, alpha: float) -> int | None:
        """About the fewest members that reach `alpha` by sharing two words that no other document has."""
        n_keywords = _n_keywords(frequencies(self.terms.present[self.sample]))
        n_seen = np.arange(len(self.sample) // 4)
        wealth = np.log1p(settings.KEYWORD_BET * n_seen / settings.WORD_PRIOR).cumsum()
        sizes = 1 + n_seen[wealth >= np.log(self.n_tests * n_keywords / alpha)]
        return int(sizes[0] * self.n_documents / len(self.sample)) if len(sizes) else None


def distribution_evidence(members: csr_array, shares: Doubles, n_documents: int) -> float:
    """The nats that a word distribution of the group's own saves, less those that it takes to name the members.

    That is a log Bayes factor with a Dirichlet prior. The factor's mean is 1 if there is no group.
    """
    counts = frequencies(members)
    shares = shares[counts > 0]
    counts = counts[counts > 0]
    strengths = np.array(settings.PRIOR_WORDS)
    priors = np.outer(strengths, shares)
    likelihoods = (gammaln(priors + counts) - gammaln(priors)).sum(axis=1)
    likelihoods -= gammaln(strengths + counts.sum()) - gammaln(strengths)
    saved = logsumexp(likelihoods) - np.log(len(likelihoods)) - counts @ np.log(shares)
    n_members = members.shape[0]
    return float(saved + betaln(n_members + 1, n_documents - n_members + 1))


def keyword_evidence(present: csr_array, is_member: Flags, embeddings: Floats | None = None) -> float:
    """The log winnings of the best game from one of the group's keywords, less the nats that it takes to name a word.

    Short texts say too little to pay for naming every member, but naming a word is cheap.
    """
    words = np.flatnonzero(frequencies(present))
    present = present[:, words]
    uses = frequencies(present)
    inside = frequencies(present[np.flatnonzero(is_member)])
    keywords = np.flatnonzero((2 * inside >= uses) & (uses >= settings.KEYWORD_USES))
    idf = np.log(len(is_member) / uses) / np.log(max(len(is_member) / 2, 2))
    deck = Deck(
        documents=rows_from_matrix(present),
        postings=rows_from_matrix(csr_array(present.T)),
        uses=uses.astype(np.float64),
        embeddings=np.empty((len(words), 0), np.float32) if embeddings is None else embeddings[words],
        weights=idf.astype(np.float32),
        prior=settings.WORD_PRIOR if embeddings is None else settings.EMBEDDING_PRIOR,
    )
    starts = keywords[best_first(inside[keywords], settings.N_KEYWORDS)].tolist()
    best = max((winnings(deck, keyword, is_member) for keyword in starts), default=0)
    return float(best - np.log(_n_keywords(uses)))


def _n_keywords(uses: Integers) -> int:
    return max(int(np.count_nonzero(uses >= settings.KEYWORD_USES)), 1)
