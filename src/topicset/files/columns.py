"""Find a table's columns by name, and the one that holds its ids."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import pyarrow as pa

from topicset.core.wording import abridged
from topicset.errors import InputError
from topicset.files.names import TOPICS, is_added, key_of, last_word, words_of

SAMPLE = 1000  # rows that tell what a column holds
_NAMES_SHOWN = 20


class ColumnIndex:
    """Looks up columns by name, whatever its case and spacing."""

    def __init__(self, table: pa.Table) -> None:
        self._names = dict.fromkeys(table.column_names)
        self._by_key = defaultdict[str, list[str]](list)

    def matching(self, name: str) -> list[str]:
        """The column with just this name, or else all that are named like it."""
        if name in self._names:
            return [name]
        if not self._by_key:
            for column in self._names:
                self._by_key[key_of(column)].append(column)
        return self._by_key.get(key_of(name), [])


def named_columns(table: pa.Table, wanted: Sequence[str], flag: str) -> list[str]:
    """The columns that a user named with `flag`. One name may list several, with commas between them."""
    index = ColumnIndex(table)
    found = []
    for name in wanted:
        matches = index.matching(name)
        if not matches and "," in name and all(map(index.matching, name.split(","))):
            found += named_columns(table, name.split(","), flag)
        elif len(matches) == 1:
            found += matches
        else:
            raise InputError(f"it has no column {name!r} for {flag}. {listing(table.column_names)}")
    return list(dict.fromkeys(found))


def free_columns(table: pa.Table, taken: Collection[str]) -> list[str]:
    """The columns that have no role yet, and that topicset did not add."""
    taken = set(taken)
    return [name for name in table.column_names if name not in taken and not is_added(name)]


def called(names: Sequence[str], vocabulary: Collection[str], *, loosely: bool = False) -> list[str]:
    """The names that are in the vocabulary. Loosely, "Ticket text" is called text."""
    if loosely:
        return [name for name in names if last_word(name) in vocabulary and "predicted" not in words_of(name)]
    return [name for name in names if key_of(name) in vocabulary]


def likely_topics(table: pa.Table) -> list[str]:
    """The columns named like topics. They are neither text nor features, even when topics are not wanted."""
    return called(table.column_names, TOPICS, loosely=True)


def unsearched_columns(table: pa.Table) -> dict[str, str]:
    """The columns that a search for groups leaves out for their names, each with the reason.

    Of the `likely_topics`, those such as "category" and "cabin class" describe a row, and are searched.
    """
    labels = [
        name for name in likely_topics(table) if key_of(name) == "class" or last_word(name) not in ("category", "class")
    ]
    return left_out_by_name(table, labels)


def left_out_by_name(table: pa.Table, labels: Sequence[str]) -> dict[str, str]:
    """The `labels` and the columns that topicset adds, each with the reason why it is no feature."""
    added = filter(is_added, table.column_names)
    return dict.fromkeys(labels, "named like topics") | dict.fromkeys(added, "named like a column that topicset adds")


def ignored_columns(table: pa.Table, wanted: Sequence[str]) -> list[str]:
    """The columns that a user named with --ignore, of which a table may lack some."""
    index = ColumnIndex(table)
    names = [part for name in wanted for part in ([name] if index.matching(name) else name.split(","))]
    return [column for name in names for column in index.matching(name)]


def id_column(table: pa.Table, given: str | None) -> str | None:
    """The column of the documents' ids, if there is one."""
    if given is not None:
        return named_columns(table, [given], "--id")[0]
    names = table.column_names
    return next(iter(called(names, {"id"}) or called(names, {"id", "uuid", "identifier"}, loosely=True)), None)


def listing(names: Sequence[str]) -> str:
    """A sentence that lists a table's columns."""
    return f"Its columns are {quoted(names)}."


def quoted(names: Sequence[str], between: str = ", ") -> str:
    """The first of the names, in quotes, and a count of the others."""
    return abridged((f"{name!r:.50}" for name in names), _NAMES_SHOWN, between)
