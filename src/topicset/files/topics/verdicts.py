"""A column that accepts or rejects the label in its row, as tools that ask one question at a time write it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from topicset.files.cells import strings_of
from topicset.files.names import key_of
from topicset.files.topics import marks

ACCEPTS = ("accept", "accepted", "approve", "approved")
REJECTS = ("reject", "rejected")
_PASSES = ("ignore", "ignored", "skip", "skipped", "")

_ABOUT_THE_LABEL = {"answer", "verdict", "judgement", "judgment"}
_MAY_BE_ABOUT_THE_LABEL = {"decision", "action", "annotation", "review", "response", "result", "choice", "feedback"}
_YES_OR_NO = {"accept", "accepted", "correct", "is correct"}


@dataclass(frozen=True)
class Rejected:
    """Stands in a row for the label that the row rejects."""

    label: str


def verdict_column(table: pa.Table, topic_columns: Sequence[str]) -> str | None:
    """The column of verdicts, if there is one. A claim or a paper is accepted too, so the column's name must fit."""
    beside_a_label = [key_of(name) for name in topic_columns] == ["label"]
    for name in table.column_names:
        key = key_of(name)
        if key in _ABOUT_THE_LABEL or (beside_a_label and key in _MAY_BE_ABOUT_THE_LABEL):
            words = [*ACCEPTS, *REJECTS, *_PASSES]
        elif beside_a_label and key in _YES_OR_NO:
            words = [*marks.YES, *marks.NO, *marks.EMPTY]
        else:
            continue
        if marks.mark_columns(table, [name], words) and not marks.mark_columns(table, [name], [""]):
            return name
    return None


def verdicts_in(column: pa.ChunkedArray) -> list[bool | None]:
    """For each row, whether it accepts its label; None if it gives no verdict."""
    meanings = dict.fromkeys(ACCEPTS + marks.YES, True) | dict.fromkeys(REJECTS + marks.NO, False)
    return list(map(meanings.get, pc.utf8_lower(pc.utf8_trim_whitespace(strings_of(column))).to_pylist()))
