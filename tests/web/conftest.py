import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from topicset.web.app import serving_app
from topicset.web.monitoring import Metrics
from topicset.web.server import listening, server_for
from topicset.web.service import Service

# Without these, Chromium calls home at every start.
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("TOPICSET_TOKEN", raising=False)


@pytest.fixture
def client_of():
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(TestClient(app, base_url="http://localhost:8000"))


@pytest.fixture
def serving(tagger, client_of):
    def serving(token=None, min_precision=None, own=tagger):
        return client_of(serving_app(Service(lambda: own, Metrics(), min_precision), "shop.topicset", token))

    return serving


@pytest.fixture
def host():
    """Serve an app on a free port from a thread of this process, which starts far sooner than another process."""
    with ExitStack() as stack:

        def host(app):
            listener = stack.enter_context(listening("127.0.0.1", 0))
            server = server_for(app)
            thread = threading.Thread(target=server.run, args=[[listener.socket.dup()]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return listener.url

        yield host


@pytest.fixture
def launch(tmp_path):
    """Run a command that serves, in a process of its own on a free port."""
    with ExitStack() as stack:

        def launch(*arguments, **environment):
            command = [sys.executable, "-m", "topicset", *map(str, arguments), "--port", "0"]
            output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment, **output)
            )
            stack.callback(process.kill)
            said = ""
            for line in process.stdout:
                said += line
                if found := re.search(r"http://\S+", line):
                    return SimpleNamespace(url=found[0], process=process)
            pytest.fail(said)

        yield launch


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if executable is None:
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A test fails if its page has a script error, breaks the content policy, or asks for anything from elsewhere."""
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.on("request", lambda request: "127.0.0.1:" in request.url or problems.append(request.url))
        yield page
    assert not problems
