import codecs
import csv
import datetime
import json
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from topicset import InputError, read
from topicset.files import workbook_writer
from topicset.files.writing import encoded, write_file

PIECES = ["a", "É", "語", "🚚", '"', "'", ",", ";", "|", "[", "]", "=", "+", "-", "@", "007", "<r>", "</r>", "\\", "?"]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "jsonl.bz2", "jsonl", "json", "parquet", "xlsx"])
def test_what_is_written_reads_back(tmp_path, suffix, seed):
    random = np.random.default_rng(seed)

    def string(pieces):
        return "".join(random.choice(pieces, random.integers(1, 5)))

    texts = [string([*PIECES, "\n", "\t", " "]) for _ in range(40)] + ["<r>x</r>"]
    topics = [list({string(PIECES) for _ in range(random.integers(3))}) for _ in texts]
    table = pa.table({"id": list(map(str, range(41))), "text": texts, "topics": topics})
    write_file(tmp_path / f"a.{suffix}", [table[:25], table[25:25], table[25:]])
    dataset = read(tmp_path / f"a.{suffix}")
    assert (dataset.texts, dataset.topics) == (texts, topics)


def test_formulas_stay_text_and_numbers_are_spared(tmp_path):
    cells = ["=1+1", "+cmd", "-x", "@a", "\t=1", "-5", "+1.5e3", "-0,5"]
    table = pa.table({"=text": cells})
    write_file(tmp_path / "a.csv", [table])
    with (tmp_path / "a.csv").open() as file:
        assert [cell for [cell] in csv.reader(file)] == ["'=text", *(f"'{cell}" for cell in cells[:5]), *cells[5:]]
    write_file(tmp_path / "a.xlsx", [table])
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_numbers_of_a_csv_are_numbers_in_a_workbook(tmp_path):
    texts = {"postcode": ["00501", "10001"], "card": ["4" * 16, "1"], "version": ["1.2", "1.2.3"]}
    table = pa.table({"amount": ["12.50", "-3"], "size": ["", "7"], **texts})
    write_file(tmp_path / "a.xlsx", [table], {"format": "csv"})
    amount, size, *others = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_cols(min_row=2)
    assert [(cell.value, cell.number_format) for cell in amount] == [(12.5, "0.00"), (-3, "0")]
    assert [cell.value for cell in size] == [None, 7]
    assert [[cell.value for cell in column] for column in others] == list(texts.values())
    for found in {"format": "jsonl"}, {"format": "csv", "delimiter": "semicolon"}:
        write_file(tmp_path / "a.xlsx", [table], found)
        assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].value == "12.50"


def test_a_csv_has_a_byte_order_mark_just_when_excel_needs_one(tmp_path):
    plain, accented = pa.table({"text": ["a"]}), pa.table({"text": ["é"]})
    write_file(tmp_path / "a.csv", [plain])
    assert (tmp_path / "a.csv").read_bytes() == b"text\na\n"
    write_file(tmp_path / "a.csv", [plain, accented, plain])
    assert (tmp_path / "a.csv").read_bytes() == codecs.BOM_UTF8 + "text\na\né\na\n".encode()


def test_a_workbook_keeps_types(tmp_path):
    row = {"text": "x", "day": datetime.date(2027, 1, 1), "at": datetime.datetime(2027, 1, 1, 9, 30), "n": 8, "f": 0.5}
    write_file(tmp_path / "a.xlsx", [pa.Table.from_pylist([row | {"long": 2**60}])])
    assert read(tmp_path / "a.xlsx").table.to_pylist() == [row | {"long": str(2**60)}]


@pytest.mark.parametrize("texts", [["x" * 32_768], ["x"] * 10])
def test_too_much_for_a_workbook_is_refused_and_the_old_file_stays(write, monkeypatch, texts):
    monkeypatch.setattr(workbook_writer, "_ROWS", 10)
    path = write("a.xlsx", b"old")
    with pytest.raises(InputError, match=r"\.parquet instead"):
        write_file(path, [pa.table({"text": texts})])
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_json_is_what_the_standard_library_writes_but_for_exponents():
    rows = [
        {'a"': 'é\n"\\\x01', "n": -3, "f": 1.0, "yes": True, "l": ["x", None], "p": [1e-7, None], "o": {"k": [1]}},
        {'a"': None, "n": None, "f": None, "yes": None, "l": None, "p": [], "o": None},
        {'a"': "", "n": 2**62, "f": 1e22, "yes": False, "l": [], "p": None, "o": {"k": []}},
    ]
    table = pa.Table.from_pylist(rows)
    tables = [table[:0], table[1:2], pa.concat_tables([table[2:], table])]
    expected = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows[1:] + rows)
    assert b"".join(encoded(tables, "jsonl")).decode() == expected.replace("e-07", "e-7").replace("e+22", "e22")
    assert b"".join(encoded([pa.table({"f": [np.nan, np.inf]})], "jsonl")) == b'{"f": null}\n' * 2
