"""Formats with one text on each line: plain lines, fastText and Annif's TSV."""

import re
from collections.abc import Iterator

import pyarrow as pa

from topicset.files.cells import TEXT
from topicset.files.source import Batch, Source

_FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*")  # a literal start is searched for quickly
_ANNIF_SUBJECT = re.compile(r"<(.*?)>")
_ANNIF_LINE = re.compile(r"([^\t]*)\t\s*((?:<[^<>\s]+>\s*)*)")


def read_lines(source: Source) -> Iterator[Batch]:
    """A blank line is an empty text, so that the output lines up with the input."""
    for _, lines in source.line_batches():
        yield Batch(pa.table({"text": pa.array(lines, TEXT)}))


def read_fasttext(source: Source) -> Iterator[Batch]:
    for _, lines in source.line_batches():
        parts = [_FASTTEXT_LABEL.split(line) for line in lines if line.strip()]
        yield _batch(["".join(part[::2]).strip() for part in parts], [part[1::2] for part in parts])


def read_annif(source: Source) -> Iterator[Batch]:
    for first, lines in source.line_batches():
        texts = []
        topics = []
        for number, line in enumerate(lines, first):
            if match := _ANNIF_LINE.fullmatch(line):
                texts.append(match[1])
                topics.append(_ANNIF_SUBJECT.findall(match[2]))
            elif line.strip():
                raise source.error(
                    "an Annif line is a text, a tab, and subjects such as <http://example.org/1>.", number
                )
        yield _batch(texts, topics)


def _batch(texts: list[str], topics: list[list[str]]) -> Batch:
    """These formats cannot say "no topic", so a line without any is not tagged yet."""
    cells = pa.array([names or None for names in topics], pa.list_(TEXT))
    return Batch(pa.table({"text": pa.array(texts, TEXT), "topics": cells}))
