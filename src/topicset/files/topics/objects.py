"""Find the topics' names in a list or an object, as JSON and Parquet hold them."""

from typing import Any

from topicset.errors import InputError
from topicset.files.cells import to_string
from topicset.files.names import OTHER_TOPICS, TOPICS, key_of
from topicset.files.topics import marks
from topicset.files.topics.marks import Names
from topicset.files.topics.verdicts import REJECTS

# An object's name is under the first of these keys that it has.
_NAME_KEYS = ("name", "uri", "label", "tag", "topic", "category", "display name", "title", "term", "value", "text")
_LIST_KEYS = {*_NAME_KEYS, *TOPICS, *OTHER_TOPICS, "names", "values", "result"}
_CHOSEN_KEYS = ("value", "selected", "answer")  # beside a name, these may say that it does not apply
_BETWEEN_LEVELS = " > "


class _NoNamesError(ValueError):
    pass


def names_in(value: Any) -> Names | None:
    """The topics in a list or an object, or None if it says that the row is not tagged yet."""
    try:
        return _names(value, is_wrapped=False)
    except (_NoNamesError, RecursionError):
        raise InputError(
            f"the topics {value!r:.60} are not a list of names, objects with a name, or a map from names to 0 or 1."
        ) from None


def _names(value: Any, *, is_wrapped: bool) -> Names | None:
    if isinstance(value, dict):
        return _names_in_object(value)
    if value and all(isinstance(item, tuple) and len(item) == 2 for item in value):  # how Arrow gives a map
        return _names_in_object(dict(value))
    names: list[str] = []
    for item in value:
        if isinstance(item, dict):
            names += _names_in_object(item) or ()
        elif not isinstance(item, list | tuple):
            names.append(to_string(item))
        elif is_wrapped and all(isinstance(level, str) for level in item):  # a path through a taxonomy
            names.append(_BETWEEN_LEVELS.join(item))
        else:
            raise _NoNamesError
    return tuple(names)


def _names_in_object(fields: dict[Any, Any]) -> Names | None:
    """An object is a topic with a name, a wrapper around the topics, or a map from each topic to a mark."""
    if not fields:
        return ()
    by_key = {key_of(str(key)): value for key, value in fields.items() if value is not None and value != ""}
    nested = {key: value for key, value in by_key.items() if isinstance(value, list | dict)}
    named_by = next((key for key in _NAME_KEYS if isinstance(by_key.get(key), str)), None)
    written = [to_string(value).lower() for value in fields.values()] if not nested else None
    is_map = written is not None and all(mark in marks.MARKS for mark in written)
    if named_by is not None and (not is_map or by_key.keys() <= {*_NAME_KEYS, "id"}):
        verdicts = [to_string(by_key.get(key)).lower() for key in _CHOSEN_KEYS if key != named_by]
        return () if any(verdict in marks.NO or verdict in REJECTS for verdict in verdicts) else (by_key[named_by],)
    if nested:
        lists = [value for key, value in nested.items() if key in _LIST_KEYS] or list(nested.values())
        if len(filled := list(filter(None, lists))) > 1:
            raise _NoNamesError
        return _names(filled[0], is_wrapped=True) if filled else ()
    numbered_by = next((key for key in ("label", "id") if isinstance(by_key.get(key), int | str)), None)
    if numbered_by is not None and (not is_map or len(fields) == 1):
        return (to_string(by_key[numbered_by]),)
    if written is None or not is_map:
        raise _NoNamesError
    return marks.from_marks(list(map(str, fields)), written)
