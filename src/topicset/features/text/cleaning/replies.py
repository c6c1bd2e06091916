"""Blank out the lines of an email that are not its writer's message."""

import re

from topicset.features.text.cleaning import phrases
from topicset.features.text.cleaning.line_breaks import with_line_breaks
from topicset.features.text.cleaning.markup import FILLER
from topicset.features.text.cleaning.signatures import closing_lines

_HEADER_LINES = 20
_LONGEST_STOCK_LINE = 200  # characters
_QUOTED = re.compile(r">(?![\d=.:_<]|>> )")  # not ">5 days", a face, or Python's prompt
_DATE_OR_ADDRESS = re.compile(r"20\d\d|\d[:/.]\d|@")
_ATTRIBUTION_OPENINGS = "on ", "am ", "le ", "el ", "il ", "em ", "op ", "den "
_OPENINGS = "|".join(map(re.escape, (*phrases.LINE_OPENINGS, *_ATTRIBUTION_OPENINGS)))
_OPENING = re.compile(f"[{re.escape(phrases.DECORATION)}]{{0,80}}?(?:{_OPENINGS})")
_FIELDS = *phrases.SENDER_FIELDS, *phrases.SUBJECT_FIELDS, *phrases.OTHER_FIELDS
_FORWARDED_SUBJECT = re.compile(r":\W*(?:fwd?|wg|tr|rv)\b")
_GREETING = re.compile(r"(?:hi|hello|hey|dear|good \w+|hallo|bonjour|hola)(?: [\w.]+){0,2} ?[,!:]?")
_WARNING = re.compile(r"(?:outside|external).{0,200}(?:link|attachment)")


def message_of(text: str) -> str:
    """The text with its quoted replies, headers, signature and disclaimers blanked out, unless that leaves nothing."""
    written = with_line_breaks(text).split("\n")
    lines = [line.replace(FILLER, "").strip() for line in written]
    lowered = [line.lower() for line in lines]
    kept: list[str] = []
    above = ""  # the last line that was kept, and has words
    has_message = is_code = has_changed = False
    position = 0
    while position < len(lines):
        line = lowered[position]
        is_code ^= line.startswith("```")
        n_dropped = 0
        if line and not is_code and (_may_be_stock(line) or not lowered[position - 1]):
            n_dropped = (
                _quotation(lowered, position, has_message, above)
                or _header(lowered, position, has_message, above)
                or _banner(lowered, position)
                or (has_message and _closing(lines, lowered, position))
            )
        if n_dropped:
            _blank_rule(kept)
            is_rest = has_message and position + n_dropped == len(lines)
            dropped = written[position : position + n_dropped]
            kept += (" " * len(line) if is_rest else _blanked(line) for line in dropped)
            has_changed = True
            above = ""
        else:
            kept.append(written[position])
            if any(map(str.isalnum, line)):
                has_message = has_message or not _GREETING.fullmatch(line)
                above = line
        position += n_dropped or 1
    return "\n".join(kept) if has_message and has_changed else text


def _may_be_stock(line: str) -> bool:
    """A quick test that most lines of prose fail. A signature with no sign-off is told by the blank line above it."""
    return _OPENING.match(line) is not None or line.endswith(":")


def _closing(lines: list[str], lowered: list[str], position: int) -> int:
    """`closing_lines`, which stop where an earlier message starts: its first lines look much like a signature's."""
    n_lines = closing_lines(lines, position)
    for below in range(position + 1, position + n_lines):
        if _quotation(lowered, below, True, "") or _header(lowered, below, True, ""):
            return below - position
    return n_lines


def _blank_rule(kept: list[str]) -> None:
    """Blank out a line such as "_____" among the last two, since it belongs to what is dropped below it."""
    kept[-2:] = (line if line.strip(f"{phrases.DECORATION}\r") else " " * len(line) for line in kept[-2:])


def _blanked(line: str) -> str:
    """The subject in the header above a message is part of the message, and stays."""
    name, colon, subject = line.partition(":")
    is_subject = (name.lower().strip().lstrip(phrases.DECORATION) + colon) in phrases.SUBJECT_FIELDS
    return subject.rjust(len(line)) if is_subject else " " * len(line)


def _quotation(lines: list[str], position: int, has_message: bool, above: str) -> int:
    """How many lines from here on quote an earlier message. What the writer introduces with a colon is not one."""
    line = lines[position]
    if _QUOTED.match(line) and not (above.endswith(":") or above.startswith(">")):
        return _quoted_lines(lines, position)
    if line.startswith(("--", "__", "##-")) and any(mark in line for mark in phrases.ORIGINAL_MESSAGE):
        return len(lines) - position if has_message else 1
    is_wrapped = line.startswith(_ATTRIBUTION_OPENINGS) and not line.endswith(":") and _DATE_OR_ADDRESS.search(line)
    end = position + (2 if is_wrapped else 1)
    attribution = " ".join(lines[position:end])
    is_ruled = attribution.startswith("--") and attribution.endswith("--")
    if len(attribution) > _LONGEST_STOCK_LINE or not (attribution.endswith(":") or is_ruled):
        return 0
    has_verb = any(verb in attribution for verb in phrases.WROTE)
    is_dated = _DATE_OR_ADDRESS.search(attribution) is not None
    following = next((below for below in range(end, min(end + _HEADER_LINES, len(lines))) if lines[below]), position)
    if lines[following].startswith(">") and (has_verb or (is_dated and "@" in attribution)):
        return following - position + _quoted_lines(lines, following)  # the answer may stand below them
    return len(lines) - position if has_message and has_verb and is_dated else 0


def _quoted_lines(lines: list[str], position: int) -> int:
    end = position
    while end < len(lines) and lines[end].startswith(">"):
        end += 1
    return end - position


def _header(lines: list[str], position: int, has_message: bool, above: str) -> int:
    """How many lines from here on are a mail's header, with the mail too if it is the one being answered."""
    is_forwarded = lines[position].startswith("--") and _says_forwarded(lines[position])
    if not is_forwarded and not lines[position].lstrip(phrases.DECORATION).startswith(phrases.SENDER_FIELDS):
        return 0
    fields = {}  # by their distance from the first line
    for offset, line in enumerate(lines[position + 1 : position + _HEADER_LINES], 1):
        if (bare := line.lstrip(phrases.DECORATION)).startswith(_FIELDS):
            fields[offset] = bare
        elif line and "@" not in line:  # a list of addresses may go on over several lines
            break
    subject = next((field for field in fields.values() if field.startswith(phrases.SUBJECT_FIELDS)), None)
    if not is_forwarded:
        if subject is None or len(fields) < 2:
            return 0  # such as a form's "From: London" and "To: Paris"
        if has_message and not _says_forwarded(above) and not _FORWARDED_SUBJECT.search(subject):
            return len(lines) - position
    return 1 + max(fields, default=0)


def _says_forwarded(line: str) -> bool:
    return any(mark in line for mark in phrases.FORWARDED_MESSAGE)


def _banner(lines: list[str], position: int) -> int:
    """1 for a mail server's warning that stands above the message."""
    line = lines[position].lstrip(phrases.DECORATION)
    is_warning = line.startswith(phrases.BANNERS) and _WARNING.search(line[:_LONGEST_STOCK_LINE]) is not None
    return int(is_warning and any(lines[position + 1 : position + _HEADER_LINES]))
