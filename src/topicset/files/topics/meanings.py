"""Settle which topics each cell stands for, from all of a table's cells together."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from topicset.core import limits
from topicset.core.topic_sets import collector_paused
from topicset.core.wording import abridged, counted
from topicset.errors import InputError
from topicset.files.topics import marks
from topicset.files.topics.cells import Cells, Filled, cells_of
from topicset.files.topics.doubts import doubt_about
from topicset.files.topics.lists import parse_cell
from topicset.files.topics.marks import Names
from topicset.files.topics.separators import split_cells
from topicset.files.topics.spellings import choose_spellings, topic_key
from topicset.files.topics.verdicts import Rejected


class Meanings(NamedTuple):
    """The topics that each distinct cell of a table stands for."""

    topics: dict[Filled, list[str]]  # a cell that is missing here says "not tagged yet"
    separators: list[str]
    respelled: dict[str, str]  # spellings that differ from their topic's only in case, spacing or a stray mark
    notices: list[str]
    doubt: str | None  # why the topics look misread, unless a separator was given

    @property
    def names(self) -> list[str]:
        """The topics, sorted."""
        return sorted(set(chain.from_iterable(self.topics.values())))


class ReadTopics(NamedTuple):
    """A table's topic cells, with what they mean."""

    cells: Cells
    meanings: Meanings
    empty_is_no_topic: bool = False

    @collector_paused()
    def sets(self) -> list[list[str] | None]:
        """Each row's topics, or None if it is not tagged yet."""
        return [None if topics is None else topics.copy() for topics in self.shared_sets()]

    @collector_paused()
    def shared_sets(self) -> list[list[str] | None]:
        """Each row's topics, or None if it is not tagged yet. Rows with the same cells share one list."""
        distinct: list[list[str] | None] = []
        topics_in = self.meanings.topics
        for row in self.cells.distinct:
            filled = [cell for cell in row if cell is not None]
            lists = [topics_in[cell] for cell in filled if cell in topics_in]
            is_tagged = lists or (self.empty_is_no_topic and not filled)
            distinct.append(list(dict.fromkeys(chain(*lists))) if is_tagged else None)
        return list(map(distinct.__getitem__, self.cells.positions.tolist()))


def read_topics(table: pa.Table, names: Sequence[str], separator: str | None, known: Collection[str]) -> ReadTopics:
    """The topic sets in the named columns."""
    cells = cells_of(table, names)
    return ReadTopics(cells, meanings_of(cells.uses(), separator, known))


@collector_paused()
def meanings_of(uses: Counter[Filled], separator: str | None, known: Collection[str] = ()) -> Meanings:
    """What the cells counted in `uses` mean. Topics in `known` keep that spelling, and are never split."""
    written, separators = _written_topics(uses, separator, set(map(topic_key, known)))
    notices = _rejections(uses)
    if uses.total() > 1 and marks.are_mark_lists(written.values()):
        written = _by_position(written)
        notices.append("Its topics are lists of 0 and 1, so each position is a topic, named by its number from 0.")

    spellings = _topic_uses(written, uses)
    if len(spellings) > limits.TOPICS:
        _check_count(len({name.strip().casefold() for name in spellings}))
    chosen = choose_spellings(spellings, known)
    _check_count(len({*known, *chosen.values()}))
    topics = {cell: [chosen[name] for name in names if name in chosen] for cell, names in written.items()}
    respelled = {spelling: topic for spelling, topic in chosen.items() if spelling != topic}
    doubt = None if separator is not None else doubt_about(topics.values(), _topic_uses(topics, uses), set(known))
    return Meanings(topics, separators, respelled, notices, doubt)


def _written_topics(
    uses: Counter[Filled], separator: str | None, known_keys: set[str]
) -> tuple[dict[Filled, Names], list[str]]:
    """Each cell's topics as they are spelled there, and the separators that were used."""
    parsed = {cell: _parsed(cell, separator, known_keys) for cell in uses}
    if separator is not None and all(isinstance(content, tuple) and len(content) < 2 for content in parsed.values()):
        parsed = {cell: content[0] if content else content for cell, content in parsed.items()}  # each in a list alone
    written = {cell: content for cell, content in parsed.items() if isinstance(content, tuple)}
    plain = {cell: content for cell, content in parsed.items() if isinstance(content, str)}
    if known_keys:
        written |= {cell: (text,) for cell, text in plain.items() if topic_key(text) in known_keys}
    unsplit = {cell: text for cell, text in plain.items() if cell not in written}
    seen = known_keys | set(map(topic_key, set(chain.from_iterable(written.values())))) if unsplit else known_keys
    text_uses = Counter[str]()
    for cell, text in unsplit.items():
        text_uses[text] += uses[cell]
    pieces, separators = split_cells(text_uses, separator, seen)
    pieces_of = dict(zip(text_uses, pieces, strict=True))
    written |= {cell: pieces_of[text] for cell, text in unsplit.items()}
    return {cell: written[cell] for cell in parsed if cell in written}, separators


def _parsed(cell: Filled, separator: str | None, known_keys: set[str]) -> Names | str | None:
    if isinstance(cell, Rejected):
        return ()
    if isinstance(cell, tuple) or (known_keys and not cell.startswith("[") and topic_key(cell) in known_keys):
        return cell
    return parse_cell(cell, strict=separator is None)


def _by_position(lists: dict[Filled, Names]) -> dict[Filled, Names]:
    positions = list(map(str, range(max(map(len, lists.values())))))
    marked = {cell: marks.from_marks(positions, row) if row else row for cell, row in lists.items()}
    return {cell: names for cell, names in marked.items() if names is not None}


def _topic_uses(topics: Mapping[Filled, Sequence[str]], cell_uses: Counter[Filled]) -> Counter[str]:
    uses = Counter[str]()
    for cell, names in topics.items():
        for name in names:
            uses[name] += cell_uses[cell]
    return uses


def _rejections(uses: Counter[Filled]) -> list[str]:
    rejected = Counter({cell.label: count for cell, count in uses.items() if isinstance(cell, Rejected)})
    if not rejected:
        return []
    labels = abridged((f"{label!r:.50}" for label, _ in rejected.most_common()), 5)
    return [f"A rejected label is not a topic of its row: {counted(rejected.total(), 'row')} ({labels})."]


def _check_count(n_topics: int) -> None:
    if n_topics > limits.TOPICS:
        raise InputError(f"it has {n_topics:,} different topics; the limit is {limits.TOPICS:,}.")
