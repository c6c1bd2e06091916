"""Write a number as its Excel format shows it, but never with less precision than it has.

Digits, separators, per cent signs, literal text and elapsed times are understood. A format with anything else, such as
a fraction, an exponent or a scale, shows the plain number.
"""

import datetime
import math
import operator
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_PLACEHOLDERS = "0", "#", "?"
_SHAPE = re.compile(r"(?:x*0[0x]*|x*0+(?:,0+)+|x*)(?:\.0*)?x*")  # 0 for any placeholder, and x for any literal
_EXCEL_DIGITS = 15


class _Section(NamedTuple):
    """How one range of numbers is shown. `whole` and `fraction` are the tokens on either side of the decimal point."""

    whole: list[str]
    fraction: list[str]
    has_thousands: bool
    is_percentage: bool


def plain_number(value: float) -> str:
    """A number with all its digits, and no decimal point if it is whole."""
    return repr(value).removesuffix(".0")


def is_code_format(code: str) -> bool:
    """Whether a format makes codes of numbers, as 00000 does for postcodes and 000-0000 for telephone numbers."""
    section = _section_of(code, 0)
    if section is None or section.has_thousands or section.is_percentage or set(section.fraction) & set(_PLACEHOLDERS):
        return False
    shape = "".join("0" if token in _PLACEHOLDERS else "x" for token in section.whole)
    return section.whole.count("0") > 1 or "x" in shape.strip("x")


def formatted_number(value: float, code: str) -> str:
    """A number in a format. It gets more decimals than the format has if it would otherwise be rounded."""
    if code and not code.strip("0") and 0 <= value < 2**53 and value == int(value):
        return f"{int(value):0{len(code)}}"  # the commonest case by far, and several times quicker
    index, shows_sign = _section_index(code, value)
    section = _section_of(code, index)
    if section is None or not math.isfinite(value):
        return plain_number(value)
    places = sum(token in _PLACEHOLDERS for token in section.fraction)
    whole, decimals = _digits(f"{abs(value):.{_EXCEL_DIGITS}g}", section)
    if len(decimals) > places or abs(value) >= 10**_EXCEL_DIGITS:
        whole, decimals = _digits(repr(abs(value)), section)
    text = (_whole_part(whole, section) + _fraction_part(decimals, section)).strip() or "0"
    return f"-{text}" if value < 0 and shows_sign else text


def formatted_duration(duration: datetime.timedelta, code: str = "[h]:mm:ss") -> str:
    """An elapsed time, such as 30:00:00. It has seconds, and parts of one, wherever they are not zero."""
    seconds, milliseconds = divmod(round(abs(duration).total_seconds() * 1000), 1000)
    minutes, seconds = divmod(seconds, 60)
    code = code.lower()
    if re.search(r"\[m+\]:s", code):
        fields = [f"{minutes:02}" if "[mm]" in code else str(minutes), f"{seconds:02}"]
    else:
        hours, minutes = divmod(minutes, 60)
        fields = [f"{hours:02}" if "[hh]" in code else str(hours), f"{minutes:02}"]
        if "s" in code or seconds or milliseconds:
            fields.append(f"{seconds:02}")
    sign = "-" if duration < datetime.timedelta() else ""
    return sign + ":".join(fields) + (f".{milliseconds:03}" if milliseconds else "")


def is_shown_format(code: str) -> bool:
    """Whether a format can make a number or an elapsed time look other than plain."""
    return _section_of(code, 0) is not None or re.search(r"(?i)\[(h+|m+)\]", code) is not None


@lru_cache(1000)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections[:3]  # a fourth is for text


def _section_index(code: str, value: float) -> tuple[int, bool]:
    """The section that shows a value, and whether a minus sign is left to be added."""
    n_sections = len(_sections(code))
    if conditions := _CONDITION.findall(code):
        holding = (index for index, (sign, bound) in enumerate(conditions) if _COMPARISONS[sign](value, float(bound)))
        return next(holding, len(conditions)), True
    if value < 0 and n_sections > 1:
        marks_negatives = any(_literal(token).strip() in ("-", "(", "−") for token in _sections(code)[1])
        return 1, not marks_negatives  # colour alone would not survive
    return (2 if value == 0 and n_sections > 2 else 0), True


@lru_cache(1000)
def _section_of(code: str, index: int) -> _Section | None:
    """One section of a format. None if it is missing, shows no digit, or is not understood."""
    tokens = next(iter(_sections(code)[index:]), [])
    if any(token.isalpha() or token in "/@" for token in tokens) or not set(tokens) & set(_PLACEHOLDERS):
        return None
    shape = "".join("0" if token in _PLACEHOLDERS else token if token in ".," else "x" for token in tokens)
    if not _SHAPE.fullmatch(shape) or tokens.count("%") > 1:
        return None
    kept = [token for token in tokens if token != ","]
    last_digit = max(position for position, token in enumerate(kept) if token in _PLACEHOLDERS)
    point = kept.index(".") if "." in kept else last_digit + 1
    return _Section(kept[:point], [token for token in kept[point:] if token != "."], "," in tokens, "%" in tokens)


def _digits(number: str, section: _Section) -> tuple[str, str]:
    """The digits before and after the point, without the zeros that say nothing."""
    whole, _, decimals = f"{Decimal(number).scaleb(2 * section.is_percentage):f}".partition(".")
    return whole.lstrip("0"), decimals.rstrip("0")


def _whole_part(digits: str, section: _Section) -> str:
    """Placeholders take one digit each from the right, and the first takes all that are left."""
    placeholders = [token for token in section.whole if token in _PLACEHOLDERS]
    if "0" in placeholders:
        digits = digits.zfill(len(placeholders) - placeholders.index("0"))
    if section.has_thousands:
        digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits)
    pieces = []
    n_left = len(placeholders)
    for token in reversed(section.whole):
        if token in _PLACEHOLDERS:
            n_left -= 1
            cut = max(len(digits) - 1, 0) if n_left else 0
            pieces.append(digits[cut:])
            digits = digits[:cut]
        else:
            pieces.append(_literal(token))
    return "".join(reversed(pieces)) + digits


def _fraction_part(decimals: str, section: _Section) -> str:
    decimals = decimals.ljust(section.fraction.count("0"), "0")
    suffix = "".join(_literal(token) for token in section.fraction if token not in _PLACEHOLDERS)
    return (f".{decimals}" if decimals else "") + suffix


def _literal(token: str) -> str:
    """The text that a token shows. Colours and padding show none, and a tag such as [$€-407] its currency."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token[1:-1] if token[0] == '"' else token[-1]
