"""What `trends` gives."""

from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from topicset.core.frames import ShownAsFrame
from topicset.core.rows import Integers

if TYPE_CHECKING:
    import pandas as pd

NO_TOPIC = "(no topic)"


@dataclass(frozen=True, eq=False)
class Change:
    """A topic that rose or fell, or a group that is new.

    Attributes:
        kind: "new", "rising" or "falling".
        topic: as the tagger has it. A new group is named after its keywords.
        period: the first period at the new level.
        p_value: about the chance of so strong a change in any topic and period, if nothing had changed.
        share_before, share_after: its share of the documents since its last change, and until its next.
        count_before, count_after: its documents in a whole period, likewise.
        until: the first period after that level, or None if it has lasted.
        examples: a few of its texts, from the side on which it is commoner.
        members: for a new group, the positions of its rows, from 0.
        keywords: for a new group, the words that set it apart.
        inside: for a new group, the known topic that its texts look like and count towards, if there is one.
    """

    kind: str
    topic: Any
    period: str
    p_value: float
    share_before: float
    share_after: float
    count_before: float = field(repr=False)
    count_after: float = field(repr=False)
    until: str | None = field(repr=False)
    examples: list[str] = field(default_factory=list, repr=False)
    members: Integers = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    keywords: list[str] = field(default_factory=list, repr=False)
    inside: Any = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Trends(ShownAsFrame):
    """How often each topic occurred in each period, and what changed.

    Attributes:
        counts: an Arrow table with a row for each period and topic: `period`, `topic`, `count`, `low` and `high` (a 90%
            interval), `share` of the period's documents, and whether the period is `complete`. After the known topics
            come "(no topic)" and the new groups. A period with no documents has no rows.
        changes: new groups, rises and falls, the largest first.
        periods: an Arrow table of each `period`, its `documents`, how many were `tagged`, the `coverage` of its days,
            and whether it is `complete`.
        every: "day", "week", "month" or "quarter".
        undated: how many rows were left out for want of a date.
        notes: sentences on what a reader should know about these figures.
        examples: a typical text of each topic that has one, by its text in `counts`.
        names: the display name of each topic that has one, likewise.
    """

    counts: pa.Table = field(repr=False)
    changes: list[Change]
    periods: pa.Table = field(repr=False)
    every: str
    undated: int
    notes: list[str]
    examples: dict[str, str] = field(repr=False)
    names: dict[str, str] = field(repr=False)

    def to_frame(self) -> "pd.DataFrame":
        """`counts` as a pandas data frame."""
        return self._frame(self.counts.to_pydict())

    def _caption(self) -> str:
        changes = (f"{change.topic}: {change.kind} from {change.period}." for change in self.changes)
        return f"<p>{escape(' '.join([*changes, *self.notes]))}</p>"
