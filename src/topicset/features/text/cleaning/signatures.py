"""Recognise the lines that close an email: a signature, a mail program's advertisement, or a disclaimer."""

import re

from topicset.features.text.cleaning import phrases

_SIGNATURE_LINES = 12
_DISCLAIMER_LINES = 24
_LONGEST_ADVERTISEMENT = 100  # characters
_NAME = re.compile(r"[^\W\d][\w.'’-]*(?: [^\W\d][\w.'’-]*){0,3}")
_PERSONAL = re.compile(r"\?(?!\w+=)|[？。]|^p\.? ?s\b|\b(?:i\b(?!\.)|my\b|(?<!notify )(?<!contact )me\b)")
_CONTACT = re.compile(r"\d[\d ().-]{6}|@|www\.")


def closing_lines(lines: list[str], position: int) -> int:
    """How many lines from here on are a sign-off with its signature, an advertisement, or a disclaimer."""
    line = lines[position].strip(phrases.DECORATION)
    lowered = line.lower()
    if lines[position] == "--" or _is_sign_off(line):
        return 1 + _signature_lines(lines[position + 1 : position + 1 + _SIGNATURE_LINES])
    if lowered.startswith(phrases.ADVERTISEMENTS):
        is_stock = len(line) < _LONGEST_ADVERTISEMENT and any(word in lowered for word in phrases.ADVERTISED)
        return int(is_stock and "?" not in line)
    if lowered.startswith(phrases.DISCLAIMERS) and (line[0].isupper() or not lines[position - 1]):
        paragraph = _paragraph(lines[position : position + _DISCLAIMER_LINES])
        if _is_disclaimer(" ".join(paragraph).lower()):
            return len(paragraph)
    if not lines[position - 1] and " " in line and _is_name(line):
        paragraph = _paragraph(lines[position : position + _SIGNATURE_LINES])
        if any(map(_is_contact, paragraph)) and not any(map(_is_prose, paragraph)):
            return len(paragraph)
    return 0


def _is_sign_off(line: str) -> bool:
    """Such as "Kind regards", or "Thanks, Kim"."""
    if line.lower() in phrases.SIGN_OFFS or line.lower().rstrip(" ,.!") in phrases.SIGN_OFFS:
        return True
    phrase, _, name = line.partition(", ")
    return phrase.lower() in phrases.SIGN_OFFS and _is_name(name)


def _signature_lines(lines: list[str]) -> int:
    """How many of the lines under a sign-off are a signature. It starts with a name, and ends before any prose."""
    first = next(filter(None, lines), "")
    if sum(word[0].islower() for word in first.split()[:4]) > 1:
        return 0
    return next((count for count, line in enumerate(lines) if _is_prose(line)), len(lines))


def _paragraph(lines: list[str]) -> list[str]:
    return lines[: [*lines, ""].index("")]


def _is_disclaimer(paragraph: str) -> bool:
    is_about_itself = any(word in paragraph for word in phrases.SELF_REFERENCES)
    is_legal = any(word in paragraph for word in phrases.LEGAL_WORDS)
    return is_about_itself and is_legal and not _PERSONAL.search(paragraph)


def _is_name(line: str) -> bool:
    return _NAME.fullmatch(line) is not None and line.istitle()


def _is_contact(line: str) -> bool:
    return line.lower().startswith(phrases.CONTACTS) and _CONTACT.search(line) is not None


def _is_prose(line: str) -> bool:
    """A signature's lines are names, titles and addresses: short or capitalised, and never in the first person."""
    words = line.split()
    is_sentence = len(words) > 4 and 2 * sum(word[0].islower() for word in words) > len(words)
    return is_sentence or _PERSONAL.search(line.lower()) is not None
