"""How a tagger's mean probabilities respond to the topics' true shares."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from topicset.core.rows import Doubles
from topicset.tagging.confusion import Confusion

# The probabilities' own account of a topic's errors is worth so many held-out documents: fewer for a rare topic, whose
# probabilities are less well calibrated.
_LEAST_TRUST = 4
_MOST_TRUST = 30
_FEWEST_HELD_OUT = 30  # documents that show how many topics one has
_LEAK_PRIOR = 10  # documents of a topic that leak to no other one in particular
_LEAST_SLOPE = 0.01
_TINY = 1e-9
_SOME_EMPTY = 0.01  # of the training documents


class Response(NamedTuple):
    """A topic's mean probability is `hit · share + background(shares)`. Each array has an entry for each topic.

    Attributes:
        shares: those that the estimates come from.
        support: the documents of each topic that they are worth.
        hit, hit_variance: of a topic's probability, among its documents.
        leaks: source x target: the false probability that a document of one topic gives to another.
        base: the further false probability that every other document gives.
        sharpness: the mean of the false probabilities, weighted by themselves.
        portions: the shares times these add up to the share of the documents that have a topic.
        portion_variance: that of this sum, among documents.
        counted: the share of the documents of known topics that are not taken for foreign.
        may_be_empty: whether documents with no topic are usual.
        has_total: whether every document is known to have a topic, so that the portions add up to 1.
    """

    shares: Doubles
    support: Doubles
    hit: Doubles
    hit_variance: Doubles
    leaks: csr_array
    base: Doubles
    sharpness: Doubles
    portions: Doubles
    portion_variance: float
    counted: float
    may_be_empty: bool
    has_total: bool

    @classmethod
    def of(cls, confusion: Confusion, moments: Doubles) -> "Response":
        """Estimate the response from held-out errors, and the first three moments of the data's probabilities.

        A calibrated probability p is a hit with probability p, so the data gives an account of the errors too. It
        stands in where held-out documents are few, and it is of the final model, not of those fitted without a fold.
        """
        n_documents, n_counted, n_empty, portion_variance = confusion.totals.tolist()
        counted = (n_counted + 1) / (n_documents + 1)
        means, squares, cubes = moments + _TINY * np.array([[1], [0.5], [0.3]])
        sure = squares / means
        surer = cubes / means
        trust = np.minimum(_MOST_TRUST, _LEAST_TRUST + 2.0 * confusion.support)
        support = (confusion.support + trust).astype(np.float64)
        size = n_documents + trust / means
        shares = (support / size).clip(_TINY, 1 - 1e-3)

        hit = (confusion.hits[0] + trust * counted * sure) / support
        hit_squares = (confusion.hits[1] + trust * counted * surer) / support
        false_mean = (confusion.false_alarms[0] + trust * counted * (1 - sure)) / size
        false_squares = (confusion.false_alarms[1] + trust * counted * (sure - surer)) / size

        by_target = diags_array(n_documents / size) @ confusion.leaks.to_scipy(len(means))
        leaks = csr_array(diags_array(1 / (confusion.support + np.float64(_LEAK_PRIOR))) @ by_target.T)
        may_be_empty = n_empty > _SOME_EMPTY * n_documents
        return cls(
            shares,
            support,
            hit,
            np.maximum(hit_squares - hit**2, 0.01 * hit),
            leaks,
            (false_mean - shares @ leaks).clip(0) / (1 - shares),
            false_squares / false_mean.clip(_TINY**2),
            confusion.portions.astype(np.float64),
            portion_variance,
            counted,
            may_be_empty,
            has_total=n_documents >= _FEWEST_HELD_OUT and not may_be_empty,
        )

    def background(self, shares: Doubles) -> Doubles:
        """The mean false probability of each topic."""
        return shares @ self.leaks + self.base * (1 - shares)

    def expected(self, shares: Doubles) -> Doubles:
        """The mean probability of each topic."""
        return self.hit * shares + self.background(shares)

    def slopes(self, shares: Doubles) -> Doubles:
        """How a topic's mean probability moves with its share, if all others make room for it alike."""
        return (self.hit - self.background(shares) / (1 - shares).clip(1e-3)).clip(_LEAST_SLOPE)

    def mixing(self) -> csr_array:
        """Topics x measurements: how each topic's mean probability, and then the portions' sum, moves with a share."""
        probabilities = self.leaks + diags_array((self.hit - self.base).clip(_LEAST_SLOPE))
        return csr_array(hstack([probabilities, self.has_total * self.portions[:, None]]))

    def noise(self, shares: Doubles) -> Doubles:
        """The variances of those measurements in one document, given its true topics."""
        background = self.background(shares)
        false_variance = background * np.maximum(self.sharpness - background, 0.1 * self.sharpness)
        variances = self.hit_variance * shares + false_variance + 1e-7
        return np.column_stack([variances, np.full(len(shares), self.portion_variance + 1e-3)])
