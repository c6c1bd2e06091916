"""One document of a queue, with the topics that a person should choose from."""

from typing import NamedTuple

import numpy as np

from topicset.review.documents import Document, Topics
from topicset.review.session import Review
from topicset.review.training import Correction
from topicset.tagging.explanation import Explanation
from topicset.tagging.familiarity.scale import UNFAMILIAR

_CHOICES = 7


class Choice(NamedTuple):
    """A topic that a card offers, with its tick box."""

    topic: str
    ticked: bool
    probability: float | None = None
    remark: str = ""
    mark: int | None = None  # the position of its evidence


class Copies(NamedTuple):
    """The rows that have one text and the same topics."""

    topics: Topics
    locations: list[tuple[str, int]]  # a file's name and a row's number


class Card(NamedTuple):
    """A document as a queue shows it: its present topics, those on offer, and the words that speak for them."""

    document: Document
    tagged: list[str] | None
    choices: list[Choice]
    evidence: list[Explanation]
    copies: list[Copies]  # every row with its text, its own too
    is_unfamiliar: bool


def card_for(review: Review, position: int) -> Card:
    """The card of a document. What the tagger suggests is ticked, so that accepting it takes one key."""
    document = review.documents.all[position]
    tagged = review.ledger.topics[position]
    latest = review.round
    evidence = latest.tagger.explain(document.text)
    marks: dict[str, int] = {}
    for mark, explanation in enumerate(evidence):
        marks |= dict.fromkeys(review.current_names([explanation.topic]), mark)

    choices: dict[str, Choice] = {}
    if tagged is not None:
        choices = _corrections(review, tagged, latest.suspects.get(position, Correction([], [])))
    probabilities = latest.tagger.predict_proba([document.text])[0]
    for number in np.argsort(-probabilities, kind="stable").tolist():
        for topic in review.current_names([latest.tagger.topics_[number]]):
            suggested = tagged is None and topic in marks
            if topic not in choices and (suggested or len(choices) < _CHOICES):
                # The tagger has learnt a tagged document's own tags, so its probabilities there mean little.
                probability = float(probabilities[number]) if tagged is None else None
                choices[topic] = Choice(topic, suggested, probability)
    marked = [choice._replace(mark=marks.get(choice.topic)) for choice in choices.values()]
    is_unfamiliar = tagged is None and (latest.tagger.tag([document.text]).familiarity[0] or 0) < UNFAMILIAR
    return Card(document, tagged, marked, evidence, copies_of(review, document.key), is_unfamiliar)


def copies_of(review: Review, key: str) -> list[Copies]:
    """The rows that a decision about this document applies to, by their present topics."""
    documents = review.documents
    by_topics: dict[frozenset[str] | None, Copies] = {}
    for position in documents.copies[key]:
        topics = review.ledger.topics[position]
        copies = by_topics.setdefault(None if topics is None else frozenset(topics), Copies(topics, []))
        copies.locations.append(documents.location_of(documents.all[position]))
    return list(by_topics.values())


def _corrections(review: Review, tagged: list[str], correction: Correction) -> dict[str, Choice]:
    """A suspect document's present topics and the probably missing ones, ticked as they should probably be.

    The suggestion never leaves a document without a topic.
    """
    doubtful = review.current_names(correction.doubtful)
    missing = review.current_names(correction.missing)
    has_another = bool(set(tagged).difference(doubtful) or set(missing).difference(tagged))
    choices = {}
    for topic in tagged:
        is_wrong = topic in doubtful
        remark = "probably wrong" if is_wrong else "tagged"
        choices[topic] = Choice(topic, not (is_wrong and has_another), remark=remark)
    for topic in missing:
        choices.setdefault(topic, Choice(topic, True, remark="new topic" if correction.since else "probably missing"))
    return choices
