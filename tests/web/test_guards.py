import socket

import pytest

from topicset.web import guards

BODY = {"texts": ["how do I return this"]}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "127.0.0.1:8000", "[::1]:8000"])
def test_loopback_names_are_answered(serving, host):
    assert serving().get("/v1/topics", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.other.test:80", "a@localhost", ""])
def test_other_names_are_refused(serving, host):
    assert serving().get("/v1/topics", headers={"host": host}).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost:8000"}, 200),
        ({"origin": "http://localhost:8001"}, 403),
        ({"origin": "https://other.test"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
    ],
)
@pytest.mark.parametrize("token", [None, "sesame"])
def test_other_sites_are_refused(serving, headers, status, token):
    response = serving(token).post("/v1/tag", json=BODY, headers=headers | {"authorization": "Bearer sesame"})
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


def test_another_site_may_link_here(serving):
    response = serving().get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert response.status_code == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_a_token_guards_everything_but_health(serving):
    client = serving("sesame")
    assert client.get("/health").status_code == 200
    for path in "/", "/v1/topics", "/metrics", "/openapi.json", "/static/site.js":
        assert client.get(path).status_code == 401
        assert client.get(path, headers={"authorization": "Bearer sesame", "host": "tags.test"}).status_code == 200
        assert client.get(path, auth=("anyone", "sesame")).status_code == 200
    for wrong in b"Bearer sesam", b"Bearer", b"sesame", b"Basic a", b"Basic \xff", b"Bearer \xff":
        assert client.post("/v1/tag", json=BODY, headers={b"authorization": wrong}).status_code == 401


@pytest.mark.parametrize("path", ["/v1/tag", "/try"])
def test_a_large_body_is_refused_whether_or_not_it_states_its_length(serving, monkeypatch, path):
    monkeypatch.setattr(guards, "BODY_BYTES", 100)
    assert serving().post(path, content=b" " * 101).status_code == 413
    assert serving().post(path, content=iter([b" " * 60] * 2)).status_code == 413


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "tags.test"])
def test_an_address_beyond_loopback_needs_a_token(cli, model, monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *arguments, **options: pytest.fail("it listened"))
    monkeypatch.setenv("TOPICSET_TOKEN", " ")
    assert "TOPICSET_TOKEN" in cli("serve", model, "--host", host, status=1).err


def test_a_taken_port_gives_one_message(cli, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", model, "--port", taken.getsockname()[1], status=1).err
