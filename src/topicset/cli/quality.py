"""Show how good a tagger is."""

from collections.abc import Iterable

from topicset.cli.console import say, show_table
from topicset.metrics import Quality


def show_measures(title: str, quality: Quality) -> None:
    say(title, "bold")
    headers = "Example F1", "Micro F1", "Macro F1", "Exact match"
    show_table(headers, [(quality.example_f1, quality.micro_f1, quality.macro_f1, quality.exact_match)])


def show_topics(title: str, quality: Quality, topics: Iterable[str]) -> None:
    say()
    say(title, "bold")
    measures = ((topic, quality.per_topic[topic]) for topic in topics)
    rows = ((topic, own.f1, own.precision, own.recall, own.support) for topic, own in measures)
    show_table(("Topic", "F1", "Precision", "Recall", "Documents"), rows)
