"""Keep a warm tagger in step with its file.

The file is polled with `stat`, which follows links and works on network file systems. A watcher of folders, such as
watchfiles, misses a replaced target of a link and a swapped link higher up the path, which is how models are deployed.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from topicset.tagging.tagger import Tagger
from topicset.web.monitoring import Metrics
from topicset.web.rows import blank_row, documents_of

_INTERVAL = 0.5  # seconds between looks at the file

_log = logging.getLogger(__name__)


def warmed(tagger: Tagger) -> Tagger:
    """Run every kernel that a request can reach, so that none is compiled or loaded while a client waits."""
    if (row := blank_row(tagger)) is not None:
        rows = documents_of([row], tagger)
        tagger.tag(rows, top=2)
        list(tagger.label_explained(rows))
        return tagger
    text = " ".join(["warm up the tagger", *map(str, tagger.topics_[:100])])
    tagger.tag([text])
    tagger.tag([text, ""])
    tagger.tag([text], top=2)
    tagger.explain(text)
    return tagger


class WatchedModel:
    """A tagger that is loaded again whenever its file changes.

    `tagger` is replaced in one assignment, once its successor is warm. A request keeps the one it began with.
    """

    def __init__(self, path: Path, load: Callable[[], Tagger], metrics: Metrics) -> None:
        self._path = path
        self._load = load
        self._metrics = metrics
        self._last_signature = self._signature()  # before loading, so that a replacement during the load is noticed
        self.tagger = warmed(load())
        metrics.loaded.set_to_current_time()

    def refresh(self) -> None:
        """Load the file if it has changed. Each version of it is tried once."""
        signature = self._signature()
        if signature == self._last_signature:
            return
        self._last_signature = signature
        try:
            self.tagger = warmed(self._load())
        except Exception as error:  # whatever is wrong with the new file, the old model must keep serving
            self._metrics.reloads.labels("refused").inc()
            _log.warning("Keeping the old model. %s", error)
        else:
            self._metrics.reloads.labels("loaded").inc()
            self._metrics.loaded.set_to_current_time()
            _log.info("Loaded the new %s.", self._path)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Refresh in a background thread for as long as the block lasts."""
        stopped = threading.Event()

        def watch() -> None:
            while not stopped.wait(_INTERVAL):
                self.refresh()

        threading.Thread(target=watch, name="model watcher", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _signature(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
