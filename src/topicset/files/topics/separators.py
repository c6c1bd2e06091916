"""Split cells of plain text into topics, by the signs that all the cells together show to separate them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from topicset.files.topics.joins import find_joins, split
from topicset.files.topics.marks import Names
from topicset.files.topics.spellings import topic_key

USUAL = ("\n", "|", ";", ",")  # the least likely inside a topic's name comes first
SIGN_NAMES = {"space": " ", "tab": "\t"}

# A whole cell, and one topic in it, where each topic is marked instead of being parted from the next.
_MARKED = {
    "<>": (re.compile(r"(?:<[^<>]++>[\s,;|]*+)++"), re.compile(r"<([^<>]+)>")),
    "()": (re.compile(r"(?:\([^()]*+\)[\s,;|]*+)++"), re.compile(r"(?<=[(,])\s*+([^(),]+)")),
    "__label__": (re.compile(r"__label__\S.*", re.DOTALL), re.compile(r"(?:^|(?<=[\s,;|]))(?:__label__)?([^\s,;|]+)")),
    "#": (re.compile(r"(?:#[^\s#,;|]++[\s,;|]*+)++"), re.compile(r"#([^\s#,;|]+)")),
}
_WHOLE_NUMBERS = re.compile(r"(?:(?:-?[1-9]\d*+|0)(?: ++|$))++")


def split_cells(uses: Counter[str], separator: str | None, known: Collection[str]) -> tuple[list[Names], list[str]]:
    """The topics of each cell that `uses` counts, and the separators that were used.

    `known` holds the keys of topics seen elsewhere.
    """
    cells: Sequence[str] = list(uses)
    if separator == "none":
        return [(cell,) for cell in cells], []
    if marked := _by_markers(cells, separator):
        return marked
    if separator is not None:
        separators = [SIGN_NAMES.get(separator, separator)] if separator else []
    else:
        cells = cells if any(key.endswith(".") for key in known) else _without_full_stops(cells)
        separators = _find_separators(Counter(dict(zip(cells, uses.values(), strict=True))), known)
    return [split(cell, separators) for cell in cells], separators


def _by_markers(cells: Sequence[str], separator: str | None) -> tuple[list[Names], list[str]] | None:
    """The topics of cells such as `<a><b>`, if most cells are like that. One `#a` to a cell is just a name."""
    for marker, (whole_cell, one_topic) in _MARKED.items():
        fits = [cell.startswith(marker[0]) and whole_cell.fullmatch(cell) is not None for cell in cells]
        if 3 * sum(fits) > 2 * len(cells) and (marker != "#" or any(cell.count("#") > 1 for cell in cells)):
            others = USUAL if separator is None else [SIGN_NAMES.get(separator, separator)]
            pairs = zip(cells, fits, strict=True)
            return [tuple(one_topic.findall(cell)) if fit else split(cell, others) for cell, fit in pairs], [marker]
    return None


def _without_full_stops(cells: Sequence[str]) -> Sequence[str]:
    """Cells that are written as sentences, "a, b." and "b, a.", lose their full stops. "U.S." keeps its own."""
    stopped = [cell for cell in cells if cell.endswith(".")]
    if 3 * len(stopped) <= 2 * len(cells) or not any(sign in cell for cell in stopped for sign in USUAL):
        return cells
    if any(re.search(r"\w\w\.\s*[,;|]", cell) for cell in stopped):  # names that end in one, wherever they stand
        return cells
    return [re.sub(r"(?<=\w\w)\.$", "", cell) for cell in cells]


def _find_separators(uses: Counter[str], known: Collection[str]) -> list[str]:
    """The rarest usual sign that occurs separates. Any other must show that it joins topics seen elsewhere."""
    if all(map(_WHOLE_NUMBERS.fullmatch, uses)):
        return [" "] if any(" " in cell for cell in uses) else []
    n_cells_with = {sign: sum(sign in cell for cell in uses) for sign in USUAL}
    present = [sign for sign in USUAL if n_cells_with[sign]]
    is_plain = 2 * max(n_cells_with.values()) > len(uses)
    separators = ([] if is_plain else _unusual_separator(uses, known)) or present[:1]
    for sign in present:
        if sign not in separators and _yields_topics(sign, _pieces(uses, separators), known):
            separators.append(sign)
    if separators and separators[0] in USUAL:  # some rows may be written one way, and some another
        separators += _unusual_separator(_pieces(uses, separators), known, at_least=max(len(uses) // 10, 1))
    return separators


def _unusual_separator(uses: Counter[str], known: Collection[str], at_least: int = 0) -> list[str]:
    certain = (joins for joins in find_joins(uses, known) if joins.is_certain and len(joins.joined) >= at_least)
    return [joins.sign for joins in certain if joins.sign not in USUAL][:1]


def _pieces(uses: Counter[str], separators: Sequence[str]) -> Counter[str]:
    pieces = Counter[str]()
    for cell, count in uses.items():
        for piece in split(cell, separators):
            pieces[piece] += count
    return pieces


def _yields_topics(sign: str, pieces: Collection[str], known: Collection[str]) -> bool:
    """Whether splitting at a sign mostly gives topics that occur elsewhere."""
    keys = {*known, *map(topic_key, pieces)}
    parts = [topic_key(part) for piece in pieces if sign in piece for part in split(piece, [sign])]
    return 2 * sum(part in keys for part in parts) > len(parts)
