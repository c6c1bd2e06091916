"""Fair samples of a table in shards. Each shard's rows are in random order, so any prefix of it is one."""

from operator import getitem
from typing import Any

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.search.copies import copies_elsewhere
from topicset.discovery.search.spread import Spread, map_randomly
from topicset.features.text.tokenizer import Hashes

SAMPLE = 6000  # rows that a background is fitted on

_SHELL, _LEAST_SHELL = 1024, 256  # rows from all shards together, and from one


def distinct_rows(table: Spread[Doubles], run: Run) -> Spread[Doubles]:
    """One copy of each row, in random order."""
    distinct = Spread.of(table.shards.map(_distinct))
    return Spread.of(map_randomly(distinct.shards, _shuffled, run, copies_elsewhere(distinct.map(_keys), run)))


def in_turns(table: Spread[Any], rows: Integers) -> Integers:
    """These rows in the order of the whole table, in which the shards take turns in proportion to their sizes."""
    owners = table.owners(rows)
    return rows[np.argsort((rows - table.firsts[owners] + 0.5) / np.diff(table.firsts)[owners], kind="stable")]


def leading(table: Spread[Doubles], count: int) -> Doubles:
    """The first rows in that order."""
    sizes = np.diff(table.firsts)
    rows = table.numbered([np.arange(size) for size in np.minimum(sizes, -(-sizes * count // table.n_rows))])
    return table.at(getitem, in_turns(table, rows)[:count])


def outline(table: Spread[Doubles], count: int) -> Doubles:
    """The first rows, and any others that hold a column's least or greatest value."""
    sample, ends = leading(table, count), _ends(np.vstack(table.ask(_ends)))
    return np.vstack([sample, ends[((ends < sample.min(axis=0)) | (ends > sample.max(axis=0))).any(axis=1)]])


def shell_size(shards: Shards[Any]) -> int:
    return max(_SHELL // len(shards), _LEAST_SHELL)


def thin(distance: Doubles, shell: int) -> tuple[Integers, Doubles]:
    """Keep all of the nearest rows, a quarter of the next shell, and so on, with weights that make up for it."""
    shells, weights, inner, thinning = [], [], -1.0, 1
    while inner < np.inf:
        part = distance[: len(distance) // thinning]
        outer = np.partition(part, shell)[shell] if len(part) > 2 * shell else np.inf
        shells.append(np.flatnonzero((part > inner) & (part <= outer)))
        weights.append(np.full(len(shells[-1]), float(thinning)))
        inner, thinning = outer, thinning * 4
    return np.concatenate(shells), np.concatenate(weights)


def _distinct(rows: Doubles) -> Doubles:
    return np.unique(rows, axis=0)


def _keys(rows: Doubles) -> Hashes:
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        keys ^= (column + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
        for _ in range(2):
            keys = (keys ^ keys >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return keys


def _shuffled(rows: Doubles, copies: tuple[Integers, Integers], run: Run) -> Doubles:
    return rows[run.random.permutation(np.delete(np.arange(len(rows)), copies[0]))]


def _ends(rows: Doubles) -> Doubles:
    return rows[np.union1d(rows.argmin(axis=0), rows.argmax(axis=0))] if len(rows) else rows
