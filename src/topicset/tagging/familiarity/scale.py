"""Familiarity: the share of held-out training documents that resembled their nearest topic less than a document does.

Resemblance is judged by four signals:

- the method's own score for that topic;
- how typical of the topic the document's words are;
- without embeddings, the share of its content words that training had;
- if it has coordinates, how near it is to the topic's prototypes.

Each becomes its rank among the held-out documents, and the ranks' logarithms are added up, as in Fisher's method. So
one signal that is far out of the ordinary is enough, and a high score cannot make up for words never seen. A document
with no known content word is at most as familiar as that is common.
"""

from typing import Any, NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined, kernel
from topicset.core.rows import Flags, Floats, Indices, Integers, Rows
from topicset.core.vectors import smaller
from topicset.features.featurizer import Featurizer
from topicset.files.model_file import Contents, require
from topicset.tagging.familiarity.prototypes import Prototypes, nearness
from topicset.tagging.familiarity.word_profiles import WordProfiles, typicality
from topicset.tagging.labeler import Nearest

UNFAMILIAR = 0.08
"""A document with less familiarity than this is flagged, and none of its probabilities is above `_CEILING`."""

FOREIGN = 0.02
"""Below this, that ceiling falls towards 0, and the document counts towards no topic in `trends`."""

_CEILING = 0.89

_SCORE, _LIFT, _KNOWN_SHARE, _NEARNESS = range(4)
_N_SIGNALS = 4
_SIGNAL_WEIGHTS = np.array([1.0, 1.0, 0.15, 1.2], np.float32)
_FEW_KNOWN = 0.03  # a few unknown words are usual, so their share counts mainly where its rank is below this,
_FEW_KNOWN_WEIGHT = 4.0  # and then with this weight
_N_KNOTS = 128


class Resemblance(NamedTuple):
    """What a model keeps of its topics' documents, to compare others with."""

    profiles: WordProfiles
    prototypes: Prototypes

    def signals(self, rows: Rows, n_unknown: Indices, nearest: Nearest) -> Floats:
        """Documents x signals. `n_unknown` counts each document's words that are not among its features."""
        return _signals(*rows, n_unknown, *nearest, tuple(self.profiles), tuple(self.prototypes))


class Familiarity(NamedTuple):
    """A value that reaches j of its row's knots has the rank `ranks[j]`. The last row is for the signals together."""

    resemblance: Resemblance
    knots: Floats
    ranks: Floats
    terms: Floats  # what each signal adds to the sum at each rank

    @classmethod
    def fit(cls, resemblance: Resemblance, signals: Floats, *, has_embeddings: bool) -> "Familiarity":
        """From the signals of held-out documents. The knots are densest among the lowest values."""
        signals = signals[signals[:, _SCORE] > -np.inf]  # without the documents that have no features
        if not len(signals):
            signals = np.zeros((1, _N_SIGNALS), np.float32)
        counts = np.rint(np.geomspace(1, len(signals), _N_KNOTS)).astype(np.int64)
        ranks = (np.append(1, counts + 1) / (len(signals) + 1)).astype(np.float32)
        familiarity = cls(resemblance, np.empty((_N_SIGNALS + 1, _N_KNOTS), np.float32), ranks, _terms(ranks))
        familiarity.knots[:_N_SIGNALS] = np.sort(signals, axis=0)[counts - 1].T
        if has_embeddings:  # an encoder understands words that training lacked, so every share of them ranks highest
            familiarity.knots[_KNOWN_SHARE] = 0
        familiarity.knots[_N_SIGNALS] = np.sort(_combined(signals, familiarity.knots, familiarity.terms))[counts - 1]
        return familiarity

    @property
    def stored(self) -> tuple[Any, ...]:
        """What `familiarity_of_rows` takes. Numba reads plain tuples twice as soon as named ones."""
        return *map(tuple, self.resemblance), self.knots, self.ranks, self.terms

    def of(self, rows: Rows, n_unknown: Indices, nearest: Nearest) -> Floats:
        """Each document's familiarity, from 0 to 1. It is 0 for one with no known word."""
        return familiarity_of_rows(*rows, n_unknown, *nearest, self.stored)

    def of_signals(self, signals: Floats) -> Floats:
        return _familiarity(signals, self.knots, self.ranks, self.terms)

    def store(self, contents: Contents) -> None:
        self.resemblance.profiles.store(contents)
        self.resemblance.prototypes.store(contents)
        contents.arrays["familiarity.knots"] = self.knots
        contents.arrays["familiarity.ranks"] = self.ranks

    @classmethod
    def restore(cls, contents: Contents, featurizer: Featurizer, n_topics: int) -> "Familiarity":
        resemblance = Resemblance(
            WordProfiles.restore(contents, featurizer.is_word, n_topics),
            Prototypes.restore(contents, len(featurizer.coordinates), n_topics),
        )
        knots = contents.array("familiarity.knots", np.float32, _N_SIGNALS + 1, _N_KNOTS)
        ranks = contents.array("familiarity.ranks", np.float32, _N_KNOTS + 1)
        require(((ranks > 0) & (ranks <= 1)).all(), "familiarity.ranks is out of range")
        return cls(resemblance, knots, ranks, _terms(ranks))


def _terms(ranks: Floats) -> Floats:
    terms: Floats = _SIGNAL_WEIGHTS[:, None] * np.log(ranks)
    terms[_KNOWN_SHARE] += _FEW_KNOWN_WEIGHT * np.log(np.minimum(ranks / _FEW_KNOWN, 1))
    return terms


@in_place
def lower_probabilities(starts: Integers, probabilities: Floats, familiarity: Floats) -> None:
    """Hold each unfamiliar document's probabilities, `probabilities[starts[i]:starts[i + 1]]`, under a ceiling.

    Those that are under it already stay as they are, since they are calibrated, and all keep their order.
    """
    for document in range(len(familiarity)):
        if familiarity[document] < UNFAMILIAR:
            ceiling = _CEILING * np.sqrt(min(familiarity[document] / FOREIGN, 1.0))
            for tag in range(starts[document], starts[document + 1]):
                probabilities[tag] = min(probabilities[tag], ceiling * (0.9 + 0.1 * probabilities[tag]))


@kernel
def lower_and_flag(starts: Integers, probabilities: Floats, familiarity: Floats, least: float) -> Flags:
    """`lower_probabilities`, and which documents need review.

    Those do that are unfamiliar, have no tag that is more likely than not, or have one below `least`.
    """
    lower_probabilities(starts, probabilities, familiarity)
    flags = np.empty(len(familiarity), np.bool_)
    for document in range(len(flags)):
        first = starts[document]
        end = starts[document + 1]
        is_unsure = first == end or probabilities[first] < 0.5 or probabilities[end - 1] < least
        flags[document] = is_unsure or familiarity[document] < UNFAMILIAR
    return flags


@kernel
def familiarity_of_rows(
    starts: Integers, columns: Indices, values: Floats, n_unknown: Indices, topics: Indices, scores: Floats, stored: Any
) -> Floats:
    """`Familiarity.of`, from the arrays of its arguments."""
    profiles, prototypes, knots, ranks, terms = stored
    signals = _signals(starts, columns, values, n_unknown, topics, scores, profiles, prototypes)
    return _familiarity(signals, knots, ranks, terms)


@kernel
def _signals(
    starts: Integers,
    columns: Indices,
    values: Floats,
    n_unknown: Indices,
    topics: Indices,
    scores: Floats,
    profiles: Any,
    prototypes: Any,
) -> Floats:
    rows = Rows(starts, columns, values)
    signals = np.empty((len(topics), _N_SIGNALS), np.float32)
    words = np.empty(len(columns) + 1, np.uint32)
    _fill_signals(
        rows, words, n_unknown, Nearest(topics, scores), WordProfiles(*profiles), Prototypes(*prototypes), signals
    )
    return signals


@in_place
def _fill_signals(
    rows: Rows,
    words: Indices,
    n_unknown: Indices,
    nearest: Nearest,
    profiles: WordProfiles,
    prototypes: Prototypes,
    signals: Floats,
) -> None:
    for row in range(len(signals)):
        topic = nearest.topics[row]
        log_lift, known_share = typicality(profiles, rows, row, n_unknown[row], topic, words)
        signals[row, _SCORE] = nearest.scores[row] if rows.starts[row] < rows.starts[row + 1] else -np.inf
        signals[row, _LIFT] = log_lift
        signals[row, _KNOWN_SHARE] = known_share
        signals[row, _NEARNESS] = nearness(prototypes, rows, row, topic)


@kernel
def _combined(signals: Floats, knots: Floats, terms: Floats) -> Floats:
    totals = np.zeros(len(signals), np.float32)
    for document in range(len(signals)):
        for signal in range(_N_SIGNALS):
            totals[document] += terms[signal, _reached(knots, signal, signals[document, signal])]
    return totals


@kernel
def _familiarity(signals: Floats, knots: Floats, ranks: Floats, terms: Floats) -> Floats:
    familiarity = _combined(signals, knots, terms)
    for document in range(len(signals)):
        rank = ranks[_reached(knots, _N_SIGNALS, familiarity[document])]
        if signals[document, _KNOWN_SHARE] == 0:  # any score then rests on words such as "the"
            rank = smaller(rank, ranks[_reached(knots, _KNOWN_SHARE, np.float32(0))])
        familiarity[document] = rank if signals[document, _SCORE] > -np.inf else 0
    return familiarity


@inlined
def _reached(knots: Floats, row: int, value: np.float32) -> int:
    """Counting them all is one short vector loop, and quicker than a search."""
    count = np.int32(0)
    for knot in range(_N_KNOTS):
        count = np.int32(count + np.int32(knots[row, knot] <= value))
    return int(count)
