"""uvicorn's HTTP connection, with limits on time and number that it has no settings for, and a repair.

The repair: its fast parser, httptools, drops the body of a request that offers to switch to HTTP/2, as Java's client
and `curl --http2` do. Its other parser, h11, keeps the body but halves the rate of small requests.
"""

import asyncio
import time

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from topicset.web.capacity import BLOCK_BYTES, connection_limit

WAIT_SECONDS = 15.0  # for a client to send a request's headers, or to send or take one block of a body
UPLOAD_SECONDS = 300.0  # for a whole body

_HEADER_BYTES = 64_000
_PIPELINED_REQUESTS = 100

_TOO_SLOW_BODY = b'{"detail":"The body came too slowly."}'
_TOO_SLOW = (
    b"HTTP/1.1 408 Request Timeout\r\ncontent-type: application/json\r\ncontent-length: %d\r\n"
    b"connection: close\r\n\r\n%s" % (len(_TOO_SLOW_BODY), _TOO_SLOW_BODY)
)


class Connection(HttpToolsProtocol):
    """A client's connection, which is dropped if the client keeps it waiting, or if it is idle and room is needed."""

    _timer: asyncio.TimerHandle
    _waiting_since: float
    _upload_start: float
    _header_bytes = 0  # received since the parser last came to the end of some headers, or to a body
    _block_bytes = 0  # of the body, received since the last whole block

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_wait()
        self._watch()
        if len(self.connections) > connection_limit():
            idle = [other for other in self.connections if isinstance(other, Connection) and other._is_idle()]
            longest_idle = min(idle, key=lambda other: (other is self, other._waiting_since))
            longest_idle._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._timer.cancel()

    def data_received(self, data: bytes | memoryview) -> None:
        self._unset_keepalive_if_required()
        self._header_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("The request is not valid HTTP/1.1.")
            return
        if self._header_bytes > _HEADER_BYTES:
            self.send_400_response("The request's headers are too large.")
        elif len(self.pipeline) > _PIPELINED_REQUESTS:
            self._drop()

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        self._block_bytes = 0
        self._restart_wait()
        self._upload_start = self._waiting_since
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        self._block_bytes += len(body)
        if self._block_bytes >= BLOCK_BYTES:
            self._block_bytes %= BLOCK_BYTES
            if time.monotonic() - self._upload_start < UPLOAD_SECONDS - WAIT_SECONDS:
                self._restart_wait()
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._restart_wait()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._restart_wait()

    def _parse(self, data: bytes | memoryview) -> None:
        """The parser stops after headers that offer another protocol. It then gets the request without the offer."""
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                [end_of_headers] = upgrade.args
                data = self._head_without_upgrade() + data[end_of_headers:]
                self.parser = httptools.HttpRequestParser(self)

    def _head_without_upgrade(self) -> bytes:
        method = self.parser.get_method()
        if method == b"CONNECT":  # an upgrade whatever its headers say
            raise httptools.HttpParserError
        request_line = b"%s %s HTTP/%s" % (method, self.url, self.parser.get_http_version().encode())
        headers = [b"%s: %s" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([request_line, *headers, b"", b""])

    def _watch(self) -> None:
        """Look now and then whether the client is late. A timer for each request would slow the small ones."""
        self._timer = self.loop.call_later(WAIT_SECONDS / 15, self._watch)
        is_late = time.monotonic() - self._waiting_since > WAIT_SECONDS
        if self._is_idle() or self.flow.write_paused or self.transport.is_closing():
            if is_late:
                self._drop()
        elif self.cycle.more_body and not self.cycle.response_started and not self.pipeline:
            if is_late:
                self.transport.write(_TOO_SLOW)
                self.transport.close()
        else:  # it is the server's turn
            self._restart_wait()

    def _restart_wait(self) -> None:
        self._waiting_since = time.monotonic()  # the loop's own clock is too coarse to order a burst of connections

    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _drop(self) -> None:
        self.connections.discard(self)  # now, so that the next newcomer drops another
        self.transport.abort()  # `close` would wait for the client to take what is buffered
