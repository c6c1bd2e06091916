"""Footers: closing paragraphs that many different texts repeat word for word, in any language."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from topicset.core.compiling import in_place, inlined
from topicset.features.text.cleaning.markup import FILLER
from topicset.features.text.tokenizer import Hashes

_SHORTEST, _LONGEST = 15, 3000  # bytes; the first counts only letters
_MOST_PARAGRAPHS = 6
_FEWEST_TEXTS = 5
_SPACE, _LINE_FEED = b" \n"
_IS_LETTER = np.array([chr(byte).isalpha() or byte >= 0x80 for byte in range(256)])
_IS_LETTER[list(FILLER.encode())] = False
_HALF = np.uint64(32)  # bits of a hash
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def find_footers(sample: Sequence[tuple[str, Sequence[int] | None]]) -> Hashes:
    """The sorted hashes of the footers among some texts, each given with its topics, or None if it is untagged.

    A paragraph that mostly goes with one topic may be a form's answer, and is no footer.
    """
    all_tagged = [topics for _, topics in sample if topics is not None]
    overall = Counter(topic for topics in all_tagged for topic in topics)

    def tells_topic(sets: list[Sequence[int] | None]) -> bool:
        tagged = [topics for topics in sets if topics is not None]
        uses = Counter(topic for topics in tagged for topic in topics)
        shares = ((count / len(tagged), overall[topic] / len(all_tagged)) for topic, count in uses.items())
        return len(tagged) > 1 and any(inside > (1 + usual) / 2 for inside, usual in shares)

    repeated = _repeated_closings(sample)
    return np.array(sorted(paragraph for paragraph, sets in repeated.items() if not tells_topic(sets)), np.uint64)


def without_footers(text: str, footers: Hashes) -> str:
    """The text up to the first of the footers that end it."""
    if not len(footers):
        return text
    encoded = text.encode("utf-8", "surrogatepass")
    end = len(encoded)
    for _ in range(_MOST_PARAGRAPHS):
        above, paragraph = _last_paragraph(encoded, end)
        if np.uint64(paragraph) not in footers:
            break
        end = above
    return text if end == len(encoded) else encoded[:end].decode("utf-8", "surrogatepass")


@in_place
def ends_like_a_footer(buffer: bytes, start: int, end: int, footers: Hashes) -> bool:
    """Whether the last few letters of `buffer[start:end]` are those of a footer."""
    ending = _hash_of_ending(buffer, start, end)
    low = 0
    high = len(footers)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if footers[middle] >> _HALF < ending else (low, middle)
    return low < len(footers) and footers[low] >> _HALF == ending


def _repeated_closings(sample: Sequence[tuple[str, Sequence[int] | None]]) -> dict[int, list[Sequence[int] | None]]:
    """The paragraphs that end several different texts, or stand above such ones, each with those texts' topics."""
    texts = [(text.encode("utf-8", "surrogatepass"), topics) for text, topics in sample if "\n" in text]
    messages = defaultdict[int, dict[bytes, Sequence[int] | None]](dict)  # the different texts above each paragraph
    for _ in range(_MOST_PARAGRAPHS):
        cut = []
        for text, topics in texts:
            end, paragraph = _last_paragraph(text, len(text))
            if paragraph:
                above = text[:end]
                messages[int(paragraph)][above] = topics
                cut.append((above, topics, int(paragraph)))
        texts = [(above, topics) for above, topics, paragraph in cut if len(messages[paragraph]) >= _FEWEST_TEXTS]
    return {paragraph: list(sets.values()) for paragraph, sets in messages.items() if len(sets) >= _FEWEST_TEXTS}


@in_place
def _last_paragraph(buffer: bytes, end: int) -> tuple[int, np.uint64]:
    """Where the text above the last paragraph of `buffer[:end]` ends; and a hash of that paragraph's letters.

    Its upper half is `_hash_of_ending`. It is 0 if nothing stands above, or if the length is no footer's.
    """
    value = _FNV_OFFSET
    n_letters = n_breaks = 0
    for position in range(end - 1, -1, -1):
        byte = buffer[position]
        if byte <= _SPACE:
            n_breaks += byte == _LINE_FEED
        elif n_breaks >= 2 and n_letters:
            whole = _hash_of_ending(buffer, 0, end) << _HALF | value >> _HALF
            return position + 1, whole if n_letters >= _SHORTEST else np.uint64(0)
        elif n_letters > _LONGEST:
            break
        else:
            n_breaks = 0
            value = _with_byte(value, byte)
            n_letters += _IS_LETTER[byte]
    return 0, np.uint64(0)


@inlined
def _hash_of_ending(buffer: bytes, start: int, end: int) -> np.uint64:
    """Of the last letters, as many as the shortest footer has."""
    value = _FNV_OFFSET
    n_letters = 0
    while end > start and n_letters < _SHORTEST:
        end -= 1
        value = _with_byte(value, buffer[end])
        n_letters += _IS_LETTER[buffer[end]]
    return value >> _HALF


@inlined
def _with_byte(value: np.uint64, byte: int) -> np.uint64:
    """Only letters count, in either case."""
    return (value ^ np.uint64(byte | 0x20)) * _FNV_PRIME if _IS_LETTER[byte] else value
