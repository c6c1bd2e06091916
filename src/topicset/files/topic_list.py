"""Topic lists: each topic's name, with an optional id and description."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from topicset.core.topic_sets import as_list, checked_sets, is_missing
from topicset.errors import InputError, naming
from topicset.files.names import last_word, words_of

if TYPE_CHECKING:
    import pyarrow as pa

_IDS = "id", "uri", "code", "identifier", "key"
_NAMES = (
    *("name", "names", "label", "labels", "topic", "topics"),
    *("tag", "tags", "category", "categories", "intent", "theme"),
)
_DESCRIPTIONS = "description", "descriptions", "definition", "keywords"
_ANNIF_LINE = re.compile(r"<?((?:https?://|urn:)[^<>\s]+|(?<=<)[^<>\s]+)>?\t([^\t]*)(?:\t[^\t]*)?")
_ANNIF_LABEL = re.compile(r"label_[a-z]{2,3}(-\w+)?")  # a column for each language


class TopicList(NamedTuple):
    """Parallel lists, with an entry for each topic."""

    topics: list[Any]  # as tags and predictions spell them: the ids, or else the names
    names: list[str]
    descriptions: list[str]  # empty where there is none

    @classmethod
    def of(cls, topics: Sequence[Any], names: Sequence[str], descriptions: Sequence[str]) -> "TopicList":
        """Check that there are topics, and that none is listed twice."""
        if not topics:
            raise InputError("The topic list has no topics.")
        if repeated := [topic for topic, count in Counter(topics).items() if count > 1]:
            raise InputError(f"The topic list has {repeated[0]!r:.60} twice.")
        return cls(list(topics), list(names), list(descriptions))

    @classmethod
    def of_model(cls, topics: Sequence[Any], names: Mapping[Any, str]) -> "TopicList":
        """A tagger's topics. `names` has the names of those that are ids."""
        return cls(list(topics), [names.get(topic, str(topic)) for topic in topics], [""] * len(topics))

    @property
    def ids_and_names(self) -> list[Any]:
        """Every way in which a file's cell may give one of these topics."""
        return [*self.topics, *self.names]

    def spellings(self, tags: Iterable[Any]) -> dict[Any, Any]:
        """The listed topic that each tag means: by its id, or else by its name, in any case. Others mean themselves."""
        listed = {str(topic): topic for topic in self.topics}
        keys = [*map(_loose, self.names), *map(_loose, listed)]
        meanings = set(zip(keys, self.topics * 2, strict=True))
        n_meanings = Counter(key for key, _ in meanings)
        alike = {key: topic for key, topic in meanings if n_meanings[key] == 1}
        are_names = type(self.topics[0]) is str

        def meaning(tag: Any) -> Any:
            text = str(tag)
            return listed.get(text, alike.get(_loose(text), text if are_names else tag))

        return {tag: meaning(tag) for tag in tags}


def as_topic_list(value: Any) -> TopicList:
    """A topic list from names, a mapping from names to descriptions, a data frame, or the path of a file."""
    if isinstance(value, TopicList):
        return value
    if isinstance(value, str | os.PathLike):
        return read_topic_list(value)
    if hasattr(value, "columns"):
        return _from_table({str(name): as_list(value[name]) for name in getattr(value, "column_names", value.columns)})
    if not isinstance(value, Iterable):
        raise InputError("topic_list must be names, a mapping from names to descriptions, or a file.")
    topics = as_list(value)
    if topics and all(hasattr(topic, "keywords") for topic in topics):  # what `propose` gives
        return as_topic_list({topic.name: ", ".join(topic.keywords) for topic in topics})
    checked_sets([topics], "topic_list")
    descriptions = map(_cell, value.values()) if isinstance(value, Mapping) else [""] * len(topics)
    topics = [str(topic) if isinstance(topic, str) else int(topic) for topic in topics]
    return TopicList.of(topics, list(map(str, topics)), list(descriptions))


def read_topic_list(path: str | os.PathLike[str]) -> TopicList:
    """Read a table with the columns name, id and description; a name on each line; or a vocabulary of Annif's."""
    from topicset.files.options import Options  # these import Arrow, which tagging from Python does without
    from topicset.files.reading import opened, read_table

    with opened(path, Options()) as source:
        is_plain = source.suffix in (".txt", ".tsv", ".csv", "")
        lines = [line for _, batch in source.line_batches() for line in batch if line.strip()] if is_plain else []
    with naming(source.name):
        if source.suffix in (".ttl", ".rdf", ".nt"):
            raise InputError("SKOS is not read. Use the subjects.csv that `annif load-vocab` makes of it.")
        matches = [match for line in lines if (match := _ANNIF_LINE.fullmatch(line.strip()))]
        if lines and len(matches) == len(lines):
            return _from_table({"id": [match[1] for match in matches], "name": [match[2] for match in matches]})
        if lines and source.suffix in (".txt", "") and not any(map(_is_heading, re.split(r"[,;\t]", lines[0]))):
            return _from_table({"name": lines})
    _, batch = read_table(path, Options(format="csv" if is_plain else None, text=[*_IDS, *_NAMES]))
    with naming(source.name):
        return _from_table(_with_header_as_topic(batch.table))


def _is_heading(cell: str) -> bool:
    """Whether a cell is like "Topic name", and unlike a topic such as "Wrong label"."""
    return bool(words := words_of(cell)) and set(words) <= {*_NAMES, *_IDS}


def _with_header_as_topic(table: "pa.Table") -> dict[str, list[Any]]:
    """A table's columns. A single one may have no header, and then its first cell is a topic too."""
    columns: dict[str, list[Any]] = table.to_pydict()
    [first, *others] = columns
    return columns if others or _is_heading(first) else {"name": [first, *columns[first]]}


def _from_table(table: Mapping[str, Sequence[Any]]) -> TopicList:
    """The topic list in some columns. Labels in further languages join the description."""
    labels = [column for column in table if _ANNIF_LABEL.fullmatch(column)]
    id_column = _column_called(table, _IDS)
    name_column = labels[0] if labels else _column_called(table, _NAMES) or id_column
    if name_column is None:
        raise InputError(f"a topic list needs a header, with a column called name. This has {', '.join(table):.200}.")
    described = [*filter(None, [_column_called(table, _DESCRIPTIONS)]), *labels[1:]]

    topics = list[str]()
    names = list[str]()
    descriptions = list[str]()
    for row in range(len(table[name_column])):
        name = _cell(table[name_column][row])
        topic = _cell(table[id_column][row]).removeprefix("<").removesuffix(">") if id_column else name
        is_withdrawn = bool(labels) and not name  # Annif keeps a withdrawn subject's row
        if (topic or name) and not is_withdrawn:
            topics.append(topic or name)
            names.append(name or topic)
            descriptions.append("; ".join(filter(None, (_cell(table[column][row]) for column in described))))
    return TopicList.of(topics, names, descriptions)


def _column_called(columns: Iterable[str], words: Sequence[str]) -> str | None:
    """The column that is called by the earliest of these words, as in "name" or "Topic name" but not "Parent name"."""
    named = [column for column in columns if set(words_of(column)[:-1]) <= {*_NAMES, "subject", "class"}]
    return next((column for word in words for column in named if last_word(column) == word), None)


def _cell(value: Any) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if isinstance(value, float) and value.is_integer():  # as a workbook stores an id
        return str(int(value))
    return " ".join(str(value).split())


def _loose(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
