"""Counts and changes in simulated years: python -m benchmarks.trends DATA [counts|changes|absorbed|quapy|arxiv]..."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.model_selection import KFold

from benchmarks.corpora import Split, pooled, whole_part
from benchmarks.rivals import python_of
from benchmarks.timing import ONE_THREAD, ROOT, print_table, whole_process
from benchmarks.trend_trials import GONE_FROM, NEW_FROM, RISEN_FROM, Year, eventful_year, shifted_months
from topicset import Change, Tagger, Trends, read, trends
from topicset.core.topic_sets import TopicSets
from topicset.files.writing import write_file

MAIN = "banking77", "reuters", "ohsumed", "goemotions"
OTHERS = "clinc", "nlupp", "cooking", "livedoor"
EVENTFUL = "reuters", "ohsumed", "goemotions"
FOUND = 0.4  # the F1 of a new topic's group


def shifted_years(data: Path, corpus: str, seeds: range) -> Iterator[Year]:
    parts = whole_part(data, corpus, "train"), whole_part(data, corpus, "test")
    for seed in seeds:
        yield shifted_months(*parts, np.random.default_rng(seed), 5000 if corpus == "goemotions" else 2000)


def by_month(values: np.ndarray, months: np.ndarray) -> np.ndarray:
    return np.array([values[months == month].sum(axis=0) for month in np.unique(months)])


def tag_counts(sets: list[list[str]], topics: list[str], months: np.ndarray) -> np.ndarray:
    """Months x topics. Other topics are left out."""
    known = set(topics)
    matrix = TopicSets.from_names([known.intersection(names) for names in sets], topics).to_matrix(len(topics))
    return by_month(matrix, months)


def columns_of(result: Trends, n_topics: int) -> list[np.ndarray]:
    """The known topics' counts, and their intervals' ends: months x topics."""
    columns = (result.counts[name].to_numpy() for name in ("count", "low", "high"))
    return [column.reshape(len(result.periods), -1)[:, :n_topics] for column in columns]


def count_error(estimates: np.ndarray, truth: np.ndarray) -> float:
    return float(np.abs(estimates - truth).sum() / truth.sum())


def count_scores(year: Year) -> list[float]:
    """The errors of counting tags, of summing probabilities and of `trends`; and its intervals' coverage."""
    tagger = Tagger().fit(*year.train)
    texts = year.documents.documents
    months = year.months
    truth = tag_counts(year.documents.topics, tagger.topics_, months)
    counts, low, high = columns_of(trends(tagger, texts, year.dates), len(tagger.topics_))
    plain = tag_counts(tagger.predict(texts), tagger.topics_, months), by_month(tagger.predict_proba(texts), months)
    return [
        *(count_error(estimates, truth) for estimates in (*plain, counts)),
        ((low <= truth) & (truth <= high)).mean(),
    ]


def counts(data: Path, seeds: range) -> None:
    rows = []
    for corpus in *MAIN, *OTHERS:
        scores = np.array([count_scores(year) for year in shifted_years(data, corpus, seeds)])
        rows.append((corpus, *scores.mean(axis=0).tolist(), int((scores[:, 2] > scores[:, 0]).sum())))
    rows.insert(len(MAIN), ("Mean of those four", *np.mean([row[1:-1] for row in rows[: len(MAIN)]], axis=0), ""))
    headers = "Corpus", "Counting tags", "Summing probabilities", "trends", "Coverage", "Draws behind counting tags"
    print_table(f"Count error, mean of {len(seeds)} draws", headers, rows)


def is_near(change: Change, kind: str, month: int) -> bool:
    return change.kind == kind and abs(int(change.period[5:7]) - month) <= 1


def finds_new_topic(changes: list[Change], year: Year) -> bool:
    has_topic = np.array([year.events[0] in topics for topics in year.documents.topics])
    groups = [change.members for change in changes if is_near(change, "new", NEW_FROM)]
    return any(2 * has_topic[members].sum() / (len(members) + has_topic.sum()) > FOUND for members in groups)


def changes_in(year: Year) -> list[Change]:
    return trends(Tagger().fit(*year.train), year.documents.documents, year.dates).changes


def changes(data: Path, seeds: range) -> None:
    rows = []
    for corpus in EVENTFUL:
        documents = pooled(data, corpus)
        outcomes = []
        for seed in seeds:
            year = eventful_year(documents, np.random.default_rng(seed), has_events=True)
            found = changes_in(year)
            _, rising, falling = year.events
            rose = any(change.topic == rising and is_near(change, "rising", RISEN_FROM) for change in found)
            fell = any(change.topic == falling and is_near(change, "falling", GONE_FROM) for change in found)
            steady = eventful_year(documents, np.random.default_rng([seed, 1]), has_events=False)
            outcomes.append((rose, fell, finds_new_topic(found, year), bool(changes_in(steady))))
        rows.append((corpus, *np.mean(outcomes, axis=0).tolist()))
    rows.append(("Mean", *np.mean([row[1:] for row in rows], axis=0).tolist()))
    headers = "Corpus", "Rises found", "Falls found", "New topics found", "Steady years with a change"
    print_table(f"Changes within a month of their start, in {len(seeds)} years of each kind", headers, rows)


def absorbed(data: Path, seeds: range) -> None:
    """A topic of banking77 is absent from training, and begins in May."""
    corpus = pooled(data, "banking77")
    outcomes = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        [new] = corpus.topics[random.integers(len(corpus.topics))]
        is_new = np.array([topics == [new] for topics in corpus.topics])
        months = np.where(is_new, random.integers(NEW_FROM, 13, len(is_new)), random.integers(-4, 13, len(is_new)))
        rows = np.flatnonzero(months > 0)
        dates = [f"2026-{month:02}-{random.integers(1, 29):02}" for month in months[rows]]
        year = Year(corpus.take(np.flatnonzero(months <= 0)), corpus.take(rows), dates, (new,))
        tagger = Tagger().fit(*year.train)
        result = trends(tagger, year.documents.documents, dates)
        tags = tag_counts(tagger.predict(year.documents.documents), tagger.topics_, year.months)
        host = tagger.predict_proba(corpus.take(np.flatnonzero(is_new)).documents).sum(axis=0).argmax()
        all_counts = (
            tag_counts(year.documents.topics, tagger.topics_, year.months),
            tags,
            columns_of(result, host + 1)[0],
        )
        growths = [counts[NEW_FROM - 1 :, host].mean() / counts[: NEW_FROM - 1, host].mean() for counts in all_counts]
        is_misled = any(change.kind == "rising" and change.topic == tagger.topics_[host] for change in result.changes)
        outcomes.append([*growths, is_misled, finds_new_topic(result.changes, year)])
    headers = "True growth", "By counting tags", "By trends", "Reported as rising", "New topic found"
    print_table(
        f"The topic that absorbs a new one, mean of {len(seeds)} years", headers, [np.mean(outcomes, 0).tolist()]
    )


def quapy_errors(year: Year) -> dict[str, float]:
    tagger = Tagger().fit(*year.train)
    texts = year.documents.documents
    labels = np.array([tagger.topics_.index(topic) for [topic] in year.train.topics])
    held_out = np.zeros((len(labels), len(tagger.topics_)))
    for kept, rows in KFold(5, shuffle=True, random_state=0).split(labels):
        fold = Tagger().fit(*year.train.take(kept))
        columns = [tagger.topics_.index(topic) for topic in fold.topics_]
        held_out[np.ix_(rows, columns)] = fold.predict_proba(year.train.take(rows).documents)
    given = {"held_out": held_out + 1e-9, "posteriors": tagger.predict_proba(texts).astype(np.float64) + 1e-9}
    given = {name: values / values.sum(axis=1, keepdims=True) for name, values in given.items()}
    truth = tag_counts(year.documents.topics, tagger.topics_, year.months)
    with tempfile.TemporaryDirectory() as scratch:
        paths = Path(scratch, "in.npz"), Path(scratch, "out.npz")
        np.savez(paths[0], train=year.train.documents, texts=texts, labels=labels, months=year.months, **given)
        command = [python_of("quapy"), "-m", "benchmarks.quapy_peer", *paths]
        subprocess.run(command, check=True, cwd=ROOT, env=os.environ | ONE_THREAD)
        estimates = dict(np.load(paths[1]))
    estimates["trends"] = columns_of(trends(tagger, texts, year.dates), len(tagger.topics_))[0]
    return {name: count_error(values, truth) for name, values in estimates.items()}


def quapy(data: Path, seeds: range) -> None:
    """QuaPy's methods are for one topic a document."""
    errors = defaultdict(list)
    for year in shifted_years(data, "banking77", seeds):
        for name, error in quapy_errors(year).items():
            errors[name].append(error)
    rows = sorted(((name, fmean(values)) for name, values in errors.items()), key=lambda row: row[1])
    print_table(f"Count error on banking77, mean of {len(seeds)} draws", ("Method, classifier", "Error"), rows)


def arxiv(data: Path, seeds: range) -> None:
    """A model of the first two months' titles counts the other ten, and then the command is timed on the whole year."""
    dataset = read(data / "dated" / "arxiv-titles.csv.gz")
    dates = dataset.table["listed"].to_pylist()
    corpus = Split(dataset.texts, dataset.topics)
    is_early = np.array(dates) < "2025-09"
    later = np.flatnonzero(~is_early)
    year = Year(corpus.take(np.flatnonzero(is_early)), corpus.take(later), [dates[row] for row in later])
    headers = "Counting tags", "Summing probabilities", "trends", "Coverage"
    print_table("Count error on arXiv titles", headers, [count_scores(year)])
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        model, file, report = (Path(scratch, name) for name in ("model.topicset", "titles.csv", "report.html"))
        Tagger().fit(*year.train).save(model)
        for copies in 1, 20:
            write_file(file, [dataset.table.drop_columns("topics")] * copies)
            for flags in [], ["--no-new-groups"]:
                command = [sys.executable, "-m", "topicset", "trends", model, file, "--report", report, *flags]
                rows.append((copies * len(dates), " ".join(flags), *whole_process(command)))
    print_table("topicset trends --report", ("Rows", "Flags", "Seconds", "Peak MB"), rows)


def main() -> None:
    parts = {part.__name__: part for part in (counts, changes, absorbed, quapy, arxiv)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data, range(arguments.first_seed, arguments.first_seed + arguments.draws))


if __name__ == "__main__":
    main()
