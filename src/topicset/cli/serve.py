"""topicset serve"""

import logging

from topicset.cli.console import notice, working
from topicset.cli.request import ModelRequest
from topicset.core.wording import counted
from topicset.errors import missing_extra

with missing_extra("web"):
    from topicset.web.app import serving_app
    from topicset.web.monitoring import Metrics
    from topicset.web.reloading import WatchedModel
    from topicset.web.server import listening
    from topicset.web.service import Service


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "green")


def run_serve(request: ModelRequest, host: str, port: int) -> None:
    """Serve a model until the process is stopped."""
    with listening(host, port) as listener:
        metrics = Metrics()
        with working():
            model = WatchedModel(request.model, request.load, metrics)
        service = Service(lambda: model.tagger, metrics, request.min_precision)
        app = serving_app(service, request.model.name, listener.token)
        log = logging.getLogger("topicset.web")
        log.setLevel(logging.INFO)
        log.addHandler(_Notices())
        topics = counted(len(model.tagger.topics_), "topic")
        notice(f"Serving {request.model} ({topics}) at {listener.url} - stop with Ctrl+C.", "green")
        with model.watching():
            listener.run(app)
