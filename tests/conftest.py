import io
import sys
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import pytest

import topicset
from topicset.cli.app import main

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
    return topicset.Tagger().fit(shop.texts, shop.topics)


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
