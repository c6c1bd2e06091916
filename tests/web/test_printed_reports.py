"""The reports in a browser and on paper, with many topics and long names."""

import csv
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

LONG = "how_satisfied_were_you_with_the_time_that_it_took_us_to_answer_your_most_recent_question"
UNBROKEN = "Kraftfahrzeughaftpflichtversicherungsbeitragsrückerstattung" * 2


@pytest.fixture
def tagged(write_rows):
    random = np.random.default_rng(0)
    names = [f"{[LONG, UNBROKEN, 'late delivery'][number % 3]}{number}" for number in range(40)]
    rows = []
    for row in range(320):
        topics = sorted({row % 40, *random.integers(40, size=row // 40 % 3).tolist()})
        words = [f"word{number}" for number in [*topics, *random.integers(90, size=3)]]
        rows.append({"text": " ".join(words), "topics": ";".join(names[number] for number in topics)})
    return write_rows("train.csv", rows[:200]), write_rows("test.csv", rows[120:])


def evaluation(cli, tagged, write_rows):
    cli("train", tagged[0], "-o", "model")
    cli("evaluate", "model", tagged[1], "--min-precision", 0.8, "--report", "r.html")


def comparison(cli, tagged, write_rows):
    cli("compare", tagged[0], "--method", "knn", "--method", "mml", "--folds", 2, "--report", "r.html")


def groups(cli, tagged, write_rows):
    values = np.random.default_rng(0).normal(size=(600, 3))
    values[:30] = 0.1 * values[:30] + 4
    values[30:60] = 0.1 * values[30:60] - 4
    rows = [dict(zip([LONG, UNBROKEN, "z"], row, strict=True)) for row in (values * 1e5).round(1).tolist()]
    cli("discover", write_rows("table.csv", rows), "--report", "r.html")


def trends(cli, tagged, write_rows):
    cli("train", tagged[0], "-o", "model")
    rows = list(csv.DictReader(tagged[0].read_text("utf-8").splitlines()))
    monthly = [rows * 4 if month < 4 else rows + rows[:12] * 40 for month in range(1, 7)]
    dated = [row | {"date": f"2026-{month:02}"} for month, rows in enumerate(monthly, 1) for row in rows]
    cli("trends", "model", write_rows("dated.csv", dated), "--no-new-groups", "--report", "r.html")


def figures_in(text):
    return Counter(re.findall(r"\d+\.\d+", text))


def letters_in(text):
    """Counted, since a wrapped name is interleaved with its neighbours."""
    return Counter(filter(str.isalpha, text.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="no pdftotext on PATH")
@pytest.mark.parametrize("write_report", [evaluation, comparison, groups, trends])
def test_a_report_prints_whole_and_fits_the_screen(write_report, cli, tagged, write_rows, page, tmp_path):
    write_report(cli, tagged, write_rows)
    page.set_content((tmp_path / "r.html").read_text("utf-8"))
    cells = " ".join(page.locator("th, td, .headlines, .multiples .heading").all_text_contents())
    assert figures_in(cells)
    assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")
    everything = page.locator("main").text_content()
    tooltips = " ".join(page.locator("main title").all_text_contents())
    for paper in "A4", "Letter":
        page.pdf(path=tmp_path / f"{paper}.pdf", format=paper)
        command = ["pdftotext", "-raw", tmp_path / f"{paper}.pdf", "-"]
        printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
        assert not figures_in(cells) - figures_in(printed)
        assert not letters_in(everything) - letters_in(tooltips) - letters_in(printed)
