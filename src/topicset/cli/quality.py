"""Show how good a tagger is."""

from collections.abc import Iterable

from topicset.cli.console import say, show_table
from topicset.metrics import MEASURES, Quality


def show_measures(title: str, quality: Quality) -> None:
    """Show the overall measures."""
    say(title, "bold")
    show_table(list(MEASURES.values()), [[getattr(quality, name) for name in MEASURES]])


def show_topics(title: str, quality: Quality, topics: Iterable[str]) -> None:
    """Show the measures of some topics."""
    say()
    say(title, "bold")
    measures = ((topic, quality.per_topic[topic]) for topic in topics)
    rows = ((topic, scores.f1, scores.precision, scores.recall, scores.support) for topic, scores in measures)
    show_table(("Topic", "F1", "Precision", "Recall", "Documents"), rows)
