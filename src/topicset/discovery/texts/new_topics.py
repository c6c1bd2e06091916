"""Groups in a batch that a reference does not have."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter

import numpy as np
from scipy.special import logsumexp

from topicset.core.rows import Flags
from topicset.core.run import Run
from topicset.core.threads import thread_map
from topicset.discovery.ranking import best_cut
from topicset.discovery.texts import settings
from topicset.discovery.texts.betting import Game, play
from topicset.discovery.texts.corpus import Candidate
from topicset.discovery.texts.members import settle, surge_topic
from topicset.discovery.texts.pool import Pool
from topicset.discovery.texts.seeds import Seed, Stakes, choose_seeds, novelty_ranks


def find_new_topics(pool: Pool, alpha: float, run: Run) -> Iterator[Candidate]:
    """Disjoint candidates, each the best among the documents that earlier ones left free.

    Once one falls short of `alpha`, the rest come from the games that have been played.
    """
    stakes = Stakes.of(pool)
    sharp = pool.sharpened()
    ranks = novelty_ranks(sharp)
    is_free = np.ones(len(ranks), np.bool_)
    games: dict[Seed, Game] = {}
    is_proving = True
    while (is_free & pool.in_batch).any():
        if is_proving:
            games |= _play_new(pool, is_free, choose_seeds(pool, is_free, ranks, stakes), games, run)
        if is_proving and (leader := _leader(games)):
            games |= _play_new(pool, is_free, stakes.on_documents(leader.members[: settings.REPLAYS]), games, run)
        if not (leader := _leader(games)):
            return
        related = [game for game in _grown(games) if np.isin(game.members, leader.members).mean() > settings.SAME_GROUP]
        evidence = float(logsumexp([game.evidence for game in related]))
        p_value = float(np.exp(min(0, -evidence)))
        posteriors, fits = settle(sharp, is_free, related)
        members = best_cut(posteriors, fits) if posteriors.any() else leader.members
        yield Candidate(members, evidence, p_value, surge_topic(sharp, members))
        is_proving = p_value <= alpha
        is_free &= posteriors <= settings.LIKELY
        is_free[members] = False
        games = {seed: game for seed, game in games.items() if is_free[game.members].all() and game is not leader}


def _play_new(pool: Pool, is_free: Flags, seeds: list[Seed], played: dict[Seed, Game], run: Run) -> dict[Seed, Game]:
    unplayed = [seed for seed in seeds if seed not in played]
    games = {}
    for seed, game in zip(unplayed, thread_map(partial(play, pool, is_free), unplayed, run.n_jobs), strict=True):
        games[seed] = game
        run.progress("Searching", len(games) / len(unplayed))
    return games


def _grown(games: dict[Seed, Game]) -> list[Game]:
    return [game for game in games.values() if len(game.members) > 1]


def _leader(games: dict[Seed, Game]) -> Game | None:
    return max(_grown(games), key=attrgetter("evidence"), default=None)
