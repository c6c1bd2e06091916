"""One round of training, and what it says should be looked at next."""

import dataclasses
from collections.abc import Collection
from typing import NamedTuple

from topicset.core.progress import Progress
from topicset.review.fitting import fit_tagger
from topicset.review.holdout import Effect, Holdout
from topicset.review.ledger import Ledger
from topicset.review.new_topics import Likely, new_topics_of, training_topics
from topicset.review.queue import TeachingOrder, doubts_of
from topicset.review.spot_checks import SpotChecks
from topicset.tagging.suspects import Suspect
from topicset.tagging.tagger import Tagger


class TagCorrection(NamedTuple):
    """How a tagged document's topics should probably change, in the tagger's names."""

    missing: list[str]
    doubtful: list[str]
    since: int = 0  # a person's check of the document settles it if the decision's number is at least this


class Round(NamedTuple):
    """A trained tagger, its measured quality, and the queues that follow from it."""

    ledger: Ledger  # the decisions that it learnt from
    tagger: Tagger  # trained on the held-out documents too
    effect: Effect | None  # None without a reference
    new_topics: list[str]  # those that decisions brought in
    n_left_out: int  # tagged documents that it did not learn from, since they likely have a new topic
    unsure: list[int]  # a position for each different untagged text, in the order of the queue
    suspects: dict[int, TagCorrection]  # by position: those that likely have a new topic, then the surest


def train_round(ledger: Ledger, untrained: Tagger, holdout: Holdout, progress: Progress) -> Round:
    """Train a copy of `untrained` on the topics in `ledger`, and measure on the reference what the decisions did."""
    effect = holdout.measure(ledger, _measuring(progress))
    trained = _trained(ledger, untrained, (), progress)
    return trained._replace(effect=effect, unsure=list(doubts_of(ledger, trained.tagger, ())))


def train_checked_round(
    ledger: Ledger, untrained: Tagger, checks: SpotChecks, order: TeachingOrder, progress: Progress
) -> Round:
    """Train a round without a reference, and measure it on the spot checks.

    Those are in no other queue, which would suggest their answers.
    """
    set_aside = set(checks.keys)
    has_checks = len(checks.waiting(ledger)) < len(set_aside)
    measured = _trained(ledger, untrained, set_aside, _measuring(progress) if has_checks else progress)
    trained = _trained(ledger, untrained, (), progress) if has_checks else measured
    checks.record(measured.tagger, ledger)
    trained.tagger.quality_ = None  # it was measured on the queue's picks, and would be exported with the model
    documents = ledger.documents.all
    suspects = {position: fix for position, fix in trained.suspects.items() if documents[position].key not in set_aside}
    unsure = order.ordered(doubts_of(ledger, trained.tagger, set_aside), ledger)
    return trained._replace(unsure=unsure, suspects=suspects)


def _trained(ledger: Ledger, untrained: Tagger, hidden: Collection[str], progress: Progress) -> Round:
    """A round that is not measured yet, and has no queue of unsure documents."""
    documents = ledger.documents
    topics, likely = training_topics(ledger, untrained.n_jobs, hidden)
    tagger = fit_tagger(untrained, documents, ledger.as_tags(topics), ledger.topic_list(), hidden, progress)
    tagger.layout_ = dataclasses.asdict(documents.first.dataset.layout)
    n_left_out = len({position for position, _, _ in likely if topics[position] is None})
    suspects = _corrections(ledger, likely, tagger.suspects_)
    return Round(ledger, tagger, None, sorted(new_topics_of(ledger)), n_left_out, [], suspects)


def _measuring(progress: Progress) -> Progress:
    return lambda stage, done: progress("Measuring", done)


def _corrections(ledger: Ledger, likely: list[Likely], suspects: list[Suspect]) -> dict[int, TagCorrection]:
    """One correction for each different text. Where the reference has one topic each, a new one replaces the old."""
    documents = ledger.documents.all
    has_one_each = all(len(document.topics or ()) <= 1 for document in documents)
    by_key: dict[str, tuple[int, TagCorrection]] = {}
    for position, topic, since in likely:
        replaced = (ledger.topics[position] or []) if has_one_each else []
        by_key.setdefault(documents[position].key, (position, TagCorrection([topic], replaced, since)))
    for suspect in suspects:
        by_key.setdefault(documents[suspect.row].key, (suspect.row, TagCorrection(suspect.missing, suspect.doubtful)))
    return dict(by_key.values())
