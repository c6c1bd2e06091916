"""Give each topic a short name in its own texts' words."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from topicset.discovery.texts.keywords import CHARACTERS_READ

PHRASE_SHARE = 0.15  # of the typical texts must have a phrase for it to be the name
ALONE_RATIO = 2.5  # a keyword that this many times more texts have than any other is a name by itself
_LONGEST_PHRASE = 3  # keywords
_STEM_LENGTH = 4
_WORD = re.compile(r"[^ &-]+")
_GAP = re.compile(r"[ -]?|(?: [^\W\d_]{1,3}){1,2} ")  # between the keywords of a phrase: "activate my card"


def name_of(keywords: Sequence[str], texts: Sequence[str], taken: Collection[str]) -> str:
    """The best name that is unlike those `taken`, given a topic's keywords, best first, and its typical texts."""
    taken_keys = set(map(_key, taken))
    return next(name for name in _names(keywords, texts) if _key(name) not in taken_keys)


def _key(name: str) -> tuple[str, ...]:
    """The same for names that a reader would confuse, such as "Top-up" and "top ups"."""
    return tuple(sorted(word.removesuffix("s") for word in _WORD.findall(name.casefold())))


def _are_forms(word: str, other: str) -> bool:
    """Whether two words begin alike, as "egg" and "eggs" do."""
    length = min(len(word), len(other), _STEM_LENGTH)
    return word[:length].casefold() == other[:length].casefold()


def _names(keywords: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
    """Ever longer names, without end."""
    keywords = [keyword for keyword in keywords if len(keyword) > 1] or keywords  # one kanji is often half a word
    keywords = sorted(keywords, key=str.isdigit)  # a bare number names nothing, though it may end a phrase
    name = "Other"
    if keywords:
        found = [_occurrences(keywords, text[:CHARACTERS_READ]) for text in texts]
        name = _common_phrase(found) or _leading_keywords(keywords, found)
    yield name
    for keyword in keywords:
        if not any(_are_forms(keyword, word) for word in _WORD.findall(name)):
            yield f"{name} & {keyword}"
    yield from (f"{name} {number}" for number in count(2))


def _occurrences(keywords: Sequence[str], text: str) -> list[re.Match[str]]:
    """Where the keywords are. A match's `lastindex` is its keyword's rank, from 1."""
    latin_to_arabic = "[0-9a-z\u00c0-\u06ff]"  # in scripts without spaces, a keyword may touch other letters
    choices = "|".join(f"({re.escape(keyword)})" for keyword in keywords)
    return list(re.finditer(f"(?<!{latin_to_arabic})(?:{choices})(?!{latin_to_arabic})", text, re.IGNORECASE))


def _common_phrase(found: Sequence[Sequence[re.Match[str]]]) -> str | None:
    """The run of keywords, with the best among them, that most texts have. Better keywords count for more."""
    spellings = dict[tuple[int, ...], Counter[str]]()
    for matches in found:
        for ranks, phrase in dict(_phrases(matches)).items():
            spellings.setdefault(ranks, Counter())[phrase] += 1
    fewest = max(PHRASE_SHARE * len(found), 2)
    scores = {
        ranks: uses.total() * sum(1 / (rank + 1) for rank in ranks)
        for ranks, uses in spellings.items()
        if uses.total() >= fewest and 1 in ranks
    }
    return spellings[max(scores, key=scores.__getitem__)].most_common(1)[0][0] if scores else None


def _phrases(matches: Sequence[re.Match[str]]) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each run of different keywords in a text, as their ranks and as it is written."""
    for start, first in enumerate(matches):
        ranks = [first.lastindex or 0]
        end = first.end()
        for match in matches[start + 1 : start + _LONGEST_PHRASE]:
            if match.lastindex in ranks or not _GAP.fullmatch(first.string, end, match.start()):
                break
            ranks.append(match.lastindex or 0)
            end = match.end()
            yield tuple(ranks), first.string[first.start() : end]


def _leading_keywords(keywords: Sequence[str], found: Sequence[Sequence[re.Match[str]]]) -> str:
    """The best keyword, and with it the next that is no mere form of it, unless that is much rarer."""
    n_texts = Counter(rank for matches in found for rank in {match.lastindex for match in matches})
    best = keywords[0]
    for rank, keyword in enumerate(keywords[1:], 2):
        if not _are_forms(keyword, best):
            return best if n_texts[1] >= ALONE_RATIO * n_texts[rank] else f"{best} & {keyword}"
    return best
