"""Show how good a tagger is."""

import shlex
from collections.abc import Iterable, Mapping

from topicset.cli.console import notice, say, show_table
from topicset.core.wording import with_name
from topicset.metrics import MEASURES, Quality, RankingQuality, usual_depths
from topicset.tagging.familiarity.drift import has_drifted
from topicset.tagging.familiarity.scale import UNFAMILIAR


def show_measures(title: str, quality: Quality) -> None:
    """Show the overall measures."""
    say(title, "bold")
    show_table(list(MEASURES.values()), [[getattr(quality, name) for name in MEASURES]])


def show_topics(title: str, quality: Quality, topics: Iterable[str], names: Mapping[str, str]) -> None:
    """Show the measures of some topics."""
    say()
    say(title, "bold")
    measures = ((with_name(topic, names), quality.per_topic[topic]) for topic in topics)
    rows = ((topic, scores.f1, scores.precision, scores.recall, scores.support) for topic, scores in measures)
    show_table(("Topic", "F1", "Precision", "Recall", "Documents"), rows)


def show_ranking(ranking: RankingQuality) -> None:
    """Show the measures of ranked suggestions, at a few depths."""
    say()
    say("The likeliest topics, as suggestions", "bold")
    rows = ((k, ranking.precision_at[k], ranking.recall_at[k], ranking.ndcg_at[k]) for k in usual_depths(ranking))
    show_table(("First k", "Precision", "Recall", "nDCG"), rows)


def show_drift(n_unfamiliar: int, n_documents: int, file: str) -> None:
    """Say so if a file has clearly more unfamiliar documents than training did."""
    if has_drifted(n_unfamiliar, n_documents):
        command = shlex.join(["topicset", "discover", file, "--reference", "TRAINING_FILE"])
        notice(
            f"{n_unfamiliar / n_documents:.0%} of these documents are unlike those that the model learnt from, against "
            f"{UNFAMILIAR:.0%} in training. To look for a new topic: {command}"
        )
