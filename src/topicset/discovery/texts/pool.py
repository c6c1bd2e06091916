"""A batch pooled with its reference, whose documents serve as controls."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Integers, Rows, rows_from_matrix, unit_rows
from topicset.core.run import Run
from topicset.core.topic_sets import TopicSets
from topicset.discovery.texts import settings
from topicset.discovery.texts.clusters import centroids, sums_by_label
from topicset.discovery.texts.family import fit_topic, log_ratios
from topicset.discovery.texts.known_topics import explain, known_topics
from topicset.discovery.texts.words import lengths, tfidf, word_shares


class Pool(NamedTuple):
    """The documents of both sides, with all that a search needs to fit a group to them."""

    present: csr_array
    in_batch: Flags
    nearest: Integers  # each document's likeliest known topic
    rarities: Rows  # under known topics that are fitted to both sides alike
    sharp_rarities: Rows  # under those that are fitted to the reference alone
    features: Rows  # TF-IDF, scaled by its weight in the similarity
    vectors: Floats  # the profile, then any embedding, scaled likewise
    nats: Floats  # that nearness to the members brings, in each column of `vectors`
    n_profile_axes: int
    prior: Doubles  # counts that a new topic starts with
    share: float  # of a member's words that come from its group
    given_topics: Integers  # the reference's own number for each known topic that is not a cluster

    @classmethod
    def of(cls, present: csr_array, in_batch: Flags, given: TopicSets, embeddings: Floats, run: Run) -> "Pool":
        """Pool the two sides. The reference's topics only sort the documents, and are then fitted to both alike.

        Under topics fitted to the controls alone, an unexplained word would show that its other documents are in the
        batch.
        """
        features = tfidf(present)
        sets, given_topics = known_topics(features, in_batch, given, run.random)
        sharp = explain(present, sets, run.n_jobs)
        blind = explain(present, TopicSets.one_each(sharp.nearest), run.n_jobs, settings.BLUR)
        topics_each = len(sets.topics) / np.count_nonzero(~in_batch)
        share = min(0.95, settings.GROUP_WORDS / lengths(present).mean(), 1 / topics_each)

        profiles = _profiles(features, sharp.nearest)
        widths = profiles.shape[1], embeddings.shape[1]
        trust = widths[0] / settings.PROFILE_AXES  # a few topics say little about a document
        profile_weight = trust * settings.PROFILE_WEIGHT
        weights = (profile_weight / 2, settings.EMBEDDING_WEIGHT) if embeddings.size else (profile_weight, 0)
        column_weights = np.repeat(weights, widths).astype(np.float32)
        column_nats = np.repeat([trust * settings.PROFILE_NATS, settings.EMBEDDING_NATS], widths).astype(np.float32)
        return cls(
            present=present,
            in_batch=in_batch,
            nearest=sharp.nearest,
            rarities=blind.rarities,
            sharp_rarities=sharp.rarities,
            features=rows_from_matrix(features * (1 - sum(weights)) ** 0.5),
            vectors=np.hstack([profiles, _centred(embeddings)]) * np.sqrt(column_weights),
            nats=column_nats / column_weights,
            n_profile_axes=widths[0],
            prior=settings.NEW_SMOOTHING * share * word_shares(present),
            share=float(share),
            given_topics=given_topics,
        )

    @property
    def odds(self) -> float:
        """Batch documents for each control."""
        return np.count_nonzero(self.in_batch) / np.count_nonzero(~self.in_batch)

    @property
    def root_lengths(self) -> Doubles:
        """The root of each document's length, with which the noise in its log ratio grows."""
        return np.sqrt(lengths(self.present))

    def sharpened(self) -> "Pool":
        """This pool under the reference's own topics. It tells members better, but no bet on it is fair."""
        return self._replace(rarities=self.sharp_rarities)

    def fits(self, members: Integers) -> Doubles:
        """How well each document fits a group, in nats. A member is scored by a fit to the other members."""
        return self.log_ratios(members) + self.nearness(members)

    def log_ratios(self, members: Integers) -> Doubles:
        """The part of the fit that comes from words."""
        theta, left_out = fit_topic(self.rarities.take(members), self.prior, self.share)
        ratios = log_ratios(self.rarities, theta, self.share)
        ratios[members] = left_out
        return ratios

    def nearness(self, members: Integers) -> Floats:
        """The part that comes from each document's mean cosine with the members' vectors."""
        inside = self.vectors[members]
        total = self.nats * inside.sum(axis=0)
        nearness: Floats = self.vectors @ (total / (len(members) + 1))
        nearness[members] = (inside @ total - inside**2 @ self.nats) / max(len(members), 1)
        return nearness

    def novelty(self) -> Doubles:
        """The log ratios for a group with no members, which are high where the known topics explain little."""
        return self.log_ratios(np.empty(0, np.int64))

    def similarities(self, left: Integers, right: Integers) -> Doubles:
        """Squared cosines, left x right. Squaring rewards words that occur together."""
        cosines = _products(self.features, left, right, len(self.prior))
        cosines += self.vectors[left] @ self.vectors[right].T
        return np.square(cosines, dtype=np.float64)


def _profiles(features: csr_array, nearest: Integers) -> Floats:
    """Each document's direction along the axes in which the known topics' centroids differ most."""
    centres = centroids(sums_by_label(features, nearest))
    variances, axes = np.linalg.eigh(centres.T @ centres)
    axes /= np.maximum(variances, settings.LEAST_VARIANCE) ** settings.PROFILE_WHITENING
    return _centred(features @ (centres @ axes[:, -settings.PROFILE_AXES :]))


def _centred(vectors: Floats) -> Floats:
    return unit_rows(vectors - vectors.mean(axis=0))


@kernel
def _products(rows: Rows, left: Integers, right: Integers, n_words: int) -> Floats:
    """Inner products, left x right. The right rows are made dense over just their words; slot 0 is for others."""
    slots = np.zeros(n_words, np.uint32)
    n_slots = 1
    for row in right:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            if not slots[rows.columns[entry]]:
                slots[rows.columns[entry]] = n_slots
                n_slots += 1
    dense = np.zeros((n_slots, len(right)), np.float32)
    for j in range(len(right)):
        for entry in range(rows.starts[right[j]], rows.starts[right[j] + 1]):
            dense[slots[rows.columns[entry]], j] = rows.values[entry]
    products = np.zeros((len(left), len(right)), np.float32)
    for i in range(len(left)):
        for entry in range(rows.starts[left[i]], rows.starts[left[i] + 1]):
            slot = slots[rows.columns[entry]]
            value = rows.values[entry]
            for j in range(len(right) if slot else 0):
                products[i, j] += value * dense[slot, j]
    return products
