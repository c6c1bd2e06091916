"""Count known words in texts. Words are compared by their 64-bit hashes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Floats, Indices, Integers, Rows, starts_of
from topicset.features.text.characters import FoldTable, folds
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.folding import origins
from topicset.features.text.token_table import FROZEN, TokenTable, distinct, number
from topicset.features.text.tokenizer import (
    DERIVED,
    PAIR_FLAGS,
    PAIRS,
    STEMS,
    WORDLESS,
    Hashes,
    Tokens,
    encode,
    tokenize,
)
from topicset.files.model_file import Contents, require

_CHARACTERS_PER_BATCH = 1 << 17
_RECENT = 256  # unknown words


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
        self._table = TokenTable.of(hashes)
        self.stored = *folds(), options, *self._table  # as `count_known` takes it

    def __len__(self) -> int:
        return len(self.hashes)

    def __reduce__(self) -> tuple[type["Vocabulary"], tuple[Hashes, int, Cleaner]]:
        return Vocabulary, (self.hashes, self.options, self.cleaner)

    def count(self, texts: Sequence[str]) -> Rows:
        """How often each text has each known token."""
        return self.count_with_unknown(texts)[0]

    def count_with_unknown(self, texts: Sequence[str]) -> tuple[Rows, Indices]:
        """`count`, and how many different unknown words each text has."""
        starts, columns, values, n_unknown = count_known(self.cleaner.encode(texts), self.stored)
        return Rows(starts, columns, values), n_unknown

    def numbers(self, hashes: Hashes) -> Integers:
        """Each token's number, or -1."""
        return number(hashes, *self._table, FROZEN)[0].astype(np.int64) - 1

    def locate(self, *texts: str) -> Occurrences:
        """The words and known features of the texts, at their places in `"\\n".join(texts)`."""
        cleaned = zip(self.cleaner.clean(texts), map(len, texts), strict=True)
        text = "\n".join(clean.ljust(length) for clean, length in cleaned)
        tokens = tokenize(encode([text]), folds(), self.options)
        features = self.numbers(tokens.hashes)
        known = features >= 0
        known &= (known & (tokens.hashes & WORDLESS == 0)).any()
        is_word = tokens.hashes < DERIVED
        firsts = (np.cumsum(is_word) - 1)[known]
        lasts = firsts + (tokens.hashes[known] >= PAIR_FLAGS)
        origin = origins(text, folds())
        word_ends = origin[tokens.ends - 1] + 1
        return Occurrences(features[known], firsts, lasts, origin[tokens.begins], word_ends, tokens.hashes[is_word])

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


def count_all(buffer: bytes, options: int) -> tuple[Rows, Hashes]:
    """Count every token of some encoded texts. The rows' columns are positions in the hashes that follow."""
    tokens = tokenize(buffer, folds(), options)
    hashes, numbers = distinct(tokens.hashes)
    return _tally(tokens.starts, numbers, len(hashes)), hashes


@kernel
def count_known(buffer: bytes, vocabulary: Any) -> tuple[Integers, Indices, Floats, Indices]:
    """The arrays of `Vocabulary.count_with_unknown`, for encoded texts. `vocabulary` is its `stored`."""
    fold_starts, glyphs, options, slots, known = vocabulary
    tokens = tokenize(buffer, FoldTable(fold_starts, glyphs), options)
    numbers, _ = number(tokens.hashes, slots, known, FROZEN)
    n_unknown = np.empty(len(tokens.starts) - 1, np.uint32)
    _note_unknown(tokens, numbers, np.empty(_RECENT, np.uint64), n_unknown)
    rows = _tally(tokens.starts, numbers, len(known))
    return rows.starts, rows.columns, rows.values, n_unknown


@in_place
def _note_unknown(tokens: Tokens, numbers: Indices, recent: Hashes, n_unknown: Indices) -> None:
    """Count each text's different unknown words. In a text with no known word, punctuation becomes unknown too.

    A small table of recent words finds the repeats. In a very long text it misses a few.
    """
    for slot in range(_RECENT):
        recent[slot] = 0
    for text in range(len(n_unknown)):
        positions = range(np.uint64(tokens.starts[text]), np.uint64(tokens.starts[text + 1]))
        if not _has_known_word(tokens.hashes, numbers, positions):
            for token in positions:
                numbers[token] = 0
        count = 0
        for token in positions:
            word = tokens.hashes[token]
            if numbers[token] | word & PAIR_FLAGS == 0:
                count += recent[word % np.uint64(_RECENT)] != word + np.uint64(text)
                recent[word % np.uint64(_RECENT)] = word + np.uint64(text)
        n_unknown[text] = count


@inlined
def _has_known_word(hashes: Hashes, numbers: Indices, positions: range) -> bool:
    for token in positions:  # noqa: SIM110  Numba has no generator expressions
        if numbers[token] and not hashes[token] & WORDLESS:
            return True
    return False


@kernel
def _tally(token_starts: Integers, numbers: Indices, n_numbers: int) -> Rows:
    """Count each text's tokens, in order of first appearance. The token with number n has column n - 1."""
    columns = np.empty(len(numbers), np.uint32)
    rows = Rows(np.empty(len(token_starts), np.int64), columns, np.empty(len(numbers), np.float32))
    _fill_counts(token_starts, numbers, np.empty(n_numbers + 1, np.uint32), rows)
    return Rows(rows.starts, columns[: rows.starts[-1]], rows.values[: rows.starts[-1]])


@in_place
def _fill_counts(token_starts: Integers, numbers: Indices, counts: Indices, rows: Rows) -> None:
    """Only the counts that are needed are cleared, so the cost does not depend on the vocabulary's size."""
    for token in range(len(numbers)):
        counts[numbers[token]] = 0
    size = rows.starts[0] = 0
    for text in range(len(token_starts) - 1):
        positions = range(np.uint64(token_starts[text]), np.uint64(token_starts[text + 1]))
        for position in positions:
            counts[numbers[position]] += 1
        counts[0] = 0
        for position in positions:
            count = counts[numbers[position]]
            counts[numbers[position]] = 0
            rows.columns[np.uint64(size)] = numbers[position] - 1
            rows.values[np.uint64(size)] = count
            size += count > 0
        rows.starts[text + 1] = size
