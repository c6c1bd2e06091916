"""Simulated years of dated documents, whose true topics are known."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.corpora import Split

NEW_FROM = 5  # a month
RISEN_FROM = 7
GONE_FROM = 9


class Year(NamedTuple):
    train: Split
    documents: Split
    dates: list[str]
    events: tuple[str, ...] = ()  # the new, the rising and the falling topic

    @property
    def months(self) -> np.ndarray:
        """Each document's month, from 0."""
        return np.unique([date[:7] for date in self.dates], return_inverse=True)[1]


def shifted_months(train: Split, pool: Split, random: np.random.Generator, n_train: int, per_month: int = 1000) -> Year:
    """Each month draws every topic's weight afresh, from a quarter to fourfold."""
    rows = random.permutation(len(train.topics))[:n_train]
    names = sorted({topic for topics in pool.topics for topic in topics})
    drawn = []
    dates = []
    for month in range(1, 13):
        weights = dict(zip(names, 4 ** random.uniform(-1, 1, len(names)), strict=True))
        odds = np.array([np.mean([weights[topic] for topic in topics] or [1]) for topics in pool.topics])
        drawn += list(random.choice(len(odds), per_month, p=odds / odds.sum()))
        dates += [f"2026-{month:02}-{day:02}" for day in random.integers(1, 29, per_month)]
    return Year(train.take(rows), pool.take(drawn), dates)


def eventful_year(
    corpus: Split, random: np.random.Generator, *, has_events: bool, n_train: int = 2000, per_month: int = 600
) -> Year:
    """Steady shares, and no text twice. With events, one topic is absent from training and begins in May, one is three
    times as common from July, and one ends with August."""
    n_texts = len(corpus.topics)
    uses = Counter(topic for topics in corpus.topics for topic in topics)
    eligible = sorted(topic for topic, count in uses.items() if 0.025 <= count / n_texts <= 0.1)
    events = tuple(random.choice(eligible, 3, replace=False).tolist())
    is_new, is_rising, is_falling = (np.array([event in topics for topics in corpus.topics]) for event in events)
    n_wanted = n_train + 12 * per_month
    months = random.choice(13, n_texts, p=np.r_[n_train, [per_month] * 12] / n_wanted)  # 0 is training
    is_kept = random.random(n_texts) < n_wanted / n_texts
    if has_events:
        is_kept &= ~(is_new & (months < NEW_FROM)) & ~(is_falling & (months >= GONE_FROM))
        is_kept &= ~(is_rising & (months < RISEN_FROM) & (random.random(n_texts) < 2 / 3))
    rows = np.flatnonzero(is_kept & (months > 0))
    dates = [f"2026-{months[row]:02}-{random.integers(1, 29):02}" for row in rows]
    return Year(corpus.take(np.flatnonzero(is_kept & (months == 0))), corpus.take(rows), dates, events)
