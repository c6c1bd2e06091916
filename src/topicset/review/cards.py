"""One document of a queue, with the topics that a person should choose from."""

from typing import NamedTuple

import numpy as np

from topicset.review.documents import Document, Topics
from topicset.review.session import Review
from topicset.review.training import TagCorrection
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
    tagger = review.round.tagger
    explained = next(tagger.label_explained([document.text], top=None if tagged is None else _CHOICES))
    explanations = explained.explanations(tagger.topics_)
    given = review.current_names(explanation.topic for explanation in explanations)
    if tagged is None:
        choices = _suggestions(review, document.text, given)
    else:
        # The tagger has learnt a tagged document's own tags, so its probabilities there mean little.
        correction = review.round.suspects.get(position, TagCorrection([], []))
        probable = {explanation.topic for explanation in explanations if explanation.probability >= 0.5}
        is_suggested = not correction.since or probable.issuperset(correction.missing)
        choices = _corrections(review, tagged, correction, is_suggested=is_suggested)
        others = [topic for topic in given if topic not in choices]
        choices |= {topic: Choice(topic, False) for topic in others[: max(_CHOICES - len(choices), 0)]}

    evidence = list[Explanation]()
    for explanation in explanations:
        for topic in review.current_names([explanation.topic]):
            if topic in choices and choices[topic].ticked:
                choices[topic] = choices[topic]._replace(mark=len(evidence))
                evidence.append(explanation)
    is_unfamiliar = tagged is None and bool(explained.familiarity[0] < UNFAMILIAR)
    return Card(document, tagged, list(choices.values()), evidence, copies_of(review, document.key), is_unfamiliar)


def blind_card_for(review: Review, position: int) -> Card:
    """The card of a spot check. Its topics are sorted by name and none is ticked, so as not to suggest an answer."""
    card = card_for(review, position)
    topics = sorted((choice.topic for choice in card.choices), key=str.casefold)
    return card._replace(choices=[Choice(topic, False) for topic in topics], evidence=[], is_unfamiliar=False)


def copies_of(review: Review, key: str) -> list[Copies]:
    """The rows that a decision about this document applies to, by their present topics."""
    documents = review.documents
    by_topics: dict[frozenset[str] | None, Copies] = {}
    for position in documents.copies[key]:
        topics = review.ledger.topics[position]
        copies = by_topics.setdefault(None if topics is None else frozenset(topics), Copies(topics, []))
        copies.locations.append(documents.location_of(documents.all[position]))
    return list(by_topics.values())


def _suggestions(review: Review, text: str, given: list[str]) -> dict[str, Choice]:
    """An untagged document's likeliest topics, with those that the tagger gives it ticked."""
    tagger = review.round.tagger
    probabilities = tagger.predict_proba([text])[0]
    choices: dict[str, Choice] = {}
    for number in np.argsort(-probabilities, kind="stable").tolist():
        if len(choices) >= _CHOICES and choices.keys() >= set(given):
            break
        for topic in review.current_names([tagger.topics_[number]]):
            if topic not in choices and (topic in given or len(choices) < _CHOICES):
                choices[topic] = Choice(topic, topic in given, float(probabilities[number]))
    return choices


def _corrections(
    review: Review, tagged: list[str], correction: TagCorrection, *, is_suggested: bool
) -> dict[str, Choice]:
    """A suspect document's present topics and the probably missing ones, ticked as they should probably be.

    The suggestion never leaves a document without a topic. Unless `is_suggested`, the change is offered but not ticked.
    """
    doubtful = review.current_names(correction.doubtful) if is_suggested else []
    missing = review.current_names(correction.missing)
    has_another = bool(set(tagged).difference(doubtful) or set(missing).difference(tagged))
    choices = {}
    for topic in tagged:
        is_wrong = topic in doubtful
        remark = "probably wrong" if is_wrong else "tagged"
        choices[topic] = Choice(topic, not (is_wrong and has_another), remark=remark)
    for topic in missing:
        choices.setdefault(
            topic, Choice(topic, is_suggested, remark="new topic" if correction.since else "probably missing")
        )
    return choices
