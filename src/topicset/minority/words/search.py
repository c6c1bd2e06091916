"""Minimise eq. 6 over sets of documents: from many small neighbourhoods, documents join and leave."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, gammaln

from topicset.minority.groups import best_cut, best_first, naming_cost, overlap
from topicset.minority.words.bags import Bags, presence, tfidf
from topicset.minority.words.family import Topic, fit_and_score
from topicset.rows import Doubles, Integers
from topicset.run import Run
from topicset.threads import thread_map

MIN_MEMBERS = 4

_WORD_SEEDS, _ROW_SEEDS, _NEIGHBOURS = 24, 24, 16
_RARE = 0.02  # of the documents; a commoner word makes too mixed a start
_ITERATIONS = 15
_SMOOTHING = 0.7  # for each distinct word of a group (Witten and Bell), spread evenly as the paper's add-one is
_LENGTH_POWER = 0.25  # a long document gains more from any group
_BROAD = 0.12  # of the documents
_TOLL = 10.0  # nats that each further member must bring, for a larger version of a group to be preferred
_FEW = 60  # members; a group's rank grows with its size only up to about here
_PRIOR_WORDS = 30.0 * 4.0 ** np.arange(6)  # the strengths of prior that the evidence averages over


class Candidate(NamedTuple):
    topic: Topic
    members: Integers  # best fit first
    fits: Doubles  # each member's term of eq. 6, with its sign turned
    score: float  # roughly the gain per member, so that a broad core ranks below a sharp minority


def search(matrix: csr_array, bags: Bags, beta: float, run: Run, starts: Sequence[Integers] = ()) -> list[Candidate]:
    """The distinct local optima, best first."""
    seeds, found = [*starts, *_neighbourhoods(presence(matrix), bags, run.random)], []
    for done, path in enumerate(thread_map(lambda seed: settle(matrix, bags, beta, seed), seeds, run.n_jobs), 1):
        found += path[-1:]
        if path and len(path[-1].members) > _BROAD * matrix.shape[0]:  # a minority can be a stop on the way to a core
            found.append(max(path, key=lambda candidate: candidate.score))
        run.progress("Searching", done / len(seeds))
    distinct: list[Candidate] = []
    for candidate in sorted(found, key=lambda candidate: -(candidate.fits - _TOLL).sum()):
        if all(overlap(candidate.members, other.members) < 2 / 3 for other in distinct):
            distinct.append(candidate)
    return sorted(distinct, key=lambda candidate: -candidate.score)


def evidence(members: csr_array, background: Doubles, n_rows: int) -> float:
    """The nats saved by naming these rows of counts, and coding them with a word distribution of their own.

    That is their Dirichlet-multinomial likelihood, against their likelihood under `background`.
    """
    totals = members.sum(axis=0, dtype=np.float64)
    counts, shares = totals[totals > 0], background[totals > 0]
    priors = np.outer(_PRIOR_WORDS, shares)
    own = (
        (gammaln(priors + counts) - gammaln(priors)).sum(axis=1)
        + gammaln(_PRIOR_WORDS)
        - gammaln(_PRIOR_WORDS + counts.sum())
    )
    return float(own.max() - np.log(len(own)) - counts @ np.log(shares) - naming_cost(members.shape[0], n_rows))


def _neighbourhoods(present: csr_array, bags: Bags, random: np.random.Generator) -> list[Integers]:
    """Documents that share a word and are surprising in their other words; and the nearest ones to a random few."""
    n_rows, frequencies = present.shape[0], np.bincount(present.indices, minlength=present.shape[1])
    surprises = np.log(bags.rarities)
    surprising = csr_array((surprises - surprises.mean(), present.indices, present.indptr), present.shape)
    weights = 1 / np.sqrt(np.maximum(np.diff(present.indptr), 1))
    promise = ((surprising.sum(axis=1) * weights) @ present - weights @ surprising) / np.sqrt(frequencies + 10)
    promise[frequencies > max(_RARE * n_rows, 2 * _NEIGHBOURS)] = -np.inf
    having = present[:, best_first(promise, _WORD_SEEDS)].tocsc()
    features = tfidf(present)
    cosines = features @ features[random.choice(n_rows, _ROW_SEEDS)].T.toarray(order="C")
    nearest = [best_first(column, min(_NEIGHBOURS, n_rows // 8)) for column in cosines.T]
    return [*np.split(having.indices.astype(np.int64), having.indptr[1:-1]), *nearest]


def settle(matrix: csr_array, bags: Bags, beta: float, members: Integers) -> list[Candidate]:
    """Refit the group and let every row join or leave, until none moves. Returns the group after each round."""
    (n_rows, n_words), path = matrix.shape, []
    for _ in range(_ITERATIONS):
        if not 2 <= len(members) <= 2 / 3 * n_rows:
            break
        distinct = np.count_nonzero(np.bincount(matrix[members].indices))
        share = min(1.0, 0.4 + len(members) / 100)  # a small group leans on the background for the words it lacks
        topic, ratios = fit_and_score(bags, members, np.full(n_words, _SMOOTHING * (distinct + 1) / n_words), share, 0)
        fits = beta * ratios + np.log(len(members) / n_rows)
        if fits.max() > 0 and len(best := best_cut(expit(fits), fits)) >= MIN_MEMBERS:
            score = fits[best] @ np.diff(bags.starts)[best] ** -_LENGTH_POWER / (len(best) + _FEW)
            path.append(Candidate(topic, best, fits[best], float(score)))
        members, before = np.flatnonzero(fits > -1), members  # a newcomer also raises M / N, which is worth one nat
        if np.array_equal(members, before):
            break
    return path
