"""topicset demo"""

from contextlib import chdir
from importlib import resources
from pathlib import Path

from topicset.cli.console import say, working
from topicset.cli.discover import SearchRequest, run_discover
from topicset.cli.evaluate import run_evaluate
from topicset.cli.request import ModelRequest
from topicset.cli.tag import show_tags
from topicset.cli.train import run_train
from topicset.files.dataset import read
from topicset.files.options import Options
from topicset.files.scratch import scratch_folder
from topicset.files.writing import write_file
from topicset.tagging.tagged_table import TableTagger
from topicset.tagging.tagger import Tagger


def run_demo() -> None:
    """Run each step of the loop on the built-in corpus, in a scratch folder."""
    say("The demo's support messages and tags are model-written. They show the workflow, not the accuracy.")
    with scratch_folder() as folder, chdir(folder):
        for name in "tagged.csv", "inbox.csv", "topics.csv":
            Path(name).write_bytes(resources.files("topicset").joinpath("demo", name).read_bytes())
        model = Path("shop.topicset")

        _step(f"train tagged.csv -o {model}")
        run_train(Tagger(), ["tagged.csv"], model, Options())

        _step(f"evaluate {model} inbox.csv")
        run_evaluate(ModelRequest(model), "inbox.csv", Options(), as_json=False)

        _step(f"tag {model} inbox.csv --explain")
        with working():
            show_tags(TableTagger(Tagger.load(model), explain=True), read("inbox.csv").head(6))

        _step("discover inbox.csv --reference tagged.csv")
        run_discover(SearchRequest("inbox.csv", ["tagged.csv"], Options()), as_json=False)

        say()
        say("With no tags at all, start from a list of topics: your own, or the draft that topicset propose writes.")
        write_file(Path("untagged.csv"), [read("tagged.csv").table.select(["id", "text"])])
        first_model = Path("first.topicset")
        _step(f"train untagged.csv --topic-list topics.csv -o {first_model}")
        run_train(Tagger(), ["untagged.csv"], first_model, Options(), topic_list=Path("topics.csv"))

        _step(f"tag {first_model} inbox.csv")
        with working():
            show_tags(TableTagger(Tagger.load(first_model)), read("inbox.csv").head(6))


def _step(command: str) -> None:
    say()
    say(f"$ topicset {command}", "bold cyan")
