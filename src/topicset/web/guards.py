"""What a request must satisfy before any route sees it, and the headers that every response carries."""

import base64
import binascii
import ipaddress
import re
import secrets
from functools import lru_cache

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BODY_BYTES = 64_000_000

_TOO_LARGE = f"The request is over {BODY_BYTES // 10**6} MB, which is the limit. Send it in parts."
_HOST = re.compile(rb"(?:\[(?P<address>[0-9a-fA-F:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_CHALLENGE = {"www-authenticate": 'Basic realm="topicset", charset="UTF-8"'}  # makes a browser ask for the token
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    """Whether a host is this machine. Names other than localhost are not looked up, since anyone can point one here."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guards:
    """ASGI middleware that checks host, origin, token and size. Without a token, only loopback is answered."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        respond = self._refusal(scope) or self._app
        return await respond(scope, _with_size_limit(receive), send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"")
        length = headers.get(b"content-length", b"")
        if self._token is None and not _names_loopback(host):
            return _refuse(403, "This server answers only to localhost. To use another name, set TOPICSET_TOKEN.")
        if _is_from_another_site(headers, host):
            return _refuse(403, "Requests from other sites are refused.")
        if self._token is not None and scope["path"] != "/health":
            offered = _offered_token(headers.get(b"authorization", b""))
            if not secrets.compare_digest(offered, self._token):
                return _refuse(401, "Send the token as 'Authorization: Bearer TOKEN', or as the password.", _CHALLENGE)
        if length.isdigit() and int(length) > BODY_BYTES:
            return _refuse(413, _TOO_LARGE)
        return None


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


@lru_cache(maxsize=16)
def _names_loopback(host: bytes) -> bool:
    match = _HOST.fullmatch(host)
    return match is not None and is_loopback((match["address"] or match["name"]).decode())


def _is_from_another_site(headers: dict[bytes, bytes], host: bytes) -> bool:
    """Whether another site fetches, embeds or posts. It may only link to a page here."""
    if (origin := headers.get(b"origin")) is not None:
        return origin.partition(b"://")[2].lower() != host.lower()
    foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
    return foreign and headers.get(b"sec-fetch-dest") != b"document"


def _offered_token(authorization: bytes) -> bytes:
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except binascii.Error:
            return b""
    return credentials.strip() if scheme.lower() == b"bearer" else b""


def _with_size_limit(receive: Receive) -> Receive:
    """A chunked body states no length, so it is counted as it arrives."""
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_within_limit
