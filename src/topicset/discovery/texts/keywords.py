"""Find the words that set a group of texts apart."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from topicset.core.rows import Doubles, Integers
from topicset.features.text.vocabulary import Vocabulary
from topicset.tagging.explanation import word_spans

KEYWORDS = 8
MEMBERS_READ = 40
CHARACTERS_READ = 20_000
_LONGEST_KEYWORD = 30
_KATAKANA = re.compile("[ァ-ヺー]{2}")
_CONTRACTED_NOT = re.compile(r"['’]t\b")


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
        text = whole_text[:CHARACTERS_READ]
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
    """A run of katakana is one word, though only part of it may have stood out. So is "doesn't"."""
    while start and _KATAKANA.fullmatch(text, start - 1, start + 1):
        start -= 1
    while end < len(text) and _KATAKANA.fullmatch(text, end - 1, end + 1):
        end += 1
    contraction = _CONTRACTED_NOT.match(text, end)
    return text[start : contraction.end() if contraction else end]
