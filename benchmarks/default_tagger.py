"""What the default tagger offers beyond its sets: python -m benchmarks.default_tagger DATA [--parts ...]"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.corpora import TEXT, fit_and_validation, train_and_test
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.timing import TOPICSET, best_of_three, print_table, whole_process
from topicset import Tagger, evaluate
from topicset.features import fitting
from topicset.features.text import tokenizer
from topicset.tagging import preparation
from topicset.tagging.blend import training as blend
from topicset.tagging.blend import views
from topicset.tagging.blend.inputs import INPUT_NAMES


def trust(data: Path) -> None:
    rows = []
    for corpus in TEXT:
        train, test = train_and_test(data, corpus)
        tagger = Tagger().fit(*train)
        probabilities = tagger.predict_proba(test.documents)
        top = np.argsort(-probabilities, axis=1)[:, :5]
        stated = np.take_along_axis(probabilities, top, axis=1).ravel()
        hits = [tagger.topics_[topic] in true for row, true in zip(top, test.topics, strict=True) for topic in row]
        error = np.abs(np.bincount(np.minimum(10 * stated, 9).astype(int), stated - hits)).sum() / len(stated)
        careful = tagger.tag(test.documents, min_precision=0.95)
        right = [topic in true for given, true in zip(careful.topics, test.topics, strict=True) for topic in given]
        floor = statistics.fmean(right) if right else "no tag given", f"{statistics.fmean(careful.needs_review):.0%}"
        rows.append(
            (
                corpus,
                float(error),
                tagger.quality_.example_f1,
                evaluate(test.topics, tagger.predict(test.documents)).example_f1,
                *floor,
            )
        )
    headers = (
        "Corpus",
        "Calibration error",
        "Estimated example F1",
        "On test",
        "Precision at a floor of 0.95",
        "Marked for review",
    )
    print_table("Probabilities, the quality estimate and the precision floor", headers, rows)


@contextmanager
def without_inputs(*names: str) -> Iterator[None]:
    """The calibrator is fitted with these inputs at zero, and then has no weight on them."""
    fit = blend.fit_network
    hidden = list(map(INPUT_NAMES.index, names))

    def blinded(inputs: np.ndarray, *arguments: Any) -> Any:
        inputs[:, hidden] = 0
        network = fit(inputs, *arguments)
        network.layers[:, hidden] = 0
        return network

    with mock.patch.object(blend, "fit_network", blinded):
        yield


def ablation(data: Path) -> None:
    def without_options(dropped: int) -> Any:
        options = fitting.suitable_options
        return mock.patch.object(fitting, "suitable_options", lambda *given: options(*given) & ~dropped)

    parts: dict[str, Callable[[], Any]] = {
        "nothing": without_inputs,
        "MML's scores": lambda: without_inputs("mml", "rival_mml"),
        "the margins' scores": lambda: without_inputs("margin", "rival_margin"),
        "the centroids": lambda: without_inputs("centroid", "rival_centroid"),
        "the topics' names": lambda: without_inputs("name_words", "name_stems", "name_cosine"),
        "all inputs but the margin": lambda: without_inputs(*INPUT_NAMES[1:]),
        "weighting words by relevance": lambda: mock.patch.object(
            views, "_divergences", lambda *given: np.ones(len(given[2]))
        ),
        "weighting early words more": lambda: mock.patch.object(
            preparation, "FeatureOptions", lambda scheme, early, **others: fitting.FeatureOptions(scheme, **others)
        ),
        "stems": lambda: without_options(tokenizer.STEMS),
        "pairs and punctuation": lambda: without_options(tokenizer.PAIRS),
    }
    splits = [fit_and_validation(train_and_test(data, corpus)[0]) for corpus in TEXT]
    rows = []
    for name, part in parts.items():
        with part():
            taggers = [(Tagger().fit(*fit), held) for fit, held in splits]
        goals = "example_f1", "macro_f1", "exact_match"
        scores = (
            [getattr(evaluate(held.topics, one.predict(held.documents, goal)), goal) for one, held in taggers]
            for goal in goals
        )
        rows.append((name, *(f"{statistics.fmean(column):.4f}" for column in scores)))
    print_table(
        "Mean over the corpora, on 15% of their training data",
        ("Without", "Example F1", "Macro F1", "Exact match"),
        rows,
    )


def embeddings(data: Path) -> None:
    rows = []
    for corpus in "nlupp", "goemotions", "cooking":
        train, test = train_and_test(data, corpus)
        with remembered_embeddings(corpus):
            predictions = (Tagger(embeddings=name).fit(*train).predict(test.documents) for name in (None, ENCODER))
            rows.append((corpus, *(evaluate(test.topics, predicted).example_f1 for predicted in predictions)))
    print_table(f"Example F1 with {ENCODER}", ("Corpus", "Words only", "With embeddings"), rows)


def threads(data: Path) -> None:
    rows = []
    for corpus in "reuters", "ohsumed", "goemotions":
        train, _ = train_and_test(data, corpus)
        for method in "auto", "mml":
            tagger = Tagger(method).fit(*train)
            texts = train.documents * 4
            seconds = []
            for tagger.n_jobs in 1, 2:
                seconds.append(best_of_three(lambda: tagger.predict(texts), time.perf_counter)[1])  # noqa: B023
            rows.append((corpus, method, f"{len(texts) / seconds[1]:,.0f}", f"{seconds[0] / seconds[1]:.2f}x"))
    print_table(
        "Tagging on two threads, by the wall clock", ("Corpus", "Method", "Documents/s", "Against one thread"), rows
    )


def processes(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for corpus in "reuters", "kirjastonhoitaja":
            for method in "auto", "mml":
                command = [*TOPICSET, "train", data.resolve() / corpus / "train.jsonl.gz"]
                seconds, peak = min(
                    whole_process([*command, "-o", Path(folder, "model"), "--method", method]) for _ in range(2)
                )
                rows.append((corpus, method, f"{seconds:.1f}", f"{peak:.0f}"))
    print_table("topicset train, as a whole process on two threads", ("Corpus", "Method", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (processes, trust, ablation, embeddings, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data)
