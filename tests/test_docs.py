"""The commands and code in the docs run, on the demo corpus. Blocks marked `text` are not run."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from topicset.distributed.cluster import local_cluster
from topicset.files.writing import write_file
from topicset.web.server import Listener

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
SCHEDULER = "tcp://scheduler:8786"


def blocks_of(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def shell(cli, monkeypatch):
    """Runs one line. A server takes any free port and stays up for the lines that follow."""
    served = []
    monkeypatch.delenv("TOPICSET_TOKEN", raising=False)

    def serve(listener, app):
        served.append(TestClient(app, base_url="http://127.0.0.1:8000"))
        assert served[-1].get("/").status_code == 200

    def run(line):
        match shlex.split(line, comments=True):
            case ["pip", "install", target]:
                assert re.fullmatch(rf"\.\[({'|'.join(EXTRAS)})\]", target)
            case ["curl", url, "-d", body]:
                assert served[-1].post(url, content=body).json()["results"][0]["topics"]
            case ["topicset", "serve" | "review" as command, *arguments]:
                cli(command, *arguments, "--port", 0)
            case ["topicset", *arguments]:
                cli(*arguments, *["--jobs", 2] * ("--cluster" in arguments))
            case _:
                pytest.fail(f"Cannot run: {line}")

    monkeypatch.setattr(Listener, "run", serve)
    return run


@pytest.fixture
def examples(demo_folder, model, shop, inbox, tmp_path):
    """The files that the pages speak of."""
    shutil.copy(model, tmp_path)
    (tmp_path / "monthly").mkdir()
    days = [f"2026-0{1 + 2 * row // len(inbox)}-{1 + row % 28:02}" for row in range(len(inbox))]
    for name in "tickets.csv", "monthly/0.csv":
        write_file(tmp_path / name, [inbox.table.select(["text"]).append_column("created", [days])])
    write_file(tmp_path / "untagged.csv", [shop.table.select(["id", "text"])])
    for name, folder, dataset in ("tagged", "archive", shop), ("inbox", "incoming", inbox):
        for copy in f"{name}.csv", f"{name}-reviewed.csv":
            shutil.copy(demo_folder / f"{name}.csv", tmp_path / copy)
        (tmp_path / folder).mkdir()
        for part in range(2):
            write_file(tmp_path / folder / f"{part}.parquet", [dataset.table.take(list(range(part, len(dataset), 2)))])


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, shell, examples, demo_folder, tmp_path):
    if "-o topics.csv" not in page.read_text(encoding="utf-8"):  # a page that proposes a list uses its own
        shutil.copy(demo_folder / "topics.csv", tmp_path)
    names = {}
    for language, code in blocks_of(page):
        if language == "sh":
            for line in code.splitlines():
                shell(line)
        elif SCHEDULER in code:
            with local_cluster(2) as cluster:
                exec(code.replace(SCHEDULER, cluster.scheduler_address), names)
        else:
            exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], anchor
