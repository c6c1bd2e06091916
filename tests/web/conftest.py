import csv
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from topicset import Tagger
from topicset.files.options import Options
from topicset.web.app import serving_app
from topicset.web.monitoring import Metrics
from topicset.web.review.documents import read_documents
from topicset.web.review.session import Review
from topicset.web.review.store import Store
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
def write_rows(tmp_path):
    def write_rows(name, rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    return write_rows


@pytest.fixture
def files(demo_folder, write_rows):
    """The demo corpus, with an inbox that is not tagged. Its planted topic is assembly."""
    tagged, inbox = (
        list(csv.DictReader((demo_folder / name).read_text("utf-8").splitlines()))
        for name in ("tagged.csv", "inbox.csv")
    )
    untagged = [{"id": row["id"], "text": row["text"]} for row in inbox]
    return SimpleNamespace(
        reference=write_rows("tagged.csv", tagged),
        new=write_rows("inbox.csv", untagged),
        reference_rows=tagged,
        new_rows=untagged,
        planted={row["text"] for row in inbox if "assembly" in row["topics"]},
    )


@pytest.fixture
def open_review(files, tmp_path):
    """Each call is a restart: it reads the files and the decisions anew."""
    with ExitStack() as stack:

        def open_review(**options):
            documents = read_documents(str(files.new), str(files.reference), Options(**options))
            return Review(documents, stack.enter_context(closing(Store(tmp_path / "decisions.sqlite"))), Tagger())

        yield open_review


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
