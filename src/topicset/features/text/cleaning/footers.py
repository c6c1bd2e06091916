"""Footers: closing paragraphs that many different texts repeat word for word, in any language."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from topicset.core.compiling import in_place
from topicset.features.text.tokenizer import Hashes

_SHORTEST, _LONGEST = 15, 3000  # bytes; the first counts only letters
_MOST_PARAGRAPHS = 6
_FEWEST_TEXTS = 5
_SPACE, _LINE_FEED = b" \n"
_FILLER = 0xE2, 0x81, 0xA0  # in UTF-8
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def find_footers(sample: Sequence[tuple[str, Sequence[int] | None]]) -> Hashes:
    """The sorted hashes of the footers among some texts, each given with its topics, or None if it is untagged.

    A paragraph that mostly goes with one topic may be a form's answer, and is no footer.
    """
    messages = defaultdict[int, dict[str, Sequence[int] | None]](dict)  # the different texts above each paragraph
    for text, topics in sample:
        for above, paragraph in _closing_paragraphs(text):
            messages[paragraph][above] = topics
    all_tagged = [topics for _, topics in sample if topics is not None]
    overall = Counter(topic for topics in all_tagged for topic in topics)

    def tells_topic(sets: list[Sequence[int] | None]) -> bool:
        tagged = [topics for topics in sets if topics is not None]
        uses = Counter(topic for topics in tagged for topic in topics)
        shares = ((count / len(tagged), overall[topic] / len(all_tagged)) for topic, count in uses.items())
        return len(tagged) > 1 and any(inside > (1 + usual) / 2 for inside, usual in shares)

    repeated = {paragraph: list(sets.values()) for paragraph, sets in messages.items() if len(sets) >= _FEWEST_TEXTS}
    return np.array(sorted(paragraph for paragraph, sets in repeated.items() if not tells_topic(sets)), np.uint64)


def without_footers(text: str, footers: Hashes) -> str:
    """The text up to the first of the footers that end it."""
    for above, paragraph in _closing_paragraphs(text) if len(footers) else ():
        if not is_listed(np.uint64(paragraph), footers):
            break
        text = above
    return text


def _closing_paragraphs(text: str) -> Iterator[tuple[str, int]]:
    """From the last paragraph up, without the first: the text above it, and its hash."""
    if "\n" not in text:
        return
    encoded = text.encode("utf-8", "surrogatepass")
    end = len(encoded)
    for _ in range(_MOST_PARAGRAPHS):
        end, paragraph = last_paragraph(encoded, 0, end)
        if not paragraph:
            return
        yield encoded[:end].decode("utf-8", "surrogatepass"), int(paragraph)


@in_place
def is_listed(paragraph: np.uint64, footers: Hashes) -> bool:
    """Whether a paragraph's hash is a footer's."""
    low = 0
    high = len(footers)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if footers[middle] < paragraph else (low, middle)
    return low < len(footers) and footers[low] == paragraph


@in_place
def last_paragraph(buffer: bytes, start: int, end: int) -> tuple[int, np.uint64]:
    """Where the text above the last paragraph of `buffer[start:end]` ends; and a hash of that paragraph's letters.

    The hash is 0 if nothing stands above it, or if it is too short or too long for a footer.
    """
    value = _FNV_OFFSET
    n_letters = n_breaks = 0
    for position in range(end - 1, start - 1, -1):
        byte = buffer[position]
        if byte <= _SPACE:
            n_breaks += byte == _LINE_FEED
        elif n_breaks >= 2 and n_letters:
            return position + 1, value if n_letters >= _SHORTEST else np.uint64(0)
        elif n_letters > _LONGEST:
            break
        else:
            n_breaks = 0
            if ord("a") <= byte | 0x20 <= ord("z") or (byte >= 0x80 and byte not in _FILLER):
                value = (value ^ np.uint64(byte | 0x20)) * _FNV_PRIME
                n_letters += 1
    return start, np.uint64(0)
