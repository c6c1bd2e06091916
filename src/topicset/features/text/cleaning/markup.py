"""Blank out the markup of a text that is HTML. A text that only mentions a tag is left alone."""

import html
import re

FILLER = "\u2060"  # takes up a position, but does not part the letters on either side

SIGNS = "</", "<br", "<ht", "<!d", "&#", "&amp;", "&nbsp;", "&quot;"
"""A text with none of these, in either case, needs no change."""

_BLOCK = "p|div|table|tr|ul|ol|li|h[1-6]|blockquote|pre|body|html"
_IS_HTML = re.compile(
    rf"""
    \A\s*<(?:!doctype|html|head|body|meta)\b[^<>]*+>\s*+(?:<|[^<]*+</)  # a page
    | \A\s*<[a-z][^<>]*+>(?=.*(?:</[a-z][^<>]*>|<br\s*/?>|-->)\s*\Z)     # wrapped in tags
    | </(?:{_BLOCK})>\s*+<(?:{_BLOCK})\b                                 # one block after another
    | ^<(p|div|span|font)\b[^<>]*+>[^\s<][^<]*+</\1>                     # a line that is an element
    | [^\s"'`(]<br\s*+/?> | <br\s*+/?>\w                                 # a break that touches the text
    """,
    re.IGNORECASE | re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MARKUP = re.compile(
    r"""
    <!--.*?(?:-->|\Z)
    | <(?P<hidden>style|script|title)\b.*?(?:</(?P=hidden)\s*>|(?P<unclosed>\Z))
    | <(?P<quote>blockquote)\b[^<>]*(?:cite|quote)[^<>]*+>.*?(?:</blockquote>(?!.{0,200}</blockquote>)|\Z)
    | <(?P<closing>/?)(?P<name>[!?]?[a-z][a-z0-9:-]*+)(?:[\s/][^<>]*+)?>
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_LINE_BREAKS = {"br": 1, "div": 1, "tr": 1, "li": 1, "hr": 2, "p": 2, "blockquote": 2, "table": 2}
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,8});")
_TELLTALE_ENTITY = re.compile(r"&(?:#[\dxX]|amp;|nbsp;|quot;)")


def without_markup(text: str) -> str:
    """The text as it would be shown, at the same length. Tags become spaces or line breaks."""
    is_html = "<" in text and _IS_HTML.search(text) is not None
    if is_html:
        text = _MARKUP.sub(_blanked, text)
    return _ENTITY.sub(_unescaped, text) if is_html or _TELLTALE_ENTITY.search(text) else text


def _blanked(markup: re.Match[str]) -> str:
    if markup["unclosed"] is not None and "{" not in markup[0]:  # a mention of the tag, not code that was cut off
        return markup[0]
    if markup["quote"]:
        return "\n>".ljust(len(markup[0]) - 1) + "\n"  # as a plain email marks it
    name = (markup["name"] or "").lower()
    n_breaks = 0 if markup["closing"] and name != "p" else _LINE_BREAKS.get(name, 0)
    return ("\n" * n_breaks).ljust(len(markup[0]))


def _unescaped(entity: re.Match[str]) -> str:
    """The character stands at the end that is inside its word, if any, so that the word's span covers all of it."""
    character = html.unescape(entity[0])
    follows_letter = entity.start() > 0 and entity.string[entity.start() - 1].isalnum()
    return character.rjust(len(entity[0]), FILLER) if follows_letter else character.ljust(len(entity[0]), FILLER)
