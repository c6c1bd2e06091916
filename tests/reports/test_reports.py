import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from topicset.reports.charts import Axis
from topicset.reports.evaluation import calibration, confusions
from topicset.reports.highlighting import evidence_pieces, keyword_pieces
from topicset.tagging.explanation import Explanation, Span

MARKUP = "<script>alert(1)</script>"


class Report(HTMLParser):
    """Reading one checks that it needs no script and no other file."""

    def __init__(self, path):
        super().__init__()
        self.text, self.charts = "", 0
        html = path.read_text("utf-8")
        assert not re.search(r"url\(|@import|\bnan\b", html)
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag != "script"
        assert "src" not in attributes
        assert attributes.get("href", "#").startswith(("#", "data:"))
        self.charts += attributes.get("class") == "chart"

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def marked_up(write):
    def marked_up(name, dataset, count=None):
        rows = (
            {"text": f"{text} {MARKUP}", "topics": [MARKUP if topic == "billing" else topic for topic in topics]}
            for text, topics in zip(dataset.texts[:count], dataset.topics, strict=False)
        )
        return write(name, "\n".join(map(json.dumps, rows)))

    return marked_up


def test_evaluation(cli, marked_up, shop, inbox, tmp_path):
    cli("train", marked_up("train.jsonl", shop), "-o", "model")
    printed = json.loads(cli("evaluate", "model", marked_up("test.jsonl", inbox), "--json", "--report", "r.html").out)
    report = Report(tmp_path / "r.html")
    assert report.charts == 2
    for part in f"{printed['example_f1']:.3f}", MARKUP, "Confused topics", "counted as missed: 1 topic (assembly)":
        assert part in report.text


def test_evaluation_has_the_weakest_topics_rankings_and_unfamiliar_share(cli, model, demo_folder, tmp_path):
    command = "evaluate", model, demo_folder / "inbox.csv"
    printed = json.loads(cli(*command, "--json", "--report", "r.html").out)
    report = " ".join(Report(tmp_path / "r.html").text.split())
    terminal = cli(*command).out
    weakest = printed["weakest_topics"]
    assert printed["unseen_topics"] == ["assembly"]
    del printed["per_topic"]["assembly"]
    measured = sorted(scores["f1"] for scores in printed["per_topic"].values() if scores["support"] >= 5)
    assert [printed["per_topic"][topic]["f1"] for topic in weakest] == measured[:5]
    for shown in report, terminal:
        assert re.search(".*".join(["Weakest topics", *weakest]), shown.partition("All topics")[0], re.DOTALL)
        assert "--goal" not in shown
        assert "--min-precision" not in shown
    assert (printed["goal"], printed["min_precision"]) == ("example_f1", None)
    assert " ".join(f"{printed[name]['3']:.3f}" for name in ("precision_at", "recall_at", "ndcg_at")) in report
    assert f"{printed['unfamiliar']} of {printed['documents']}, against 8% in training" in report


def test_evaluation_says_what_shaped_its_figures(cli, model, demo_folder, tmp_path):
    command = "evaluate", model, demo_folder / "inbox.csv", "--goal", "exact_match", "--min-precision", 0.95
    terminal = cli(*command, "--report", "r.html").out
    for shown in terminal, Report(tmp_path / "r.html").text:
        assert "--goal exact_match" in shown
        assert "--min-precision 0.95" in shown
    printed = json.loads(cli(*command, "--json").out)
    assert (printed["goal"], printed["min_precision"]) == ("exact_match", 0.95)


def test_evaluation_of_a_model_without_familiarity_claims_no_share(cli, demo_folder, tmp_path):
    released = Path(__file__).parents[1] / "released" / "format_1" / "auto.topicset"
    cli("evaluate", released, demo_folder / "inbox.csv", "--report", "r.html")
    assert "does not measure familiarity" in Report(tmp_path / "r.html").text


def test_evaluation_of_features(cli, write, tmp_path):
    rows = write("rows.svm", "".join(f"{n % 2} {n % 2 + 1}:1 {n + 3}:1\n" for n in range(20)))
    cli("train", rows, "-o", "model")
    cli("evaluate", "model", rows, "--report", "r.html")
    assert "No document was given one topic in place of another" in Report(tmp_path / "r.html").text


def test_comparison_has_learning_curves(cli, marked_up, shop, tmp_path):
    options = "--method", "knn", "--method", "mml", "--folds", 2, "--json", "--report", "r.html"
    printed = json.loads(cli("compare", marked_up("train.jsonl", shop, 100), *options).out)
    report = Report(tmp_path / "r.html")
    assert report.charts == 2
    for method, result in printed.items():
        assert f"{result['example_f1']:.3f}" in report.text
        assert len(re.findall(rf"{method}: [\d.]+ with \d+ documents", report.text)) == 2 * 5


def test_groups_of_texts(cli, marked_up, shop, inbox, tmp_path):
    files = marked_up("new.jsonl", inbox), "--reference", marked_up("known.jsonl", shop)
    group = json.loads(cli("discover", *files, "--json", "--report", "r.html").out)["groups"][0]
    text = Report(tmp_path / "r.html").text
    assert f"{group['examples'][0]}\nrow {group['members'][0] + 1}" in text
    assert MARKUP in text


def test_groups_of_a_table_with_empty_cells(cli, write, tmp_path):
    values = np.random.default_rng(0).normal(size=(600, 3))
    values[:30] = 0.1 * values[:30] + 4
    lines = [f"{x:.3f},{'' if n % 97 == 0 else f'{y:.3f}'},{z:.3f}" for n, (x, y, z) in enumerate(values)]
    cli("discover", write("table.csv", "\n".join([f"{MARKUP},y,z", *lines])), "--report", "r.html")
    report = Report(tmp_path / "r.html")
    assert report.charts >= 1
    assert MARKUP in report.text


def test_no_groups(cli, marked_up, shop, tmp_path):
    cli("discover", marked_up("few.jsonl", shop, 5), "--report", "r.html")
    assert "No group stands out" in Report(tmp_path / "r.html").text


def test_a_report_never_replaces_an_input(cli, marked_up, shop, model):
    file = marked_up("train.jsonl", shop)
    for command in ("evaluate", model), ("compare",), ("discover",):
        assert "also an input" in cli(*command, file, "--report", file, status=1).err
    assert "both the output" in cli("discover", file, "-o", "a.csv", "--report", "a.csv", status=1).err


def test_a_report_needs_only_the_core_install(model, demo_folder, tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['fastapi', 'starlette', 'uvicorn', 'sklearn']));"
        "from topicset.cli.app import main; main()"
    )
    arguments = "evaluate", model, demo_folder / "inbox.csv", "--report", tmp_path / "r.html"
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert Report(tmp_path / "r.html").charts == 2


def test_confusions_pair_a_missed_topic_with_a_wrong_one():
    truth, predicted = [["a", "b"], ["a"], ["a"], ["b"]], [["b", "c"], ["c"], [], ["a", "b"]]
    assert confusions(truth, predicted) == [("a", "c", 2)]


def test_calibration_counts_every_pair_of_a_document_and_a_known_topic():
    tagger = SimpleNamespace(topics_=["a", "b"], predict_proba=lambda texts: np.tile([1.0, 0.25], (len(texts), 1)))
    truth = [["a", "unseen"], ["a", "b"], ["a"], []] * 600
    assert calibration(tagger, [""] * len(truth), truth) == [(0.25, 0.25, 2400), (1.0, 0.75, 2400)]


@pytest.mark.parametrize("values", [[], [0.0], [5, 5], [0.31, 0.87], [-3e-9, 2e-9], [-7, 12_345_678], [1e15, 1e15 + 1]])
def test_an_axis_encloses_its_values(values):
    axis = Axis.around("", values)
    assert 2 <= len(axis.ticks) <= 7
    assert all(0 <= axis.place(value, 0, 100) <= 100 for value in values)


def test_overlapping_evidence_keeps_the_text_whole():
    explanations = [Explanation("a", 1, [Span(0, 4, 0.1), Span(7, 9, 1)]), Explanation("b", 1, [Span(0, 2, 0.5)])]
    pieces = evidence_pieces("abcdefghij", explanations)
    assert pieces == [("ab", (1, 0)), ("cd", (0,)), ("efg", ()), ("hi", (0,)), ("j", ())]
    assert evidence_pieces("abc", explanations) == [("ab", (1, 0)), ("c", (0,))]


def test_keywords_are_marked_as_whole_words_and_in_scripts_without_spaces():
    pieces = keyword_pieces("Step steps C++ 昨日の試合で", ["step", "c++", "試合"])
    assert [text for text, marks in pieces if marks] == ["Step", "C++", "試合"]
