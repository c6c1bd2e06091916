"""The time that tag takes on a wide table and on a workbook: python -m benchmarks.writing"""

import csv
import tempfile
from importlib import resources
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import xlsxwriter

from benchmarks.timing import TOPICSET, print_table, whole_process
from topicset import Tagger, read


def write_wide(path: Path, texts: list[str]) -> Path:
    """200 rows of a text and 19,999 small numbers."""
    numbers = np.random.default_rng(0).integers(100, size=(200, 19_999)).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", *(f"c{column}" for column in range(19_999))])
        writer.writerows([text, *row] for text, row in zip(texts, numbers, strict=False))
    return path


def write_formatted(path: Path, texts: list[str]) -> Path:
    """50,000 rows of a text, a postcode, a date and a price."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        styles = [book.add_format({"num_format": code}) for code in ("00000", "yyyy-mm-dd", "#,##0.00")]
        sheet.write_row(0, 0, ["text", "postcode", "day", "price"])
        for row, text in enumerate(islice(cycle(texts), 50_000), 1):
            sheet.write_string(row, 0, f"{text} {row}")
            for column, (value, style) in enumerate(zip((row, 45_000 + row % 300, row / 4), styles, strict=True), 1):
                sheet.write_number(row, column, value, style)
    return path


def main(folder: Path) -> None:
    demo = read(str(resources.files("topicset") / "demo" / "tagged.csv"))
    model = folder / "model"
    Tagger().fit(demo.texts, demo.topics).save(model)
    cases = [
        ("CSV, 200 rows of 20,000 columns", write_wide(folder / "wide.csv", demo.texts), ("csv", "jsonl", "parquet")),
        ("XLSX, 50,000 rows of 4 columns", write_formatted(folder / "book.xlsx", demo.texts), ("xlsx", "csv")),
    ]
    rows = []
    for label, source, suffixes in cases:
        for suffix in suffixes:
            outputs = (folder / f"{source.stem}-{run}.{suffix}" for run in range(3))
            seconds, peak = min(whole_process([*TOPICSET, "tag", model, source, "-o", output]) for output in outputs)
            rows.append((label, suffix, f"{seconds:.1f}", f"{peak:.0f}"))
    print_table("topicset tag, as a whole command", ("Input", "Output", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
