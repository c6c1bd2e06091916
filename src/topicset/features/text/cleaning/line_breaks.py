"""Put back the line breaks around an email's stock phrases, for exports that turn each break into a space."""

import re

_STOCK_PHRASE = re.compile(
    r"""
    (?<=[ \t])(?:
        On\ (?=[^\n]{0,150}?(?:\d:\d\d|@|wrote:\s+>))(?:(?!\ On\ )[^\n]){1,150}?\ wrote:[ \t]
      | -{2,}\ ?Original\ Message\ ?-{2,}[ \t]
      | (?P<header>From:\ (?>[^\n]{1,150}?\ (?:Sent|Date|To):\ )[^\n]{1,400}?\ Subject:)
      | (?:(?:Kind|Kindest|Best|Warm)\ [Rr]egards,?|Regards,|(?:Yours\ )?Sincerely,)(?:[ \t]+(?=[A-Z])|\s*\Z)
      | (?=Sent\ from\ (?:my|Outlook|Mail|Yahoo)\b)
      | (?=(?:This\ (?:[Ee]-?mail|message|communication)
           |The\ (?:information|contents?)\ (?:contained\ )?(?:in|of)\ this)
           \b[^\n.]{0,200}onfidential)
    )
    """,
    re.VERBOSE,
)
_BEFORE_FIELD = re.compile(r" (?=(?:Sent|Date|To|Cc|Subject):)")


def with_line_breaks(text: str) -> str:
    """The text at the same length, with each stock phrase of its last line at the start of a line.

    A flattened email is the last line, though its subject may stand above it.
    """
    pieces: list[str] = []
    done = 0
    for phrase in _STOCK_PHRASE.finditer(text, text.rstrip("\n").rfind("\n") + 1):
        start, end = phrase.span()
        if start > done:
            pieces += text[done : start - 1], "\n"
        if phrase["header"]:
            pieces.append(_BEFORE_FIELD.sub("\n", phrase[0]))
        else:
            pieces.append(re.sub(r"[ \t]\Z", "\n", phrase[0]))
        done = end
    return "".join([*pieces, text[done:]])
