"""Prometheus metrics. Their labels never hold anything that a client chose."""

import time
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKET_SECONDS = 0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60


class Metrics:
    """A server's counters and histograms, in a registry of their own."""

    def __init__(self) -> None:
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "topicset_request_seconds",
            "Time to answer.",
            ["route", "status"],
            buckets=_BUCKET_SECONDS,
            registry=registry,
        )
        self.documents = Counter("topicset_documents", "Documents tagged.", registry=registry)
        self.unsure = Counter("topicset_documents_for_review", "Documents marked needs_review.", registry=registry)
        self.unfamiliar = Counter(
            "topicset_documents_unfamiliar", "Documents unlike the training documents.", registry=registry
        )
        self.reloads = Counter(
            "topicset_model_reloads", "Replacements of the model file.", ["result"], registry=registry
        )
        self.loaded = Gauge("topicset_model_loaded_timestamp_seconds", "When the model was loaded.", registry=registry)


class Timing:
    """ASGI middleware that counts and times every request, refused ones included."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._histogram = cache(metrics.requests.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start = time.perf_counter()
        status = 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._histogram(route, status).observe(time.perf_counter() - start)
