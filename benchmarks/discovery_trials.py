"""The data of each discovery protocol, drawn from a seed."""

import csv
import gzip
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.corpora import Split
from benchmarks.generated import Recipe
from benchmarks.generated import corpus as generated_corpus


class Trial(NamedTuple):
    data: Any
    truth: np.ndarray  # which rows are the minority
    reference: Split | None = None

    def measures(self, members: Any) -> tuple[float, float, float, float]:
        """Precision, sensitivity, specificity and F1."""
        hits = int(self.truth[members].sum())
        found = len(members)
        true = int(self.truth.sum())
        specificity = 1 - (found - hits) / (len(self.truth) - true)
        return hits / max(found, 1), hits / true, specificity, 2 * hits / (found + true)

    def f1(self, groups: list[Any]) -> float:
        """Of the best of these groups, or 0 if there are none."""
        return max((self.measures(group.members)[3] for group in groups), default=0.0)


def simulation(width: int, seed: int) -> Trial:
    random = np.random.default_rng([width, seed])
    while True:
        upper = np.triu(random.uniform(-0.5, 0.5, (width, width)), 1)
        if np.linalg.eigvalsh(correlations := upper + upper.T + np.eye(width))[0] > 0:
            break
    deviations = random.uniform(0.1, 0.2, width)
    group = random.multivariate_normal(
        random.uniform(-0.5, 0.5, width), correlations * np.outer(deviations, deviations), 100
    )
    rows = np.vstack([group, random.uniform(-1, 1, (1000 * 2**width, width))])
    order = random.permutation(len(rows))
    return Trial(rows[order], order < 100)


def reuters_pairs(corpus: Split, majority: tuple[str, ...] = ("acq",)) -> Iterator[Trial]:
    for minority in "oilseed", "money-supply", "sugar", "gnp":
        chosen = corpus.take([row for row, topics in enumerate(corpus.topics) if {*majority, minority} & set(topics)])
        yield Trial(chosen.documents, np.array([not set(majority) & set(topics) for topics in chosen.topics]))


def satellite_pairs(data: Path) -> Iterator[Trial]:
    with gzip.open(data / "tabular" / "satellite.csv.gz", "rt") as file:
        rows = list(csv.reader(file))[1:]
    values = np.array([row[:37] for row in rows], float)
    is_test = np.array([row[37] == "test" for row in rows])
    for majority, minority in (1, 2), (3, 2), (3, 4), (3, 5), (7, 2):
        chosen = values[(values[:, 36] == majority) | ((values[:, 36] == minority) & is_test)]
        yield Trial(chosen[:, :36], chosen[:, 36] == minority)


def adbench(data: Path, name: str) -> Trial:
    [path] = (data / "tabular").glob(f"*{name}.npz")
    with np.load(path) as stored:
        return Trial(stored["X"].astype(float), stored["y"] == 1)


def new_topic(corpus: Split, seed: int) -> Trial:
    """40 documents of one topic among 2,000 without it, and a reference of up to 8,000 more without it."""
    random = np.random.default_rng(seed)
    uses = Counter(chain.from_iterable(corpus.topics))
    topic = random.choice(sorted(name for name, count in uses.items() if 60 <= count <= 1200))
    has = np.array([topic in topics for topics in corpus.topics])
    others = random.permutation(np.flatnonzero(~has))
    batch = random.permutation(np.append(others[:2000], random.choice(np.flatnonzero(has), 40, replace=False)))
    return Trial(corpus.take(batch).documents, has[batch], corpus.take(others[2000:10_000]))


def nothing_new(corpus: Split, seed: int, drift: float) -> Trial:
    """Each topic's share of the batch is multiplied by a factor between 1 / `drift` and `drift`."""
    random = np.random.default_rng(seed)
    names = sorted(set(chain.from_iterable(corpus.topics)))
    factors = dict(zip(names, drift ** random.uniform(-1, 1, len(names)), strict=True))
    weights = np.array([max(map(factors.__getitem__, topics), default=1) for topics in corpus.topics])
    reference, rest = np.split(
        random.permutation(len(weights)), [min(8000, len(weights) - (2000 if drift == 1 else 6000))]
    )
    batch = random.choice(rest, 2000, replace=False, p=weights[rest] / weights[rest].sum())
    return Trial(corpus.take(batch).documents, np.zeros(2000, bool), corpus.take(reference))


def rare_words(recipe: Recipe, n_batch: int, tagged: bool = True) -> Trial:
    """A generated reference with a long-tailed vocabulary, and a batch that is drawn like it."""
    texts, topics = generated_corpus(recipe._replace(n_documents=recipe.n_documents + n_batch, n_words=1_000_000))
    reference = Split(texts[n_batch:], topics[n_batch:] if tagged else [[]] * recipe.n_documents)
    return Trial(texts[:n_batch], np.zeros(n_batch, bool), reference)


def one_distribution(kind: str, seed: int) -> Any:
    random = np.random.default_rng(seed)
    shape = int(random.choice([300, 1000, 3000])), int(random.choice([2, 5, 10, 20]))
    if kind == "multinomial texts":
        return generated_texts([shape[0]], seed, length=2 * shape[1] + 5)[0]
    return {
        "Gaussian": lambda: random.normal(size=shape) @ random.normal(size=(shape[1], shape[1])),
        "uniform": lambda: random.uniform(size=shape),
        "log-normal": lambda: random.lognormal(size=shape),
        "multinomial table": lambda: random.multinomial(50, random.dirichlet(np.full(shape[1] + 1, 3)), shape[0]),
    }[kind]()


def planted(kind: str, n_rows: int) -> Trial:
    """200 rows of a "table", or 300 "texts" or "texts with a reference" that is as large as the batch."""
    if kind == "table":
        rows = np.random.default_rng(0).normal(size=(n_rows, 10))
        rows[:200] = 0.3 * rows[:200] + 1.5
        return Trial(rows, np.arange(n_rows) < 200)
    texts, topics = generated_texts([n_rows // 10] * 10 + [300], 0)
    known = generated_texts([n_rows // 10] * 10, 0, draws=1) if kind == "texts with a reference" else None
    return Trial(texts, topics == 10, known and Split(known[0], [[str(topic)] for topic in known[1]]))


def generated_texts(sizes: list[int], seed: int, length: int = 40, draws: int = 0) -> tuple[list[str], np.ndarray]:
    """Texts of several topics, and each one's topic. A third of the words follow the topic's own Zipf law.

    `seed` decides the topics; `draws` picks another sample of them.
    """
    laws = np.random.default_rng(seed)
    random = np.random.default_rng([seed, draws])
    zipf = 1 / np.arange(1, 30_001)
    words = np.array([f"w{number}" for number in range(len(zipf))], object)
    texts = []
    for size in sizes:
        shares = zipf + 0.5 * laws.permutation(zipf)
        lengths = 1 + random.poisson(length, size)
        drawn = random.choice(words, lengths.sum(), p=shares / shares.sum())
        texts += map(" ".join, np.split(drawn, np.cumsum(lengths)[:-1]))
    order = random.permutation(len(texts))
    return [texts[row] for row in order], np.repeat(np.arange(len(sizes)), sizes)[order]
