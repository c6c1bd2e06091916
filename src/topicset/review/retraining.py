"""Retrain in the background, so that the site stays usable."""

import logging
import threading
from typing import NamedTuple

from topicset.errors import InputError
from topicset.review.session import Review

_log = logging.getLogger(__name__)


class Status(NamedTuple):
    """How far the round under way has come, or why the last one failed."""

    running: bool = False
    stage: str = ""
    done: float = 0.0
    error: str | None = None


class Retraining:
    """Runs a review's training in a background thread, one round at a time."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._starting = threading.Lock()
        self.status = Status()

    def start(self) -> None:
        """Begin a round, unless one is under way."""
        with self._starting:
            if not self.status.running:
                self._report("Starting", 0)
                threading.Thread(target=self._run, name="retraining", daemon=True).start()

    def _report(self, stage: str, done: float) -> None:
        self.status = Status(True, stage, done)

    def _run(self) -> None:
        try:
            self._review.retrain(self._report)
        except InputError as error:
            self.status = Status(error=str(error))
        except Exception:  # the page would otherwise wait for ever
            _log.exception("Retraining failed.")
            self.status = Status(error="Retraining failed; the terminal has the details.")
        else:
            self.status = Status()
