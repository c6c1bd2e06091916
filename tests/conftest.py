import csv
import io
import sys
from contextlib import ExitStack, closing
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import dated
import pytest

import topicset
from topicset import Tagger
from topicset.cli.app import main
from topicset.distributed.cluster import connected
from topicset.files.options import Options
from topicset.review.documents import read_documents
from topicset.review.session import Review
from topicset.review.store import Store

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public datasets are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def demo_folder():
    return Path(str(resources.files("topicset") / "demo"))


@pytest.fixture(scope="session")
def shop(demo_folder):
    return topicset.read(demo_folder / "tagged.csv")


@pytest.fixture(scope="session")
def inbox(demo_folder):
    return topicset.read(demo_folder / "inbox.csv")


@pytest.fixture(scope="session")
def tagger(shop):
    return Tagger().fit(shop.texts, shop.topics)


@pytest.fixture(scope="session")
def model(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "shop.topicset"
    tagger.save(path)
    return path


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run a command in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)

    def run(*arguments, stdin=b"", status=0):
        monkeypatch.setattr(sys, "argv", ["topicset", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        code = 0
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
        out, err = capsys.readouterr()
        assert code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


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


@pytest.fixture(scope="session")
def client():
    """A real scheduler with two worker processes, on loopback."""
    with connected("local", 2) as client:
        yield client


@pytest.fixture(scope="session")
def fallible():
    """A tagger of the texts in `dated`."""
    return Tagger().fit(*dated.training()[:2])


@pytest.fixture(scope="session")
def fallible_model(fallible, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "fallible.topicset"
    fallible.save(path)
    return path
