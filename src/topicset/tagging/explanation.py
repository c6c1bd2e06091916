"""Why a document got a topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from topicset.core.compiling import in_place
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers, Rows, select_runs, starts_of
from topicset.features.columns.table_features import TableFeatures
from topicset.features.documents import Documents, Frame, Matrix
from topicset.features.featurizer import Features
from topicset.features.text.characters import folds
from topicset.features.text.function_words import are_function_words
from topicset.features.text.tokenizer import WORDLESS, Hashes, encode, tokenize
from topicset.features.text.vocabulary import Occurrences
from topicset.tagging.labeler import Labels
from topicset.tagging.model import Model, Selection

_FAINT = 0.1  # of the strongest word's weight


class Span(NamedTuple):
    """`text[start:end]` adds `weight` to the topic's score. For a table or a matrix, `start` is a column's position."""

    start: int
    end: int
    weight: float


@dataclass(frozen=True)
class Explanation:
    """One of a document's topics, with the reasons for it.

    Attributes:
        topic: the topic.
        probability: how likely it is to be right.
        spans: the words or columns that speak for it, strongest first.
    """

    topic: str
    probability: float
    spans: list[Span]


class Spans(NamedTuple):
    """The spans of many tags. Those of tag i are at `firsts[i]:firsts[i + 1]`, strongest first."""

    firsts: Integers
    starts: Integers
    ends: Integers
    weights: Doubles

    @classmethod
    def ranked(cls, tags: Integers, n_tags: int, starts: Integers, ends: Integers, weights: Doubles) -> "Spans":
        order = np.lexsort((-weights, tags))
        return cls(starts_of(np.bincount(tags, minlength=n_tags)), starts[order], ends[order], weights[order])

    def take(self, tags: Integers) -> "Spans":
        firsts, kept = select_runs(self.firsts, tags)
        return Spans(firsts, self.starts[kept], self.ends[kept], self.weights[kept])

    def listed(self) -> list[list[Span]]:
        spans = list(map(Span, self.starts.tolist(), self.ends.tolist(), self.weights.tolist()))
        return [spans[first:last] for first, last in pairwise(self.firsts.tolist())]


class Explained(NamedTuple):
    """A batch of documents with their tags, and the spans that speak for each."""

    documents: Documents
    labels: Labels
    needs_review: Flags
    spans: Spans  # for each entry of `labels.sets.topics`
    familiarity: Floats

    def explanations(self, names: Sequence[str]) -> list[Explanation]:
        """One for each tag."""
        topics = map(names.__getitem__, self.labels.sets.topics.tolist())
        return list(map(Explanation, topics, self.labels.probabilities.tolist(), self.spans.listed()))

    def quotes(self) -> list[str]:
        """The text of each span; or for a table, the name of its column."""
        texts = self.documents
        if not isinstance(texts, list):
            names = texts.table.column_names if isinstance(texts, Frame) else None
            return [names[column] if names else f"column {column}" for column in self.spans.starts.tolist()]
        owners = np.repeat(self.labels.sets.documents, np.diff(self.spans.firsts))
        places = zip(owners.tolist(), self.spans.starts.tolist(), self.spans.ends.tolist(), strict=True)
        return [texts[owner][start:end] for owner, start, end in places]


def explain_batch(
    model: Model, names: Sequence[Any], selection: Selection, documents: Documents, features: Features
) -> Explained:
    """Tags are withheld only at the end, since evidence may depend on the whole set."""
    labelled = model.label(features, selection)
    sets, probabilities = labelled.labels
    evidence = model.labeler.evidence(features.rows, sets)
    source = model.featurizer.source
    if isinstance(source, TableFeatures):
        spans = _column_spans(evidence, source.sources(cast(Matrix | Frame, documents)))
    else:
        texts = cast(list[str], documents)
        offsets = starts_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        named = _words_in_names(sets.topics, names)
        spans = _word_spans(evidence, sets.documents, offsets, source.locate(*texts), named)
    if selection.least:
        spans = spans.take(np.flatnonzero(probabilities >= selection.least))
    labels, needs_review, familiarity = labelled.withholding(selection.least)
    return Explained(documents, labels, needs_review, spans, familiarity)


def word_spans(columns: Indices, evidence: Floats, found: Occurrences) -> list[Span]:
    """The words of one text that speak for one topic, given the evidence of each of its features."""
    row = Rows(np.array([0, len(columns)]), columns, evidence)
    offsets = np.array([0, found.word_ends.max(initial=0)])
    return _word_spans(row, np.zeros(1, np.int64), offsets, found, np.empty(0, np.uint64)).listed()[0]


def _column_spans(evidence: Rows, sources: Integers) -> Spans:
    """Add up the evidence of each column's features. `sources` has each feature's column."""
    pairs, pair_of = np.unique(evidence.entry_rows << 32 | sources[evidence.columns], return_inverse=True)
    weights = np.bincount(pair_of, evidence.values, len(pairs)).astype(np.float64)
    tags, columns = np.divmod(pairs[weights > 0], 2**32)
    return Spans.ranked(tags, evidence.n_rows, columns, columns + 1, weights[weights > 0])


def _words_in_names(topics: Indices, names: Sequence[Any]) -> Hashes:
    """For each word of each tag's name, its hash plus the tag's position."""
    given, name_of = np.unique(topics, return_inverse=True)
    tokens = tokenize(encode([str(names[topic]) for topic in given.tolist()]), folds(), 0)
    starts, words = select_runs(tokens.starts, name_of)
    return tokens.hashes[words] + np.repeat(np.arange(len(topics), dtype=np.uint64), np.diff(starts))


def _word_spans(evidence: Rows, texts: Integers, offsets: Integers, found: Occurrences, named: Hashes) -> Spans:
    """Share each feature's evidence among its occurrences and their words, and keep what speaks for the topic.

    Row i of `evidence` is about text `texts[i]`. The texts were located as one, in which they start at `offsets`.
    A function word is kept only if the topic is `named` by it, or if its text has no other words.
    """
    word_bounds = np.searchsorted(found.word_starts, offsets)
    firsts, words = select_runs(word_bounds, texts)
    tags = np.repeat(np.arange(len(texts)), np.diff(firsts))
    is_content = (found.word_hashes < WORDLESS) & ~are_function_words(found.word_hashes, word_bounds)
    has_content = np.diff(starts_of(is_content)[word_bounds]) > 0
    is_shown = is_content[words] | ~has_content[texts[tags]]
    hidden = np.flatnonzero(~is_shown)
    is_shown[hidden] = np.isin(found.word_hashes[words[hidden]] + tags[hidden].astype(np.uint64), named)

    n_features = 1 + max(int(evidence.columns.max(initial=0)), found.features.max(initial=0))
    weights = np.zeros(len(words))
    bounds = np.searchsorted(found.lasts, word_bounds)
    _share(evidence, texts, found, bounds, word_bounds, is_shown, np.empty((n_features, 2), np.float32), weights)

    kept = np.flatnonzero(weights)
    tags = tags[kept]
    starts = found.word_starts[words[kept]] - offsets[texts[tags]]
    ends = found.word_ends[words[kept]] - offsets[texts[tags]]
    opens = np.ones(len(kept), np.bool_)  # words that touch, as in a script without spaces, become one span
    opens[1:] = (starts[1:] > ends[:-1]) | (tags[1:] != tags[:-1])
    runs = np.flatnonzero(opens)
    merged = starts[runs], np.maximum.reduceat(ends, runs), np.add.reduceat(weights[kept], runs)
    return Spans.ranked(tags[runs], len(texts), *merged)


@in_place
def _share(
    evidence: Rows,
    texts: Integers,
    found: Occurrences,
    bounds: Integers,
    word_bounds: Integers,
    is_shown: Flags,
    scratch: Floats,
    weights: Doubles,
) -> None:
    """Fill `weights` with the words of each row's text in turn, leaving faint and hidden ones at 0.

    `bounds` and `word_bounds` say where each text's occurrences and words start. `scratch` has a row for each feature,
    for its evidence and its number of occurrences.
    """
    place = 0
    for row in range(len(texts)):
        first = word_bounds[texts[row]]
        end = word_bounds[texts[row] + 1]
        begin = bounds[texts[row]]
        stop = bounds[texts[row] + 1]
        if begin < stop and found.firsts[begin] < first:  # a pair that reaches back into the text before
            begin += 1
        for at in range(begin, stop):
            scratch[found.features[at], 0] = scratch[found.features[at], 1] = 0
        for entry in range(evidence.starts[row], evidence.starts[row + 1]):
            scratch[evidence.columns[entry], 0] = evidence.values[entry]
        for at in range(begin, stop):
            scratch[found.features[at], 1] += 1
        for at in range(begin, stop):
            half = np.float64(scratch[found.features[at], 0]) / scratch[found.features[at], 1] / 2
            weights[place + found.firsts[at] - first] += half
            weights[place + found.lasts[at] - first] += half
        strongest = 0.0
        for at in range(place, place + end - first):
            weights[at] *= is_shown[at]
            strongest = max(strongest, weights[at])
        for at in range(place, place + end - first):
            weights[at] = weights[at] if weights[at] > _FAINT * strongest else 0.0
        place += end - first
