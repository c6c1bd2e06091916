"""Learn the vocabulary of a corpus, reading each text once."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial, reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from topicset.core import limits
from topicset.core.compiling import in_place
from topicset.core.rows import Indices, Integers, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.threads import thread_map
from topicset.features.documents import as_texts
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.token_table import distinct
from topicset.features.text.tokenizer import DERIVED, Hashes
from topicset.features.text.vocabulary import Vocabulary, batches, count_all

_TEXTS_AT_ONCE = 50_000  # as Python's strings
_BATCHES_PER_PIECE = 128
_CONTENDERS = 4 * limits.WORDS  # tokens that a running tally keeps; far rarer ones cannot reach the vocabulary
_TOKENS_PER_TEXT_NEEDED = 100  # see `_fewest_texts`
_SHARE_OF_A_TOPIC = 1 / 40


class _Tally(NamedTuple):
    hashes: Hashes
    frequencies: Indices  # the texts that have each


class _Piece(NamedTuple):
    """A run of texts, whose counts' columns are positions in its own tally."""

    rows: slice
    tally: _Tally


_Counted = tuple[Rows, list[_Piece]]


def count_words(
    texts: Shards[Any],
    run: Run,
    options: int = 0,
    extra: Sequence[str] = (),
    cleaner: Cleaner | None = None,
    smallest_topic: int = 0,
) -> tuple[Vocabulary, Shards[Rows]]:
    """The vocabulary, commonest token first, and how often each text has each token.

    Rare stems and pairs are left out, as are the rarest tokens past `limits.WORDS`. The `extra` texts add to the
    vocabulary, but get no rows. The cleaner is by default fitted on the texts. `smallest_topic` is a number of texts.
    """
    cleaner = cleaner or Cleaner.fit(texts)
    pieces = texts.map(_count, options, cleaner, texts.runs(run)).waited(partial(run.progress, "Reading words"))
    tallies = pieces.map(_tally_of).merged(_added).values()
    if extra:
        tallies.append(_tally_of(_count(list(extra), options, cleaner, Run.of(0, 1))))
    hashes, frequencies = _added(tallies)
    least = _fewest_texts(frequencies.sum() / max(texts.total(len), 1), smallest_topic)
    kept = np.flatnonzero((frequencies >= least) | (hashes < DERIVED))
    commonest = kept[np.argsort(~frequencies[kept], kind="stable")[: limits.WORDS]]
    vocabulary = Vocabulary(hashes[commonest], options, cleaner)
    return vocabulary, pieces.update(_renumbered, pieces.each([vocabulary]), copy=_with_copied_counts)


def _fewest_texts(tokens_in_a_text: float, smallest_topic: int) -> int:
    """How many texts must have a stem or pair for it to be kept.

    A short text may have no other sign, and a small topic has only rare ones. Long texts of large topics have plenty,
    so there the rare ones only cost time.
    """
    return max(2, int(min(tokens_in_a_text / _TOKENS_PER_TEXT_NEEDED, smallest_topic * _SHARE_OF_A_TOPIC)))


def _count(column: Any, options: int, cleaner: Cleaner, run: Run) -> _Counted:
    """The counts grow in place, and are later renumbered in place, so that they are never in memory twice."""
    counts = Rows(np.zeros(len(column) + 1, np.int64), np.empty(0, np.uint32), np.empty(0, np.float32))
    counted = _batches_counted(column, options, cleaner, run)
    pieces = []
    end = 0
    while piece := list(islice(counted, _BATCHES_PER_PIECE)):
        tally, numbers = _united([batch_tally for _, batch_tally in piece])
        first = end
        for entries in counts[1:]:
            entries.resize(len(entries) + sum(len(batch.values) for batch, _ in piece), refcheck=False)
        for batch, batch_tally in piece:
            _renumber(batch, numbers, counts, end)
            numbers = numbers[len(batch_tally.hashes) :]
            end = end + batch.n_rows
        pieces.append(_Piece(slice(first, end), tally))
    return counts, pieces


def _batches_counted(column: Any, options: int, cleaner: Cleaner, run: Run) -> Iterator[tuple[Rows, _Tally]]:
    def count(texts: list[str]) -> tuple[Rows, _Tally]:
        (starts, columns, values), hashes = count_all(cleaner.encode(texts), options)
        return Rows(starts, columns.copy(), values.copy()), _Tally(hashes, np.bincount(columns).astype(np.uint32))

    done = 0
    for first in range(0, max(len(column), 1), _TEXTS_AT_ONCE):
        texts = as_texts(column[first : first + _TEXTS_AT_ONCE])
        for counts, tally in thread_map(count, [texts[part] for part in batches(texts)], run.n_jobs):
            done += counts.n_rows
            run.progress("Reading words", done / max(len(column), 1))
            yield counts, tally


def _united(tallies: list[_Tally]) -> tuple[_Tally, Integers]:
    """Their sum, in order of first appearance; and where in it each of their tokens is."""
    hashes, frequencies = (np.concatenate(parts) for parts in zip(*tallies, strict=True))
    different, numbers = distinct(hashes)
    positions = numbers.astype(np.int64) - 1
    return _Tally(different, np.bincount(positions, frequencies, len(different)).astype(np.uint32)), positions


def _added(tallies: list[_Tally]) -> _Tally:
    return reduce(lambda total, more: _commonest(_united([total, more])[0]), tallies)


def _commonest(tally: _Tally) -> _Tally:
    if len(tally.hashes) <= _CONTENDERS:
        return tally
    kept = np.sort(np.argsort(~tally.frequencies, kind="stable")[:_CONTENDERS])
    return _Tally(tally.hashes[kept], tally.frequencies[kept])


def _tally_of(counted: _Counted) -> _Tally:
    return _added([piece.tally for piece in counted[1]])


def _with_copied_counts(counted: _Counted) -> _Counted:
    return deepcopy(counted[0]), counted[1]


def _renumbered(counted: _Counted, vocabulary: Vocabulary) -> Rows:
    counts, pieces = counted
    target = counts._replace(starts=np.zeros_like(counts.starts))
    for rows, tally in pieces:
        _renumber(counts.part(rows), vocabulary.numbers(tally.hashes), target, rows.start)
    return target.part(slice(0, target.n_rows))


@in_place
def _renumber(counts: Rows, numbers: Integers, target: Rows, first: int) -> None:
    """Write the counts into `target` from row `first` on, under their new numbers. A word numbered -1 is dropped."""
    size = target.starts[first]
    for text in range(len(counts.starts) - 1):
        for entry in range(counts.starts[text], counts.starts[text + 1]):
            number = numbers[counts.columns[entry]]
            if number >= 0:
                target.columns[size] = number
                target.values[size] = counts.values[entry]
                size += 1
        target.starts[first + text + 1] = size
