"""Bound the requests and bytes in flight.

uvicorn's `limit_concurrency` would refuse /health too, and it has no setting for bytes.
"""

import sys

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BYTES_IN_FLIGHT = 256_000_000
BLOCK_BYTES = 256_000  # the step in which a body's progress is measured

_SMALL_BYTES = 64_000  # a body of this size always has room, so that large ones cannot crowd it out
_CONNECTIONS = 1000
_SPARE_FILES = 64  # for the model, the decisions and the libraries

_BUSY = "The server is at its limit of requests or bytes in flight. Try again shortly."
_RETRY = {"retry-after": "1"}


def connection_limit() -> int:
    """How many connections may be open: fewer where the process may open few files."""
    if sys.platform == "win32":
        return _CONNECTIONS
    import resource

    open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if open_files == resource.RLIM_INFINITY:
        return _CONNECTIONS
    return min(_CONNECTIONS, max(open_files - _SPARE_FILES, open_files // 2))


class Capacity:
    """ASGI middleware that answers 503 when the server is full. /health is exempt."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._request_limit = connection_limit() * 3 // 4  # the other connections are free for /health and refusals
        self._requests = 0
        self.bytes_held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/health":
            return await self._app(scope, receive, send)
        stated_size = _content_length(scope)
        if self._requests >= self._request_limit or self.lacks_room(stated_size):
            return await _busy()(scope, receive, send)
        transfer = _Transfer(self, scope, receive, send)
        self._requests += 1
        try:
            return await self._app(scope, transfer.receive, transfer.send)
        finally:
            self._requests -= 1
            transfer.release()

    def lacks_room(self, size: int) -> bool:
        """Whether a request's body of this size must be refused."""
        return size > _SMALL_BYTES and self.bytes_held + size > BYTES_IN_FLIGHT


class _Transfer:
    """One request's body and answer, which count against the capacity for as long as they are in memory."""

    def __init__(self, capacity: Capacity, scope: Scope, receive: Receive, send: Send) -> None:
        self._capacity = capacity
        self._scope = scope
        self._receive = receive
        self._send = send
        self._size = 0
        self._is_refused = False

    async def receive(self) -> Message:
        """The next part of the body, if there is room for it."""
        message = await self._receive()
        size = self._size + len(message.get("body", b""))
        self.release()
        if self._capacity.lacks_room(size):
            raise HTTPException(503, _BUSY, _RETRY)
        self._hold(size)
        return message

    async def send(self, message: Message) -> None:
        """Pass on the answer, unless it is large and the answers that other clients have not taken fill the room."""
        if message["type"] == "http.response.start":
            size = _content_length(message)
            self.release()
            if size > _SMALL_BYTES and self._capacity.bytes_held > BYTES_IN_FLIGHT:
                self._is_refused = True
                return await _busy()(self._scope, self._receive, self._send)
            self._hold(size)
        if self._is_refused:
            return None
        if len(message.get("body", b"")) > _SMALL_BYTES:
            return await self._send_in_blocks(message)
        return await self._send(message)

    def release(self) -> None:
        """Stop counting this request's bytes."""
        self._capacity.bytes_held -= self._size
        self._size = 0

    def _hold(self, size: int) -> None:
        self._capacity.bytes_held += size
        self._size = size

    async def _send_in_blocks(self, message: Message) -> None:
        """Each block waits for the client to take the last. Sent whole, a body would sit uncounted in a buffer."""
        body = message["body"]
        for start in range(0, len(body), BLOCK_BYTES):
            await self._send({**message, "body": body[start : start + BLOCK_BYTES], "more_body": True})
        await self._send({**message, "body": b""})


def _content_length(message: Scope | Message) -> int:
    """The size that a request or an answer states for its body, or 0."""
    for name, value in message["headers"]:
        if name == b"content-length" and value.isdigit():
            return int(value)
    return 0


def _busy() -> JSONResponse:
    return JSONResponse({"detail": _BUSY}, 503, _RETRY)
