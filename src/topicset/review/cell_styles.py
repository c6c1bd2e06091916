"""Learn how a column writes its topic sets, so that a changed cell can be written like the others."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, NamedTuple

from topicset.files.cells import to_json, to_string
from topicset.files.topics import marks

Style = Callable[[list[str]], str]  # from a topic set to the text of its cell
Example = tuple[str, list[str]]  # the text of a cell, and its topics

_MOST_EXAMPLES = 500
_MARK = re.compile(r"(?<![\w.])(?:-?[01](?:\.0*)?|true|false)(?![\w.])", re.IGNORECASE)
_KEY_AND_MARK = re.compile(rf"""(["'])([^"']+)\1(\s*:\s*)({_MARK.pattern})""", re.IGNORECASE)


@dataclass(frozen=True)
class Pattern:
    """What a cell has before, between and after its topics, as in `a|b`, `<a><b>` or `[{"name": "a"}]`."""

    before: str = ""
    between: str = "; "
    after: str = ""

    def __call__(self, topics: list[str]) -> str:
        return self.before + self.between.join(topics) + self.after if topics else "[]"


class MarkPair(NamedTuple):
    """How a file says yes and no."""

    yes: Any
    no: Any

    @classmethod
    def of(cls, values: Iterable[Any]) -> "MarkPair":
        """The commonest of each among the values. A file that only ever says yes leaves the other cells empty."""
        common = [value for value, _ in Counter(values).most_common()]
        yes = next((value for value in common if is_yes(value)), 1)
        for kind in marks.NO, marks.NOT_SCORED:
            for value in common:
                if to_string(value).strip().lower() in kind:
                    return cls(yes, value)
        return cls(yes, "")


def is_yes(value: Any) -> bool:
    """Whether a cell marks its topic as present."""
    return to_string(value).strip().lower() in marks.YES


def style_of(examples: Sequence[Example], separator: str | None) -> Style:
    """The style that most of the examples follow. `separator` parts the topics if no example has two."""
    examples = sorted(examples, key=lambda example: len(example[1]) < 2)[:_MOST_EXAMPLES]
    if examples and (style := _map_style(examples) or _position_style(examples)):
        return style
    default = Pattern(between=separator or "; ")
    patterns = Counter(filter(None, (_pattern_of(*example) for example in examples)))
    several = Counter(filter(None, (_pattern_of(*example) for example in examples if example[1][1:])))
    for pattern, _ in (several or patterns).most_common(1):
        if not several:
            pattern = _for_several(pattern, default)
        # Words around the topics may be another field of the example, such as an id, which must not be copied.
        has_words = any(map(str.isalnum, "".join(astuple(pattern))))
        if not has_words or 2 * sum(pattern(topics) == cell for cell, topics in examples) > len(examples):
            return pattern
    return to_json if examples and examples[0][0].startswith(("[", "{")) else default


def _pattern_of(cell: str, topics: list[str]) -> Pattern | None:
    names = (rf"(?<![^\W_]){re.escape(topic)}(?![^\W_])" for topic in sorted(topics, key=len, reverse=True))
    pieces = re.split("|".join(names), cell) if topics else []
    if len(pieces) != len(topics) + 1 or len(set(pieces[1:-1])) > 1:
        return None
    return Pattern(pieces[0], pieces[1] if topics[1:] else "", pieces[-1])


def _for_several(single: Pattern, default: Pattern) -> Pattern:
    """A pattern that was seen with one topic only, extended to several: `["a"]` gives `["a", "b"]`."""
    if "[" in single.before and "]" in single.after:
        between = f"{single.after.partition(']')[0]}, {single.before.rpartition('[')[2]}"
    elif single.before or single.after:
        between = f"{single.after} {single.before}"
    else:
        between = default.between
    return replace(single, between=between)


def _map_style(examples: Sequence[Example]) -> Style | None:
    """The style of cells such as `{"a": 1, "b": 0}`, if the examples are like that."""
    example, its_topics = examples[0]
    fields = _KEY_AND_MARK.findall(example)
    keys = [key for _, key, _, _ in fields]
    if not example.startswith("{") or not set(its_topics) <= set(keys):
        return None
    yes, no = MarkPair.of(mark for cell, _ in examples for *_, mark in _KEY_AND_MARK.findall(cell))
    quote, _, colon, _ = fields[0]

    def as_map(topics: list[str]) -> str:
        names = dict.fromkeys([*keys, *topics] if no else topics)
        return "{" + ", ".join(f"{quote}{name}{quote}{colon}{yes if name in topics else no}" for name in names) + "}"

    return as_map


def _position_style(examples: Sequence[Example]) -> Style | None:
    """The style of cells such as `[0, 1, 1]`, whose topics are positions, if the examples are like that."""
    yes, no = MarkPair.of(mark for cell, _ in examples for mark in _MARK.findall(cell))
    *gaps, end = _MARK.split(examples[0][0])

    def by_position(topics: list[str]) -> str:
        return "".join(f"{gap}{yes if str(position) in topics else no}" for position, gap in enumerate(gaps)) + end

    return by_position if gaps[1:] and all(by_position(topics) == cell for cell, topics in examples) else None
