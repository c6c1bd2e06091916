"""Formats with one text on each line: plain lines, fastText and Annif's TSV."""

import re
from collections.abc import Iterator

import pyarrow as pa

from topicset.core.rows import Integers
from topicset.files.cells import TEXT
from topicset.files.source import Batch, Source, filled_lines

_FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*")  # a literal start is searched for quickly
_ANNIF_SUBJECT = re.compile(r"[^<>\s]+")
_ANNIF_LINE = re.compile(r"([^\t]*)\t\s*+((?:(?:<[^<>\s]++>|\w++:[^<>\s]++)\s*+)*+)")
_BETWEEN_LABELS = re.compile(r",(?!_[^_])(?:__label__)?")  # ",_" stands for a comma and a space in a name


def read_lines(source: Source) -> Iterator[Batch]:
    """One text on each line. A blank line is an empty text, so that the output lines up."""
    for _, lines in source.line_batches():
        yield Batch(pa.table({"text": pa.array(lines, TEXT)}))


def read_fasttext(source: Source) -> Iterator[Batch]:
    """Lines with `__label__a` before or after their text. `__label__a,b` is two topics."""
    separator = source.options.separator
    sign = separator or ","
    between_labels = _BETWEEN_LABELS if separator is None else re.compile(re.escape(sign))
    for first, lines in source.line_batches():
        numbers, filled = filled_lines(first, lines)
        texts = []
        topics = []
        for pieces in map(_FASTTEXT_LABEL.split, filled):
            texts.append("".join(pieces[::2]).strip())
            labels = pieces[1::2]
            if separator != "none" and sign in "".join(labels):
                labels = [name for label in labels for name in between_labels.split(label) if name]
            topics.append(labels)
        yield _batch(texts, topics, numbers)


def read_annif(source: Source) -> Iterator[Batch]:
    """Lines with a text, a tab, and the URIs of its subjects, with or without angle brackets."""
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
