"""The draws of the text searches' protocols."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.corpora import Split, pooled

Random = np.random.Generator

# new topics, documents of each, other documents in the batch, documents in the reference
SHAPES = {
    "standard": (1, 40, 2000, 8000),
    "three at once": (3, 40, 2000, 8000),
    "small group": (1, 15, 2000, 8000),
    "small reference": (1, 28, 260, 200),
    "large batch": (1, 100, 1500, 200),
}
FIXED_PHRASES = "Monte Carlo", "magnetic resonance imaging", "quantum key distribution", "state of the art"


class TextTrial(NamedTuple):
    data: list[str]
    planted: list[np.ndarray]  # the rows of each group
    reference: Split | None = None

    def f1(self, groups: list[Any]) -> float:
        """The mean, over the planted groups, of the best F1 among these."""

        def f1(members: np.ndarray, rows: np.ndarray) -> float:
            return 2 * np.isin(members, rows).sum() / (len(members) + len(rows))

        return float(np.mean([max((f1(one.members, rows) for one in groups), default=0) for rows in self.planted]))


@cache
def corpus_named(data: Path, name: str) -> Split:
    if name != "arxiv":
        return pooled(data, name)
    with gzip.open(data / "dated" / "arxiv-titles.csv.gz", "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return Split([row["title"] for row in rows], [row["topics"].split("; ") for row in rows])


def new_topics(corpus: Split, shape: str, random: Random, n_trials: int) -> Iterator[TextTrial]:
    """A batch with documents of topics that its reference lacks."""
    n_new, size, n_batch, n_reference = SHAPES[shape]
    uses = Counter(chain.from_iterable(corpus.topics))
    eligible = sorted(topic for topic, count in uses.items() if max(60, size) <= count <= 1200)
    for _ in range(n_trials):
        chosen = random.choice(eligible, n_new, replace=False)
        has = np.array([[new in topics for topics in corpus.topics] for new in chosen])
        others = random.permutation(np.flatnonzero(~has.any(axis=0)))
        planted = [random.choice(np.flatnonzero(flags), size, replace=False) for flags in has]
        batch = random.permutation(np.unique(np.concatenate([others[:n_batch], *planted])))
        reference = corpus.take(others[n_batch : n_batch + n_reference])
        yield TextTrial(corpus.take(batch).documents, [np.flatnonzero(flags[batch]) for flags in has], reference)


def surges(corpus: Split, random: Random, n_trials: int) -> Iterator[tuple[TextTrial, str]]:
    """Of one topic's documents, a quarter go to the reference and the rest to the batch, a twelvefold rise."""
    uses = Counter(chain.from_iterable(corpus.topics))
    for topic in random.choice(sorted(topic for topic, count in uses.items() if 120 <= count <= 400), n_trials):
        has = np.array([topic in topics for topics in corpus.topics])
        others = random.permutation(np.flatnonzero(~has))
        known, surging = np.split(random.permutation(np.flatnonzero(has)), [uses[topic] // 4])
        batch = corpus.take(np.append(surging, others[:2000])).documents
        yield TextTrial(batch, [np.arange(len(surging))], corpus.take(np.append(known, others[2000:10_000]))), topic


def minorities(corpus: Split, random: Random, n_trials: int) -> Iterator[TextTrial]:
    """Up to 1,000 texts that have just one topic, with 60 of another."""
    alone = np.array([topics[0] if len(topics) == 1 else "" for topics in corpus.topics])
    uses = Counter(alone[alone != ""].tolist())
    for _ in range(n_trials):
        common = random.choice(sorted(topic for topic, count in uses.items() if count >= 500))
        rare = random.choice(sorted(topic for topic, count in uses.items() if count >= 60 and topic != common))
        majority, minority = (random.permutation(np.flatnonzero(alone == topic)) for topic in (common, rare))
        rows = random.permutation(np.r_[majority[:1000], minority[:60]])
        yield TextTrial(corpus.take(rows).documents, [np.flatnonzero(alone[rows] == rare)])


def shuffled_words(corpus: Split, random: Random, n_texts: int, *, phrases: bool = False) -> TextTrial:
    """Real texts' words, dealt out again at random. Their lengths and the words' frequencies stay as they were.

    With `phrases`, hyphenated words stay whole, and each of four fixed phrases takes the place of 10 to 80 words.
    """
    drawn = corpus.take(random.choice(len(corpus.topics), n_texts, replace=False))
    texts = [re.findall(r"\S+" if phrases else r"[^\W_]+", text) for text in drawn.documents]
    words = np.array(list(chain.from_iterable(texts)), object)
    if phrases:
        added = np.repeat(FIXED_PHRASES, random.integers(10, 81, len(FIXED_PHRASES)))
        words[: len(added)] = added
    ends = np.cumsum(list(map(len, texts)))
    return TextTrial(list(map(" ".join, np.split(random.permutation(words), ends[:-1]))), [])
