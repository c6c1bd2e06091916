"""The last line of defence: notice topics that look misread, from cells of a shape that nobody foresaw."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence

from topicset.files.topics.joins import Joins, find_joins
from topicset.files.topics.marks import NO, YES
from topicset.files.topics.separators import SIGN_NAMES

_FRAGMENT = re.compile(r"""^[\[{(]+\s*["'\[{]|["'\]}]\s*[\]}]+$|["']\s*:\s*(?:["'\[{\d]|true|false|null)|^[\[\]{}]+$""")
_FRACTION = re.compile(r"[01]?\.\d+(e-\d+)?")
_KEEP_THEM = "If they are right as they are, say how topics are parted with --separator: a sign, or none."


def doubt_about(sets: Collection[Sequence[str]], uses: Counter[str], known: Collection[str]) -> str | None:
    """Why the topics look misread, and the flag that settles it; or None if they look right.

    `sets` are the distinct cells as they were read, and `uses` counts the rows of each topic in them.
    """
    names = [name for name in uses if name not in known]
    if fragments := _fragments(names, len(uses)):
        advice = 'Write each cell as names parted by ";", or as a JSON list.'
        return f"its topics look like fragments of JSON, such as {_examples(fragments)}. {advice} {_KEEP_THEM}"
    if _are_scores(sets, names):
        advice = "Give names, or equally long lists of 0 and 1."
        return f"its topics look like marks or scores, such as {_examples(names)}, and not names. {advice} {_KEEP_THEM}"
    are_parted = 5 * sum(len(topics) > 1 for topics in sets) > len(sets)
    for joins in find_joins(uses):
        is_common = not are_parted or 3 * len(joins.joined) >= joins.n_names
        if is_common and joins.is_likely and (joined := _new_examples(joins, names)):
            flag = {sign: name for name, sign in SIGN_NAMES.items()}.get(joins.sign) or shlex.quote(joins.sign)
            return (
                f"its topics look like other topics joined together, such as {_examples(joined)}. "
                f"Split them with --separator {flag}, or keep each cell whole with --separator none."
            )
    return None


def _fragments(names: Sequence[str], n_topics: int) -> list[str]:
    """Names with the punctuation of JSON; or, where a list was cut up, a bracket at one end alone."""
    if fragments := list(filter(_FRAGMENT.search, names)):
        return fragments
    for opening, closing in "[]", "{}", "()", "<>", '""', "''":
        starts = [name for name in names if name.startswith(opening) and closing not in name[1:]]
        ends = [name for name in names if name.endswith(closing) and opening not in name[:-1]]
        if starts and ends and 10 * (len(starts) + len(ends)) > n_topics:
            return [starts[0], ends[0]]
    return []


def _are_scores(sets: Collection[Sequence[str]], names: Sequence[str]) -> bool:
    if not names or max(map(len, sets)) < 2:
        return False
    are_marks = all(name in YES or name in NO for name in names)
    repeats = any(len(set(topics)) < len(topics) for topics in sets)
    are_fractions = len(set(map(len, sets))) == 1 and 2 * sum(bool(_FRACTION.fullmatch(n)) for n in names) > len(names)
    return (are_marks and repeats) or are_fractions


def _new_examples(joins: Joins, names: Sequence[str]) -> list[str]:
    new = set(names)
    return [name for name in joins.joined if name in new] or [name for name in names if joins.sign in name]


def _examples(names: Sequence[str]) -> str:
    return " and ".join(f"{name!r:.50}" for name in names[:2])
