"""Refine groups by eq. 6: fit a word distribution to each, and let every document join or leave.

Arrays have a column for each group, so that all are refined at once.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from topicset.core.rows import Doubles, Flags, Floats, Integers, starts_of
from topicset.discovery.ranking import best_cut
from topicset.discovery.texts import settings
from topicset.discovery.texts.words import frequencies, lengths


class GroupScorer(NamedTuple):
    """A linear score for each group: log P(document | group) - log P(document | the rest)."""

    word_weights: Floats  # words x groups
    embedding_weights: Floats  # dimensions x groups
    offsets: Doubles

    def log_ratios(self, present: csr_array, embeddings: Floats) -> Doubles:
        """Documents x groups, for documents that it was not fitted on."""
        by_words = present @ self.word_weights / _divisors(present)
        return np.asarray(by_words + embeddings @ self.embedding_weights + self.offsets)


def refine(present: csr_array, embeddings: Floats, groups: list[Integers]) -> list[Integers]:
    """The groups' members after a few rounds, best fit first. Those that dwindle, or take over, are dropped."""
    n_rows = present.shape[0]
    for _ in range(settings.REFINING_ROUNDS):
        if not groups:
            break
        is_member = membership(groups, n_rows).T.toarray() > 0
        _, log_ratios = fit_classifier(present, embeddings, is_member)
        log_odds = log_ratios + logit(is_member.mean(axis=0))
        groups = [best_cut(expit(column), column) for column in log_odds.T]
        groups = [members for members in groups if settings.MIN_MEMBERS <= len(members) <= n_rows / 2]
    return groups


def membership(groups: list[Integers], n_rows: int) -> csr_array:
    """Groups x documents, with a 1 for each member."""
    starts = starts_of(np.array([len(members) for members in groups], np.int64))
    rows = np.concatenate([np.empty(0, np.int64), *groups])
    return csr_array((np.ones(len(rows), np.float32), rows, starts), (len(groups), n_rows))


def fit_classifier(present: csr_array, embeddings: Floats, is_member: Flags) -> tuple[GroupScorer, Doubles]:
    """Fit each group against the rest. Also gives each document's log ratio under a fit to the other documents.

    Words are not independent, so the multinomial's ratio is far too sure of itself. It is taken as a score, which is
    normal with one mean in the group and another outside. So is the nearness of an embedding, and so is their sum.
    """
    word_weights, by_words = _fit_words(present, is_member)
    directions, by_embedding = _fit_embeddings(embeddings, is_member)
    word_slopes, _ = _normal_log_ratio(by_words, is_member)
    embedding_slopes, _ = _normal_log_ratio(by_embedding, is_member)
    scores = word_slopes * by_words + embedding_slopes * by_embedding
    slopes, offsets = _normal_log_ratio(scores, is_member)
    classifier = GroupScorer(
        (slopes * word_slopes * word_weights).astype(np.float32),
        (slopes * embedding_slopes * directions).astype(np.float32),
        offsets,
    )
    return classifier, slopes * scores + offsets


def _group_distribution(counts: Floats, left_out: float = 0.0, share_left_out: Doubles | float = 0.0) -> Floats:
    """Each word's probability in a group, from its count there: words x groups.

    To score a member by the others, `left_out` is 1 and `share_left_out` is a member's share of the group.
    """
    smoothing = settings.GROUP_SMOOTHING * (np.count_nonzero(counts, axis=0) + 1)
    totals = counts.sum(axis=0) * (1 - share_left_out) + smoothing
    return np.asarray(((counts - left_out).clip(0) + np.float32(smoothing / len(counts))) / np.float32(totals))


def _fit_words(present: csr_array, is_member: Flags) -> tuple[Floats, Doubles]:
    """Each word's log ratio; and each document's, with its own words left out of the side that it is on."""
    inside = present.T @ is_member.astype(np.float32)
    outside = frequencies(present).astype(np.float32)[:, None] - inside
    log_group = np.log(_group_distribution(inside))
    log_other_members = np.log(_group_distribution(inside, 1, 1 / is_member.sum(axis=0)))
    totals = outside.sum(axis=0) + len(outside) / 2
    log_rest = np.log((outside + 0.5) / totals)
    log_others_in_rest = np.log((outside - 0.5).clip(0.5) / totals)
    as_member = present @ (log_other_members - log_rest)
    as_outsider = present @ (log_group - log_others_in_rest)
    return log_group - log_rest, np.where(is_member, as_member, as_outsider) / _divisors(present)


def _fit_embeddings(embeddings: Floats, is_member: Flags) -> tuple[Doubles, Doubles]:
    """The direction from the rest's mean to the group's; and how far along it each document is, left out likewise."""
    n_inside = is_member.sum(axis=0)
    n_outside = len(is_member) - n_inside
    inside = embeddings.T @ is_member.astype(np.float32)
    outside = embeddings.sum(axis=0)[:, None] - inside
    squares = np.square(embeddings).sum(axis=1, keepdims=True)
    near_group = (embeddings @ inside - squares * is_member) / (n_inside - is_member).clip(1)
    near_rest = (embeddings @ outside - squares * ~is_member) / (n_outside - ~is_member).clip(1)
    return inside / n_inside - outside / n_outside, near_group - near_rest


def _normal_log_ratio(scores: Doubles, is_member: Flags) -> tuple[Doubles, Doubles]:
    """The slope and offset that turn a score into the log ratio of two normal densities with one variance."""
    inside = scores.mean(axis=0, where=is_member)
    outside = scores.mean(axis=0, where=~is_member)
    variances = np.square(scores - np.where(is_member, inside, outside)).mean(axis=0)
    slopes = (inside - outside).clip(0) / (variances + 1e-9)
    return slopes, -slopes * (inside + outside) / 2


def _divisors(present: csr_array) -> Doubles:
    """Each document's length, since ratios are per word. Otherwise every long one joins a group of long ones."""
    return (lengths(present) + 1).astype(np.float64)[:, None]
