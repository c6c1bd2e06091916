"""An export keeps the cells that nobody changed, and writes the others as its file would."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

import topicset
from topicset.review.documents import document_key
from topicset.review.export import formats_for, table_file

CASES = Path(__file__).parent.parent / "files" / "cases"
TEXTS = [f"this is the text of document {number}" for number in range(5)]
SETS = [["aa", "bb"], ["bb"], ["cc", "aa"], ["aa", "bb", "cc"], ["cc"]]


@pytest.fixture
def review_of(untrained_review, write):
    inbox = write("inbox.csv", "text,category\nsome words in a new document,email\nwords in another one,phone\n")
    return lambda reference, **options: untrained_review(inbox, reference, **options)


def write_csv(write, header, cells):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(
        [["text", *header], *([t, *c] for t, c in zip(TEXTS, cells, strict=True))]
    )
    return write("tagged.csv", stream.getvalue())


def export(review, suffix="csv"):
    return table_file(review, review.documents.reference, suffix)


def cells_in(content):
    return [row[1:] for row in csv.reader(io.StringIO(content.decode()))]


STYLES = {
    "pipe": "|".join,
    "comma": ", ".join,
    "semicolon": ";".join,
    "json": json.dumps,
    "python": repr,
    "angles": lambda names: "".join(f"<{name}>" for name in names),
    "labels": lambda names: " ".join(f"__label__{name}" for name in names),
    "objects": lambda names: json.dumps([{"name": name} for name in names]),
    "wrapped": lambda names: json.dumps({"choices": names}),
    "map": lambda names: json.dumps({name: int(name in names) for name in ("aa", "bb", "cc")}),
    "positions": lambda names: json.dumps([int(name in names) for name in ("aa", "bb", "cc")]),
}


@pytest.mark.parametrize("name", STYLES)
def test_a_changed_cell_is_in_the_style_of_the_others(review_of, write, name):
    style = STYLES[name]
    reference = write_csv(write, ["tags"], [[style(names)] for names in SETS])
    review = review_of(reference)
    before = cells_in(reference.read_bytes())
    assert cells_in(export(review)) == before
    review.tag(document_key(TEXTS[1]), ["1", "2"] if name == "positions" else ["bb", "cc"])
    before[2] = [style(["bb", "cc"])]
    assert cells_in(export(review)) == before


def test_untouched_cells_keep_their_quirks(review_of, write):
    cells = [["aa|bb"], [" BB "], ["cc | aa|aa"], ["?"], ["bb|cc"]]
    review = review_of(write_csv(write, ["tags"], cells))
    review.tag(document_key(TEXTS[0]), ["bb", "aa"])
    review.tag(document_key(TEXTS[4]), ["x|y", "cc"])
    assert cells_in(export(review))[1:] == [*cells[:4], ['["x|y", "cc"]']]


def test_repeated_headers_keep_one_topic_each(review_of, write):
    review = review_of(write_csv(write, ["Labels"] * 3, [[*names, "", ""][:3] for names in SETS]))
    review.rename("aa", "zz")
    review.tag(document_key(TEXTS[1]), [])
    review.tag(document_key(TEXTS[4]), ["cc", "dd", "ee", "ff"])
    assert cells_in(export(review)) == [
        ["Labels"] * 3,
        ["zz", "bb", ""],
        ["[]", "", ""],
        ["cc", "zz", ""],
        ["zz", "bb", "cc"],
        ["cc", "dd", '["ee", "ff"]'],
    ]


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("TRUE", "FALSE"), ("x", "")])
def test_a_column_for_each_topic_stays_so(review_of, write, yes, no):
    marks = [[yes if name in names else no for name in ("aa", "bb", "cc")] for names in SETS]
    review = review_of(write_csv(write, ["aa", "bb", "cc"], marks))
    review.rename("aa", "zz")
    review.tag(document_key(TEXTS[1]), ["cc", "dd"])
    expected = [[*row, no] for row in marks]
    expected[1] = [no, no, yes, yes]
    assert cells_in(export(review)) == [["zz", "bb", "cc", "dd"], *expected]


@pytest.mark.parametrize("suffix", ["same", "csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize(
    "case",
    [
        "angle-tags.csv",
        "annif-objects.jsonl",
        "doccano-hash.csv",
        "fasttext-joined.txt",
        "google-forms.csv",
        "hf-classlabel.parquet",
        "jira-repeated-labels.csv",
        "label-studio-choices.csv",
        "multi-hot.jsonl",
        "numpy-int-list.csv",
        "prodigy-reject.jsonl",
        "qualtrics-three-headers.csv",
        "spacy-cats.jsonl",
        "toxic-minus-one.csv",
    ],
)
def test_other_tools_files_read_back_as_decided(untrained_review, write, case, suffix):
    review = untrained_review(CASES / case, CASES / case)
    source = review.documents.reference
    suffix = formats_for(source)[0] if suffix == "same" else suffix
    texts = source.dataset.texts
    first, second, *_ = *sorted(review.ledger.topic_counts), "other"
    for decide in (
        lambda: None,
        lambda: review.tag(document_key(texts[0]), [second, first]),
        lambda: review.tag(document_key(texts[-1]), []),
        lambda: review.rename(first, "new name"),
        lambda: review.tag(document_key(texts[1]), [second, "a, b; c"]),
    ):
        decide()
        pairs = zip(review.documents.all, review.ledger.topics, strict=True)
        expected = {document.row: topics for document, topics in pairs if not document.is_new}
        found = topicset.read(write(f"export.{suffix}", export(review, suffix))).topics
        assert [topics and set(topics) for topics in found] == [
            expected[row] and set(expected[row]) for row in range(len(texts))
        ]


@pytest.mark.parametrize("has_marks", [False, True])
def test_a_workbook_comes_back_as_itself(review_of, tmp_path, has_marks):
    workbook = openpyxl.Workbook()
    workbook.create_sheet("Empty")
    sheet = workbook.active
    sheet.append(["text", "zip", *(["aa", "bb", "cc"] if has_marks else ["tags"])])
    for text, names in zip(TEXTS, SETS, strict=True):
        sheet.append([text, 501, *([int(n in names) for n in ("aa", "bb", "cc")] if has_marks else ["|".join(names)])])
    sheet["B2"].number_format = "00000"
    sheet["C3"].font = openpyxl.styles.Font(bold=True)
    workbook.save(tmp_path / "tagged.xlsx")
    review = review_of(tmp_path / "tagged.xlsx")
    assert formats_for(review.documents.reference)[0] == "xlsx"
    review.tag(document_key(TEXTS[1]), ["aa", "cc"])
    review.rename("bb", "zz")

    written = openpyxl.load_workbook(io.BytesIO(export(review, "xlsx")))
    rows = [row[2:] for row in written.active.values]
    assert written.sheetnames == ["Sheet", "Empty"]
    assert written.active["B2"].number_format == "00000"
    assert written.active["C3"].font.bold
    if has_marks:
        assert rows[:4] == [("aa", "zz", "cc"), (1, 1, 0), (1, 0, 1), (1, 0, 1)]
    else:
        assert rows[:4] == [("tags",), ("aa|zz",), ("aa|cc",), ("cc|aa",)]


@pytest.mark.parametrize("header", [["tags"], ["Themes"], ["Labels", "Labels", "Labels"], ["aa", "bb", "cc"]], ids=str)
def test_both_exports_train_although_the_inbox_has_a_category(review_of, untrained_review, write, cli, header):
    def cells(names):
        if header[0] == "aa":
            return [int(name in names) for name in header]
        return [*names, "", ""][:3] if header[1:] else ["|".join(names)]

    review = review_of(write_csv(write, header, map(cells, SETS)))
    review.tag(document_key("words in another one"), ["aa", "dd"])
    inbox = write("inbox-reviewed.csv", table_file(review, review.documents.new, "csv"))
    cli("train", write("tagged-reviewed.csv", export(review)), inbox, "-o", "model")
    assert topicset.Tagger.load("model").topics_ == ["aa", "bb", "cc", "dd"]
    again = untrained_review(inbox, "tagged-reviewed.csv", "other.sqlite")
    assert [set(topics) for topics in again.documents.new.dataset.topics if topics] == [{"aa", "dd"}]
    assert header[1:] or cells_in(inbox.read_bytes())[2][:2] == ["phone", "aa|dd"]


def test_the_new_files_untouched_cells_stay_if_only_the_reference_explains_them(untrained_review, write):
    reference = write_csv(write, ["tags"], [[json.dumps([*names, "cards, lost"])] for names in SETS])
    inbox = write("inbox.csv", 'text,tags\nsome words in a new document,"cards, lost"\nwords in another one,\n')
    review = untrained_review(inbox, reference)
    review.tag(document_key("words in another one"), ["aa"])
    cells = cells_in(table_file(review, review.documents.new, "csv"))
    assert [row[0] for row in cells] == ["tags", "cards, lost", "aa"]
