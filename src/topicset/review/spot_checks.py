"""Measure a tagger without a reference, on a person's tags for texts that were drawn at random.

The queue of unsure documents picks hard ones, so their tags would misjudge the tagger. A document's key is a hash of
its text, so the lowest keys are a random sample, and one that a restart or a sorted file draws again.
"""

from itertools import takewhile
from typing import NamedTuple

from topicset.metrics import evaluate
from topicset.review.documents import ReviewDocuments
from topicset.review.ledger import Ledger
from topicset.review.store import Answers, Store
from topicset.tagging.tagger import Tagger

MOST_CHECKS = 200
FEWEST_CHECKS = 10  # for an estimate
_ONE_IN = 5  # of the different texts, at most, is set aside
_Z = 1.96  # for a 95% interval


class QualityEstimate(NamedTuple):
    """A tagger's example F1 on the spot checks, with a 95% interval."""

    n_tagged: int  # the different tagged texts that it had learnt from
    f1: float
    low: float
    high: float


class SpotChecks:
    """A random sample of the different texts, and what each round's tagger answered for them without having seen them.

    Attributes:
        keys: the sample, in the order in which it is to be tagged.
    """

    def __init__(self, documents: ReviewDocuments, store: Store) -> None:
        self._documents = documents
        self._store = store
        self._answers = store.answers()
        size = min(MOST_CHECKS, len(documents.written) // _ONE_IN)
        self.keys = documents.written[:size] if size >= FEWEST_CHECKS else []

    def waiting(self, ledger: Ledger) -> list[int]:
        """A position for each text of the sample that is not tagged yet."""
        return [self._documents.copies[key][0] for key in self.keys if ledger.topics_of(key) is None]

    def counted(self, ledger: Ledger) -> list[str]:
        """The keys up to the first that is not tagged. Later ones do not count, so hard texts cannot be passed over."""
        return list(takewhile(lambda key: ledger.topics_of(key) is not None, self.keys))

    def record(self, tagger: Tagger, ledger: Ledger) -> None:
        """Keep the answers of a tagger that was trained on `ledger` without the sample."""
        predicted = tagger.predict(list(map(self._documents.text_of, self.keys)))
        by_key = {key: list(map(ledger.identity_of, topics)) for key, topics in zip(self.keys, predicted, strict=True)}
        tagged = {key for key in self._documents.copies if ledger.topics_of(key) is not None}
        answers = Answers(len(tagged.difference(self.keys)), by_key)
        if self.keys and self._answers[-1:] != [answers]:
            self._store.add_answers(answers)
            self._answers = [*self._answers, answers]

    def estimates(self, ledger: Ledger) -> list[QualityEstimate]:
        """An estimate of quality for each round, oldest first, once enough checks have been made.

        Renamings and merges apply to every round's answers, so a merge is no gain by itself.
        """
        keys = self.counted(ledger)
        if len(keys) < FEWEST_CHECKS:
            return []
        truth = [ledger.topics_of(key) or [] for key in keys]
        estimates = []
        for n_tagged, by_key in self._answers:
            if by_key.keys() >= set(keys):  # or else it is from another version of the file
                f1 = evaluate(truth, [ledger.names.names_of(by_key[key]) for key in keys]).example_f1
                estimates.append(QualityEstimate(n_tagged, f1, *wilson_interval(f1, len(keys))))
        return estimates


def wilson_interval(mean: float, count: int) -> tuple[float, float]:
    """The 95% interval for a mean of scores from 0 to 1. Where some lie between, it is a little too wide."""
    correction = _Z**2 / count
    centre = mean + correction / 2
    radius = (correction * mean * (1 - mean) + correction**2 / 4) ** 0.5
    return max((centre - radius) / (1 + correction), 0), min((centre + radius) / (1 + correction), 1)
