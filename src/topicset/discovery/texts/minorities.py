"""Minorities among documents that come with no reference.

1. Every cluster in Ward's tree of the documents is a candidate.
2. The most promising are refined by eq. 6.
3. They are ranked by isolation x outlyingness. A thread or a genre may be as isolated as a minority, but it has the
   majority's words as well as its own, so it is less of an outlier.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicset.core.rows import Doubles, Floats, Integers
from topicset.core.run import Run
from topicset.discovery.texts import clusters, settings
from topicset.discovery.texts.refinement import membership, refine
from topicset.discovery.texts.words import frequencies, lengths, tfidf
from topicset.discovery.trees import branches
from topicset.features.neighbours import all_similarities, most_similar


class Documents(NamedTuple):
    """What a candidate is measured on."""

    present: csr_array
    similarities: Floats  # centred
    mean_similarities: Floats  # of each document to the others, before centring
    spread: float  # the standard deviation of the similarities
    graph: csr_array


def find_minorities(present: csr_array, embeddings: Floats, weights: Doubles, run: Run) -> list[tuple[Integers, float]]:
    """Candidates that share no row, best first, each as its members and its score.

    `weights` is the number of documents in the whole data that each row stands for.
    """
    n_rows = present.shape[0]
    documents = _measure(present, embeddings)
    if not documents.spread:
        return []
    coordinates = clusters.principal_coordinates(documents.similarities, min(settings.N_AXES, n_rows // 2), run.random)
    found = branches(coordinates, list(np.arange(n_rows)[:, None]), settings.MIN_MEMBERS, n_rows // 2)
    tree = membership([branch.rows for branch in found], n_rows)
    run.progress("Searching", 0.5)
    shares = weights / weights.sum()
    largest = _largest_minority(_isolated_shares(tree, documents.graph, shares))
    is_minority = tree @ shares <= largest
    starts = _distinct_best(tree[np.flatnonzero(is_minority)], documents)
    groups = [members for members in refine(present, embeddings, starts) if shares[members].sum() <= largest]
    # Larger clusters compete for the rows too, or any part of a large topic would pass for a minority.
    populations = _distinct_best(tree[np.flatnonzero(~is_minority)], documents)
    scores = rank(membership(groups + populations, n_rows), documents)
    run.progress("Searching", 1)
    ranked = list(_disjoint(groups + populations, scores, n_rows))
    largest = min(largest, _largest_minority([shares[members].sum() for _, members in ranked]))
    return [
        (members, float(scores[place]))
        for place, members in ranked
        if place < len(groups) and shares[members].sum() <= largest
    ]


def rank(groups: csr_array, documents: Documents) -> Doubles:
    """The score of each row of groups x documents. It is positive for one that is both isolated and outlying."""
    sizes = groups.sum(axis=1)
    shares = sizes / groups.shape[1]
    isolation = _share_of_links_inside(groups, documents.graph) - shares
    trust = min(lengths(documents.present).mean() / settings.AMPLE_WORDS, 1)
    surprise = trust * _surprise(groups, documents.present)
    outlyingness = surprise + _distance(groups, documents) - settings.NOISE / np.sqrt(sizes)
    return np.asarray(isolation.clip(0) * outlyingness * (1 - shares) ** settings.BREADTH_PENALTY)


def _measure(present: csr_array, embeddings: Floats) -> Documents:
    similarities = all_similarities(tfidf(present))
    if embeddings.size:
        similarities *= settings.WORD_WEIGHT
        similarities += embeddings @ embeddings.T
    np.fill_diagonal(similarities, 0)
    means = similarities.mean(axis=1)
    spread = float(np.sqrt(max(np.vdot(similarities, similarities) / similarities.size - means.mean() ** 2, 0)))
    clusters.centre_similarities(similarities)
    graph = clusters.neighbour_graph(most_similar(similarities, min(settings.N_NEIGHBOURS, 1 + len(means) // 10)))
    return Documents(present, similarities, means, spread, graph)


def _share_of_links_inside(groups: csr_array, graph: csr_array) -> Doubles:
    links = groups @ graph
    return np.asarray(links.multiply(groups).sum(axis=1) / links.sum(axis=1))


def _surprise(groups: csr_array, present: csr_array) -> Doubles:
    """How many more nats a member's word costs than a typical word does, under the other documents' distribution."""
    overall = frequencies(present)
    smoothed_total = overall.sum() + len(overall) / 2
    typical = -overall @ np.log((overall - 0.5).clip(0.5) / smoothed_total) / overall.sum()
    counts = groups @ present
    totals = counts.sum(axis=1)
    counts.data *= np.log(overall[counts.indices] - counts.data + 0.5)
    return np.asarray(np.log(smoothed_total - totals) - counts.sum(axis=1) / totals - typical)


def _distance(groups: csr_array, documents: Documents) -> Doubles:
    """How much less similar members are to the rest than the rest are to each other, in standard deviations."""
    n_rows = groups.shape[1]
    sizes = groups.sum(axis=1)
    means = documents.mean_similarities
    summed_means = groups @ means
    centred_within = groups.multiply(groups @ documents.similarities).sum(axis=1)
    within = centred_within + (sizes - 1) * (2 * summed_means - sizes * means.mean())
    between = n_rows * summed_means - within
    among_rest = n_rows * means.sum() - within - 2 * between
    n_rest = n_rows - sizes
    return np.asarray((among_rest / (n_rest - 1) - between / sizes) / n_rest / documents.spread)


def _largest_minority(populations: list[float]) -> float:
    """The largest share that is a minority beside these shares. Where ten topics are equally common, none is one."""
    typical = np.square([*populations, 1 - sum(populations)]).sum()
    return min(settings.MAX_SHARE, settings.MINORITY_RATIO * float(typical))


def _isolated_shares(tree: csr_array, graph: csr_array, shares: Doubles) -> list[float]:
    """The shares of the largest clusters that keep nearly all of their links inside."""
    is_taken = np.zeros(len(shares), np.bool_)
    populations = []
    sizes = tree @ shares
    is_isolated = _share_of_links_inside(tree, graph) >= settings.POPULATION_ISOLATION
    for node in np.flatnonzero(is_isolated & (sizes <= settings.MAX_SHARE))[::-1]:  # a cluster before its parts
        members = tree[[node]].indices
        if not is_taken[members].any():
            is_taken[members] = True
            populations.append(sizes[node])
    return populations


def _distinct_best(tree: csr_array, documents: Documents) -> list[Integers]:
    scores = rank(tree, documents)
    sizes = tree.sum(axis=1)
    is_open = np.ones(len(scores), np.bool_)
    chosen: list[Integers] = []
    while is_open.any() and len(chosen) < settings.N_REFINED:
        best = tree[[np.where(is_open, scores, -np.inf).argmax()]]
        chosen.append(best.indices.astype(np.int64))
        is_open &= 2 * (tree @ best.toarray()[0]) < settings.SAME_START * (sizes + best.nnz)
    return chosen


def _disjoint(groups: list[Integers], scores: Doubles, n_rows: int) -> Iterator[tuple[int, Integers]]:
    """Yield the place and free rows of each group with a positive score, unless better ones have taken much of it."""
    is_taken = np.zeros(n_rows, np.bool_)
    for best in np.argsort(-scores, kind="stable"):
        members = groups[best][~is_taken[groups[best]]]
        if scores[best] > 0 and len(members) >= max(settings.MIN_MEMBERS, settings.LEAST_KEPT * len(groups[best])):
            is_taken[members] = True
            yield int(best), members
