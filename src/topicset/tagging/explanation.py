"""Why a document got a topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from topicset.core.compiling import in_place
from topicset.core.rows import Doubles, Flags, Floats, Indices, Integers, Rows, select_runs, starts_of
from topicset.features.documents import Documents
from topicset.features.text.vocabulary import Occurrences, Vocabulary
from topicset.tagging.labeler import Labeler, Labels, needs_review

_FAINT = 0.1  # of the strongest word's weight


class Span(NamedTuple):
    """`text[start:end]` adds `weight` to the topic's score. For ready-made features, `start` is the column."""

    start: int
    end: int
    weight: float


@dataclass(frozen=True)
class Explanation:
    topic: str
    probability: float
    spans: list[Span]  # the evidence for the topic, strongest first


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
    """A batch of documents with their tags."""

    documents: Documents
    labels: Labels
    needs_review: Flags
    spans: Spans  # for each entry of `labels.sets.topics`

    def explanations(self, names: Sequence[str]) -> list[Explanation]:
        """One for each tag."""
        topics = map(names.__getitem__, self.labels.sets.topics.tolist())
        return list(map(Explanation, topics, self.labels.probabilities.tolist(), self.spans.listed()))

    def quotes(self) -> list[str]:
        """The text of each span, if the documents are texts."""
        texts = cast(list[str], self.documents)
        spans = self.spans
        owners = np.repeat(self.labels.sets.documents, np.diff(spans.firsts))
        places = zip(owners.tolist(), spans.starts.tolist(), spans.ends.tolist(), strict=True)
        return [texts[owner][start:end] for owner, start, end in places]


def explain_batch(
    labeler: Labeler, vocabulary: Vocabulary | None, goal: int, least: float, documents: Documents, rows: Rows
) -> Explained:
    """Tags less probable than `least` are withheld, but only at the end: evidence may depend on the whole set."""
    labels = labeler.label(rows, goal)
    evidence = labeler.evidence(rows, labels.sets)
    unsure = needs_review(labels.sets.starts, labels.probabilities, least)
    if isinstance(documents, list) and vocabulary is not None:
        offsets = starts_of(np.fromiter(map(len, documents), np.int64, len(documents)) + 1)
        spans = _word_spans(evidence, labels.sets.documents, offsets, vocabulary.locate("\n".join(documents)))
    else:
        spans = _feature_spans(evidence)
    if least:
        kept = labels.probabilities >= least
        labels = labels.keep(kept)
        spans = spans.take(np.flatnonzero(kept))
    return Explained(documents, labels, unsure, spans)


def word_spans(columns: Indices, evidence: Floats, found: Occurrences) -> list[Span]:
    """The words of one text that speak for one topic, given the evidence of each of its features."""
    row = Rows(np.array([0, len(columns)]), columns, evidence)
    offsets = np.array([0, found.word_ends.max(initial=0)])
    return _word_spans(row, np.zeros(1, np.int64), offsets, found).listed()[0]


def _feature_spans(evidence: Rows) -> Spans:
    entries = np.flatnonzero(evidence.values > 0)
    tags = np.searchsorted(evidence.starts, entries, "right") - 1
    columns = evidence.columns[entries].astype(np.int64)
    return Spans.ranked(tags, evidence.n_rows, columns, columns + 1, evidence.values[entries].astype(np.float64))


def _word_spans(evidence: Rows, texts: Integers, offsets: Integers, found: Occurrences) -> Spans:
    """Share each feature's evidence among its occurrences and their words, and keep what speaks for the topic.

    Row i of `evidence` is about text `texts[i]`. The texts were located as one, in which they start at `offsets`.
    """
    word_bounds = np.searchsorted(found.word_starts, offsets)
    firsts, words = select_runs(word_bounds, texts)
    n_features = 1 + max(int(evidence.columns.max(initial=0)), found.features.max(initial=0))
    weights = np.zeros(len(words))
    bounds = np.searchsorted(found.lasts, word_bounds)
    _share(evidence, texts, found, bounds, word_bounds, np.empty((n_features, 2), np.float32), weights)

    kept = np.flatnonzero(weights)
    tags = np.searchsorted(firsts, kept, "right") - 1
    words = words[kept]
    starts = found.word_starts[words] - offsets[texts[tags]]
    ends = found.word_ends[words] - offsets[texts[tags]]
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
    scratch: Floats,
    weights: Doubles,
) -> None:
    """Fill `weights` with the words of each row's text in turn, leaving faint ones at 0.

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
            strongest = max(strongest, weights[at])
        for at in range(place, place + end - first):
            weights[at] = weights[at] if weights[at] > _FAINT * strongest else 0.0
        place += end - first
