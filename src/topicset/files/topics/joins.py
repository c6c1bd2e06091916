"""Weigh the evidence that a sign inside topics' names really joins several topics.

Joined topics differ from names of several words, and from paths in a hierarchy, in two ways: their later parts are
topics by themselves too, and most of the combinations are rare.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from topicset.files.topics.marks import Names
from topicset.files.topics.spellings import topic_key

_SIGN = re.compile(r"(?<=\w)(?: and |[^\w()]+|_+)(?=\w)")
_WITHIN_NAMES = re.compile(r"[-_.:>'’–]")  # these join words, or the levels of a hierarchy
_RARE_IN_NAMES = ("#", "\t", "，", "；")
_BETWEEN_COMMAS = re.compile(r"(?:\([^()]*+\)|[^,])++")
_SEPARATING_HASH = re.compile(r"#(?!#|$)(?<!\S#(?=\s))")
_CUT = "\ud800"  # half of a character, which no cell can hold
_MOST_SIGNS = 8
_MOST_NAMES = 5000  # that are enough to judge by


class Joins(NamedTuple):
    """What a sample of names shows of one sign."""

    sign: str
    n_names: int
    parts: dict[str, Names]  # of each name that has the sign
    joined: list[str]  # those of them whose every part is a topic by itself
    share_rare: float  # of the names with the sign, those that one row alone has
    share_reused: float  # of the names without it, those that are also a later part of another
    vocabulary: float  # how many topics there would be after splitting, for each that there is now

    @property
    def is_certain(self) -> bool:
        """Whether to split without asking."""
        if _WITHIN_NAMES.search(self.sign):
            return False
        most_parts = max(map(len, self.parts.values()))
        if self.sign in _RARE_IN_NAMES and self.share_rare > 0.3 and self._parts_are_names():
            return most_parts > 2 or len(self.parts) < self.n_names
        shrinks = self.share_reused >= 0.5 and self.vocabulary < 0.7
        if shrinks and len(self.parts) >= 10 and most_parts > 2 and self.share_rare > 0.3:
            return True
        if self.sign == " " and len(self.joined) < 10:  # "sales support" is made of other names too
            return len(self.joined) == len(self.parts) >= (3 if most_parts > 2 else 6)
        return len(self.joined) >= 2 and 2 * len(self.joined) > len(self.parts)

    @property
    def is_likely(self) -> bool:
        """Whether to stop and ask."""
        n_joined = len(self.joined)
        n_with_sign = len(self.parts)
        if 2 * n_joined > n_with_sign and (5 if n_joined == 1 else 20) * n_joined >= self.n_names:
            return True
        if self.share_rare >= 0.9 and n_with_sign >= 200 and 2 * n_with_sign > self.n_names:  # a topic for each row
            return True
        n_reused = round(self.share_reused * (self.n_names - n_with_sign))
        return self.share_rare >= 0.5 and n_with_sign >= 5 and self.share_reused >= 0.2 and n_reused >= 2

    def _parts_are_names(self) -> bool:
        """Whether the parts could be topics, unlike those of "issue#12" or of a URI with a fragment."""
        return not any("://" in name or parts[-1].isdecimal() for name, parts in self.parts.items())


def find_joins(uses: Counter[str], known: Collection[str] = ()) -> list[Joins]:
    """The evidence for each of the commonest signs in the names, strongest first.

    `uses` counts the rows of each name, and `known` holds the keys of topics seen elsewhere.
    """
    sample = sorted(uses)[:: 1 + len(uses) // _MOST_NAMES]
    signs = Counter(sign for name in sample for sign in dict.fromkeys(map(_bare_sign, _SIGN.findall(name))))
    evidence = (_joins(sign, sample, uses, known) for sign, _ in signs.most_common(_MOST_SIGNS))
    return sorted(filter(None, evidence), key=lambda joins: -len(joins.joined))


def split(cell: str, separators: Sequence[str]) -> Names:
    """A cell's pieces between the separators. A comma in parentheses, and the # of C#, are part of a name."""
    for sign in separators:
        if sign == "," and "(" in cell:
            cell = _CUT.join(_BETWEEN_COMMAS.findall(cell))
        else:
            cell = _SEPARATING_HASH.sub(_CUT, cell) if sign == "#" else cell.replace(sign, _CUT)
    return tuple(filter(None, map(str.strip, cell.split(_CUT))))


def _joins(sign: str, sample: list[str], uses: Counter[str], known: Collection[str]) -> Joins | None:
    parts = {name: pieces for name in sample if sign in name and len(pieces := split(name, [sign])) > 1}
    if not parts:
        return None
    singles = {topic_key(name) for name in sample if name not in parts}
    keys = {name: list(map(topic_key, pieces)) for name, pieces in parts.items()}
    alone = {*singles, *known, *(topic_key(piece) for pieces in parts.values() for piece in pieces if piece in uses)}
    later = {key for pieces in keys.values() for key in pieces[1:]}
    return Joins(
        sign,
        len(sample),
        parts,
        joined=[name for name, pieces in keys.items() if alone.issuperset(pieces)],
        share_rare=sum(uses[name] == 1 for name in parts) / len(parts),
        share_reused=len(singles & later) / max(len(singles), 1),
        vocabulary=len(singles.union(*keys.values())) / len(sample),
    )


def _bare_sign(sign: str) -> str:
    return sign if sign == " and " else sign.strip(" ") or " "
