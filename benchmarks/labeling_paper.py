"""Tables 2 and 4 to 11, and figure 2, of the labeling paper: python -m benchmarks.labeling_paper FOLDER

FOLDER holds the Yahoo! sets, as multilabel LIBSVM files or as Mulan's ARFF files with their XML.
"""

import argparse
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.sparse import diags_array, vstack
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.svm import LinearSVC

from benchmarks.corpora import Split, paper_draw
from benchmarks.timing import best_of_three, print_table
from topicset import read
from topicset.comparison import Comparison, Fold, TaggedDocuments, compare_on_folds
from topicset.core.run import Run
from topicset.estimators import BoosTexter, MaxMarginLabeler, OneVsRestSVM, ParametricMixture
from topicset.features.documents import as_documents

METHODS = "mml", "pmm1", "pmm2", "boostexter", "svm", "knn", "auto"

# The paper's figures for MML, PMM, BoosTexter, SVM and kNN: example F1 (table 4), macro F1 (4) and exact match (8).
PAPER = {
    "arts": ("552 495 376 459 419", "302 244 220 288 262", "441 209 218 290 268"),
    "business": ("801 753 748 758 742", "248 203 199 292 326", "630 477 530 569 517"),
    "computers": ("619 606 474 549 531", "274 191 172 300 312", "506 349 337 408 392"),
    "education": ("559 508 368 480 455", "248 209 160 254 252", "453 194 228 303 315"),
    "entertainment": ("642 606 488 541 522", "369 304 285 353 348", "554 313 359 419 402"),
    "health": ("735 662 603 668 596", "347 228 263 351 318", "577 344 387 469 403"),
    "recreation": ("627 548 443 486 505", "470 361 328 395 403", "535 246 325 366 388"),
    "reference": ("665 625 502 561 564", "285 235 163 245 294", "597 390 412 489 463"),
    "science": ("609 519 388 469 489", "365 276 189 313 321", "522 223 277 363 380"),
    "social": ("725 657 587 643 595", "361 178 148 306 324", "647 445 487 553 484"),
    "society": ("600 535 439 494 470", "286 249 202 257 268", "443 214 266 315 269"),
}
PAPER_COLUMN = {"mml": 0, "pmm1": 1, "pmm2": 1, "boostexter": 2, "svm": 3, "knn": 4}
MEASURES = {"example_f1": "Table 4, example F1", "macro_f1": "Table 4, macro F1", "exact_match": "Table 8, exact match"}


def load(folder: Path) -> dict[str, Split]:
    """Mulan splits each set into a training and a test file, which are pooled here."""
    parts = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if re.search(r"\.(svm|arff)(\.gz|\.bz2)?$", path.name):
            parts[re.match(r"[a-z]*", path.name.lower())[0]].append(read(path))
    return {
        name: Split(vstack([part.features for part in own], format="csr"), [row for part in own for row in part.topics])
        for name, own in parts.items()
    }


def trials(corpus: Split, n_draws: int, n_train: int) -> list[Fold]:
    def trial(seed: int) -> Fold:
        train, validation, test = paper_draw(corpus, seed)
        fit, *held = (TaggedDocuments(as_documents(x), y) for x, y in (train.take(range(n_train)), validation, test))
        return Fold(fit, held[0], fit, held[1])

    return list(map(trial, range(n_draws)))


def describe(corpora: dict[str, Split]) -> None:
    rows = []
    for name, (x, sets) in corpora.items():
        sizes = Counter(min(len(own), 5) for own in sets)
        counts = x.shape[1], len(set(chain.from_iterable(sets))), len(set(map(frozenset, sets)))
        rows.append((name, *counts, *(f"{100 * sizes[size] / len(sets):.1f}" for size in range(1, 6))))
    print_table("Table 2", ("Set", "Words", "Topics", "Distinct sets", "Size 1, %", "2", "3", "4", "5+"), rows)


def beside_the_paper(results: dict[str, dict[str, Comparison]]) -> None:
    def cell(names: list[str], method: str, at: int, measure: str) -> str:
        ours = f"{statistics.fmean(results[name][method].spread(measure)[0] for name in names):.3f}"
        if method not in PAPER_COLUMN or not PAPER.keys() >= set(names):
            return ours
        theirs = statistics.fmean(int(PAPER[name][at].split()[PAPER_COLUMN[method]]) for name in names)
        return f"{ours} / {theirs / 1000:.3f}"

    for at, (measure, title) in enumerate(MEASURES.items()):
        lines = {name: [name] for name in results} | {"mean": list(results)}
        rows = [(label, *(cell(names, method, at, measure) for method in METHODS)) for label, names in lines.items()]
        print_table(f"{title}: ours / the paper's", ("Set", *METHODS), rows)


def averaged(title: str, results: dict[str, dict[str, Comparison]], values: Callable[[Comparison], dict]) -> None:
    """Each entry's mean over the sets."""
    columns = [[values(own[method]) for own in results.values()] for method in METHODS]
    keys = sorted(set(chain.from_iterable(columns[0])))
    rows = [(key, *(statistics.fmean(own[key] for own in column if key in own) for column in columns)) for key in keys]
    print_table(title, ("", *METHODS), rows)


def entries(breakdown: str, measure: str, result: Comparison) -> dict[str, float]:
    return {key: getattr(quality, measure) for key, quality in getattr(result, breakdown).items()}


def matrices(corpus: Split, seed: int) -> tuple:
    train, _, test = paper_draw(corpus, seed)
    frequencies = (train.documents > 0).sum(axis=0)
    binarizer = MultiLabelBinarizer().fit(corpus.topics)
    idf = diags_array(np.log(len(train.topics) / np.maximum(frequencies, 1)) * (frequencies > 0))
    features = (normalize(part.documents @ idf) for part in (train, test))
    return train.documents, *features, *(binarizer.transform(part.topics) for part in (train, test))


def mml_as_published(corpora: dict[str, Split], n_draws: int) -> None:
    """The paper picked one setting for all sets, where the tables above pick one for each draw."""
    scores = []
    for _, x, new, y, truth in (matrices(corpus, seed) for corpus in corpora.values() for seed in range(n_draws)):
        predicted = MaxMarginLabeler().fit(x, y).predict(new)
        scores.append([f1_score(truth, predicted, average="samples"), (predicted == truth).all(axis=1).mean()])
    print_table("MaxMarginLabeler() on TF-IDF", ("Example F1", "Exact match"), [np.mean(scores, axis=0).tolist()])


def svm_that_always_answers(corpora: dict[str, Split], n_draws: int) -> None:
    rows = []
    for balanced in True, False:
        scores = []
        for _, x, new, y, truth in (matrices(corpus, seed) for corpus in corpora.values() for seed in range(n_draws)):
            margins = OneVsRestSVM(balanced=balanced, tol=0.03).fit(x, y).decision_function(new)
            answers = margins > 0, (margins > 0) | (margins == margins.max(axis=1, keepdims=True))
            scores.append([f1_score(truth, answer, average="samples") for answer in answers])
        rows.append(("the paper's ratio" if balanced else "equal", *map(float, np.mean(scores, axis=0))))
    print_table(
        "Example F1 of the SVM (TF-IDF, C = 1)", ("Penalties", "As it is", "Always giving its best topic"), rows
    )


def training_times(name: str, corpus: Split) -> None:
    counts, x, _, y, _ = matrices(corpus, 0)
    y = y[:, y.any(axis=0)]
    jobs = {
        "LinearSVC, one against the rest": lambda: OneVsRestClassifier(LinearSVC()).fit(x, y),
        "BoosTexter, 10,000 rounds": lambda: BoosTexter(10_000).fit(counts, y),
        "PMM1": lambda: ParametricMixture().fit(counts, y),
    }
    seconds = [best_of_three(job)[1] for job in jobs.values()]
    rows = [(label, own, f"{own / seconds[0]:.1f}x") for label, own in zip(jobs, seconds, strict=True)]
    print_table(f"Training time on {name}", ("Method", "CPU seconds", "Against LinearSVC"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    corpora = load(arguments.folder)
    describe(corpora)

    def run(n_train: int) -> dict[str, dict[str, Comparison]]:
        return {
            name: compare_on_folds(
                trials(corpus, arguments.draws, n_train),
                METHODS,
                Run.of(0, None),
                curves=n_train == 2000,
                topics=sorted(set(chain.from_iterable(corpus.topics))),
            )
            for name, corpus in corpora.items()
        }

    full = run(2000)
    small = run(250)
    beside_the_paper(full)
    for measure, tables in ("example_f1", (5, 6, 7)), ("exact_match", (9, 10, 11)):
        averaged(f"Table {tables[0]}: {measure} by set size", full, partial(entries, "by_size", measure))
        averaged(f"Table {tables[1]}: {measure}, 2,000 documents", full, partial(entries, "by_familiarity", measure))
        averaged(f"Table {tables[2]}: {measure}, 250 documents", small, partial(entries, "by_familiarity", measure))
    for measure in "example_f1", "macro_f1":
        averaged(f"Figure 2: {measure} by training documents", full, partial(Comparison.mean_curve, measure=measure))
    mml_as_published(corpora, arguments.draws)
    svm_that_always_answers(corpora, arguments.draws)
    training_times(*next(iter(corpora.items())))


if __name__ == "__main__":
    main()
