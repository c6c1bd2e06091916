"""Which model a command should use, and how."""

from pathlib import Path
from typing import NamedTuple

from topicset.cli.first_run import compile_for_tagging
from topicset.tagging.tagger import Tagger


class ModelRequest(NamedTuple):
    """A model file, and the options that say how to tag with it."""

    model: Path
    embeddings: str | None = None
    jobs: int | None = None
    goal: str | None = None
    min_precision: float | None = None

    def load(self) -> Tagger:
        """Load the model, with the goal that was asked for."""
        tagger = Tagger.load(self.model, embeddings=self.embeddings, n_jobs=self.jobs)
        compile_for_tagging(tagger)
        tagger.topics_ = list(map(str, tagger.topics_))  # files and requests name topics as text
        tagger.goal = self.goal or tagger.goal
        tagger.predict([], min_precision=self.min_precision)  # refuses a bad goal or floor before any work
        return tagger
