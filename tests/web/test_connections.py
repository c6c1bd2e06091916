"""A real server on loopback, with clients that offer HTTP/2, stall or crowd it. Its limits are made small."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import httpx2
import pytest
from fastapi import Response

from topicset.web import capacity, connections
from topicset.web.app import serving_app
from topicset.web.monitoring import Metrics
from topicset.web.service import Service

BODY = b'{"texts": ["how do I return this"]}'
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"
DOWNLOAD = b"GET /download HTTP/1.1\r\nHost: localhost\r\n\r\n"
DOWNLOAD_BYTES = 20_000_000  # more than the operating system buffers

JAVA = """
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.*;

class Client {
  public static void main(String[] arguments) throws Exception {
    var client = HttpClient.newHttpClient();
    var bytes = arguments[1].getBytes();
    var sized = HttpRequest.BodyPublishers.ofByteArray(bytes);
    var chunked = HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes));
    for (var body : java.util.List.of(sized, chunked, sized)) {
      var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(body).build();
      System.out.println(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }
  }
}
"""


class Server:
    def __init__(self, url, stack):
        self.url = url
        self.stack = stack
        self.client = stack.enter_context(httpx2.Client(base_url=url, timeout=60, headers={"connection": "close"}))

    def connect(self, data=b""):
        address = "127.0.0.1", int(self.url.rpartition(":")[2])
        connection = self.stack.enter_context(socket.create_connection(address, timeout=60))
        connection.sendall(data)
        return connection

    def tag(self, size=0):
        return self.client.post("/v1/tag", content=BODY.ljust(size))


@pytest.fixture
def start(host, tagger, monkeypatch):
    with ExitStack() as stack:

        def start(**limits):
            for name, value in limits.items():
                monkeypatch.setattr(connections if name.endswith("SECONDS") else capacity, name, value)
            app = serving_app(Service(lambda: tagger, Metrics()), "shop.topicset")
            app.get("/download")(lambda: Response(bytes(DOWNLOAD_BYTES)))
            return Server(host(app), stack)

        yield start


def head(length, headers=b""):
    return b"POST /v1/tag HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n" % (headers, length)


def response_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response


def rest_of(connection):
    """All that arrives until the server closes the connection."""
    received = bytearray()
    with suppress(ConnectionError):
        while data := connection.recv(1 << 20):
            received += data
    return received


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def first_topic(answer):
    return json.loads(answer)["results"][0]["topics"][0]["topic"]


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl on PATH")
@pytest.mark.parametrize("size", [0, 2_000_000])
@pytest.mark.parametrize("options", [[], ["-H", "Transfer-Encoding: chunked"]])
def test_curl_may_offer_http2(start, size, options):
    url = f"{start().url}/v1/tag"
    command = ["curl", "-sS", "--noproxy", "*", "--http2", *options, "--data-binary", "@-", "-w", r"\n", url, url]
    answers = subprocess.run(command, input=BODY.ljust(size), capture_output=True, check=True, timeout=60).stdout
    assert list(map(first_topic, answers.splitlines())) == ["returns"] * 2


@pytest.mark.skipif(not shutil.which("javac"), reason="no JDK on PATH")
def test_javas_default_client_is_answered(start, write):
    command = ["java", "-XX:TieredStopAtLevel=1", write("Client.java", JAVA), f"{start().url}/v1/tag", BODY]
    answers = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    assert list(map(first_topic, answers.splitlines())) == ["returns"] * 3


def test_an_offer_of_http2_is_declined_wherever_the_request_is_cut(start):
    connection = start().connect()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    request = head(len(BODY), OFFER) + BODY
    for cut in [*range(0, len(request), 9), len(request) - len(BODY)]:
        connection.sendall(request[:cut])
        time.sleep(0.005)
        connection.sendall(request[cut:])
        assert first_topic(response_on(connection).read()) == "returns"
    connection.sendall(2 * request + head(len(BODY), OFFER + b"Connection: close\r\n") + BODY)
    assert rest_of(connection).count(b'"returns"') == 3


@pytest.mark.parametrize("data", [b"hello\r\n\r\n", b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", b"GET /" + b"a" * 70_000])
def test_what_is_no_request_for_this_server_is_refused(start, data):
    assert response_on(start().connect(data)).status == 400


def test_a_long_pipeline_of_requests_is_dropped(start):
    connection = start().connect(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500)
    assert rest_of(connection).count(b"200 OK") < 500


def test_stalled_clients_are_dropped(start):
    server = start(WAIT_SECONDS=0.3)
    silent = server.connect()
    in_headers = server.connect(head(100)[:30])
    in_body = server.connect(head(100) + b"{")
    refused = server.connect(head(10**9))
    assert response_on(refused).status == 413
    refused.sendall(b"{")
    assert response_on(in_body).status == 408
    assert rest_of(silent) == rest_of(in_headers) == rest_of(refused) == b""


@pytest.mark.parametrize("piece", [1, 256_000])
def test_an_upload_cannot_trickle_for_ever(start, piece):
    connection = start(WAIT_SECONDS=0.4, UPLOAD_SECONDS=1).connect(head(200 * piece))
    with pytest.raises(ConnectionError):  # noqa: PT012
        for _ in range(200):
            connection.sendall(b" " * piece)
            time.sleep(0.05)


def test_a_slow_but_steady_upload_is_answered(start):
    connection = start(WAIT_SECONDS=1.5).connect(head(len(BODY) + 10 * 256_000) + BODY)
    for _ in range(10):
        time.sleep(0.2)
        connection.sendall(b" " * 256_000)
    assert first_topic(response_on(connection).read()) == "returns"


def test_large_bodies_are_refused_while_others_fill_the_room(start):
    server = start(BYTES_IN_FLIGHT=1_000_000)
    stalled = server.connect(head(1_000_000) + b" " * 900_000)

    def is_full():
        """Asks without sending a body, which could take the room before the stalled one has it."""
        with server.connect(head(100_001, b"Expect: 100-continue\r\n")) as asking:
            return b" 503 " in asking.recv(100)

    eventually(is_full)
    assert server.tag(100_001).status_code == 503
    unsent = response_on(server.connect(head(500_000)))
    assert (unsent.status, unsent.headers["retry-after"]) == (503, "1")
    assert server.client.post("/v1/tag", content=iter([BODY.ljust(500_000)])).status_code == 503
    assert server.tag().status_code == server.client.get("/health").status_code == 200
    stalled.close()
    eventually(lambda: server.tag(1_000_000).status_code == 200)


def test_an_answer_that_is_not_taken_holds_its_room_until_it_is_dropped(start):
    server = start(BYTES_IN_FLIGHT=1_000_000, WAIT_SECONDS=2)
    stalled = server.connect(DOWNLOAD)
    stalled.recv(1)
    assert server.client.get("/download").status_code == 503
    eventually(lambda: server.tag(500_000).status_code == 200)
    assert len(rest_of(stalled)) < DOWNLOAD_BYTES
    assert server.client.get("/download").content == bytes(DOWNLOAD_BYTES)


def test_idle_connections_make_room_oldest_first(start):
    server = start(_CONNECTIONS=8, WAIT_SECONDS=600)
    uploading = server.connect(head(len(BODY), b"Expect: 100-continue\r\n"))
    assert b"100 Continue" in uploading.recv(100)
    idle = [server.connect() for _ in range(30)]
    assert server.client.get("/health").status_code == server.tag().status_code == 200
    assert sum(is_closed(connection) for connection in idle) >= 24
    assert not is_closed(idle[-1])
    uploading.sendall(BODY)
    assert response_on(uploading).status == 200


def is_closed(connection):
    connection.setblocking(False)
    try:
        return connection.recv(1) == b""
    except BlockingIOError:
        return False


def test_health_answers_when_every_other_request_is_refused(start):
    server = start(_CONNECTIONS=8, WAIT_SECONDS=600)
    replies = [server.connect(head(100, b"Expect: 100-continue\r\n")).recv(12)[-3:] for _ in range(20)]
    assert replies == [b"100"] * 6 + [b"503"] * 14
    assert server.tag().status_code == 503
    assert server.client.get("/health").status_code == 200


@pytest.mark.parametrize(("open_files", "limit"), [(256, 192), (1024, 960), (65_536, 1000)])
def test_connections_leave_files_to_spare(monkeypatch, open_files, limit):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (open_files, open_files))
    assert capacity.connection_limit() == limit
