"""A workbook comes back as itself with columns added. XlsxWriter makes the inputs, and openpyxl checks the outputs."""

import csv
import datetime
import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

from topicset import InputError, read
from topicset.files.options import Options
from topicset.files.reading import read_table
from topicset.files.workbooks.number_formats import formatted_duration, formatted_number
from topicset.files.workbooks.patching import write_patched

TYPED_CELLS = Path(__file__).parent / "cases" / "typed-cells.xlsx"
SHEET = "xl/worksheets/sheet2.xml"
ADDED = ["predicted_topics", "probabilities", "needs_review", "familiarity"]
CELLS = [
    (501, "00000"),
    (0.12345, "0%"),
    (-1234.5, "#,##0.00;[Red](#,##0.00)"),
    (1.25, "[h]:mm:ss"),
    (datetime.datetime(2027, 1, 2, 3, 4, 5), "d/m/yy h:mm"),
    (True, "General"),
    ("007", "@"),
    (" <c r='A1'></row> & é🚚 ", "General"),
    (None, "0.00"),
]


def random_workbook(path, seed, texts):
    """Returns the header's row and the texts by row, both counted from 1, and the table's last column."""
    random = np.random.default_rng(seed)
    top, left, width = map(int, random.integers([0, 0, 3], [4, 3, 30]))
    right = left + width
    with xlsxwriter.Workbook(path, {"constant_memory": seed % 4 == 1}) as book:
        notes = book.add_worksheet("Notes")
        notes.write_formula("A1", "=SUM(Data!A:A)", None, 42)
        sheet = book.add_worksheet("Data")
        bold = book.add_format({"bold": True, "bg_color": "yellow"})
        styles = [book.add_format({"num_format": code}) for _, code in CELLS]
        sheet.set_column(right + 1, 16_383, None, None, {"hidden": True})
        if top:
            sheet.merge_range(0, left, 0, right + 2, "Tickets of March", bold)
        header = ["text", *(f"field {column}" for column in range(width))]
        sheet.write_row(top, left, header, bold)
        rows = {}
        row = top
        for text in texts:
            row += 1 + (random.random() < 0.15)
            rows[row + 1] = text
            sheet.write_string(row, left, text)
            sheet.write_number(row, left + 1, row)
            for column in range(left + 2, right + 1):
                kind = random.integers(len(CELLS) + 4)
                if kind < len(CELLS):
                    sheet.write(row, column, CELLS[kind][0], styles[kind])
                elif kind == len(CELLS):
                    sheet.write_formula(row, column, f"=B{row + 1}*2", None, random.choice(["#N/A", "x", "7"]).item())
                elif kind == len(CELLS) + 1:
                    sheet.write_url(row, column, f"https://example.org/{row}", string="link")
            if random.random() < 0.3:
                sheet.write_blank(row, right + int(random.integers(1, 6)), None, bold)
        sheet.write_comment(row, left, "a remark")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": ["Data", top + 1, left + 1, row, left + 1]})
        notes.insert_chart("C3", chart)
        if seed % 2:
            sheet.autofilter(top, left, row, right)
        else:
            sheet.add_table(
                top, left, row, right, {"columns": [{"header": name, "header_format": bold} for name in header]}
            )
    return top + 1, rows, right + 1


def rewrite(path, changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name in parts | changes:
            archive.writestr(name, changes.get(name, bytes)(parts.get(name, b"")))


def with_prefix(xml):
    return re.sub(rb"<(/?)(?=\w+[\s/>])", rb"<\1x:", xml).replace(b' xmlns="', b' xmlns:x="')


def cells_of(path, **options):
    return {
        (sheet.title, cell.row, cell.column): (
            *(cell.value, cell.data_type, cell.number_format, cell.font.b, cell.fill.fgColor.rgb),
            *(cell.hyperlink and cell.hyperlink.target, cell.comment and cell.comment.text),
        )
        for sheet in openpyxl.load_workbook(path, **options)
        for row in sheet.iter_rows()
        for cell in row
    }


@pytest.mark.parametrize("seed", range(8))
def test_a_workbook_comes_back_with_columns_added(cli, model, tagger, inbox, tmp_path, seed):
    source, output = tmp_path / "in.xlsx", tmp_path / "out.xlsx"
    header_row, texts, width = random_workbook(source, seed, inbox.texts[seed : seed + 20])
    if seed % 3 == 0:
        rewrite(source, {SHEET: with_prefix})
    cli("tag", model, source, "-o", output)
    added = {("Data", row, width + offset) for row in (header_row, *texts) for offset in (1, 2, 3, 4)}
    for options in {}, {"data_only": True}:
        before, after = cells_of(source, **options), cells_of(output, **options)
        assert {place: after[place] for place in before.keys() - added} == {
            place: before[place] for place in before.keys() - added
        }
        assert not any(after[place][0] for place in after.keys() - before.keys() - added)

    sheet = openpyxl.load_workbook(output)["Data"]
    header = [sheet.cell(header_row, width + offset) for offset in (1, 2, 3, 4)]
    assert [(cell.value, cell.font.b) for cell in header] == [(name, True) for name in ADDED]
    assert not any(sheet.column_dimensions[cell.column_letter].hidden for cell in header)
    tags = tagger.tag(list(texts.values()))
    assert [sheet.cell(row, width + 1).value for row in texts] == ["; ".join(topics) or "[]" for topics in tags.topics]
    assert [sheet.cell(row, width + 3).value for row in texts] == tags.needs_review
    assert sheet.merged_cells == openpyxl.load_workbook(source)["Data"].merged_cells
    sorted_range = sheet.auto_filter.ref if seed % 2 else sheet.tables["Table1"].ref
    assert sorted_range.endswith(f":{header[-1].column_letter}{max(texts)}")
    assert seed % 2 or sheet.tables["Table1"].column_names[-4:] == ADDED
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(output) as new:
        assert new.namelist() == old.namelist()
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
    assert changed == {SHEET, "xl/workbook.xml" if seed % 2 else "xl/tables/table1.xml"}


def test_typed_cells_in_each_format(cli, model, tmp_path):
    shown = cli("tag", model, TYPED_CELLS)
    assert [row[1:9] for row in csv.reader(io.StringIO(shown.out))][1:] == [
        ["00501", "#N/A", "'=1+1", "30:00:00", "25%", "click", "2024-01-02 03:04:05.678000", "1900-03-01"],
        ["02134", "#DIV/0!", "3", "00:05:00", "1", "x", "2024-01-02 00:00:00", "1999-01-01"],
    ]
    assert "no saved result" in shown.err
    cli("tag", model, TYPED_CELLS, "-o", "out.json")
    first = json.loads((tmp_path / "out.json").read_text())[0]
    assert [first[name] for name in ("zip", "err", "formula", "dur", "pct")] == [
        "00501",
        "#N/A",
        "=1+1",
        "30:00:00",
        0.25,
    ]
    cli("discover", "-", "-o", "out.xlsx", stdin=TYPED_CELLS.read_bytes())
    after = cells_of(tmp_path / "out.xlsx")
    assert cells_of(TYPED_CELLS).items() <= after.items()
    assert after["Sheet", 1, 10][0] == "group"


def small_workbook(path, rows, merged=()):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet("Data")
        for area in merged:
            sheet.merge_range(area, "")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row, book.add_format({"italic": True}))
    return path


def test_cells_that_do_not_state_their_place_and_character_data(cli, model, tmp_path):
    path = small_workbook(tmp_path / "a.xlsx", [["id", "text"], [1, "where is my parcel"], [2, "x"]])
    inline = b'<c t="inlineStr"><is><t><![CDATA[a </row> & a refund]]></t></is></c></row></sheetData>'

    def sparse(xml):
        return re.sub(rb"<c[^>]*><v>\d+</v></c></row></sheetData>", inline, re.sub(rb' r="\w+"', b"", xml))

    rewrite(path, {SHEET: sparse})
    cli("tag", model, path, "-o", "out.xlsx")
    rows = [row[:3] for row in openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"].values]
    assert rows[1:] == [(1, "where is my parcel", "delivery"), (2, "a </row> & a refund", "returns")]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    rows = [["Tickets"], ["text", "tags", None], ["first", "a", "b"], ["second"], ["tall", "c"], [], ["untagged"]]
    dataset = read(small_workbook(tmp_path / "a.xlsx", rows, ["A1:C1", "B3:B4", "A5:A6", "B5:B6"]), topics="tags")
    assert dataset.topics == [["a"], ["a"], ["c"], None]
    assert dataset.row_numbers.tolist() == [3, 4, 5, 7]


def test_an_error_in_place_of_topics_is_not_tagged_yet(tmp_path):
    book = openpyxl.Workbook()
    for row in ["text", "tags"], ["first", "a"], ["second", "#N/A"]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    dataset = read(tmp_path / "a.xlsx")
    assert (dataset.topics, dataset.table["tags"].to_pylist()) == ([["a"], None], ["a", "#N/A"])


def test_further_header_rows_stay_in_place(cli, model, tmp_path):
    with (TYPED_CELLS.parent / "qualtrics-three-headers.csv").open(encoding="utf-8") as stream:
        rows = list(csv.reader(stream))
    path = small_workbook(tmp_path / "a.xlsx", rows)
    cli("tag", model, path, "-o", "out.xlsx")
    flags = [row[-2] for row in openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"].values]
    assert [type(flag) for flag in flags] == [str, type(None), type(None)] + [bool] * 6
    assert [row[: len(rows[0])] for row in csv.reader(io.StringIO(cli("tag", model, path).out))] == rows


def test_macros_are_kept_in_xlsm_and_left_out_of_xlsx(cli, model, tmp_path):
    (tmp_path / "project.bin").write_bytes(b"stands in for a VBA project")
    with xlsxwriter.Workbook(tmp_path / "a.xlsm") as book:
        book.add_worksheet().write_column(0, 0, ["text", "where is my parcel"])
        book.add_vba_project(str(tmp_path / "project.bin"))
    cli("tag", model, "a.xlsm", "-o", "out.xlsm")
    with zipfile.ZipFile(tmp_path / "out.xlsm") as archive:
        assert archive.read("xl/vbaProject.bin") == b"stands in for a VBA project"
        assert b"macroEnabled" in archive.read("[Content_Types].xml")
    assert "write .xlsm" in cli("tag", model, "a.xlsm", "-o", "out.xlsx").err
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert b"macroEnabled" not in archive.read("[Content_Types].xml")
        assert b"vbaProject" not in archive.read("xl/_rels/workbook.xml.rels") + "".join(archive.namelist()).encode()


def test_one_column_can_be_replaced(tmp_path):
    rows = [["tags", "text", "sum"], ["a", "first", "=1+1"], [None, "second", 3], ["kept", "third", 4]]
    source, batch = read_table(small_workbook(tmp_path / "a.xlsx", rows), Options())
    table = batch.table.set_column(0, "tags", pa.array([["=b", "c"], ["_x0041_\x01"], None]))
    with (tmp_path / "b.xlsx").open("wb") as stream:
        write_patched(stream, source.sheet, table, replaced=["tags"])
    assert read(tmp_path / "b.xlsx").table["tags"].to_pylist() == ["=b; c", "_x0041_\x01", "kept"]
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx")["Data"]
    assert (sheet["A2"].data_type, sheet["A2"].font.i, sheet["C2"].value) == ("s", True, "=1+1")
    with pytest.raises(InputError, match="C2 holds a formula"):
        write_patched(io.BytesIO(), source.sheet, table, replaced=["sum"])


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (501, "00000", "00501"),
        (123456, "00000", "123456"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (5551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-1234"),
        (2125551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-1234"),
        (0.07, "0.0%", "7.0%"),
        (0.1 + 0.2, '"$"#,##0.00', "$0.30"),
        (-1234.5, "#,##0.00_);[Red]\\(#,##0.00\\)", "(1,234.50)"),
        (1234567, "#,##0\\ [$€-407]", "1,234,567 €"),
        (0.5, "#.00", ".50"),
        (3, '0" kg"', "3 kg"),
        (0.12345, "0%", "12.345%"),
        (1 / 3, "0.00", "0.3333333333333333"),
        (-5, "0;[Red]0", "-5"),
        (1234567, '0.0,,"M"', "1234567"),
        (0.5, "# ?/?", "0.5"),
        (12345, "0.00E+00", "12345"),
    ],
)
def test_a_number_is_shown_in_its_format_but_never_rounded(value, code, shown):
    assert formatted_number(value, code) == shown


def test_a_duration_is_never_rounded():
    shown = [formatted_duration(datetime.timedelta(seconds=seconds), "[h]:mm") for seconds in (90_000, 61.5, -60)]
    assert shown == ["25:00", "0:01:01.500", "-0:01"]
