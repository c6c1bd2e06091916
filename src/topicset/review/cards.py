"""One document of a queue, with the topics that a person should choose from."""

from typing import NamedTuple

from topicset.review.documents import Document
from topicset.review.session import Review
from topicset.tagging.explanation import Explanation

_CHOICES = 7


class Choice(NamedTuple):
    topic: str
    ticked: bool
    probability: float | None = None
    remark: str = ""
    mark: int | None = None  # the position of its evidence


class Card(NamedTuple):
    document: Document
    tagged: list[str] | None
    choices: list[Choice]
    evidence: list[Explanation]


def card_for(review: Review, position: int) -> Card:
    """What the tagger suggests is ticked, so that accepting it takes one key."""
    document = review.documents.all[position]
    tagged = review.ledger.topics[position]
    latest = review.round
    evidence = latest.tagger.explain(document.text)
    marks = {name: mark for mark, own in enumerate(evidence) for name in review.current_names([own.topic])}
    choices: dict[str, Choice] = {}
    if tagged is not None and (suspect := latest.suspects.get(position)):
        doubtful = review.current_names(suspect.doubtful)
        for topic in tagged:
            wrong = topic in doubtful
            choices[topic] = Choice(topic, not wrong, remark="probably wrong" if wrong else "tagged")
        for topic in review.current_names(suspect.missing):
            choices.setdefault(topic, Choice(topic, True, remark="probably missing"))
    chances = latest.tagger.predict_proba([document.text])[0].tolist()
    for chance, learnt in sorted(zip(chances, latest.tagger.topics_, strict=True), key=lambda pair: -pair[0]):
        for topic in review.current_names([learnt]):
            suggested = tagged is None and topic in marks
            if topic not in choices and (suggested or len(choices) < _CHOICES):
                # The tagger has learnt a tagged document's own tags, so its probabilities there mean little.
                choices[topic] = Choice(topic, suggested, chance if tagged is None else None)
    return Card(document, tagged, [own._replace(mark=marks.get(own.topic)) for own in choices.values()], evidence)
