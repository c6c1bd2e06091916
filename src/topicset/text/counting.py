"""Learn the vocabulary of a corpus, reading each text once."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from topicset import limits
from topicset.compiled import kernel
from topicset.rows import Doubles, Integers, Rows, stack_rows
from topicset.run import Run
from topicset.shards import Shards
from topicset.text.characters import folds
from topicset.text.documents import as_texts
from topicset.text.tokenizer import DERIVED, Hashes, encode
from topicset.text.vocabulary import Vocabulary, batches, count_all, index
from topicset.threads import thread_map

_BATCHES_PER_PIECE = 192
_CONTENDERS = 4 * limits.WORDS  # tokens that a running tally keeps; far rarer ones cannot reach the vocabulary


class _Tally(NamedTuple):
    hashes: Hashes
    frequencies: Doubles  # the texts that have each


class _Piece(NamedTuple):
    """Some texts' counts, whose columns are positions in their own tally."""

    tally: _Tally
    counts: Rows


def count_words(
    texts: Shards[Any], run: Run, options: int = 0, extra: Sequence[str] = ()
) -> tuple[Vocabulary, Shards[Rows]]:
    """The vocabulary, commonest token first, and how often each text has each token.

    A stem or pair that only one text has is left out, as are the rarest tokens past `limits.WORDS`. The `extra` texts
    add to the vocabulary, but get no rows.
    """
    pieces = texts.map(_count, options, texts.within(run)).waited(partial(run.progress, "Reading words"))
    tallies = pieces.map(_tally_of).merged(_added).values()
    if extra:
        tallies.append(_tally_of(_count(list(extra), options, Run.of(0, 1))))
    hashes, frequencies = _added(tallies)
    kept = np.flatnonzero((frequencies > 1) | (hashes < DERIVED))
    vocabulary = Vocabulary(hashes[kept[np.argsort(-frequencies[kept], kind="stable")[: limits.WORDS]]], options)
    return vocabulary, pieces.update(_renumbered, pieces.each([vocabulary]))


def _count(column: Any, options: int, run: Run) -> list[_Piece]:
    texts, table = as_texts(column), folds()
    runs, pieces = batches(texts), list[_Piece]()

    def count(part: slice) -> _Piece:
        (starts, columns, values), hashes = count_all(encode(texts[part]), table, options)
        run.progress("Reading words", part.stop / max(len(texts), 1))
        return _Piece(
            _Tally(hashes, np.bincount(columns).astype(np.float64)), Rows(starts, columns.copy(), values.copy())
        )

    counted = thread_map(count, runs, run.n_jobs)
    while some := list(islice(counted, _BATCHES_PER_PIECE)):
        tally, numbers = _united([piece.tally for piece in some])
        own = np.split(numbers, np.cumsum([len(piece.tally.hashes) for piece in some])[:-1])
        pieces.append(_Piece(tally, stack_rows(list(map(_renumber, (piece.counts for piece in some), own)))))
    return pieces


def _united(tallies: list[_Tally]) -> tuple[_Tally, Integers]:
    """Their sum, in order of first appearance; and where in it each of their tokens is."""
    hashes, frequencies = (np.concatenate(parts) for parts in zip(*tallies, strict=True))
    _, numbers, firsts = index(hashes)
    return _Tally(hashes[firsts], np.bincount(numbers, frequencies, len(firsts)).astype(np.float64)), numbers


def _added(tallies: list[_Tally]) -> _Tally:
    return reduce(lambda total, more: _commonest(_united([total, more])[0]), tallies)


def _commonest(tally: _Tally) -> _Tally:
    if len(tally.hashes) <= _CONTENDERS:
        return tally
    kept = np.sort(np.argsort(-tally.frequencies, kind="stable")[:_CONTENDERS])
    return _Tally(tally.hashes[kept], tally.frequencies[kept])


def _tally_of(pieces: list[_Piece]) -> _Tally:
    return _added([piece.tally for piece in pieces])


def _renumbered(pieces: list[_Piece], vocabulary: Vocabulary) -> Rows:
    parts = [_renumber(piece.counts, vocabulary.numbers(piece.tally.hashes)) for piece in pieces]
    pieces.clear()
    return stack_rows(parts)


@kernel
def _renumber(counts: Rows, ranks: Integers) -> Rows:
    """Give each word its rank, in place, and drop those ranked -1."""
    size = begin = 0
    for text in range(len(counts.starts) - 1):
        for entry in range(begin, counts.starts[text + 1]):
            rank = ranks[counts.columns[entry]]
            if rank >= 0:
                counts.columns[size], counts.values[size] = rank, counts.values[entry]
                size += 1
        begin, counts.starts[text + 1] = counts.starts[text + 1], size
    return Rows(counts.starts, counts.columns[:size], counts.values[:size])
