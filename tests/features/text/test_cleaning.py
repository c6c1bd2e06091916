from html import escape

import numpy as np
import pytest

from benchmarks.other_inputs import as_emails
from topicset import Tagger
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.cleaning.footers import without_footers
from topicset.features.text.cleaning.markup import without_markup
from topicset.features.text.cleaning.replies import message_of

MESSAGE = "My card was charged twice & I can't get a refund"
FOOTER = "Společnost Příklad s.r.o., zapsaná v obchodním rejstříku"
EMAILS = [
    f"<html><head><title>M</title><style>p {{color: red}}</style></head><body><p>{escape(MESSAGE)}</p></body></html>",
    f"<P CLASS=MsoNormal>{escape(MESSAGE)}<o:p></o:p></P><!-- a > b -->",
    f'<div>{MESSAGE}</div><div>On Mon, Kim wrote:<blockquote class="gmail_quote">parcel</blockquote></div>',
    f"{MESSAGE}<br><br>Regards,<br>Kim",
    escape(MESSAGE).replace(" ", "&nbsp;"),
    f"{MESSAGE}\n\nSent from my iPhone",
    f"{MESSAGE}\r\n\r\nBest regards,\r\nKim Lee | Head of Delivery\r\nExample Ltd, 1 High Street\r\n+44 20 7946 0000",
    f"{MESSAGE}\n-- \nKim Lee\nwww.example.org",
    f"{MESSAGE}\nMit freundlichen Grüßen\nKim\n\nAm 03.05.2026 um 10:00 schrieb Hilfe:\n> Paket",
    f"{MESSAGE}\n\nCONFIDENTIALITY NOTICE: This email is intended only\nfor the addressee.",
    f"{MESSAGE}\n\nThanks\nKim\n\nThe information in this email is confidential and may be legally privileged.",
    f"{MESSAGE}\n\nOn Mon, 4 May 2026 at 10:02, Support <help@example.org>\nwrote:\n\n> where is\n>> the parcel",
    f"{MESSAGE}\n\nOn 4 May 2026, Support wrote:\nYour parcel is on its way",
    f"On 4 May 2026, Support wrote:\n> Is it the parcel?\n\n{MESSAGE}",
    f"{MESSAGE}\n\n-----Original Message-----\nYour parcel is on its way",
    f"{MESSAGE}\n\nFrom: Support\nSent: Monday\nTo: Kim\nSubject: parcel\n\nYour parcel is on its way",
    f"From: Kim\nTo: Support\nSubject: My card\nDate: 4 May\n\n{MESSAGE.removeprefix('My card ')}",
    f"---------- Forwarded message ---------\nFrom: Kim\nDate: 4 May\n\n{MESSAGE}",
    f"{MESSAGE}\n\nRegards\nKim\n\n______\nFrom: Support\nTo: a@x.org;\n b@x.org\nSubject: RE\n\nit is on its way",
    f"{MESSAGE}\n\nThanks, Kim\n\nOn Mon, May 4, 2026 at 10:02 AM Kim Lee wrote:\nit is on its way to you",
    f"<p>{MESSAGE}</p><p><b>From:</b> S<br>\r\n<b>Sent:</b> Monday<br>\r\n<b>Subject:</b> parcel</p><p>On its way</p>",
    f"{MESSAGE}\n\n*From:* Support\n*Sent:* Monday\n*Subject:* parcel\n\nYour parcel is on its way",
    f"{MESSAGE}\n\n##- Please type your reply above this line -##\n\nYour parcel is on its way",
    f"{MESSAGE}\n\n---- On Mon, 04 May 2026 Support wrote ----\n\nYour parcel is on its way",
    f"CAUTION: This email came from outside. Do not click links.\n\n{MESSAGE}",
    f"{MESSAGE}\n\nKim Lee\nHead of Delivery | Example Ltd\nT: +44 20 7946 0000",
    f"{MESSAGE}\n\nBR,\nKim I. Lee\nhttps://example.org/?from=mail",
    f"{MESSAGE}\n\n*** This e-mail is confidential. If it is not for you, notify me. ***",
    f"<p>{MESSAGE}</p>\n\nKind regards,\nKim",
    f"{MESSAGE} Kind regards, Kim Lee Example Ltd This email and its attachments are confidential.",
    f"{MESSAGE}  Sent from my iPhone  On 4 May 2026, Support wrote: > Your parcel is on its way",
    f"{MESSAGE} -----Original Message----- Your parcel is on its way",
    f"{MESSAGE} From: Support Sent: Monday To: Kim Subject: parcel Your parcel is on its way",
]
PLAIN_TEXTS = [
    "The error is:\n> TypeError: x is undefined\n> at line 3\nAny idea?",
    "This fails\n>>> import foo",
    "Run\n```\n> npm install\n```",
    "Hi team,\n\nThanks!\n\nCard Charged Twice",
    "Order late\nImportant: the parcel was intended for Leeds and was charged in error.",
    "Question\nThis message appears in error whenever the app starts",
    "Parcel\nSent via DHL last week, still missing",
    "Frage\nVon meinem Konto wurde doppelt abgebucht",
    "Report\nConfidential documents were leaked on Monday.",
    "Ticket\nFrom: Kim\nDepartment: IT\nSubject: printer\nDescription: it is jammed",
    "Physics changed.\nOn 3 May 1905 Einstein wrote:\nLight is made of quanta.",
    "He resigned. On 3 May 2024 the minister wrote: it is over. Best regards were not sent.",
    "<title> is not shown by <b>Chrome</b>",
    "How do I centre a <div>?",
    "<div> or <span>",
    "<div> is not closed by </div> in my editor",
    "Why does <b>this</b> not show in bold?",
    "Use <br> or <br/> for a line break?",
    "if a < b && b > c",
    "Thanks",
    "Thanks\nmy card is broken",
    "Best\nway to pay for my order is by card, I think",
    "> only a quote",
    "Delay\n>5 days and counting",
    "Trip\nFrom: London\nTo: Paris",
    "The courier wrote:\nleft with a neighbour",
    "Hello\nThis message is confidential, my order was intended as a gift",
    "Payment missing\nSent from my bank account on Monday",
]


@pytest.mark.parametrize("email", EMAILS)
def test_only_the_message_is_left_and_its_words_stay_where_they_were(email):
    [clean] = Cleaner().clean([email])
    assert Cleaner().plain([email]) == [MESSAGE]
    assert all(clean.index(word) == email.index(word) for word in ("card", "charged", "refund"))


@pytest.mark.parametrize("text", PLAIN_TEXTS)
def test_a_text_that_is_no_email_is_left_alone(text):
    assert Cleaner().clean([text]) == [text]


def test_what_follows_a_signature_in_the_writers_own_words_stays():
    assert Cleaner().plain(["Card lost\nCheers\nKim\n\nPS I moved house"]) == ["Card lost PS I moved house"]


@pytest.mark.parametrize(
    "above", ["Order 12\nThank you.\n", "FYI\n\nBegin forwarded message:\n\nFrom: Kim\nTo: Al\nSubject: card\n\n"]
)
def test_a_message_under_thanks_or_a_forwarding_note_stays(above):
    assert Cleaner().plain([f"{above}Card was charged twice"])[0].endswith("Card was charged twice")


def test_the_quick_screen_misses_nothing_that_the_rules_would_change():
    random = np.random.default_rng(0)
    pieces = [line for text in [*EMAILS, *PLAIN_TEXTS] for line in text.split("\n")] + ["", " ", FOOTER, "é" * 40]
    texts = ["\n".join(random.choice(pieces, random.integers(0, 6))) for _ in range(4000)]
    cleaner = Cleaner.fit(Shards([[f"message {'x' * size}\n\n{FOOTER}" for size in range(9)]]))
    expected = [without_footers(message_of(without_markup(text)), cleaner.footers) for text in texts]
    assert [text.rstrip() for text in cleaner.clean(texts)] == [text.rstrip() for text in expected]


@pytest.mark.parametrize(
    "unit",
    [
        "<",
        "<a ",
        "<!--",
        "<style",
        "</p> ",
        "<br ",
        "&#",
        "thanks\n",
        "on 2026\n",
        "\n",
        "from: a\n",
        " On 1:00",
        " From: a To: ",
        "> a\n",
        "\n<p>a",
    ],
)
def test_long_runs_of_one_thing_are_cleaned(unit):
    text = f"<p>card</p><p>{unit * 100_000}"
    assert Cleaner().clean([text])[0].index("card") == 3


def test_a_footer_in_any_language_is_learnt_and_saved(shop, inbox, tmp_path):
    signed = [f"{text}\n\n{FOOTER}" if row % 4 else text for row, text in enumerate(shop.texts)]
    Tagger().fit(signed, shop.topics).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    rewrapped = FOOTER.replace(", ", ",\n")
    assert tagger.tag([f"{text}\n\n{rewrapped}" for text in inbox.texts]) == tagger.tag(inbox.texts)
    assert "rejstříku".encode() not in (tmp_path / "model").read_bytes()


def test_a_forms_answer_is_no_footer():
    answers = "I want to cancel my subscription", "I want to change my address"
    texts = [f"Customer {'x' * row}\n\n{answers[row % 2]}" for row in range(40)]
    assert not len(Cleaner.fit(Shards([texts]), Shards([TopicSets.one_each(np.arange(40) % 2)])).footers)


def test_emails_get_the_tags_and_the_evidence_of_their_messages(tagger, inbox):
    emails = as_emails(inbox.texts, np.random.default_rng(0))
    assert tagger.tag(emails) == tagger.tag(inbox.texts)
    assert next(tagger.label_explained(emails)).quotes() == next(tagger.label_explained(inbox.texts)).quotes()


def test_a_span_covers_a_word_with_an_entity():
    tagger = Tagger().fit(["café open", "café shut", "école open", "école shut"], ["food", "food", "school", "school"])
    for text, word in ("<p>a caf&eacute;</p>", "caf&eacute;"), ("<p>an &eacute;cole</p>", "&eacute;cole"):
        start, end, _ = tagger.explain(text)[0].spans[0]
        assert text[start:end] == word
