"""Dated texts with known topics, on which a tagger makes many mistakes."""

from typing import NamedTuple

import numpy as np

TOPICS = "billing", "delivery", "login", "refund", "returns", "outage"  # the last is never in training
EVEN = 1, 1, 1, 1, 1, 0


class Dated(NamedTuple):
    texts: list
    topics: list
    dates: list

    def rows(self, *columns):
        cells = {"date": self.dates, "text": self.texts, "topics": [";".join(names) for names in self.topics]}
        columns = columns or ("date", "text")
        return [dict(zip(columns, row, strict=True)) for row in zip(*map(cells.get, columns), strict=True)]

    def where(self, flags):
        return Dated(*([value for value, flag in zip(column, flags, strict=True) if flag] for column in self))

    def counts(self, topic):
        """By month."""
        months = [date[:7] for date, names in zip(self.dates, self.topics, strict=True) if topic in names]
        return np.array([months.count(month) for month in sorted({date[:7] for date in self.dates})])


def texts_on(days, weights, random):
    """A text for each day. Of its ten words, about two are its topic's and one is the next topic's."""
    topics = random.choice(len(TOPICS), len(days), p=np.divide(weights, np.sum(weights)))
    draws = random.random((len(days), 10))
    is_outage = (topics == 5)[:, None]
    families = np.where(
        draws < 0.22 + 0.4 * is_outage, topics[:, None], np.where(is_outage, 0, (topics[:, None] + 1) % 5)
    )
    topical = 1000 + 12 * families + random.integers(12, size=draws.shape)
    words = np.where(draws < 0.3 + 0.5 * is_outage, topical, random.integers(150, size=draws.shape))
    texts = [" ".join(f"w{word}" for word in row) for row in words.tolist()]
    return Dated(texts, [[TOPICS[topic]] for topic in topics], list(map(str, days)))


def joined(parts):
    return Dated(*([value for column in columns for value in column] for columns in zip(*parts, strict=True)))


def months(weights, seed=0, size=400):
    """Months from January 2026, each with its weights of the topics."""
    random = np.random.default_rng(seed)
    starts = np.arange("2026-01", len(weights) + 1, dtype="datetime64[M]").astype("datetime64[D]")
    sizes = np.broadcast_to(size, len(weights))
    days = (
        np.sort(random.choice(np.arange(*starts[month : month + 2]), sizes[month])) for month in range(len(weights))
    )
    return joined([texts_on(*month, random) for month in zip(days, weights, strict=True)])


def training():
    return months([EVEN], seed=1000, size=1500)


def eventful():
    """Billing trebles in May, and login ends with June."""
    return months(
        [EVEN] * 4 + [(3, 1, 1, 1, 1, 0)] * 2 + [(3, 1, 0, 1, 1, 0)] * 3, size=[400] * 4 + [560] * 2 + [480] * 3
    )
