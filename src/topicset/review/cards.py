"""One document of a queue, with the topics that a person should choose from."""

from typing import NamedTuple

import numpy as np

from topicset.review.documents import Document
from topicset.review.session import Review
from topicset.tagging.explanation import Explanation
from topicset.tagging.suspects import Suspect

_CHOICES = 7


class Choice(NamedTuple):
    """A topic that a card offers, with its tick box."""

    topic: str
    ticked: bool
    probability: float | None = None
    remark: str = ""
    mark: int | None = None  # the position of its evidence


class Card(NamedTuple):
    """A document as a queue shows it: its present topics, those on offer, and the words that speak for them."""

    document: Document
    tagged: list[str] | None
    choices: list[Choice]
    evidence: list[Explanation]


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
    if tagged is not None and position in latest.suspects:
        choices = _corrections(review, tagged, latest.suspects[position])
    probabilities = latest.tagger.predict_proba([document.text])[0]
    for number in np.argsort(-probabilities, kind="stable").tolist():
        for topic in review.current_names([latest.tagger.topics_[number]]):
            suggested = tagged is None and topic in marks
            if topic not in choices and (suggested or len(choices) < _CHOICES):
                # The tagger has learnt a tagged document's own tags, so its probabilities there mean little.
                probability = float(probabilities[number]) if tagged is None else None
                choices[topic] = Choice(topic, suggested, probability)
    marked = [choice._replace(mark=marks.get(choice.topic)) for choice in choices.values()]
    return Card(document, tagged, marked, evidence)


def _corrections(review: Review, tagged: list[str], suspect: Suspect) -> dict[str, Choice]:
    """A suspect document's present topics and the probably missing ones, ticked as they should probably be."""
    doubtful = review.current_names(suspect.doubtful)
    choices = {}
    for topic in tagged:
        wrong = topic in doubtful
        choices[topic] = Choice(topic, not wrong, remark="probably wrong" if wrong else "tagged")
    for topic in review.current_names(suspect.missing):
        choices.setdefault(topic, Choice(topic, True, remark="probably missing"))
    return choices
