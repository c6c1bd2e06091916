"""What a search hands back, and what `discover` makes of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from topicset.core.frames import ShownAsFrame
from topicset.core.rows import Integers
from topicset.core.wording import counted
from topicset.discovery.tables.differences import Difference

if TYPE_CHECKING:
    import pandas as pd

MAX_GROUPS = 10
MAX_LEADS = 3


class Rule(str):
    """A filter that picks out a table's group. It is text, which `DataFrame.query` accepts.

    Attributes:
        precision: the share of the rows that it matches that are members.
        recall: the share of the members that it matches.
    """

    precision: float
    recall: float

    def __new__(cls, text: str, precision: float = 1.0, recall: float = 1.0) -> "Rule":
        rule = super().__new__(cls, text)
        rule.precision = precision
        rule.recall = recall
        return rule


@dataclass(frozen=True, eq=False)
class Group:
    """A small coherent set of rows that stands out from the rest. Its `len` is its number of members.

    Attributes:
        members: the positions of its rows in the data, from 0, best fit first.
        score: what the groups of one search are ranked by, highest first. It means nothing across searches.
        p_value: a bound on the probability of finding so strong a group in data that has none.
        description: one line that says what sets it apart: its keywords, or its differences.
        keywords: for texts and word counts, the words that its members have far more often than other rows.
        examples: for texts, the most typical different ones.
        differences: for a table, the columns in which it differs most, strongest first.
        rule: for a table, a filter that picks it out, with its precision and recall.
        surge_in: for texts with a tagged reference, the known topic that it is a surge inside, if it is one.
    """

    members: Integers = field(repr=False)
    score: float
    p_value: float
    description: str = ""
    keywords: list[str] = field(default_factory=list, repr=False)
    examples: list[str] = field(default_factory=list, repr=False)
    differences: list[Difference] = field(default_factory=list, repr=False)
    rule: Rule | None = field(default=None, repr=False)
    surge_in: str | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.members)


class Groups(list[Group], ShownAsFrame):
    """The groups that `discover` found, best first, as a list.

    Attributes:
        leads: the best few candidates whose p-value is above `alpha`. They are unproven: data with no group has
            leads too. They share no row with a group or with each other.
        smallest_provable: about the fewest members with which a group could have been proved, where that is known.
        relative_to: what the p-values take "no group" to mean, where that needs saying.
        columns_left_out: the columns of a table that could not be searched, each with the reason.
    """

    def __init__(
        self,
        groups: Iterable[Group] = (),
        leads: Iterable[Group] = (),
        smallest_provable: int | None = None,
        relative_to: str | None = None,
        columns_left_out: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(groups)
        self.leads = list(leads)
        self.smallest_provable = smallest_provable
        self.relative_to = relative_to
        self.columns_left_out = dict(columns_left_out or {})

    def to_frame(self) -> "pd.DataFrame":
        """A row for each group and then for each lead, named "group 1", "lead 1" and so on."""
        found = [*self, *self.leads]
        columns: dict[str, Any] = {
            "proved": [True] * len(self) + [False] * len(self.leads),
            "size": [len(group) for group in found],
            "p_value": [group.p_value for group in found],
            "description": [group.description for group in found],
        }
        if any(group.rule for group in found):
            columns["rule"] = [group.rule and str(group.rule) for group in found]
            columns["rule_precision"] = [group.rule and group.rule.precision for group in found]
            columns["rule_recall"] = [group.rule and group.rule.recall for group in found]
        if any(group.examples for group in found):
            columns["example"] = [next(iter(group.examples), None) for group in found]
        if any(group.surge_in for group in found):
            columns["surge_in"] = [group.surge_in for group in found]
        names = [f"group {number + 1}" for number in range(len(self))]
        names += [f"lead {number + 1}" for number in range(len(self.leads))]
        return self._frame(columns, index=names)

    def _caption(self) -> str:
        sentences = [f"{counted(len(self), 'group')}, and {counted(len(self.leads), 'unproven lead')}."]
        if self.relative_to:
            sentences.append(f"P-values are relative to {self.relative_to}.")
        if self.columns_left_out:
            reasons = (f"{name} ({reason})" for name, reason in self.columns_left_out.items())
            sentences.append(f"Left out: {', '.join(reasons)}.")
        return f"<p>{escape(' '.join(sentences))}</p>"
