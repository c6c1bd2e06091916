"""Generated corpora of any size, for timing. Their accuracy says nothing about real text.

Words follow Zipf's law and the rarer ones are longer. Each topic has words of its own, and topics differ in frequency.
Every document is drawn afresh, so none is a copy.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK = 10_000  # documents


class Script(NamedTuple):
    letters: str
    longest: int  # letters in a rare word
    separator: str


SCRIPTS = {
    "latin": Script("etaoinshrdlcumwfgypbvkjxqz", 12, " "),
    "cyrillic": Script("оеаинтсрвлкмдпуяыьгзбчйхжшюцщэф", 13, " "),
    "chinese": Script("".join(map(chr, range(0x4E00, 0x4E00 + 3000))), 3, ""),
}

_SHORTEST = 8  # words in a document
_OWN_WORDS = 40  # words that a topic has, and their share of its documents
_OWN_SHARE = 0.25
_COMMON = 200  # words that belong to no topic


class Recipe(NamedTuple):
    """Recipes that differ only in `n_documents`, `length` or `seed` share their words and topics."""

    n_documents: int
    n_topics: int = 50
    length: int = 40  # words in a document, on average
    script: str = "latin"
    n_words: int = 50_000
    seed: int = 0


def chunks(recipe: Recipe) -> Iterator[pa.Table]:
    """The corpus as tables of `CHUNK` rows, with the columns `text` and `topics`. Each has a seed of its own."""
    for first in range(0, recipe.n_documents, CHUNK):
        yield _chunk(recipe, min(CHUNK, recipe.n_documents - first), np.random.default_rng([recipe.seed, first]))


def corpus(recipe: Recipe) -> tuple[list[str], list[list[str]]]:
    table = pa.concat_tables(chunks(recipe))
    return table["text"].to_pylist(), table["topics"].to_pylist()


def plant_topic(texts: list[str], rows: Iterable[int]) -> None:
    """In these rows, replace every fourth word with one of 30 new ones."""
    random = np.random.default_rng(0)
    for row in rows:
        words = enumerate(texts[row].split())
        texts[row] = " ".join(word if at % 4 else f"new{random.integers(30)}" for at, word in words)


def _chunk(recipe: Recipe, size: int, random: np.random.Generator) -> pa.Table:
    drawn_for = np.repeat(np.arange(size), 1 + random.binomial(4, 0.2, size))
    pairs = np.unique(drawn_for * recipe.n_topics + _zipf(recipe.n_topics, len(drawn_for), random))
    topics = pairs % recipe.n_topics
    set_sizes = np.bincount(pairs // recipe.n_topics)
    set_starts = np.append(0, np.cumsum(set_sizes))

    lengths = _SHORTEST + random.gamma(2, max(recipe.length - _SHORTEST, 0) / 2, size).round().astype(np.int64)
    words = _zipf(recipe.n_words, lengths.sum(), random)
    is_own = random.random(len(words)) < _OWN_SHARE
    documents = np.repeat(np.arange(size), lengths)[is_own]
    speaking = topics[set_starts[documents] + random.integers(set_sizes[documents])]
    words[is_own] = _own_words(recipe.n_topics, recipe.n_words)[speaking, _zipf(_OWN_WORDS, len(speaking), random)]

    spelled = pa.ListArray.from_arrays(
        np.append(0, np.cumsum(lengths)), _spellings(recipe.script, recipe.n_words).take(words)
    )
    names = pa.array([f"topic-{topic}" for topic in range(recipe.n_topics)])
    return pa.table(
        {
            "text": pc.binary_join(spelled, SCRIPTS[recipe.script].separator),
            "topics": pa.ListArray.from_arrays(set_starts, names.take(topics)),
        }
    )


def _zipf(n_values: int, size: int, random: np.random.Generator) -> np.ndarray:
    """Values from 0, each with a chance close to proportional to 1 / (value + 2.5)."""
    return (2 * (n_values / 2 + 1) ** random.random(size) - 2).astype(np.int64).clip(max=n_values - 1)


@cache
def _own_words(n_topics: int, n_words: int) -> np.ndarray:
    return np.random.default_rng(1).integers(_COMMON, n_words, (n_topics, _OWN_WORDS))


@cache
def _spellings(script: str, n_words: int) -> pa.Array:
    letters, longest, _ = SCRIPTS[script]
    random = np.random.default_rng(2)
    words: dict[str, None] = {}
    while len(words) < n_words:
        rarity = np.log(len(words) + 2) / np.log(n_words + 2)
        sizes = 1 + random.binomial(longest - 1, 0.6 * rarity, 1 + len(words) // 10)
        drawn = "".join(map(letters.__getitem__, _zipf(len(letters), sizes.sum(), random).tolist()))
        words |= dict.fromkeys(drawn[end - size : end] for end, size in zip(np.cumsum(sizes), sizes, strict=True))
    return pa.array(list(words)[:n_words])
