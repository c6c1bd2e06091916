"""Say what sets a group apart, in terms that a person can act on."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.features.text.vocabulary import Vocabulary
from topicset.tagging.explanation import word_spans

KEYWORDS = 8
_COLUMNS = 5
MEMBERS_READ = 40
_CHARACTERS_READ = 20_000
_LONGEST_KEYWORD = 30
_KATAKANA = re.compile("[ァ-ヺー]{2}")
_NOTABLE = 0.5  # standard deviations
_TIGHT = 0.4  # of the others' spread


class Difference(NamedTuple):
    """How a group differs from the other rows in one column of a table. Its `str` says so in words.

    Attributes:
        column: the column's name.
        inside: the members' median.
        outside: the median of the other rows, or of the reference if there is one.
        shift: `inside` less `outside`, in standard deviations of those other rows.
        spread: the members' standard deviation over theirs. Well below 1, the members are tightly bunched.
    """

    column: str
    inside: float
    outside: float
    shift: float
    spread: float

    def __str__(self) -> str:
        if abs(self.shift) < _NOTABLE and self.spread < _TIGHT:
            return f"{self.column} keeps close to {self.inside:.4g} ({self.spread:.0%} of the usual spread)"
        direction = "higher" if self.shift > 0 else "lower"
        return f"{self.column} is {direction} ({self.inside:.4g} against {self.outside:.4g}, {self.shift:+.1f} SD)"


def word_gains(inside: Integers, n_members: int, overall: Integers, n_rows: int) -> Doubles:
    """The share of members that have each word, times its squared log lift, so that "the" gains little.

    `inside` and `overall` count the members, and the rows, that have each.
    """
    share_inside = (inside + 1e-9) / n_members
    share_outside = (overall - inside + 0.5) / (n_rows - n_members + 1)
    lifts = share_inside / share_outside
    return inside / n_members * np.log(lifts).clip(0) ** 2 * (inside > 1)


def keywords(texts: Sequence[str], gains: Doubles, vocabulary: Vocabulary) -> list[str]:
    """The words with the most gain, cut from the members' texts so that scripts without spaces give whole phrases."""
    weights = Counter[str]()
    spellings = dict[str, Counter[str]]()
    for whole_text in texts[:MEMBERS_READ]:
        text = whole_text[:_CHARACTERS_READ]
        found = vocabulary.locate(text)
        features, occurrences = np.unique(found.features, return_counts=True)
        feature_gains = (gains[features] * occurrences).astype(np.float32)
        spans = word_spans(features.astype(np.uint32), feature_gains, found)
        weight_of_word = {
            _whole_word(text, start, end): weight for start, end, weight in spans if end - start <= _LONGEST_KEYWORD
        }
        for word, weight in weight_of_word.items():
            spellings.setdefault(word.casefold(), Counter())[word] += 1
            weights[word.casefold()] += round(1000 * weight)
    repeated = [key for key, _ in weights.most_common() if spellings[key].total() > 1] or list(weights)
    words = [key for key in repeated if len(key) > 1 or not key.isascii()] or repeated  # not the s of "Rubik's"
    return [spellings[key].most_common(1)[0][0] for key in words[:KEYWORDS]]


def _whole_word(text: str, start: int, end: int) -> str:
    """A run of katakana is one word, though only part of it may have stood out."""
    while start and _KATAKANA.fullmatch(text, start - 1, start + 1):
        start -= 1
    while end < len(text) and _KATAKANA.fullmatch(text, end - 1, end + 1):
        end += 1
    return text[start:end]


def differences(members: Doubles, others: Doubles, names: Sequence[str]) -> list[Difference]:
    """The columns in which the members differ most, in level or in being tightly bunched."""
    inside = np.median(members, axis=0)
    outside = np.median(others, axis=0)
    range_outside = np.ptp(others, axis=0)
    scales = np.where(range_outside > 0, others.std(axis=0), np.vstack([members, others]).std(axis=0))
    range_with_members = np.ptp(np.vstack([members, others[:1]]), axis=0)
    varied = np.flatnonzero(range_with_members + range_outside > 0)
    shifts = (inside - outside)[varied] / scales[varied]
    spreads = members.std(axis=0)[varied] / scales[varied]
    strengths = np.maximum(np.abs(shifts), _NOTABLE * (1 - spreads) / (1 - _TIGHT))
    n_notable = int((strengths >= _NOTABLE).sum())
    n_shown = min(max(n_notable, 1), _COLUMNS)
    strongest = np.argsort(-strengths, kind="stable")[:n_shown]
    return [
        Difference(names[column], float(inside[column]), float(outside[column]), float(shift), float(spread))
        for column, shift, spread in zip(varied[strongest], shifts[strongest], spreads[strongest], strict=True)
    ]
