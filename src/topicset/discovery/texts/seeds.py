"""Where the betting starts, and how much is staked on each start."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.discovery.ranking import best_first
from topicset.discovery.texts import settings
from topicset.discovery.texts.pool import Pool
from topicset.discovery.texts.words import frequencies


class Seed(NamedTuple):
    """A batch document, or a word, that a game starts from."""

    is_word: bool
    number: int
    stake: float  # its share of the whole stake


class Stakes(NamedTuple):
    """One unit, split evenly between the words and the batch documents without looking at which side has what.

    More goes to documents that the known topics explain badly, and to the words of those.
    """

    of_documents: Doubles
    of_words: Doubles

    @classmethod
    def of(cls, pool: Pool) -> "Stakes":
        """Split the stake."""
        ranks = novelty_ranks(pool)
        documents = pool.in_batch / (1 + settings.FLATNESS - ranks)
        uses = frequencies(pool.present)
        mean_ranks = ranks @ pool.present / uses.clip(1)
        words = np.minimum(uses / settings.TOPIC_WORD_USES, 1) ** 3 * mean_ranks**4 + 1e-9
        return cls(documents / documents.sum() / 2, words / words.sum() / 2)

    def on_documents(self, rows: Integers) -> list[Seed]:
        """These batch documents as seeds."""
        return [Seed(False, row, float(self.of_documents[row])) for row in rows.tolist()]

    def on_words(self, words: Integers) -> list[Seed]:
        """These words as seeds."""
        return [Seed(True, word, float(self.of_words[word])) for word in words.tolist()]


def novelty_ranks(pool: Pool) -> Doubles:
    """The share of the documents that the known topics explain better than each."""
    novelty = pool.novelty() / pool.root_lengths
    return (novelty.argsort().argsort() + 0.5) / len(novelty)


def choose_seeds(pool: Pool, is_free: Flags, ranks: Doubles, stakes: Stakes) -> list[Seed]:
    """The words most in excess among novel batch documents, and the documents with the most such words.

    This may look at the sides, since a seed that is not played only loses its stake.
    """
    is_open = is_free & pool.in_batch
    excess = (pool.in_batch - pool.in_batch[is_free].mean()) * np.sqrt(ranks) * is_free
    word_excess, uses = np.array([excess, is_free], np.float32) @ pool.present
    word_scores = word_excess.clip(0) / np.sqrt(uses + 3)
    document_scores = np.where(is_open, pool.present @ word_scores**2 / pool.root_lengths, -np.inf)
    rows = best_first(document_scores, min(settings.DOCUMENT_SEEDS, int(is_open.sum())))
    return stakes.on_words(best_first(word_scores, settings.WORD_SEEDS)) + stakes.on_documents(rows)
