"""Blank out the lines of an email that are not its writer's message."""

import re

from topicset.features.text.cleaning import phrases
from topicset.features.text.cleaning.markup import FILLER

_SIGNATURE_LINES = 12
_LONGEST_STOCK_LINE = 200  # characters
_QUOTED = re.compile(r">(?![\d=.:_<])")  # not ">5 days", or a face
_FIELD = re.compile(r"[\w-]{2,15} ?:\s")
_DATE_OR_ADDRESS = re.compile(r"\d{4}|\d[:/.]\d|@")
_ATTRIBUTION_OPENINGS = "on ", "am ", "le ", "el ", "il ", "em ", "op ", "den "
_PERSONAL = re.compile(r"\?|^p\.? ?s\b|\b(?:i|my|me)\b")


def message_of(text: str) -> str:
    """The text with its quoted replies, headers, signature and disclaimers blanked out, unless that leaves nothing."""
    written = text.split("\n")
    lines = [line.replace(FILLER, "").strip() for line in written]
    lowered = [line.lower() for line in lines]
    kept: list[str] = []
    has_message = False
    position = 0
    while position < len(lines):
        n_dropped = (
            _quotation(lowered, position, has_message)
            or _header(lowered, position, has_message)
            or (has_message and _closing(lines, lowered, position))
        )
        if n_dropped:
            is_rest = position + n_dropped == len(lines)
            kept += (
                " " * len(line) if is_rest else _blanked(line) for line in written[position : position + n_dropped]
            )
        else:
            kept.append(written[position])
            has_message = has_message or any(map(str.isalnum, lines[position]))
        position += n_dropped or 1
    return "\n".join(kept) if has_message else text


def _blanked(line: str) -> str:
    """The subject in the header above a message is part of the message, and stays."""
    name, colon, subject = line.partition(":")
    is_subject = (name.lower().strip() + colon) in phrases.SUBJECT_FIELDS
    return subject.rjust(len(line)) if is_subject else " " * len(line)


def _quotation(lines: list[str], position: int, has_message: bool) -> int:
    """How many lines from here on quote an earlier message."""
    line = lines[position]
    if _QUOTED.match(line):
        return 1
    if has_message and line.startswith(("--", "__")) and any(mark in line for mark in phrases.ORIGINAL_MESSAGE):
        return len(lines) - position
    is_wrapped = line.startswith(_ATTRIBUTION_OPENINGS) and not line.endswith(":") and _DATE_OR_ADDRESS.search(line)
    end = position + (2 if is_wrapped else 1)
    attribution = " ".join(lines[position:end])
    if len(attribution) > _LONGEST_STOCK_LINE or not attribution.endswith(":"):
        return 0
    if not any(verb in attribution for verb in phrases.WROTE):
        return 0
    following = next(filter(None, lines[end : end + _SIGNATURE_LINES]), "")
    if following.startswith(">"):  # the answer may stand below the quoted lines, or between them
        return end - position
    return len(lines) - position if has_message and _DATE_OR_ADDRESS.search(attribution) else 0


def _header(lines: list[str], position: int, has_message: bool) -> int:
    """How many lines from here on are a mail's header, with the mail too if it is the one being answered."""
    line = lines[position]
    is_forwarded = line.startswith("--") and any(mark in line for mark in phrases.FORWARDED_MESSAGE)
    if not is_forwarded and not line.startswith(phrases.SENDER_FIELDS):
        return 0
    end = position + 1
    while end < min(len(lines), position + _SIGNATURE_LINES) and _FIELD.match(lines[end]):
        end += 1
    fields = lines[position:end]
    if not is_forwarded and (len(fields) < 3 or not any(field.startswith(phrases.SUBJECT_FIELDS) for field in fields)):
        return 0  # such as a form's "From: London" and "To: Paris"
    return len(lines) - position if has_message and not is_forwarded else len(fields)


def _closing(lines: list[str], lowered: list[str], position: int) -> int:
    """How many lines from here on are a sign-off with its signature, an advertisement, or a disclaimer."""
    line = lowered[position]
    if line == "--" or line.rstrip(" ,.!") in phrases.SIGN_OFFS:
        signature = lines[position + 1 : position + 1 + _SIGNATURE_LINES]
        return 1 + next((count for count, below in enumerate(signature) if _is_prose(below)), len(signature))
    if line.startswith(phrases.ADVERTISEMENTS):
        return int(len(line) < 100 and "?" not in line and not re.search(r"\d{2}[.,]|\b(?:account|bank)\b", line))
    if line.startswith(phrases.DISCLAIMERS):
        paragraph = lowered[position : position + 2 * _SIGNATURE_LINES]
        paragraph = paragraph[: [*paragraph, ""].index("")]
        whole = " ".join(paragraph)
        is_legal = any(word in whole for word in phrases.LEGAL_WORDS) and not _PERSONAL.search(whole)
        return len(paragraph) * is_legal
    return 0


def _is_prose(line: str) -> bool:
    """A signature's lines are names, titles and addresses: short or capitalised, and never in the first person."""
    words = line.split()
    is_sentence = len(words) > 4 and 2 * sum(word[0].islower() for word in words) > len(words)
    return is_sentence or _PERSONAL.search(line.lower()) is not None
