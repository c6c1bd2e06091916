"""Formats with one text on each line: plain lines, fastText and Annif's TSV."""

import re
from collections.abc import Iterator

import pyarrow as pa

from topicset.core.rows import Integers
from topicset.files.cells import TEXT
from topicset.files.source import Batch, Source, filled_lines

_FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*")  # a literal start is searched for quickly
_ANNIF_SUBJECT = re.compile(r"<(.*?)>")
_ANNIF_LINE = re.compile(r"([^\t]*)\t\s*((?:<[^<>\s]+>\s*)*)")


def read_lines(source: Source) -> Iterator[Batch]:
    """A blank line is an empty text, so that the output lines up with the input."""
    for _, lines in source.line_batches():
        yield Batch(pa.table({"text": pa.array(lines, TEXT)}))


def read_fasttext(source: Source) -> Iterator[Batch]:
    for first, lines in source.line_batches():
        numbers, filled = filled_lines(first, lines)
        parts = list(map(_FASTTEXT_LABEL.split, filled))
        yield _batch(["".join(part[::2]).strip() for part in parts], [part[1::2] for part in parts], numbers)


def read_annif(source: Source) -> Iterator[Batch]:
    for first, lines in source.line_batches():
        numbers, filled = filled_lines(first, lines)
        texts = []
        topics = []
        for number, line in zip(numbers.tolist(), filled, strict=True):
            if not (match := _ANNIF_LINE.fullmatch(line)):
                raise source.error(
                    "an Annif line is a text, a tab, and subjects such as <http://example.org/1>.", number
                )
            texts.append(match[1])
            topics.append(_ANNIF_SUBJECT.findall(match[2]))
        yield _batch(texts, topics, numbers)


def _batch(texts: list[str], topics: list[list[str]], line_numbers: Integers) -> Batch:
    """These formats cannot say "no topic", so a line without any is not tagged yet."""
    cells = pa.array([names or None for names in topics], pa.list_(TEXT))
    return Batch(pa.table({"text": pa.array(texts, TEXT), "topics": cells}), row_numbers=line_numbers)
