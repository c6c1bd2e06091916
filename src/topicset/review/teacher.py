"""A teacher that embeds each text once, however often the review retrains."""

from collections.abc import Sequence

import numpy as np

from topicset.core.progress import Progress, silent
from topicset.core.rows import Floats
from topicset.features.encoder import Encoder


class RememberingEncoder(Encoder):
    """An encoder that keeps every vector that it has given."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._vectors = dict[str, Floats]()

    def embed(self, texts: Sequence[str], n_jobs: int | None = None, progress: Progress = silent) -> Floats:
        """A unit vector for each text, or zeros for a blank one."""
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, super().embed(new, n_jobs, progress), strict=True))
        return np.array([self._vectors[text] for text in texts], np.float32).reshape(len(texts), self.width)
