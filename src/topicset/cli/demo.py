"""topicset demo"""

import tempfile
from contextlib import chdir
from importlib import resources
from pathlib import Path

from topicset.cli.console import say, working
from topicset.cli.discover import Search, run_discover
from topicset.cli.evaluate import run_evaluate
from topicset.cli.request import Request
from topicset.cli.tag import show_tags
from topicset.cli.train import run_train
from topicset.files.dataset import read
from topicset.files.options import Options
from topicset.tagging.tagger import Tagger


def run_demo() -> None:
    say("The demo's support messages and tags are model-written. They show the workflow, not the accuracy.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in "tagged.csv", "inbox.csv":
            Path(name).write_bytes(resources.files("topicset").joinpath("demo", name).read_bytes())
        model = Path("shop.topicset")

        _step(f"train tagged.csv -o {model}")
        run_train(Tagger(), ["tagged.csv"], model, Options())

        _step(f"evaluate {model} inbox.csv")
        run_evaluate(Request(model), "inbox.csv", Options(), as_json=False)

        _step(f"tag {model} inbox.csv --explain")
        with working():
            show_tags(Tagger.load(model), read("inbox.csv").head(6), explain=True)

        _step("discover inbox.csv --reference tagged.csv")
        run_discover(Search("inbox.csv", "tagged.csv", Options()), as_json=False)


def _step(command: str) -> None:
    say()
    say(f"$ topicset {command}", "bold cyan")
