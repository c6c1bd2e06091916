"""Keep count of what the reader skips or sets aside, to tell the user."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from topicset.core.wording import counted

_ROWS_NAMED = 5


class Notices:
    """What was skipped in one input. It grows as the input is read."""

    def __init__(self) -> None:
        self._counts = Counter[tuple[str, str]]()
        self._first_rows: dict[tuple[str, str], list[int]] = {}
        self._others: dict[str, None] = {}

    def add(self, sentence: str) -> None:
        """Keep a sentence, once."""
        self._others[sentence] = None

    def add_rows(self, noun: str, fate: str, row_numbers: Sequence[int]) -> None:
        """Count rows of one kind, towards a sentence such as "Skipped 2 blank rows (4, 9)."."""
        if len(row_numbers):
            self._counts[noun, fate] += len(row_numbers)
            first_rows = self._first_rows.setdefault((noun, fate), [])
            first_rows += map(int, islice(row_numbers, _ROWS_NAMED - len(first_rows)))

    def sentences(self) -> list[str]:
        """A sentence for each kind of skipped row, and then the other notices."""
        sentences = []
        for (noun, fate), count in self._counts.items():
            rows = ", ".join(map(str, self._first_rows[noun, fate]))
            more = ", ..." if count > _ROWS_NAMED else ""
            sentences.append(f"{fate} {counted(count, noun)} (at {rows}{more}).")
        return [*sentences, *self._others]
