"""The ways in which other tools write topics, and names that must not be taken for one of them."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from topicset import InputError, read
from topicset.files.topics.cells import cells_of
from topicset.files.topics.meanings import ReadTopics, meanings_of, read_topics

CASES = Path(__file__).parent / "cases"
NAMES = ["leak", "noise", "rust"]
RIGHT = [["leak"], ["leak", "noise"], ["noise"], ["rust"], ["leak", "rust"], ["leak", "noise", "rust"]]
POSITIONS = [[str(NAMES.index(name)) for name in names] for names in RIGHT]
TEXTS = [f"Something is wrong with the {tool}" for tool in ("hose", "pump", "mower", "shears", "barrel", "gate")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *[
            (name, RIGHT)
            for name in (
                *("jira-repeated-labels.csv", "angle-tags.csv", "doccano-hash.csv", "fasttext-joined.txt"),
                *("space-tags.csv", "label-studio-choices.csv", "spacy-cats.jsonl", "google-forms.csv"),
                *("hf-classlabel.parquet", "qualtrics-three-headers.csv", "zotero-abstract-note.csv"),
            )
        ],
        ("numpy-int-list.csv", [[str(int(position) + 3) for position in row] for row in POSITIONS]),
        ("annif-objects.jsonl", [[f"http://example.org/{name}" for name in names] for names in RIGHT]),
        ("multi-hot.jsonl", POSITIONS),
        ("toxic-minus-one.csv", [*RIGHT, None]),
        ("prodigy-reject.jsonl", [["leak"], ["leak"], [], [], ["leak"], ["leak"]]),
        ("trailing-period.csv", [["leak"], ["leak"], ["noise"]]),
    ],
)
def test_exports_are_read_with_no_flag(name, expected):
    dataset = read(CASES / name)
    assert dataset.topics == expected
    assert dataset.texts[0].endswith("The hose drips at the tap end")
    assert dataset.doubt is None


def saved(folder, suffix, columns):
    """The columns in a file. In CSV and XLSX, pandas writes lists and objects as Python prints them."""
    path = folder / f"a.{suffix}"
    frame = pd.DataFrame({"text": TEXTS, **columns})
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix](path, index=False)
    return path


def marks(names):
    return [int(name in names) for name in NAMES]


STYLES = {
    "angles": lambda names: "".join(f"<{name}>" for name in names),
    "spaced angles": lambda names: " ".join(f"<{name}>" for name in names),
    "brackets": lambda names: "".join(f"[{name}]" for name in names),
    "parentheses": lambda names: f"({', '.join(names)})",
    "pipes around": lambda names: f"|{'|'.join(names)}|",
    "prefixes": lambda names: " ".join(f"__label__{name}" for name in names),
    "one prefix": lambda names: f"__label__{','.join(names)}",
    "hashtags": lambda names: " ".join(f"#{name}" for name in names),
    **{f"sign {sign!r}": sign.join for sign in ("#", " ", "/", " / ", " + ", " & ", "\t", "、", "，", " and ", ";#")},
    "full stop": lambda names: ", ".join(names) + ".",
    "stray comma": lambda names: "; ".join(names) + "," * (len(names) == 2),
    "stray comma in a list": lambda names: ", ".join(names).split(),
    "postgres": lambda names: "{" + ",".join(names) + "}",
    "r": lambda names: f"c({json.dumps(names)[1:-1]})",
    "numpy scalars": lambda names: str(list(np.array(names))),
    "go": lambda names: f"[{' '.join(names)}]",
    "github": lambda names: [{"id": 7, "url": "https://x/1", "name": name, "default": False} for name in names],
    "graphql": lambda names: {"totalCount": len(names), "edges": [{"node": {"name": name}} for name in names]},
    "zotero": lambda names: [{"tag": name, "type": 1} for name in names],
    "labelled": lambda names: json.dumps([{"label": name, "score": 1.0} for name in names]),
    "numpy objects": lambda names: str(np.array([{"name": name, "color": "a0b1c2" * 8} for name in names])),
    "numpy inside": lambda names: str({"choices": np.array(names, object)}),
    "choices": lambda names: {"choices": names},
    "taxonomy": lambda names: json.dumps([{"taxonomy": [[name] for name in names]}]),
    "annotations": lambda names: [{"id": 1, "result": [{"from_name": "x", "value": {"choices": names}}]}],
    "map": lambda names: dict(zip(NAMES, marks(names), strict=True)),
    "map of flags": lambda names: json.dumps({name: name in names for name in NAMES}),
    "sparse map": lambda names: dict.fromkeys(names, 1.0),
    "judged objects": lambda names: [{"label": name, "value": name in names} for name in NAMES],
}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_every_style_gives_the_same_sets(tmp_path, suffix):
    for style, written in STYLES.items():
        dataset = read(saved(tmp_path, suffix, {"labels": list(map(written, RIGHT))}))
        assert (dataset.topics, dataset.doubt) == (RIGHT, None), style


def topics_of(cells, separator=None, known=()):
    return read_topics(pa.table({"topics": cells}), ["topics"], separator, known)


@pytest.mark.parametrize("style", [style for style, written in STYLES.items() if isinstance(written(NAMES), str)])
def test_parts_are_settled_together(style):
    parts = [cells_of(pa.table({"topics": [STYLES[style](names)]}), ["topics"]) for names in RIGHT]
    meanings = meanings_of(sum((part.uses() for part in parts), Counter()), None)
    assert [ReadTopics(part, meanings).sets()[0] for part in parts] == RIGHT


@pytest.mark.parametrize(
    "written",
    [
        marks,
        lambda names: str(np.array(marks(names))),
        lambda names: str(np.array(marks(names), float)),
        lambda names: list(map(float, marks(names))),
        lambda names: list(map(bool, marks(names))),
        lambda names: ",".join(map(str, marks(names))),
        lambda names: " ".join(map(str, marks(names))),
    ],
)
def test_lists_of_marks_give_positions(written):
    assert topics_of(list(map(written, RIGHT))).sets() == POSITIONS


def test_what_marks_say_of_a_row():
    assert topics_of([[1, 0], [0, 0], [-1, -1], [1, -1], None]).sets() == [["0"], [], None, ["0"], None]
    assert topics_of([[0], [0, 1], [1]]).sets() == [["0"], ["0", "1"], ["1"]]
    assert topics_of(["1", "-1"]).sets() == [["1"], ["-1"]]
    assert topics_of(['{"a": 1, "b": 0, "c": -1}', '{"a": null}', '{"a": 0}']).sets() == [None, None, []]


def test_a_parquet_map():
    cells = pa.array([[("a", 1), ("b", 0)], []], pa.map_(pa.string(), pa.int8()))
    assert topics_of(cells).sets() == [["a"], []]


@pytest.mark.parametrize(
    ("labels", "feature", "expected"),
    [
        ([2, 0, -1], {"names": NAMES}, [["rust"], ["leak"], None]),
        ([[0, 1], [], [2]], [{"names": NAMES}], [["leak", "noise"], [], ["rust"]]),
        ([[1, 1, 0], [0, 0, 0], [0, 0, 1]], {"feature": {"names": NAMES}}, [["leak", "noise"], [], ["rust"]]),
    ],
)
def test_class_numbers_get_their_names(tmp_path, labels, feature, expected):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    pyarrow.parquet.write_table(pa.table({"text": TEXTS[:3], "label": labels}, metadata=metadata), tmp_path / "a")
    assert read(tmp_path / "a").topics == expected


def test_verdicts(tmp_path):
    answers = ["accept", "reject", "ignore"] * 2
    binary = read(saved(tmp_path, "csv", {"label": ["leak"] * 6, "answer": answers}))
    assert binary.topics == [["leak"], [], None] * 2
    assert binary.notices == ["A rejected label is not a topic of its row: 2 rows ('leak')."]
    choices = {"options": [[{"id": name} for name in NAMES]] * 6, "accept": RIGHT, "answer": answers}
    assert read(saved(tmp_path, "jsonl", choices)).topics == [RIGHT[0], None, None, RIGHT[3], None, None]


@pytest.mark.parametrize(("topics", "other"), [("label", "status"), ("topics", "decision")])
def test_a_rejected_claim_keeps_its_topic(tmp_path, topics, other):
    path = saved(tmp_path, "csv", {topics: ["leak"] * 6, other: ["accepted", "rejected"] * 3})
    assert read(path).topics == [["leak"]] * 6


@pytest.mark.parametrize(
    "names",
    [
        ["C", "C#", "F#", "C++", "C# basics", "node.js", "node", ".NET", "ASP.NET", "TCP/IP", "R&D"],
        ["U.S.", "U.K.", "Apple Inc.", "Misc."],
        ["card", "card arrival", "card lost", "card payment", "transfer", "transfer failed"],
        ["card", "card/arrival", "card/lost", "transfer", "transfer/failed"],
        ["FOOD#QUALITY", "FOOD#PRICES", "DRINKS#QUALITY", "DRINKS#PRICES"],
        ["positive", "negative", "very positive", "very negative", "neutral"],
        ["http://x/onto#leak", "http://x/onto#noise", "http://x/onto"],
        ["<18", "18-30", ">30", "<none>", "(blank)", "Other (a, b)", '5" screen', "#1", "women's"],
        ["#leak", "#noise"],
        ["yes", "no", "1", "01"],
    ],
)
def test_ordinary_names_stay_whole_and_raise_no_doubt(names):
    topics = topics_of(names * 2)
    assert topics.sets() == [[name] for name in names * 2]
    assert topics.meanings.doubt is None


def test_names_with_signs_survive_beside_those_separators():
    assert topics_of(["C#", "Java", "Go", "C##Java", "Go#C#"]).sets()[3:] == [["C#", "Java"], ["Go", "C#"]]
    assert topics_of(["<c#><node.js>", "<card arrival>"]).sets() == [["c#", "node.js"], ["card arrival"]]
    assert topics_of(["Food, drink#Travel", "Food, drink", "Travel", "Work", "Travel#Work"]).sets()[0] == [
        "Food, drink",
        "Travel",
    ]
    assert topics_of(["Acme Inc.; Misc.", "Misc."]).sets() == [["Acme Inc.", "Misc."], ["Misc."]]
    assert topics_of(["leak; Misc."], known=["leak", "Misc."]).sets() == [["leak", "Misc."]]
    assert topics_of(["Billing (fees, refunds), Late"]).sets() == [["Billing (fees, refunds)", "Late"]]


def test_a_models_topics_keep_their_spelling():
    known = ["leak.", "leak", "<a>", "{a}", "leak noise", "noise"]
    assert topics_of(known, known=known).sets() == [[name] for name in known]


@pytest.mark.parametrize(
    ("cells", "flag"),
    [
        (["leak", "noise", "leak noise"], "--separator space"),
        (["leak", "noise", "rust", "leak-noise", "noise-rust"], "--separator -"),
        (["leak", "noise", "rust", "leak::noise", "noise::rust"], "--separator ::"),
        ([["leak"], ["noise"], ["leak|noise"]], "--separator '|'"),
        (['choices: ["leak", "noise"]', "leak"], "fragments of JSON.*--separator"),
        (["'leak, noise'", "'noise, rust'"], "fragments of JSON"),
        ([[0.1, 0.9], [0.75, 0.25]], "scores"),
        ([[1, 0, 0], [1, 1]], "marks"),
    ],
)
def test_topics_that_look_misread_name_the_flag(cells, flag):
    assert re.search(flag, topics_of(cells).meanings.doubt)
    assert topics_of(cells, "none").meanings.doubt is None


def test_the_named_flag_splits_a_name_that_is_alone_in_its_list():
    assert topics_of([["leak"], ["leak|noise"], []], "|").sets() == [["leak"], ["leak", "noise"], []]
    assert topics_of(['["a|b"]', "c|d"], "|").sets() == [["a|b"], ["c", "d"]]


def test_train_stops_on_a_doubt_until_a_separator_is_given(tmp_path, cli):
    (tmp_path / "parts").mkdir()
    for part, topic in enumerate(["leak", "noise", "leak noise"]):
        with (tmp_path / "parts" / f"{part}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "topics"), *((f"{text}: {topic}", topic) for text in TEXTS)])
    refused = cli("train", "parts", "-o", "model", status=1)
    assert "'leak noise'" in refused.err
    assert "--separator space" in refused.err
    assert not (tmp_path / "model").exists()
    assert "3 topics" in cli("train", "parts", "-o", "model", "--separator", "none").err


@pytest.mark.parametrize("name", ["reuters", "cooking", "banking77", "clinc", "kirjastonhoitaja", "nlupp", "ohsumed"])
def test_real_topics_raise_no_doubt_and_read_back_from_a_cell(data, name):
    dataset = read(data / name / "test.jsonl.gz")
    assert dataset.doubt is None
    sets = [[topic.replace("_", " ") for topic in topics] for topics in dataset.topics if topics]
    resaved = topics_of(["; ".join(topics) for topics in sets])
    assert (resaved.sets(), resaved.meanings.doubt) == (sets, None)


def test_class_numbers_past_their_names_are_refused(tmp_path):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": NAMES}}}})}
    pyarrow.parquet.write_table(pa.table({"text": ["a"], "label": [3]}, metadata=metadata), tmp_path / "a")
    with pytest.raises(InputError, match="class number 3"):
        read(tmp_path / "a")
