"""Run every command and interface in the current folder, and fail if any kernel is compiled. See test_compile.py."""

import shlex
import shutil
from importlib import resources
from pathlib import Path

import numpy as np
import pyarrow as pa
from fastapi.testclient import TestClient
from numba.core import event
from tiny_encoder import write_encoder

import topicset
from topicset import estimators
from topicset.cli.app import app
from topicset.core.compiling import Kernel
from topicset.files.writing import write_file
from topicset.tagging.methods.catalogue import METHODS
from topicset.web.server import Listener

COMMANDS = """
demo
propose tagged.csv -o proposed.csv
propose tagged.csv --embeddings encoder
train tagged.csv -o texts.model --suspects suspects.csv --goal macro_f1
train tagged.csv emails.csv -o embedded.model --embeddings encoder
train emails.csv --topic-list topics.csv -o taught.model --teacher encoder
train table.csv -o table.model
tag embedded.model emails.csv --explain -o embedded.xlsx
tag texts.model inbox.csv --top 3 --min-precision 0.9
tag table.model table.csv --explain
evaluate texts.model inbox.csv --against embedded.model --report quality.html
compare tagged.csv --folds 2 --method mml --method pmm2
discover inbox.csv --reference tagged.csv --embeddings encoder --alpha 1 --save groups.model
tag groups.model inbox.csv --explain
discover emails.csv --embeddings encoder
discover table.csv --alpha 1 --save rows.model
tag rows.model table.csv
discover table.csv --reference table.csv
trends texts.model emails.csv
serve texts.model --port 0
review emails.csv --reference tagged.csv --port 0
compile --help
"""
PAGES = "/", "/unsure", "/checks", "/suspects", "/topics", "/model"


def write_inputs():
    for name in "tagged.csv", "inbox.csv", "topics.csv":
        shutil.copyfile(resources.files("topicset") / "demo" / name, name)
    inbox = topicset.read("inbox.csv")
    emails = [f"<p>{text} 請求書</p>\n\nKind regards,\nSam\n\n> an earlier message" for text in inbox.texts]
    days = [f"2026-0{1 + row % 3}-01" for row in range(len(inbox))]
    write_file(Path("emails.csv"), [pa.table({"text": emails, "created": days})])
    amounts = np.random.default_rng(0).normal(size=len(inbox)) + 9 * (np.arange(len(inbox)) < 15)
    write_file(Path("table.csv"), [pa.table({"amount": amounts, "day": days, "topics": inbox.table["topics"]})])
    write_encoder(Path("encoder"), [["refund", "charged"], ["parcel", "delivery"]])


def visit(listener, site):
    with TestClient(site, base_url="http://127.0.0.1") as client:
        request = {"texts": ["I was charged twice", ""], "explain": True, "top": 2}
        assert client.post("/v1/tag", json=request).status_code == 200
        for page in PAGES:
            assert client.get(page).status_code in (200, 404)


def use_estimators():
    counts = np.random.default_rng(0).poisson(2, (80, 5))
    labelers = [getattr(estimators, name)() for name in estimators.__all__ if name != "MinorityDetector"]
    for labeler in [*labelers, estimators.MaxMarginLabeler(kernel="rbf")]:
        labeler.fit(counts, counts[:, :3] > 2).predict(counts)
    for family in "gaussian", "multinomial":
        for search in "local", "remove":
            estimators.MinorityDetector(family, search=search).fit(counts).predict(counts)


def main():
    commands = COMMANDS.strip().splitlines()
    for method in METHODS:
        commands += [f"train tagged.csv -o {method} --method {method}", f"tag {method} emails.csv --explain --top 2"]
    listed = {command.name or command.callback.__name__ for command in app.registered_commands}
    assert listed == {command.split()[0] for command in commands}

    Listener.run = visit
    with event.install_recorder("numba:compile") as recorder:
        write_inputs()
        for command in commands:
            app(shlex.split(command), standalone_mode=False)
        use_estimators()
    compilations = [step.data for _, step in recorder.buffer if step.is_start]
    missing = [
        f"{one['dispatcher'].__name__}{one['args']}" for one in compilations if type(one["dispatcher"]) is Kernel
    ]
    assert not missing, "\n".join(["topicset compile left out:", *missing])


if __name__ == "__main__":
    main()
