"""Generated texts as emails, and the cleaning that a user of scikit-learn would write for them."""

import html
import re

import numpy as np

_GREETINGS = "Hello,", "Hi team,", "Dear Sir or Madam,", "Good morning,"
_CLOSINGS = (
    "Thanks,\nPriya",
    "Best regards\nJo Lindqvist\nPurchasing | Northwind Ltd\n+44 20 7946 0000\nwww.example.org",
    "-- \nSam Okafor\nOperations",
    "Sent from my tablet",
)
_HEADERS = (
    "On Tue, 3 Feb 2026 at 09:14, Help Desk <help@example.org> wrote:",
    "-----Original Message-----\nFrom: Help Desk\nSent: 3 February 2026 09:14\nTo: Jo\nSubject: RE: your request",
)
_PAGE = "<html><head><style>p {{margin: 0; font: 11pt Calibri}}</style></head><body><div>{}</div></body></html>"

_MARKUP = re.compile(r"<style.*?</style>|<[^>]*>", re.DOTALL)
_END = re.compile(r"^(?:>|-- |-----Original|On .* wrote:|Thanks,|Best regards|Sent from)", re.MULTILINE)


def as_emails(texts: list[str]) -> list[str]:
    """Each gets a greeting and a closing. Half quote up to three other texts, and a third are HTML."""
    random = np.random.default_rng(0)
    emails = []
    for text in texts:
        paragraphs = [random.choice(_GREETINGS), text, random.choice(_CLOSINGS)]
        for depth in range(1, random.choice([0, 0, 0, 1, 2, 3]) + 1):
            paragraphs += [random.choice(_HEADERS), f"{'>' * depth} {texts[random.integers(len(texts))]}"]
        email = "\n\n".join(paragraphs)
        if random.random() < 1 / 3:
            lines = (f'<p class="normal">{html.escape(line) or "&nbsp;"}</p>' for line in email.split("\n"))
            email = _PAGE.format("\n".join(lines))
        emails.append(email)
    return emails


def stripped(email: str) -> str:
    """The message in lower case, by two regular expressions that know these very closings."""
    if email.startswith("<html>"):
        email = html.unescape(_MARKUP.sub("", email))
    return _END.split(email, maxsplit=1)[0].lower()
