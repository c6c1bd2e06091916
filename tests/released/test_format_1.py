"""Models and decisions in format 1 still give what they gave when they were written."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from topicset import Tagger, read
from topicset.files.options import Options
from topicset.review.documents import read_documents
from topicset.review.export import table_file
from topicset.review.session import Review
from topicset.review.store import Store

FOLDER = Path(__file__).parent / "format_1"
TAGS = json.loads((FOLDER / "tags.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("arguments", TAGS)
def test_a_model_gives_the_same_tags(arguments, cli, tmp_path):
    model, file, *flags = arguments.split()
    if model == "encoder.topicset":
        flags += ["--embeddings", FOLDER / "encoder"]
    cli("tag", FOLDER / model, FOLDER / file, "-o", "out.jsonl", *flags)

    rows = map(json.loads, (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines())
    for row, (topics, probabilities, needs_review) in zip(rows, TAGS[arguments], strict=True):
        assert row["predicted_topics"] == topics
        assert row["probabilities"] == pytest.approx(probabilities, abs=2e-4)
        assert row["needs_review"] == needs_review


@pytest.mark.parametrize("method", ["auto", "mml", "pmm1", "pmm2", "boostexter", "svm", "knn"])
def test_a_model_can_be_saved_again_and_knows_its_documents(method, tmp_path):
    texts = read(FOLDER / "texts.csv").texts
    tagger = Tagger.load(FOLDER / f"{method}.topicset")
    tagger.save(tmp_path / "again")

    assert Tagger.load(tmp_path / "again").tag(texts) == tagger.tag(texts)
    assert tagger.was_trained_on(read(FOLDER / "reference.csv").texts[:60]).all()
    assert not tagger.was_trained_on(texts).any()


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    decisions = Path(shutil.copy(FOLDER / "decisions.sqlite", tmp_path_factory.mktemp("review")))
    documents = read_documents(str(FOLDER / "inbox.csv"), str(FOLDER / "reference.csv"), Options())
    with closing(Store(decisions)) as store:
        yield Review(documents, store, Tagger())


def test_the_history_is_whole(review):
    kinds = {entry.number: entry.kind for entry in review.ledger.entries}
    taggings = dict.fromkeys([3, 4, 6, 10], "tagging")
    assert kinds == {1: "naming", 2: "dismissal", 7: "renaming", 8: "renaming"} | taggings
    assert len(review.store.held_out()) == 96
    assert not review.open_groups()


@pytest.mark.parametrize("name", ["inbox", "reference"])
def test_decisions_give_the_same_export(review, name, write):
    source = review.documents.new if name == "inbox" else review.documents.reference
    now = read(write("export.csv", table_file(review, source, "csv")))
    then = read(FOLDER / f"{name}-reviewed.csv")

    assert now.ids == then.ids
    assert now.texts == then.texts
    assert now.topics == then.topics
