"""The tagger on emails and on tables: python -m benchmarks.other_inputs DATA"""

import argparse
import csv
import gzip
from collections.abc import Iterator
from html import escape
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.corpora import whole_part
from benchmarks.timing import print_table
from topicset import Tagger

SIGNATURES = (
    "Sent from my phone, please excuse typos",
    "Kind regards\nAccounts team\nPlease think of the environment before printing this message.",
    "This message is confidential. If it reached you by mistake, tell the sender and delete it.",
)

Division = tuple[np.ndarray, np.ndarray]  # the rows to train on, and to test on


def as_emails(texts: list[str], random: np.random.Generator) -> list[str]:
    """A quarter each get a signature, another of the texts quoted below them, and HTML."""
    emails = []
    for text in texts:
        if random.random() < 0.25:
            text += f"\n\n{SIGNATURES[random.integers(len(SIGNATURES))]}"
        if random.random() < 0.25:
            quoted = texts[random.integers(len(texts))].replace("\n", "\n> ")
            text += f"\n\nOn {random.integers(1, 29)} May 2026, Support wrote:\n> {quoted}"
        if random.random() < 0.25:
            body = escape(text, quote=False).replace("\n", "<br>")
            text = f'<html><body><div style="font-family: Arial"><p>{body}</p>&nbsp;</div></body></html>'
        emails.append(text)
    return emails


def emails(data: Path) -> None:
    rows = []
    for corpus in "banking77", "clinc", "nlupp":
        random = np.random.default_rng(0)
        train, test = (whole_part(data, corpus, part) for part in ("train", "test"))
        train_emails, test_emails = (as_emails(part.documents, random) for part in (train, test))
        clean = Tagger().fit(*train)
        mailed = Tagger().fit(train_emails, train.topics)
        scores = clean.score(*test), mailed.score(test_emails, test.topics), clean.score(test_emails, test.topics)
        rows.append((corpus, *scores))
    print_table("Example F1", ("Corpus", "Clean", "As emails", "Trained clean, tagging emails"), rows)


def _tables(data: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray, list[Division] | None]]:
    with gzip.open(data / "tabular" / "satellite.csv.gz", "rt") as file:
        cells = np.array(list(csv.reader(file))[1:])
    is_training = cells[:, 37] == "train"
    yield "satellite", cells[:, :36].astype(float), cells[:, 36], [(is_training, ~is_training)]
    for name in "iris", "wine", "breast_cancer", "digits":
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True), None
    random = np.random.default_rng(0)
    measurements = random.normal([37, 80, 120], [0.8, 12, 15], (1000, 3))
    yield "a threshold on one of 3 columns", measurements, measurements[:, 0] > 37, None
    measurements = random.normal(100, 20, (1000, 6))
    yield "a plane through 6 columns", measurements, (measurements - 100) @ random.normal(size=6) > 10, None


def tables(data: Path) -> None:
    def exact_match(model: Any, rows: np.ndarray, classes: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
        predicted = model.fit(rows[train], classes[train]).predict(rows[test])
        return fmean(np.ravel(given).tolist() == [true] for given, true in zip(predicted, classes[test], strict=True))

    results = []
    for name, rows, classes, divisions in _tables(data):
        divisions = divisions or list(RepeatedStratifiedKFold(n_repeats=3, random_state=0).split(rows, classes))
        models = Tagger(), make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        results.append(
            (name, *(fmean(exact_match(model, rows, classes, *rows_of) for rows_of in divisions) for model in models))
        )
    print_table("Exact match", ("Table", "topicset", "Scaled logistic regression"), results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    emails(folder)
    tables(folder)
