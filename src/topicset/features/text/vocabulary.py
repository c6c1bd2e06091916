"""Count known words in texts. Words are compared by their 64-bit hashes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.compiling import inlined, kernel
from topicset.core.rows import Floats, Indices, Integers, Rows, starts_of
from topicset.core.simd import prefetch
from topicset.features.text.characters import Folds, folds
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.tokenizer import DERIVED, PAIRS, STEMS, WORDLESS, Hashes, Tokens, encode, origins, tokenize
from topicset.files.model_file import Contents, require

Slots = NDArray[np.uint64]  # an open-addressing table; a slot holds a hash, and its word's number plus one

_CHARACTERS_PER_BATCH = 1 << 17
_RECENT = 256  # unknown words
_AHEAD = 24  # hashes


class Occurrences(NamedTuple):
    """Where a text's features are. Feature `features[i]` runs from word `firsts[i]` to word `lasts[i]`."""

    features: Integers
    firsts: Integers
    lasts: Integers
    word_starts: Integers
    word_ends: Integers
    word_hashes: Hashes


class Vocabulary:
    """The known tokens, as hashes, with how texts are cleaned and the tokenizer's `options`."""

    def __init__(self, hashes: Hashes, options: int, cleaner: Cleaner) -> None:
        self.hashes = hashes
        self.options = options
        self.cleaner = cleaner
        self._slots = index(hashes)[0]
        self._folds = folds()

    def __len__(self) -> int:
        return len(self.hashes)

    def __reduce__(self) -> tuple[type["Vocabulary"], tuple[Hashes, int, Cleaner]]:
        return Vocabulary, (self.hashes, self.options, self.cleaner)

    def count(self, texts: Sequence[str]) -> Rows:
        """How often each text has each known token."""
        return self.count_with_unknown(texts)[0]

    def count_with_unknown(self, texts: Sequence[str]) -> tuple[Rows, Indices]:
        """`count`, and how many different unknown words each text has."""
        starts, columns, values, n_unknown = _count(self.cleaner.encode(texts), *self._folds, self.options, self._slots)
        return Rows(starts, columns, values), n_unknown

    def numbers(self, hashes: Hashes) -> Integers:
        """Each token's number, or -1."""
        return _numbers(hashes, self._slots)

    def locate(self, *texts: str) -> Occurrences:
        """The words and known features of the texts, at their places in `"\\n".join(texts)`."""
        cleaned = zip(self.cleaner.clean(texts), map(len, texts), strict=True)
        text = "\n".join(clean.ljust(length) for clean, length in cleaned)
        tokens = tokenize(encode([text]), self._folds, self.options)
        features = _look_up(tokens, self._slots)
        origin = origins(text, self._folds)
        known = features >= 0
        words = tokens.hashes < DERIVED
        begins = tokens.begins[words]
        ends = tokens.ends[words]
        firsts = np.searchsorted(begins, tokens.begins[known])
        lasts = np.searchsorted(ends, tokens.ends[known])
        return Occurrences(features[known], firsts, lasts, origin[begins], origin[ends - 1] + 1, tokens.hashes[words])

    def store(self, contents: Contents) -> None:
        contents.arrays["tokens"] = self.hashes
        contents.values["tokenizer"] = self.options
        self.cleaner.store(contents)

    @classmethod
    def restore(cls, contents: Contents) -> "Vocabulary":
        options = contents.value("tokenizer", int)
        require(0 <= options <= STEMS | PAIRS, "its tokenizer is unknown")
        return cls(contents.array("tokens", np.uint64, None), options, Cleaner.restore(contents))


def batches(texts: Sequence[str]) -> list[slice]:
    """Runs of texts small enough for their tokens to stay in the processor's cache."""
    offsets = starts_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 16)[:-1]
    cuts = [0, *(np.flatnonzero(np.diff(offsets // _CHARACTERS_PER_BATCH)) + 1).tolist(), len(texts)]
    return list(map(slice, cuts[:-1], cuts[1:]))


@kernel
def _count(
    buffer: bytes, fold_starts: Indices, glyphs: Indices, options: int, slots: Slots
) -> tuple[Integers, Indices, Floats, Indices]:
    tokens = tokenize(buffer, Folds(fold_starts, glyphs), options)
    numbers = _look_up(tokens, slots)
    rows = _tally(tokens.starts, numbers)
    return rows.starts, rows.columns, rows.values, _count_unknown(tokens, numbers)


@kernel
def _count_unknown(tokens: Tokens, numbers: Integers) -> Indices:
    """A small table of recent words finds the repeats. In a very long text it misses a few."""
    counts = np.zeros(len(tokens.starts) - 1, np.uint32)
    recent = np.zeros(_RECENT, np.uint64)
    for text in range(len(counts)):
        for token in range(np.uint64(tokens.starts[text]), np.uint64(tokens.starts[text + 1])):
            word = tokens.hashes[token]
            if (numbers[token] < 0) & (word < WORDLESS):
                slot = word % np.uint64(_RECENT)
                counts[text] += recent[slot] != word + np.uint64(text)
                recent[slot] = word + np.uint64(text)
    return counts


@kernel
def count_all(buffer: bytes, table: Folds, options: int) -> tuple[Rows, Hashes]:
    """Count every token of some encoded texts. The rows' columns are positions in the hashes that follow."""
    tokens = tokenize(buffer, table, options)
    _, numbers, firsts = index(tokens.hashes)
    rows = _tally(tokens.starts, numbers)
    distinct = np.empty(len(firsts), np.uint64)
    for number in range(len(firsts)):
        distinct[number] = tokens.hashes[firsts[number]]
    return rows, distinct


@inlined
def _slot(slots: Slots, hashes: Hashes, at: int) -> np.uint64:
    """The slot that holds `hashes[at]`, or the free one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    value = hashes[at]
    prefetch(slots, 2 * np.int64(hashes[min(at + _AHEAD, len(hashes) - 1)] & mask))
    slot = value & mask
    while slots[slot, 0] != value and slots[slot, 1]:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def _capacity(entries: int) -> int:
    size = 4
    while size < 2 * entries:
        size *= 2
    return size


@kernel
def index(hashes: Hashes) -> tuple[Slots, Integers, Integers]:
    """Number the distinct hashes in order of appearance: the table, each hash's number, each number's first place."""
    slots = np.zeros((_capacity(len(hashes)), 2), np.uint64)
    numbers = np.empty(len(hashes), np.int64)
    firsts = np.empty(len(hashes), np.int64)
    distinct = 0
    for at in range(len(hashes)):
        slot = _slot(slots, hashes, at)
        if not slots[slot, 1]:
            firsts[distinct] = at
            distinct += 1
            slots[slot, 0] = hashes[at]
            slots[slot, 1] = distinct
        numbers[at] = np.int64(slots[slot, 1]) - 1
    return slots, numbers, firsts[:distinct]


@kernel
def _numbers(hashes: Hashes, slots: Slots) -> Integers:
    numbers = np.empty(len(hashes), np.int64)
    for at in range(len(hashes)):
        numbers[at] = np.int64(slots[_slot(slots, hashes, at), 1]) - 1
    return numbers


@kernel
def _look_up(tokens: Tokens, slots: Slots) -> Integers:
    """Each token's number, or -1. In a text with no known word, punctuation is not known either."""
    numbers = _numbers(tokens.hashes, slots)
    for text in range(len(tokens.starts) - 1):
        positions = range(np.uint64(tokens.starts[text]), np.uint64(tokens.starts[text + 1]))
        has_word = False
        for at in positions:
            has_word = numbers[at] >= 0 and tokens.hashes[at] & WORDLESS == 0
            if has_word:
                break
        if not has_word:
            for at in positions:
                numbers[at] = -1
    return numbers


@kernel
def _tally(token_starts: Integers, numbers: Integers) -> Rows:
    """Count each text's words, in order of first appearance.

    Repeats are found through a small table of recent entries, so the cost does not depend on the vocabulary's size.
    """
    starts = np.zeros(len(token_starts), np.int64)
    columns = np.empty(len(numbers), np.uint32)
    values = np.empty(len(numbers), np.float32)
    longest = 0
    for text in range(len(starts) - 1):
        longest = max(longest, token_starts[text + 1] - token_starts[text])
    entry_after = np.zeros(2 * _capacity(longest), np.uint32)
    mask = np.uint64(len(entry_after) - 1)
    size = 0
    for text in range(len(starts) - 1):
        first = size
        for token in range(token_starts[text], token_starts[text + 1]):
            word = numbers[np.uint64(token)]
            if word < 0:
                continue
            slot = np.uint64(word * 0x9E3779B1 >> 8) & mask
            while entry_after[slot] > first and columns[entry_after[slot] - 1] != word:
                slot = (slot + np.uint64(1)) & mask
            if entry_after[slot] > first:
                values[entry_after[slot] - 1] += 1
            else:
                columns[size] = word
                values[size] = 1
                size += 1
                entry_after[slot] = size
        starts[text + 1] = size
    return Rows(starts, columns[:size], values[:size])
