"""Shorten a first run. A process compiles one kernel at a time, so a fork of it takes half of them."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from topicset.core.compiling import can_keep_kernels, has_compiled
from topicset.core.threads import thread_count
from topicset.core.topic_sets import collector_paused
from topicset.files.formats.records import scan_records
from topicset.tagging.tagger import Tagger, halves_of_tagging


def compile_for_tagging(tagger: Tagger) -> None:
    """Call this after loading a model, which has then shown whether the cache is empty."""
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if not (has_compiled() and can_fork and can_keep_kernels() and thread_count(tagger.n_jobs) > 1):
        return
    featurize, label = halves_of_tagging(tagger)

    def read_and_featurize() -> None:
        scan_records(b"", ",", 1, quoted=True, final=True)
        featurize()

    with collector_paused():
        side_by_side(read_and_featurize, label)


def side_by_side(here: Callable[[], object], in_fork: Callable[[], object]) -> None:
    """Run both, and wait for both. All that comes back from the fork is the kernels that it put in the cache."""
    with suppress(BlockingIOError):  # there may be a limit on processes
        if not (fork := os.fork()):
            try:
                in_fork()
            finally:
                os._exit(0)  # without a message, and without this process's clearing up
        here()
        os.waitpid(fork, 0)
