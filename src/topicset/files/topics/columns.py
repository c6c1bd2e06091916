"""Find which columns hold a table's topics."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

import pyarrow as pa

from topicset.errors import InputError
from topicset.files.cells import strings_of
from topicset.files.columns import SAMPLE, called, free_columns, named_columns, quoted
from topicset.files.headers import extra_header_rows, header_of
from topicset.files.names import OTHER_TOPICS, TOPICS, key_of, last_word, words_of
from topicset.files.numbers import numeric_columns
from topicset.files.topics import marks
from topicset.files.topics.verdicts import verdict_column

_PLURALS = {"topics", "tags", "labels", "categories", "classes", "subjects", "intents"}
_FORMS = {"uri", "uris", "ids", "name", "names", "list"}  # as in "subject_uris"


def named_topic_columns(table: pa.Table, wanted: Sequence[str]) -> list[str]:
    """The columns that a user named with --topics, each with the others under the same header."""
    return _with_continuations(table, named_columns(table, wanted, "--topics")) if wanted else []


def columns_like(table: pa.Table, earlier: Sequence[str], taken: Collection[str]) -> list[str]:
    """The columns that hold topics as an earlier file's do, if any. Others, such as "category", then mean nothing."""
    free = free_columns(table, taken)
    same = called(free, set(map(key_of, earlier)))
    if len(same) > 1 and _are_marks(table, same) and (marked := _mark_columns(table, free, has_text=True)):
        return marked
    if len(earlier) > 1 and "topics" in free:  # where a review puts the topics of a file that had none
        return ["topics"]
    families = (family for family in _families(free).values() if not set(same).isdisjoint(family))
    names = list(dict.fromkeys(chain(same, *families)))
    return _with_continuations(table, names) if names and not (earlier[1:] and _are_marks(table, names)) else []


def topic_columns(table: pa.Table, taken: Collection[str], *, has_text: bool = True) -> list[str]:
    """One column of topics; or several with one name, such as "tag 1" and "tag 2"; or a 0/1 column for each topic."""
    free = free_columns(table, taken)
    families = _families(free)
    choices = [family for stem, family in families.items() if " ".join(stem) in TOPICS]
    if not choices:
        loosely = [family for stem, family in families.items() if stem[-1] in TOPICS and "predicted" not in stem]
        plural = [family for family in loosely if last_word(family[0]) in _PLURALS and not _are_marks(table, family)]
        choices = _filled(table, plural)
        marked = [] if choices else _mark_columns(table, free, has_text=has_text)
        if has_text and not choices and (len(marked) > 1 or (marked and not loosely)):
            marks.check_marks(table, free_columns(table, [*taken, *marked]))
        if len(marked) > 1:
            return marked
        choices = choices or loosely
    if len(choices) > 1:
        choices = _filled(table, choices) or choices
    if len(choices) > 1:
        raise InputError(
            f"the topics could be in {quoted([names[0] for names in choices], ' or ')}. Choose with --topics."
        )
    if choices:
        return _with_continuations(table, choices[0])
    return _otherwise_named(table, free) if has_text else []


def _families(names: Sequence[str]) -> dict[tuple[str, ...], list[str]]:
    """The columns by their names' words, without a last number: "Labels", "Labels.1" and "Labels 2" are one family."""
    families = defaultdict(list)
    for name in names:
        words = words_of(name)
        families[words[:-1] if words and words[-1].isdecimal() else words].append(name)
    return {
        stem: family
        for stem, family in families.items()
        if stem and (len(family) > 1 or not last_word(family[0]).isdecimal())
    }


def _filled(table: pa.Table, families: list[list[str]]) -> list[list[str]]:
    return [family for family in families if len(marks.mark_columns(table, family, [""])) < len(family)]


def _are_marks(table: pa.Table, names: list[str]) -> bool:
    return len(marks.mark_columns(table, names)) == len(names)


def _mark_columns(table: pa.Table, free: list[str], *, has_text: bool) -> list[str]:
    """The filled columns of yes and no. In a table of numbers, one with -1 is a feature."""
    allowed = marks.MARKS if has_text else marks.YES + marks.NO + marks.EMPTY
    names = marks.mark_columns(table, free, allowed)
    empty = set(marks.mark_columns(table, names, marks.EMPTY))
    return [name for name in names if name not in empty]


def _otherwise_named(table: pa.Table, free: list[str]) -> list[str]:
    """The one column with a name such as "cats" or "subject_uris", or with "Tags" as its second header; or none."""
    second_header = {name: str(cells[0]) for name, cells in extra_header_rows(table).items()}
    listed = [name for name in called(free, _FORMS, loosely=True) if {*TOPICS, "subject"} & set(words_of(name)[-2:-1])]
    listed = [name for name in listed if words_of(name)[-2:] != ("subject", "name")]
    others = called(free, OTHER_TOPICS, loosely=True)
    counts = [name for name in numeric_columns(table, others) if last_word(name) != "codes"]
    listed = listed or [name for name in free if last_word(second_header.get(name, "")) in TOPICS]
    names = listed or [name for name in others if name not in counts and not _are_marks(table, [name])]
    if len(names) > 1 and verdict_column(table, names):
        names = called(names, {"accept"})
    return names if len(names) == 1 else []


def _with_continuations(table: pa.Table, names: list[str]) -> list[str]:
    """Add the columns that repeat a header of these, and those without a header that go on with their topics."""
    header = dict(zip(table.column_names, header_of(table), strict=True))
    repeated = {cell for cell, count in Counter(header.values()).items() if count > 1 and cell.strip()}
    repeated &= {header[name] for name in names}
    chosen = dict.fromkeys(names)
    options = extra_header_rows(table)
    seen: set[str] | None = None  # the cells of the chosen columns just to the left
    for name, cell in header.items():
        if cell in repeated:
            chosen[name] = None
        if name in chosen and len(names) < 100:
            seen = _distinct_cells(table[name])
        elif seen is not None and not cell.strip() and _goes_on(_distinct_cells(table[name]), seen, options.get(name)):
            chosen[name] = None
            seen |= _distinct_cells(table[name])
        else:
            seen = None
    return list(chosen)


def _goes_on(cells: set[str], seen: set[str], second_header: list[object] | None) -> bool:
    """Whether an unnamed column goes on with the topics to its left, or holds just one option of a survey."""
    is_option = second_header is not None and cells <= set(second_header)
    return is_option or 2 * len(cells & seen) >= len(cells) > 0


def _distinct_cells(column: pa.ChunkedArray) -> set[str]:
    return set(strings_of(column[:SAMPLE]).to_pylist()) - {""}
