"""A hash table that numbers tokens. It holds only the numbers, so that it and the common tokens stay in the cache."""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import in_place, kernel
from topicset.core.rows import Indices
from topicset.features.text.tokenizer import Hashes

FROZEN = -1

_AT_ONCE = 1024  # hashes
_NO_TOKEN = np.uint64(2**64 - 1)


class TokenTable(NamedTuple):
    """Tokens are numbered from 1, and 0 stands for none. Slots are probed one after another."""

    slots: Indices  # each holds a number
    hashes: Hashes  # of each number

    @classmethod
    def of(cls, hashes: Hashes) -> "TokenTable":
        """The table of some distinct hashes. The first ones are found soonest."""
        table = cls.with_room(len(hashes), slots_each=3)
        number(hashes, *table, 0)
        return table

    @classmethod
    def with_room(cls, n_tokens: int, slots_each: int = 2) -> "TokenTable":
        """An empty table."""
        hashes = np.empty(n_tokens + 1, np.uint64)
        hashes[0] = _NO_TOKEN
        return cls(np.zeros(1 << (slots_each * n_tokens).bit_length(), np.uint32), hashes)


def distinct(hashes: Hashes) -> tuple[Hashes, Indices]:
    """The different hashes in order of appearance, and the number of each of the given ones."""
    table = TokenTable.with_room(len(hashes))
    numbers, size = number(hashes, *table, 0)
    return table.hashes[1 : size + 1].copy(), numbers


@kernel
def number(hashes: Hashes, slots: Indices, known: Hashes, size: int) -> tuple[Indices, int]:
    """Each hash's number in a `TokenTable` of `size` tokens, and its size once the new ones are added.

    With a size of `FROZEN`, none is added.
    """
    numbers = np.empty(len(hashes), np.uint32)
    return numbers, _number(hashes, TokenTable(slots, known), size, numbers, np.empty(_AT_ONCE, np.uint32))


@in_place
def _number(hashes: Hashes, table: TokenTable, size: int, numbers: Indices, missed: Indices) -> int:
    """Most tokens are in their first slot. A loop without branches finds those, and lists the rest."""
    mask = np.uint64(len(table.slots) - 1)
    is_frozen = size == FROZEN
    for first in range(0, len(hashes), _AT_ONCE):
        end = first + _AT_ONCE if first + _AT_ONCE < len(hashes) else len(hashes)
        for token in range(np.uint64(first), np.uint64(end)):
            numbers[token] = table.slots[hashes[token] & mask]
        n_missed = 0
        for token in range(np.uint64(first), np.uint64(end)):
            missed[np.uint64(n_missed)] = token
            n_missed += (table.hashes[numbers[token]] != hashes[token]) & ((numbers[token] > 0) | (not is_frozen))
        for position in range(n_missed):
            value = hashes[missed[position]]
            slot = value & mask
            while table.slots[slot] and table.hashes[table.slots[slot]] != value:
                slot = (slot + np.uint64(1)) & mask
            if not is_frozen and not table.slots[slot]:
                size += 1
                table.slots[slot] = size
                table.hashes[size] = value
            numbers[missed[position]] = table.slots[slot]
    return size
