"""Tables 1 to 3 of the minority paper: python -m benchmarks.minority_paper DATA"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import OneClassSVM

from benchmarks.corpora import pooled
from benchmarks.discovery_trials import Trial, reuters_pairs, satellite_pairs, simulation
from benchmarks.timing import print_table
from topicset import discover
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.paper.multinomial import word_information
from topicset.estimators import MinorityDetector
from topicset.features.text.counting import count_words

HEADERS = "Method", "Precision", "Sensitivity", "Specificity", "F1"
PAPER_SIMULATION = {2: (0.30, 0.69, 0.96), 3: (0.34, 0.60, 0.98), 5: (0.40, 0.65, 0.99), 8: (0.43, 0.70, 0.99)}


def published(name: str, precision: float, sensitivity: float, specificity: float) -> tuple:
    return (
        f"paper: {name}",
        precision,
        sensitivity,
        specificity,
        2 * precision * sensitivity / (precision + sensitivity),
    )


def measured(name: str, trials: Iterable[Trial], find: Callable[[Trial], Any]) -> tuple:
    return name, *map(float, np.mean([trial.measures(find(trial)) for trial in trials], axis=0))


def detected(**options: Any) -> Callable[[Trial], Any]:
    return lambda trial: MinorityDetector(**options).fit(trial.data).members_


def first_group(trial: Trial) -> Any:
    return next((group.members for group in discover(trial.data)), [])


def one_class_svm(trials: list[Trial], scale: Callable[[Any], Any], nus: np.ndarray) -> tuple:
    """As in the paper, the true labels pick the most precise nu for each set, and the most precise kernel overall."""

    def find(trial: Trial, kernel: str) -> Any:
        x = scale(trial.data)
        outliers = (np.flatnonzero(OneClassSVM(kernel=kernel, nu=nu).fit_predict(x) < 0) for nu in nus)
        return max(outliers, key=lambda members: trial.measures(members)[0])

    kernels = "linear", "poly", "rbf"
    rows = (
        measured(f"one-class SVM ({kernel})", trials, lambda trial, kernel=kernel: find(trial, kernel))
        for kernel in kernels
    )
    return max(rows, key=lambda row: row[1])


def multinomial_em(trial: Trial) -> Any:
    """The smaller of two components, from the likeliest of 20 starts."""
    random = np.random.default_rng(0)
    fits = []
    for _ in range(20):
        posteriors = random.dirichlet([1, 1], len(trial.data))
        for _ in range(50):
            counts = posteriors.T @ trial.data + 1
            joint = trial.data @ np.log(counts / counts.sum(axis=1, keepdims=True)).T + np.log(posteriors.mean(axis=0))
            posteriors = softmax(joint, axis=1)
        fits.append((logsumexp(joint, axis=1).sum(), posteriors))
    posteriors = max(fits, key=lambda fit: fit[0])[1]
    return np.flatnonzero(posteriors[:, posteriors.sum(axis=0).argmin()] > 0.5)


def gaussian_em(trial: Trial) -> Any:
    labels = GaussianMixture(2, n_init=10, random_state=0).fit_predict(trial.data)
    return np.flatnonzero(labels == np.bincount(labels).argmin())


def table_1(n_seeds: int) -> None:
    rows = []
    for width, figures in PAPER_SIMULATION.items():
        trials = [simulation(width, seed) for seed in range(n_seeds)]
        removal = detected(background="uniform", search="remove", start_size=min(100 * 2**width, 1600), min_size=50)
        own = (
            published("its method", *figures),
            measured("remove only", trials, removal),
            measured("default search", trials, detected(background="uniform")),
        )
        rows += [(width, *row) for row in own]
    print_table(f"Table 1: simulation, {n_seeds} seeds", ("Dimensions", *HEADERS), rows)


def table_2(data: Path) -> None:
    texts = list(reuters_pairs(pooled(data, "reuters")))
    counts = []
    dictionaries = []
    for trial in texts:
        vocabulary, shards = count_words(Shards([trial.data]), Run.of(0, None))
        [rows] = shards.values()
        counts.append(trial._replace(data=(matrix := rows.to_scipy(len(vocabulary)))))
        dictionaries.append(trial._replace(data=matrix[:, np.argsort(-word_information(matrix))[:200]].toarray()))
    rows = [
        published("its method", 0.95, 0.94, 1.0),
        published("one-class SVM", 0.34, 0.31, 0.99),
        published("EM", 0.25, 0.97, 0.64),
        measured(
            "remove only, 200 words", counts, detected(family="multinomial", search="remove", dictionary_size=200)
        ),
        measured("default search", counts, detected(family="multinomial")),
        measured("discover", texts, first_group),
        one_class_svm(dictionaries, normalize, np.arange(0.01, 0.101, 0.005)),
        measured("multinomial EM", dictionaries, multinomial_em),
    ]
    print_table("Table 2: Reuters", HEADERS, rows)


def table_3(data: Path) -> None:
    trials = list(satellite_pairs(data))
    scalings = (
        one_class_svm(trials, scale, np.arange(0.1, 0.201, 0.01))
        for scale in (lambda x: x / 255, StandardScaler().fit_transform)
    )
    rows = [
        published("its method", 0.79, 0.99, 0.93),
        published("one-class SVM", 0.43, 0.93, 0.49),
        measured("remove only", trials, detected(search="remove", n_starts=10)),
        measured("default search", trials, detected()),
        measured("discover", trials, first_group),
        max(scalings, key=lambda row: row[1]),
        measured("Gaussian EM", trials, gaussian_em),
    ]
    print_table("Table 3: satellite", HEADERS, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    table_2(arguments.data)
    table_3(arguments.data)
    table_1(arguments.seeds)
