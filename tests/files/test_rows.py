"""Row numbers, what is skipped, and header rows that are not documents."""

import csv
import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from topicset import read
from topicset.files import source
from topicset.files.dataset import read_batches
from topicset.files.options import Options
from topicset.files.reading import opened
from topicset.files.writing import with_columns, write_file

CASES = Path(__file__).parent / "cases"
TITLED = 'Tickets\n\nid,text\n1,"two\nlines"\n,\n\n2,second\n"",""\n3,third\n'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", TITLED, [4, 7, 9]),
        ("a.csv", TITLED.replace("\n", "\r\n"), [4, 7, 9]),
        ("a.csv", 'text\nfirst\n\n""\nlast', [2, 4, 5]),
        ("a.csv", "1.5,2\n2.5,1\n", [1, 2]),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"}\n', [1, 3]),
        ("a.json", '[\n\n{"text": "a"},\n\n{"text": "b"}]', [1, 2]),
        ("a.txt", "first\n\nthird\n", [1, 2, 3]),
        ("a.txt", "__label__a first\n\n__label__b third\n", [1, 3]),
        ("a.tsv", "first\t<http://x/1>\n\nthird\t<http://x/2>\n", [1, 3]),
        ("a.svm", "# made up\n1 1:1\n2 2:1\n", [2, 3]),
    ],
)
def test_rows_have_the_numbers_that_the_user_sees(write, name, content, expected):
    assert read(write(name, content)).row_numbers.tolist() == expected


def test_rows_of_a_sheet_that_starts_lower_down(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in {2: ["id", "text"], 3: [1, "first"], 5: [2, "second"]}.items():
            sheet.write_row(row, 1, cells)
    assert read(tmp_path / "a.xlsx").row_numbers.tolist() == [4, 6]


def test_skipped_rows_are_counted_and_named(write):
    notices = read(write("a.csv", TITLED)).notices
    assert notices == ["Above the header, skipped 2 rows (at 1, 2).", "Skipped 3 blank rows (at 5, 6, 8)."]
    assert read(write("b.csv", "text\nclean\n")).notices == []


def test_batches_count_on(write, monkeypatch):
    monkeypatch.setattr(source.Source.raw_blocks, "__defaults__", (64,))
    path = write("a.csv", "id,text\n" + '1,"two\nlines"\n\n' * 50)
    with opened(path, Options()) as file:
        batches = list(read_batches(file))
    assert len(batches) > 5
    assert [number for batch in batches for number in batch.row_numbers] == list(range(2, 101, 2))
    assert batches[-1].notices == ["Skipped 49 blank rows (at 3, 5, 7, 9, 11, ...)."]


def test_a_row_of_a_folder_is_named_by_its_part(write, tmp_path):
    write("parts/a.csv", "text\nfirst\nsecond\n")
    write("parts/b.csv", "text\nthird\n")
    dataset = read(tmp_path / "parts")
    places = [(Path(dataset.file_of(row)).name, dataset.row_numbers[row]) for row in range(3)]
    assert places == [("a.csv", 2), ("a.csv", 3), ("b.csv", 2)]


def rewritten(path, output):
    dataset = read(path)
    write_file(output, [with_columns(dataset.table, {"added": pa.array([["x"]] * len(dataset))})])
    return output


@pytest.mark.parametrize(("name", "n_headers"), [("qualtrics-three-headers.csv", 3), ("jira-repeated-labels.csv", 1)])
def test_headers_are_written_back_as_they_were(tmp_path, name, n_headers):
    rows = list(csv.reader(io.StringIO((CASES / name).read_text())))
    added = ["added", *[""] * (n_headers - 1), *["x"] * 6]
    written = csv.reader(io.StringIO(rewritten(CASES / name, tmp_path / "a.csv").read_text()))
    assert list(written) == [[*row, cell] for row, cell in zip(rows, added, strict=True)]


def test_a_blank_header_stays_blank(write, tmp_path):
    path = write("a.csv", ",text,column_1\n0,first,a\n")
    assert rewritten(path, tmp_path / "b.csv").read_text() == ",text,column_1,added\n0,first,a,x\n"


@pytest.mark.parametrize("suffix", ["xlsx", "jsonl", "parquet"])
def test_extra_header_rows_reach_every_format(tmp_path, suffix):
    original = read(CASES / "qualtrics-three-headers.csv")
    dataset = read(rewritten(CASES / "qualtrics-three-headers.csv", tmp_path / f"a.{suffix}"))
    assert dataset.texts == original.texts
    assert dataset.notices[0].startswith("Set aside 2 more header rows")
    if suffix == "parquet":
        assert pyarrow.parquet.read_table(tmp_path / "a.parquet")["added"].to_pylist()[:3] == [None, None, ["x"]]
