import bz2
import csv
import gzip
import io

import numpy as np
import pytest

from topicset import InputError, read
from topicset.core import limits
from topicset.files import source

ROWS = [
    ["007", "Où est ma crème brûlée, s'il vous plaît ?", "café; livraison"],
    ["008", 'She said "no"; then\nleft', "billing"],
    ["009", "NA", "01; 1; yes"],
    ["010", "null", "billing"],
]
TEXTS = [row[1] for row in ROWS]
TOPICS = [row[2].split("; ") for row in ROWS]


def table(rows=ROWS, header=("id", "text", "topics"), above=(), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([*above, header, *rows])
    return text.getvalue()


def assert_clean(dataset):
    assert (dataset.texts, dataset.topics) == (TEXTS, TOPICS)
    assert dataset.ids.to_pylist() == ["007", "008", "009", "010"]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"lineterminator": "\r\n"},
        {"quoting": csv.QUOTE_ALL},
        {"rows": [[], ROWS[0], ["", "", ""], *ROWS[1:], ["", ""], [" "]]},
        {"above": [["Tickets, March"]]},
        {"above": [["Tickets, March", "", ""], ["", "", ""]]},
        {"above": [["Comments"], ["Exported", "2027-01-01"], []]},
    ],
    ids=["plain", "crlf", "quoted", "blank rows", "title", "padded title", "several titles"],
)
def test_dialects(write, delimiter, style):
    assert_clean(read(write("a.csv", table(delimiter=delimiter, **style))))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(write, encoding):
    assert_clean(read(write("a.csv", table().encode(encoding))))


def test_shift_jis(write):
    texts = ["請求書がまだ届いていません。", "荷物の配送が遅れています。", "パスワードを忘れました。"]
    assert read(write("a.csv", table([["1", text, "質問"] for text in texts]).encode("cp932"))).texts == texts


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_far_down(write, encoding):
    rows = [["1", "nothing unusual in this row", "a"]] * 100_000 + ROWS
    assert read(write("a.csv", table(rows).encode(encoding))).texts[-4:] == TEXTS


def test_a_wrong_encoding_names_the_line_and_the_flag(write):
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        read(write("a.csv", table().encode("cp1252")), encoding="utf-8")
    with pytest.raises(InputError, match="no text encoding"):
        read(write("a.csv", table()), encoding="rot13")


@pytest.mark.parametrize(
    ("name", "pack"), [("a.csv.gz", gzip.compress), ("a.csv.bz2", bz2.compress), ("a[1].csv", bytes), ("a.txt", bytes)]
)
def test_names_and_archives(write, name, pack):
    assert_clean(read(write(name, pack(table().encode()))))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_a_truncated_archive_is_refused(write, pack):
    with pytest.raises(InputError, match=r"a\.csv\.gz, line \d+: .*cut short"):
        read(write("a.csv.gz", pack(table().encode())[:-12]))


def test_a_three_megabyte_cell(write):
    long = 'a "long", long\ntext ' * 150_000
    assert read(write("a.csv", table([["1", long, "a"], *ROWS]))).texts == [long, *TEXTS]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("11,too,many,fields", "line 7: this row has 4 fields"),
        ("11,few", "line 7: this row has 2 fields"),
        ('11,text,"never closed\n12,next,row', "line 7: a quotation mark"),
        ('11,"a "quote" inside",a', "line 7: a quoted cell"),
    ],
)
def test_a_broken_row_is_never_dropped_or_shifted(write, row, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", table() + row + "\n"))


def test_a_tsv_written_without_quoting_keeps_its_quotes(write):
    assert read(write("a.tsv", 'text\ttags\n"Hi" he said\ta\n"open\tb\n')).texts == ['"Hi" he said', '"open']


def test_an_index_column_without_a_name(write):
    dataset = read(write("a.csv", table(header=("", "text", "topics"))))
    assert (dataset.texts, dataset.table.column_names[0]) == (TEXTS, "column_1")


@pytest.mark.parametrize("seed", range(10))
def test_random_cells_across_block_boundaries_match_the_csv_module(write, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(source.Source.raw_blocks, "__defaults__", (int(random.integers(60, 90)),))
    pieces = ["a", "é", "語", '"', ",", "\n", "\r\n", " ", "b c"]
    rows = [[str(row), *("".join(random.choice(pieces, random.integers(6))) for _ in "ab")] for row in range(80)]
    rows[:8] = [["1", "plain", "a"]] * 8
    path = write("a.csv", table(rows, ("id", "text", "more"), lineterminator=["\r\n", "\n"][seed % 2]))
    assert [list(row.values()) for row in read(path, encoding="utf-8").table.to_pylist()] == rows


def test_limits(write, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_SIZE", 1000)
    with pytest.raises(InputError, match=r"line 2: .*limit"):
        read(write("a.csv", table([["1", "x" * 5_000_000, "a"]])))
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(write("a.csv.gz", gzip.compress(table(ROWS * 50_000).encode())))
