"""The documents of a batch and its reference, and the ones among them that are worth searching."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from topicset.core.rows import Floats, Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, stack_sets
from topicset.discovery.search.copies import copies_elsewhere
from topicset.discovery.search.spread import Spread, map_randomly
from topicset.discovery.texts.bags import frequencies, presence
from topicset.discovery.texts.copies import originals
from topicset.features.text.tokenizer import Hashes


class Corpus(NamedTuple):
    """One shard. Its batch documents come before its controls."""

    places: Integers  # among the whole batch followed by the whole reference; ascending
    counts: csr_array
    sets: TopicSets  # empty unless it is a tagged control
    vectors: Floats  # no columns without an encoder

    @staticmethod
    def joined(parts: list["Corpus"]) -> "Corpus":
        places, counts, sets, vectors = zip(*sorted(parts, key=lambda part: part.places[0]), strict=True)
        return Corpus(np.concatenate(places), vstack(counts, format="csr"), stack_sets(sets), np.vstack(vectors))

    def frequencies(self, places: Integers | None = None) -> Integers:
        """The documents that have each word: of all, or of those at these places."""
        return frequencies(self.counts if places is None else self.counts[np.isin(self.places, places)])

    def take(self, rows: Integers) -> "Corpus":
        return Corpus(self.places[rows], self.counts[rows], self.sets.take(rows), self.vectors[rows])


class Copies(NamedTuple):
    """What stands for each row of a shard."""

    places: Integers
    here: Integers  # the place of the row on this shard that does, which may be itself
    elsewhere: tuple[Integers, Integers]  # as from `copies_elsewhere`


def without_copies(corpus: Shards[Corpus], run: Run) -> tuple[Spread[Corpus], Spread[Copies]]:
    """One of each set of copies, with the words that it shares with other documents. Those with none are left out."""
    whole = Spread.of(_shared_words(corpus), _count)
    elsewhere = copies_elsewhere(whole.map(_keys), run)
    copies = whole.holding(map_randomly(whole.shards, _copies, run, elsewhere))
    kept = _shared_words(whole.shards.map(_standing, copies.shards))  # a word may have been shared only by copies
    return Spread.of(kept.map(_worded), _count), copies


def with_copies(members: Integers, copies: Spread[Copies]) -> Integers:
    """The places of the members, each beside those of its copies."""
    rows, places, ranks = zip(*copies.ask(_copies_here, members), strict=True)
    further, leaders = map(np.concatenate, zip(*copies.ask(_copies_elsewhere, copies.numbered(rows)), strict=True))
    found, rank = np.concatenate([*places, further]), np.concatenate(ranks)
    return found[np.lexsort((found, np.append(rank, rank[leaders])))]


def _count(corpus: Corpus) -> int:
    return len(corpus.places)


def _shared_words(corpus: Shards[Corpus]) -> Shards[Corpus]:
    """A word that only one document has links it to nothing."""
    shared = corpus.total(Corpus.frequencies) > 1
    return corpus.map(_with_words, corpus.each([np.flatnonzero(shared)]))


def _with_words(corpus: Corpus, words: Integers) -> Corpus:
    counts = corpus.counts[:, words]
    counts.sort_indices()
    return corpus._replace(counts=counts)


def _keys(corpus: Corpus) -> Hashes:
    """The same for documents with the same words."""
    return corpus.counts.astype(np.bool_) @ np.random.default_rng(0).bit_generator.random_raw(corpus.counts.shape[1])


def _copies(corpus: Corpus, elsewhere: tuple[Integers, Integers], run: Run) -> Copies:
    return Copies(corpus.places, corpus.places[originals(presence(corpus.counts), elsewhere[0], run.random)], elsewhere)


def _standing(corpus: Corpus, copies: Copies) -> Corpus:
    return corpus.take(np.setdiff1d(np.flatnonzero(copies.here == copies.places), copies.elsewhere[0]))


def _worded(corpus: Corpus) -> Corpus:
    return corpus.take(np.flatnonzero(np.diff(corpus.counts.indptr)))


def _copies_here(copies: Copies, members: Integers) -> tuple[Integers, Integers, Integers]:
    """The rows that the members stand for, their places, and which member does."""
    rows, ranks = _among(copies.here, members)
    return rows, copies.places[rows], ranks


def _copies_elsewhere(copies: Copies, rows: Integers) -> tuple[Integers, Integers]:
    """The places that these rows of other shards stand for, and which of them does."""
    found, leaders = _among(copies.elsewhere[1], rows)
    return copies.places[copies.elsewhere[0][found]], leaders


def _among(values: Integers, chosen: Integers) -> tuple[Integers, Integers]:
    """Which values are among the chosen, and where each of those is in them."""
    found, order = np.flatnonzero(np.isin(values, chosen)), chosen.argsort()
    return found, order[chosen.searchsorted(values[found], sorter=order)]
