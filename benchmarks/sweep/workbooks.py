"""A workbook as people keep one: with a title, formats, a formula, a filter and a second sheet."""

from functools import partial
from pathlib import Path

import openpyxl
import xlsxwriter
from python_calamine import CalamineWorkbook

import topicset
from benchmarks.sweep.bench import LARGE, LONG, SMALL, Bench, Feature, seconds
from benchmarks.sweep.formats import written
from benchmarks.sweep.library import SVM, peer_seconds, saved
from benchmarks.sweep.processes import command_seconds, import_seconds

_HEADER = "ticket", "opened", "text", "refund", "with tax"
_FORMATS = "000000", "dd mmm yyyy", "@", "#,##0.00 [$€-1]", "0.0"
_SHEET = "Tickets"


def _workbook(bench: Bench) -> Path:
    path = bench.folder / "kept.xlsx"
    if not path.exists():
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet(_SHEET)
            styles = [book.add_format({"num_format": code}) for code in _FORMATS]
            sheet.write_string(0, 0, "Tickets of the year")
            sheet.write_row(2, 0, _HEADER, book.add_format({"bold": True}))
            for row, text in enumerate(bench.test.texts, 3):
                for column, value in enumerate((row, 46_000 + row % 365, text, row % 9_000 / 8)):
                    sheet.write(row, column, value, styles[column])
                sheet.write_formula(row, 4, f"=D{row + 1}*2", styles[4], row % 9_000 / 4)
            sheet.autofilter(2, 0, row, len(_HEADER) - 1)
            book.add_worksheet("Notes").write_string(0, 0, "Exported every Monday")
    return path


def _peer_reading(bench: Bench) -> float:
    path = _workbook(bench)
    return bench.once(
        "calamine", lambda: seconds(lambda: CalamineWorkbook.from_path(path).get_sheet_by_name(_SHEET).to_python())
    )


def _read(bench: Bench) -> tuple[float, float]:
    path = _workbook(bench)
    return seconds(lambda: topicset.read(path).texts), _peer_reading(bench)


def _add_column(bench: Bench) -> None:
    book = openpyxl.load_workbook(_workbook(bench))
    for row, topics in enumerate(bench.test.topics, 4):
        book[_SHEET].cell(row, len(_HEADER) + 1, "; ".join(topics))
    book.save(bench.folder / "peer.xlsx")


def _tag(format: str, bench: Bench) -> tuple[float, float]:
    ours = command_seconds(bench, "tag", saved(bench), _workbook(bench), "-o", bench.folder / f"kept-tagged.{format}")
    files = (
        seconds(partial(_add_column, bench)) if format == "xlsx" else _peer_reading(bench) + written(bench, format)[1]
    )
    return ours, import_seconds(bench) + peer_seconds(bench, "predict") + files


_feature = partial(Feature, cases=(SMALL, LARGE, LONG), smaller={LARGE: 20_000})
FEATURES = [
    _feature("workbook read", "calamine", _read),
    _feature("CLI tag, workbook to itself", f"{SVM} and openpyxl", partial(_tag, "xlsx")),
    _feature("CLI tag, workbook to CSV", f"{SVM}, calamine and pyarrow", partial(_tag, "csv")),
]
