"""Show how good a tagger is."""

from collections.abc import Iterable

from topicset.cli.console import say, show_table
from topicset.metrics import MEASURES, Quality


def show_measures(title: str, quality: Quality) -> None:
    say(title, "bold")
    show_table(list(MEASURES.values()), [[getattr(quality, name) for name in MEASURES]])


def show_topics(title: str, quality: Quality, topics: Iterable[str]) -> None:
    say()
    say(title, "bold")
    measures = ((topic, quality.per_topic[topic]) for topic in topics)
    rows = ((topic, own.f1, own.precision, own.recall, own.support) for topic, own in measures)
    show_table(("Topic", "F1", "Precision", "Recall", "Documents"), rows)
