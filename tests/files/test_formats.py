import datetime
import gzip
import io
import json
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from topicset import InputError, read
from topicset.files.cells import values_of
from topicset.files.dataset import read_batches
from topicset.files.encodings import SAMPLE_SIZE
from topicset.files.options import Options
from topicset.files.reading import opened

RECORDS = [{"text": "first text", "topics": ["a", "b"]}, {"text": "second text", "topics": ["b"]}]


def parquet(records):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(at, 0, row)
    return buffer.getvalue()


SHEET = [["text", "topics"], ["first text", "a, b"], ["second text", "b"]]
FILES = {
    "a.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "a.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 2, "data": RECORDS}),
    "columns.json": json.dumps({key: [record[key] for record in RECORDS] for key in RECORDS[0]}),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "a.parquet": parquet(RECORDS),
    "a.parquet.gz": gzip.compress(parquet(RECORDS)),
    "a.xlsx": workbook(
        Empty=[], Notes=[["Exported in March."], ["Ask before sharing."]], Data=[["A title"], [], *SHEET, []]
    ),
    "fasttext.txt": "__label__a __label__b first text\nsecond text __label__b\n",
    "a.arff": "@relation 'x: -C -2'\n@attribute text string\n@attribute a {0,1}\n@attribute b {1,0}\n@data\n"
    "'first text',1,1\n'second text',0,1\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_documents(write, name):
    dataset = read(write(name, FILES[name]))
    assert (dataset.texts, dataset.topics) == (["first text", "second text"], [["a", "b"], ["b"]])


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.xlsx", "a.arff"])
def test_the_format_is_told_without_an_extension(write, name):
    assert read(write("export", FILES[name])).found["format"] == name[2:]


def test_plain_lines_are_read_as_given(write):
    lines = ['one, "two"', "", "three\tfour\u2028five"]
    assert read(write("a.txt", "\r\n".join(lines) + "\r\n")).texts == lines


def test_a_folder_of_texts(write, tmp_path):
    write("mail/late/b.txt", "très tard".encode("utf-16"))
    write("mail/a.txt", "first\ntext")
    write("mail/.hidden.txt", "no")
    dataset = read(tmp_path / "mail")
    assert (dataset.texts, dataset.topics) == (["first\ntext", "très tard"], [None, ["late"]])


def test_annif(write):
    dataset = read(write("a.tsv", 'A "text"\t<http://x/1> <http://x/2>\nOther\t<http://x/2>\n'))
    assert (dataset.texts, dataset.topics) == (['A "text"', "Other"], [["http://x/1", "http://x/2"], ["http://x/2"]])


def test_annif_with_bare_uris(write):
    dataset = read(write("a.tsv", "Not tagged\t\nA text\thttp://x/1 http://x/2\nOther\turn:x:2\n"))
    assert dataset.topics == [None, ["http://x/1", "http://x/2"], ["urn:x:2"]]


def test_fasttext_labels_with_commas(write):
    path = write("a.txt", "__label__a, __label__b,__label__c one\n__label__food,_drink two\n")
    assert read(path).topics == [["a", "b", "c"], ["food,_drink"]]
    assert read(write("b.txt", "__label__a,b one\n"), separator="none").topics == [["a,b"]]


def test_a_folder_of_short_texts_shares_its_encoding(write, tmp_path):
    texts = ["Où est mon café ?", "Très cher", "À côté", "Reçu hier", "Déjà payé", "Un problème", "Colis abîmé", "Noël"]
    for number, text in enumerate(texts):
        write(f"mail/{number}.txt", text.encode("cp1252" if number else "utf-8"))
    assert read(tmp_path / "mail").texts == texts


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso-8859-2", "Przesyłka jeszcze nie dotarła, a śledzenie wciąż pokazuje błąd i źle działa"),
        ("iso-8859-5", "Моя посылка до сих пор не пришла, и никто не отвечает на письма"),
        ("iso-8859-7", "Άργησε το δέμα μου και κανείς δεν απαντά στα μηνύματα που έστειλα"),
        ("iso-2022-jp", "請求書がまだ届いていません。"),
    ],
)
def test_older_encodings(write, encoding, text):
    assert read(write("a.txt", f"{text}\n".encode(encoding) * 5)).texts == [text] * 5


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("start", ["", "é"])
def test_a_sample_that_ends_inside_a_character(write, start, shift):
    lines = [start + "a" * (SAMPLE_SIZE - 2 - len(start.encode()) - shift), "語 and more"]
    assert read(write("a.txt", "\n".join(lines))).texts == lines


def test_long_values_that_repeat_in_parquet_are_streamed_or_refused():
    path = Path(__file__).parent / "cases" / "repeated-cell.parquet"
    with opened(path, Options()) as source:
        sizes = [(len(batch), batch.table.nbytes) for batch in islice(read_batches(source), 3)]
    assert all(n_rows > 0 and size < 50e6 for n_rows, size in sizes)
    with pytest.raises(InputError, match="100 times its size"):
        read(path)


@pytest.mark.parametrize(
    "wrap", [lambda cells: cells, pa.Array.dictionary_encode, lambda cells: pa.ListArray.from_arrays(range(401), cells)]
)
def test_a_parquet_batch_is_bounded_however_its_values_are_held(tmp_path, wrap):
    cells = wrap(pa.array([None, *["x" * 200_000] * 399]))
    pyarrow.parquet.write_table(pa.table({"text": ["it drips"] * 400, "more": cells}), tmp_path / "a.parquet")
    with opened(tmp_path / "a.parquet", Options()) as source:
        lengths = list(map(len, read_batches(source)))
    assert sum(lengths) == 400
    assert max(lengths) < 200


def test_topics_in_the_path_of_a_part(tmp_path, cli):
    topics = ["leak", "a/b c", None] * 4
    table = pa.table({"text": [f"{topic} number {row}" for row, topic in enumerate(topics)], "label": topics})
    pyarrow.parquet.write_to_dataset(table.append_column("year", [[2026] * 12]), tmp_path / "parts", ["label", "year"])
    dataset = read(tmp_path / "parts")
    assert [text.partition(" number")[0] for text in dataset.texts] == [
        (sets or ["None"])[0] for sets in dataset.topics
    ]
    assert "Learnt 2 topics from 8 documents" in cli("train", "parts", "-o", "model").err
    cli("tag", "model", "parts", "-o", "tagged", "--topics", "label")
    assert pyarrow.parquet.read_table(tmp_path / "tagged").column_names.count("label") == 1


def test_libsvm_with_queries_comments_and_blank_lines(write):
    path = write("a.txt", "  # made up\n1,2 qid:3 1:0.5 3:1\n   \n\t# more\n 2 qid:3 2:1 # last\n")
    features, topics = load_svmlight_file(str(path), multilabel=True)
    dataset = read(path)
    assert dataset.features.toarray().tolist() == features.toarray().tolist()
    assert dataset.topics == [[str(int(topic)) for topic in row] for row in topics]


def test_arff_as_weka_accepts_it(write):
    colours = ", ".join(f"'shade {number}'" for number in range(40))
    header = [
        "@RELATION\t'x: -C 1' % made up",
        "@attribute\tt\t{0,1}\t% the topic",
        '  @attribute day DATE "yyyy-MM-dd HH:mm"',
        "@attribute 'a count' integer % not always whole",
        f"@attribute colour {{{colours}}} % a comment, with {{braces}}",
        "@data",
    ]
    dataset = read(write("a.arff", "\n".join([*header, "1,'2026-03-01 10:00',2.5,'shade 1'"])))
    assert (dataset.topics, dataset.table["day"].to_pylist()) == ([["t"]], ["2026-03-01 10:00"])
    assert dataset.features.toarray()[0, :4].tolist() == [2.5, 0, 1, 0]
    with pytest.raises(InputError, match="line 2: it is not valid ARFF"):
        read(write("b.arff", f"@relation x\n@attribute colour {{{colours}\n@data\n"))


def test_json_values_are_unchanged_even_when_a_late_row_differs(write):
    records = [{"id": row, "text": "word " * 200} for row in range(6000)]
    records.append({"id": "007", "text": "x", "extra": {"n": [2**70]}})
    table = read(write("a.jsonl", "\n".join(map(json.dumps, records)))).table
    assert values_of(table["id"]) == [record["id"] for record in records]
    assert values_of(table["extra"])[-2:] == [None, {"n": [2**70]}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', "line 2: each line must be an object"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 100_000, "nested"),
        ("a.json", '[{"text": "a", "x": ' + "[" * 100 + "]" * 100 + "}]", "nested"),
        ("a.jsonl", '{"text": "a\\ud800"}', "surrogate"),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}]', "line 3"),
        ("a.parquet", parquet(RECORDS)[:-20], "not a whole Parquet"),
        ("a.xlsx", FILES["a.xlsx"][:-200], "not a whole"),
        ("a.xlsx", workbook(One=SHEET, Two=SHEET), "One, Two.*--sheet"),
        ("a.xlsx", workbook(Far={0: ["text"], 1_000_000: [None] * 16_000 + ["x"]}), "spans over"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(100), "old or password"),
        ("a.svm", "1 1:1\n2 2:x\n", "line 2: a LIBSVM line"),
        ("a.svm", "1 99999999999:1\n", "limit"),
        ("a.txt", "3 2 2\n0 0:1\n", "promises 3 rows"),
        ("a.tsv", "text\t<http://x/1>\nno subjects\n", "line 2: an Annif line"),
        ("a.arff", "@relation x\n@attribute a numeric\n@data\n1,2\n", "line 4"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text|not utf-8"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_named_with_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*({message})"):
        read(write(name, content))


def test_workbook_values(write):
    day = datetime.date(2027, 1, 1)
    path = write(
        "a.xlsx", workbook(Notes=SHEET, Data=[["id", "day", "text", "tags"], [8, day, 12, 1], ["007", day, "x", "a"]])
    )
    dataset = read(path, sheet="data")
    assert (dataset.ids.to_pylist(), dataset.texts, dataset.topics) == (["8", "007"], ["12", "x"], [["1"], ["a"]])
    assert dataset.table["day"].to_pylist() == [day, day]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_matches_scikit_learn_and_a_test_file_lines_up(tmp_path, zero_based):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 6)) * (random.random((30, 6)) < 0.5), random.random((30, 3)) < 0.4
    dump_svmlight_file(x, y, str(tmp_path / "train"), multilabel=True, zero_based=zero_based, comment="made up")
    train = read(tmp_path / "train")
    assert train.features.toarray() == pytest.approx(x)
    assert train.topics == [list(map(str, np.flatnonzero(row))) for row in y]
    x[:, [0, 5]] = 0
    dump_svmlight_file(x, y, str(tmp_path / "test.svm"), multilabel=True, zero_based=zero_based)
    assert read(tmp_path / "test.svm", like=train).features.toarray() == pytest.approx(x)


def test_sparse_mulan_arff(write):
    write("a.xml", '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="t"/></labels>')
    header = "@relation x\n@attribute f numeric\n@attribute c {r,g,b}\n@attribute t {0,1}\n@data\n"
    dataset = read(write("a-train.arff", header + "{0 2.5,2 1}\n{1 b}\n{2 ?}\n"))
    assert dataset.features.toarray().tolist() == [[2.5, 1, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0]]
    assert dataset.topics == [["t"], [], None]


@pytest.mark.parametrize(
    ("name", "rows", "features", "topics"),
    [
        ("mulan/emotions.arff", 593, 72, 6),
        ("mulan/medical.arff", 978, 1449, 45),
        ("mulan/enron.arff", 1702, 1001, 53),
        ("mulan/bibtex-train.arff", 4880, 1836, 159),
        ("mulan/bibtex-test.arff", 2515, 1836, 159),
        ("meka/Enron.arff.bz2", 1702, 1001, 53),
        ("meka/Music.arff", 592, 71, 6),
        ("meka/Music_missing_classes.arff", 592, 71, 0),
        ("xc/Bibtex_data.txt", 7395, 1836, 159),
        ("libsvm/yeast_test.txt", 917, 103, 14),
        ("fasttext/cooking.stackexchange.txt", 15404, None, 736),
        ("annif/hogwarts-train.tsv", 111, None, 4),
    ],
)
def test_published_files_have_their_published_shapes(data, name, rows, features, topics):
    dataset = read(data / "formats" / name)
    assert len(dataset) == len(dataset.topics) == rows
    assert (None if dataset.features is None else dataset.features.shape[1]) == features
    assert len({topic for names in dataset.topics for topic in names or ()}) == topics
