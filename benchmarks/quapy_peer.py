"""Run QuaPy's methods in its own environment: quapy_peer IN.npz OUT.npz

Each method is given two classifiers: logistic regression on words and characters, and topicset's own probabilities.
KDEy is left out: with 77 topics it takes 18 seconds for each month.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
from quapy.method.aggregative import ACC, EMQ, PACC, PCC
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_union


def regressions(given: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Names, with cross-validated probabilities for the training texts, and probabilities for the year's."""
    features = make_union(
        TfidfVectorizer(sublinear_tf=True), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    )
    train = features.fit_transform(given["train"])
    year = features.transform(given["texts"])
    values, vectors = np.linalg.eigh((train @ train.T).toarray())
    is_used = values > 1e-6
    basis = vectors[:, is_used] / np.sqrt(values[is_used])  # the same model, in far fewer coordinates
    year = (year @ train.T).toarray() @ basis
    train = basis * values[is_used]
    for strength in 10, 100, 1000:
        model = LogisticRegression(C=strength, max_iter=300)
        folds = KFold(5, shuffle=True, random_state=0)
        held_out = cross_val_predict(model, train, given["labels"], cv=folds, method="predict_proba")
        yield f"C={strength}", held_out, model.fit(train, given["labels"]).predict_proba(year)


def main(source: str, target: str) -> None:
    warnings.simplefilter("ignore")
    given = dict(np.load(source))
    labels = given["labels"]
    stand_in = LogisticRegression().fit(np.zeros((len(labels), 1)), labels)  # it gives only the classes
    methods = {kind.__name__: kind(stand_in, fit_classifier=False, val_split=None) for kind in (PCC, ACC, PACC, EMQ)}
    methods["EMQ"].train_prevalence = np.bincount(labels) / len(labels)  # its `fit` would set this
    months = [given["months"] == month for month in range(12)]
    counts = {}
    for classifier, held_out, probabilities in (
        *regressions(given),
        ("topicset", given["held_out"], given["posteriors"]),
    ):
        for name, method in methods.items():
            train, year = (held_out.argmax(1), probabilities.argmax(1)) if name == "ACC" else (held_out, probabilities)
            method.aggregation_fit(train, labels)
            counts[f"{name}, {classifier}"] = np.array([method.aggregate(year[rows]) * rows.sum() for rows in months])
    np.savez(target, **counts)


if __name__ == "__main__":
    main(*sys.argv[1:])
