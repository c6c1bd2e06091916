"""What people call their columns, and where the row of those names is."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count

BODIES = {
    *("text", "texts", "body", "description", "content", "contents", "message", "comment", "comments", "abstract"),
    *("review", "document", "article", "question", "sentence", "utterance", "feedback", "response", "answer", "tweet"),
}
TITLES = {"subject", "title", "headline", "summary"}
TOPICS = {
    *("topics", "topic", "tags", "tag", "labels", "label", "categories", "category"),
    *("classes", "class", "subjects", "intents", "intent"),
}
IDS = {"id", "identifier", "uuid", "key", "index", "row", "nr", "line", "file"}

# What topicset adds to a table. These are never taken as input unless they are named.
PREDICTED = "predicted_topics"
PROBABILITIES = "probabilities"
NEEDS_REVIEW = "needs_review"
EVIDENCE = "evidence"
GROUP = "group"
_ADDED = re.compile(rf"({PREDICTED}|{PROBABILITIES}|{NEEDS_REVIEW}|{EVIDENCE}|{GROUP})(_\d+)?")

HEADER_WITHIN = 50  # rows


def words_of(name: str) -> list[str]:
    """The lower-case words of a name such as "Ticket Text", "ticket_text" or "ticketText"."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).casefold())


def key_of(name: str) -> str:
    return " ".join(words_of(name)) or name


def is_added(name: str) -> bool:
    return _ADDED.fullmatch(name) is not None


def is_familiar(cell: str, given: Collection[str]) -> bool:
    key = key_of(cell)
    return key in BODIES or key in TITLES or key in TOPICS or key == "id" or key in map(key_of, given)


def free_name(name: str, taken: Collection[str]) -> str:
    return next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}") not in taken)


def column_names(header: Sequence[str]) -> list[str]:
    """The header, with a name for each blank cell and a number on each repeated name."""
    written = set(header)
    names: dict[str, None] = {}
    last_numbers = Counter[str]()
    for position, cell in enumerate(header, 1):
        stem = cell if cell.strip() else f"column_{position}"
        name = stem
        while name in names or (name != cell and name in written):
            last_numbers[stem] += 1
            name = f"{stem}_{last_numbers[stem] + 1}"
        names[name] = None
    return list(names)


def find_header(rows: Sequence[Sequence[str]], given: Collection[str]) -> int:
    """Which of a table's first rows is its header. Titles above it have fewer filled cells than a usual row."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    counts = Counter(n for n in filled if n > 1) or Counter([1])
    usual = max(counts, key=lambda n: (counts[n], n))
    first_full = next((at for at, n in enumerate(filled) if n >= usual), 0)

    def likeness(at: int) -> tuple[int, bool]:
        """A header may lack a name, as over an index column, so a shorter row just above the full ones can be it."""
        familiar = sum(is_familiar(cell, given) for cell in rows[at])
        adjoins = all(filled[at:first_full])
        if at == first_full or filled[at] > 1:
            return familiar, at == first_full or (adjoins and 3 * filled[at] >= 2 * usual and not rows[at][0].strip())
        return (familiar if adjoins else 0), False

    return max(range(first_full + 1), key=likeness)


def is_data(row: Sequence[str]) -> bool:
    """Whether the row that stands where a header should is a row of numbers. "0, 1, 2" is a header."""
    cells = [cell.strip() for cell in row if cell.strip()]
    numeric = all(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell) for cell in cells)
    return numeric and not (
        all(map(str.isdecimal, cells)) and cells == [str(int(cells[0]) + n) for n in range(len(cells))]
    )
