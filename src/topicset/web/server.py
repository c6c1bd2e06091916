"""Listen on an address, and run an app there."""

import gc
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import uvicorn
from starlette.types import ASGIApp

from topicset.errors import InputError
from topicset.web.connections import Connection
from topicset.web.guards import is_loopback

_GRACE_SECONDS = 10  # for requests in flight to finish, once the server is told to stop


class Listener(NamedTuple):
    """An open port, with its address and the token that requests need, if any."""

    socket: socket.socket
    url: str
    token: str | None

    def run(self, app: ASGIApp) -> None:
        """Serve until interrupted."""
        gc.freeze()  # or each large batch makes the collector walk all of Numba's objects
        server_for(app).run([self.socket])


def server_for(app: ASGIApp) -> uvicorn.Server:
    """A server for an app, not yet started. It keeps no access log."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http=Connection,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


@contextmanager
def listening(host: str, port: int) -> Iterator[Listener]:
    """Take the port before any slow work, so that a mistake shows at once. Port 0 is any free one."""
    token = os.environ.get("TOPICSET_TOKEN", "").strip() or None
    if token is None and not is_loopback(host):
        raise InputError(f"Other machines could reach {host!r}, so it needs a token. Set TOPICSET_TOKEN to a secret.")
    is_ipv6 = ":" in host
    family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
    name = f"[{host}]" if is_ipv6 else host
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {name}:{port}: {reason}. Choose another with --port or --host.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio does not, on a socket it is given
        yield Listener(listener, f"http://{name}:{listener.getsockname()[1]}", token)
