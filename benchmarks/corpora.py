"""The public corpora, drawn the same way for topicset and for every peer. Peers' environments import this too."""

import gzip
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

TEXT = ("reuters", "ohsumed", "goemotions", "cooking", "nlupp", "kirjastonhoitaja", "livedoor")
YAHOO = ("arts", "business", "education", "health", "reference", "science")


class Split(NamedTuple):
    documents: Any  # a list of texts, or a matrix of counts
    topics: list[list[str]]

    def take(self, rows: Any) -> "Split":
        listed = isinstance(self.documents, list)
        documents = [self.documents[row] for row in rows] if listed else self.documents[rows]
        return Split(documents, [self.topics[row] for row in rows])


def whole_part(data: Path, name: str, part: str) -> Split:
    with gzip.open(data / name / f"{part}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return Split([row["text"] for row in rows], [row["topics"] for row in rows])


def pooled(data: Path, name: str) -> Split:
    train = whole_part(data, name, "train")
    test = whole_part(data, name, "test")
    return Split(train.documents + test.documents, train.topics + test.topics)


def train_and_test(data: Path, name: str) -> tuple[Split, Split]:
    """At most 30,000 training and 5,000 test documents."""

    def drawn(part: str, limit: int) -> Split:
        split = whole_part(data, name, part)
        return split.take(np.random.default_rng(0).permutation(len(split.topics))[:limit])

    return drawn("train", 30_000), drawn("test", 5_000)


def fit_and_validation(train: Split) -> tuple[Split, Split]:
    held = len(train.topics) * 15 // 100
    return train.take(range(held, len(train.topics))), train.take(range(held))


def paper_draw(corpus: Split, seed: int) -> tuple[Split, Split, Split]:
    """The labeling paper's 2,000 training, 500 validation and 3,000 test documents."""
    order = np.random.default_rng(seed).permutation(len(corpus.topics))
    return corpus.take(order[3500:5500]), corpus.take(order[3000:3500]), corpus.take(order[:3000])
