"""How to carry out long work, as opposed to what to compute."""

from typing import NamedTuple

import numpy as np

from topicset.core.progress import Progress, silent
from topicset.core.threads import thread_count


class Run(NamedTuple):
    """The source of randomness, the number of threads, and where to report progress."""

    random: np.random.Generator
    n_jobs: int
    progress: Progress

    @classmethod
    def of(cls, seed: int | None, n_jobs: int | None, progress: Progress = silent) -> "Run":
        return cls(np.random.default_rng(seed), thread_count(n_jobs), progress)
