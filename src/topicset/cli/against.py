"""topicset evaluate --against"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from topicset.cli.console import say, show_table
from topicset.cli.request import ModelRequest
from topicset.core.rows import Flags
from topicset.core.wording import counted, with_name
from topicset.files.corrections import TaggedCorpus
from topicset.metrics import MEASURES
from topicset.tagging.tagger import Tagger
from topicset.timeline.model_update import CONFIDENCE, Update, compare_models

_FEWEST_UNSEEN = 30  # documents that neither model was trained on, for the others to be left out
_TOPICS_SHOWN = 15


class Verdict(NamedTuple):
    """How a model compares with an older one, and the measure that decides."""

    update: Update
    old_model: str
    goal: str
    n_trained_on: int  # by either model
    are_left_out: bool  # whether those documents were

    @classmethod
    def of(
        cls, old: ModelRequest, new: Tagger, corpus: TaggedCorpus, predicted: list[list[str]], seen: Flags
    ) -> "Verdict":
        """Compare two models on a corpus.

        `predicted` are the new model's tags, and `seen` flags the documents that it was trained on.
        """
        old_tagger = old._replace(embeddings=old.embeddings if new.embeddings else None).load()
        old_predicted = old_tagger.predict(corpus.texts, min_precision=old.min_precision)
        seen = seen | old_tagger.was_trained_on(corpus.texts)
        are_left_out = bool((~seen).sum() >= _FEWEST_UNSEEN)
        rows = np.flatnonzero(~seen).tolist() if are_left_out else range(len(seen))
        update = compare_models(*([sets[row] for row in rows] for sets in (corpus.topics, old_predicted, predicted)))
        return cls(update, old.model.name, new.goal, int(seen.sum()), are_left_out)

    @property
    def is_worse(self) -> bool:
        """Whether the whole interval of the goal's difference is below 0."""
        return self.update.measures[self.goal].high < 0

    def sentence(self) -> str:
        """The verdict, with its figures."""
        _, _, difference, low, high = self.update.measures[self.goal]
        judgement = "Worse than" if high < 0 else "Better than" if low > 0 else "Within chance of"
        return f"{judgement} {self.old_model}: {MEASURES[self.goal]} {difference:+.3f} ({low:+.3f} to {high:+.3f})."

    def warnings(self) -> Iterator[str]:
        """What would make the comparison unfair."""
        documents = counted(self.n_trained_on, "document")
        if self.n_trained_on and self.are_left_out:
            yield f"The comparison leaves out {documents} that one of the models was trained on."
        elif self.n_trained_on:
            yield f"The comparison favours whichever model was trained on these texts ({documents}). Use other ones."

    def as_json_object(self) -> dict[str, Any]:
        """The verdict in JSON's types, with a key for each measure."""
        return {
            "model": self.old_model,
            "documents": self.update.documents,
            "measure": self.goal,
            "worse": self.is_worse,
            **{name: difference._asdict() for name, difference in self.update.measures.items()},
            "worse_topics": [topic._asdict() for topic in self.update.worse_topics],
        }

    def show(self, names: dict[str, str]) -> None:
        """Show the differences, the topics that got worse, and the verdict."""
        say()
        say(f"Against {self.old_model}, on {counted(self.update.documents, 'document')}", "bold")
        differences = (
            (MEASURES[name], old, new, f"{difference:+.3f}", f"{low:+.3f} to {high:+.3f}")
            for name, (old, new, difference, low, high) in self.update.measures.items()
        )
        show_table(("Measure", "Old", "New", "Difference", f"{CONFIDENCE:.0%} interval"), differences)
        if worse := self.update.worse_topics:
            say()
            title = "Topics that got worse"
            if len(worse) > _TOPICS_SHOWN:
                title += f", the first {_TOPICS_SHOWN} of {len(worse):,} (--json has all)"
            say(title, "bold")
            topics = (
                (with_name(topic, names), old, new, n_documents, "yes" if is_sure else "no")
                for topic, old, new, n_documents, is_sure in worse[:_TOPICS_SHOWN]
            )
            show_table(("Topic", "Old F1", "New F1", "Documents", "Beyond chance"), topics)
        say()
        say(self.sentence(), "bold red" if self.is_worse else "bold green")
