"""Rows out equal rows in, and cells come back untouched. The files are written and read without topicset."""

import csv
import datetime
import decimal
import json
import math
import re

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
PIECES = [
    "parcel",
    "refund",
    "É",
    "語",
    "🚚",
    '"',
    ",",
    ";",
    "|",
    "\n",
    "\t",
    " ",
    "=",
    "-",
    "007",
    "NA",
    "1e5",
    "<b>",
    "\\",
]


def random_rows(seed):
    random = np.random.default_rng(seed)

    def cell():
        text = "".join(random.choice(PIECES, random.integers(0, 5)))
        return "" if text.isspace() else text  # which openpyxl does not mark as worth keeping

    rows = [{"id": f"{row:03}", "text": cell(), "note": cell(), "évidence": cell()} for row in range(40)]
    return rows + rows[-2:]


def save(path, rows):
    if path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(rows[0]), delimiter="," if path.suffix == ".csv" else "\t")
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), path, row_group_size=7)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for number, values in enumerate([rows[0], *(row.values() for row in rows)], 1):
            for column, value in enumerate(values, 1):
                book.active.cell(number, column, value).data_type = "s"
        book.save(path)
    else:
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"JSON has no {name}"))


def load(path):
    if path.suffix in (".csv", ".tsv"):
        with path.open(newline="", encoding="utf-8-sig") as stream:
            rows = list(csv.DictReader(stream, delimiter="," if path.suffix == ".csv" else "\t"))
        return [{name: re.sub(r"^'(?=[\t\n]*[=-])", "", cell) for name, cell in row.items()} for row in rows]
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    text = path.read_text("utf-8")
    return strict_json(text) if path.suffix == ".json" else list(map(strict_json, text.splitlines()))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("source", FORMATS)
def test_every_row_and_cell_comes_back(cli, model, tmp_path, source, seed):
    rows = random_rows(10 * FORMATS.index(source) + seed)
    save(tmp_path / f"in.{source}", rows)
    for target in FORMATS:
        command = ["discover"] if seed else ["tag", model]
        cli(*command, f"in.{source}", "-o", f"out.{target}")
        assert [{name: row[name] or "" for name in rows[0]} for row in load(tmp_path / f"out.{target}")] == rows


TYPED = {
    "text": ["a parcel", None],
    "big": pa.array([2**63 + 1, None], pa.uint64()),
    "float": [0.1 + 0.2, math.nan],
    "floats": [[1.5, math.nan, None], []],
    "struct": [{"x": -math.inf, "day": datetime.date(2027, 1, 2)}, None],
    "price": [decimal.Decimal("1.10"), None],
    "kind": pa.array(["a", None]).dictionary_encode(),
    "other kind": pa.array([None, "b"]).dictionary_encode(),
}


def test_typed_columns_come_back_and_json_has_no_nan(cli, model, tmp_path):
    pyarrow.parquet.write_table(pa.table(TYPED), tmp_path / "in.parquet")
    results = {}
    for target in "parquet", "jsonl", "csv":
        cli("tag", model, "in.parquet", "-o", f"out.{target}")
        results[target] = [[row[name] for name in TYPED] for row in load(tmp_path / f"out.{target}")]
    assert repr(results["parquet"]) == repr([list(row.values()) for row in pa.table(TYPED).to_pylist()])
    assert results["jsonl"] == [
        ["a parcel", 2**63 + 1, 0.1 + 0.2, [1.5, None, None], {"x": None, "day": "2027-01-02"}, "1.10", "a", None],
        [None, None, None, [], None, None, None, "b"],
    ]
    struct = '{"x": null, "day": "2027-01-02"}'
    assert results["csv"][0] == [
        "a parcel",
        str(2**63 + 1),
        str(0.1 + 0.2),
        "[1.5, null, null]",
        struct,
        "1.10",
        "a",
        "",
    ]


@pytest.mark.parametrize("target", ["csv", "jsonl", "parquet"])
def test_a_wide_table_in_several_batches(cli, model, tmp_path, monkeypatch, target):
    monkeypatch.setattr("topicset.files.source.Source.raw_blocks.__defaults__", (30_000,))
    rows = [{"text": "a parcel"} | {f"c{column}": f"{row},{column}" for column in range(2500)} for row in range(25)]
    save(tmp_path / "in.csv", rows)
    monkeypatch.setattr("topicset.core.limits.COLUMNS", 2501)
    for _ in range(2):  # the second run replaces an output that is too wide to be an input
        cli("tag", model, "in.csv", "-o", f"out.{target}")
    assert [{name: row[name] for name in rows[0]} for row in load(tmp_path / f"out.{target}")] == rows
