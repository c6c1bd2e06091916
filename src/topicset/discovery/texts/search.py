"""Minimise eq. 6 over sets of documents: from many small neighbourhoods, documents join and leave."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.search.groups import naming_cost
from topicset.discovery.search.spread import Spread
from topicset.discovery.search.subsets import Likely, Quota, Subset, quotas
from topicset.discovery.texts.bags import Bags, Tally
from topicset.discovery.texts.family import Topic, fit, log_ratios
from topicset.discovery.texts.starts import neighbourhoods, sharing_a_word

MIN_MEMBERS = 4

_ITERATIONS = 15
_SMOOTHING = 0.7  # for each distinct word of a group (Witten and Bell), spread evenly as the paper's add-one is
_LENGTH_POWER = 0.25  # a long document gains more from any group
_BROAD = 0.12  # of the documents
_TOLL = 10.0  # nats that each further member must bring, for a larger version of a group to be preferred
_FEW = 60  # members; a group's rank grows with its size only up to about here
_PRIOR_WORDS = 30.0 * 4.0 ** np.arange(6)  # the strengths of prior that the evidence averages over


class Texts(NamedTuple):
    """One shard of documents, against some background."""

    present: csr_array
    bags: Bags


class Candidate(NamedTuple):
    basis: Subset  # the rows that it was fitted to
    members: Subset  # best fit first
    gain: float  # the members' terms of eq. 6, with their sign turned, less a toll for each
    score: float  # roughly the gain per member, so that a broad core ranks below a sharp minority


class _Group(NamedTuple):
    tally: Tally  # of the members on all shards
    size: int
    share: float  # of the rows


def search(texts: Spread[Texts], beta: float, run: Run, starts: Sequence[Subset] = ()) -> list[Candidate]:
    """The distinct local optima, best first."""
    present, bags = texts.map(attrgetter("present")), texts.shards.map(attrgetter("bags"))
    seeds, found = [*starts, *sharing_a_word(present, bags), *neighbourhoods(present, run.random)], []
    for done, path in enumerate(texts.side_by_side(partial(settle, beta=beta), seeds, run), 1):
        found += path[-1:]
        if path and path[-1].members.size > _BROAD * texts.n_rows:  # a minority can be a stop on the way to a core
            found.append(max(path, key=lambda candidate: candidate.score))
        run.progress("Searching", done / len(seeds))
    distinct: list[Candidate] = []
    for candidate in sorted(found, key=lambda candidate: -candidate.gain):
        if all(candidate.members.overlap(other.members) < 2 / 3 for other in distinct):
            distinct.append(candidate)
    return sorted(distinct, key=lambda candidate: -candidate.score)


def settle(texts: Spread[Texts], members: Subset, beta: float) -> list[Candidate]:
    """Refit the group and let every row join or leave, until none moves. Returns the group after each round."""
    path = []
    for _ in range(_ITERATIONS):
        if len(members.rows) < 2 or members.size > 2 / 3 * texts.n_rows:
            break
        likely, length_of = _refit(texts, members, beta, quotas(texts))
        best, fits = likely.cut(by_odds=True)
        if len(fits) >= MIN_MEMBERS and fits[0] > 0:
            score = best.stride * fits @ length_of(best.rows) ** -_LENGTH_POWER / (best.size + _FEW)
            path.append(Candidate(members, best, best.stride * float((fits - _TOLL).sum()), float(score)))
        members, before = likely.above(-1), members  # a newcomer also raises M / N, which is worth one nat
        if np.array_equal(members.rows, before.rows):
            break
    return path


def all_members(texts: Spread[Texts], candidate: Candidate, beta: float) -> Integers:
    """Best fit first, and not just a sample."""
    if candidate.members.stride == 1:
        return candidate.members.rows
    return _refit(texts, candidate.basis, beta, quotas(texts, whole=True))[0].cut(by_odds=True)[0].rows


def topic_of(texts: Texts, basis: Subset) -> Topic:
    """For a group whose rows are all here."""
    tally = _tally(texts, basis.rows)
    return _fit(texts, basis.rows, tally, _Group(tally, basis.size, basis.size / texts.present.shape[0]))[0]


def evidence(members: Tally, n_members: int, background: Doubles, n_rows: int) -> float:
    """The nats saved by naming the members, and coding their words with a distribution of their own.

    That is their Dirichlet-multinomial likelihood, against their likelihood under `background`.
    """
    counts, shares = members.totals, background[members.words]
    priors = np.outer(_PRIOR_WORDS, shares)
    own = (
        (gammaln(priors + counts) - gammaln(priors)).sum(axis=1)
        + gammaln(_PRIOR_WORDS)
        - gammaln(_PRIOR_WORDS + counts.sum())
    )
    return float(own.max() - np.log(len(own)) - counts @ np.log(shares) - naming_cost(n_members, n_rows))


def _refit(
    texts: Spread[Texts], members: Subset, beta: float, limits: Shards[Quota]
) -> tuple[Likely, Callable[[Integers], Integers]]:
    """The likely rows under a fit to the members, and a way to look up their lengths."""
    tallies = texts.ask(_tally, own := texts.split(members.rows))
    group = _Group(Tally.united(tallies), members.size, members.size / texts.n_rows)
    likely, lengths = zip(*texts.ask(_score, own, Shards(tallies), group, beta, limits), strict=True)
    sent = np.concatenate([part.rows for part in likely])
    return Likely.united(likely), lambda rows: np.concatenate(lengths)[sent.searchsorted(rows)]


def _tally(texts: Texts, rows: Integers) -> Tally:
    return Tally.of(texts.present, rows)


def _fit(texts: Texts, members: Integers, own: Tally, group: _Group) -> tuple[Topic, Doubles]:
    """To the members here, the words of those on other shards are part of the prior."""
    prior = np.zeros(texts.present.shape[1])
    prior[group.tally.words] = group.tally.totals
    prior[own.words] -= own.totals
    prior += _SMOOTHING * (len(group.tally.words) + 1) / len(prior)
    share = min(1.0, 0.4 + group.size / 100)  # a small group leans on the background for the words it lacks
    return fit(texts.bags, members, prior, share, 0)


def _score(
    texts: Texts, members: Integers, own: Tally, group: _Group, beta: float, quota: Quota
) -> tuple[Likely, Integers]:
    topic, left_out = _fit(texts, members, own, group)
    ratios = log_ratios(texts.bags, topic)
    ratios[members] = left_out
    likely = Likely.of(beta * ratios + np.log(group.share), quota)
    rows = likely.rows - quota.first
    return likely, texts.bags.starts[rows + 1] - texts.bags.starts[rows]
