"""A review's queue against random picks: python -m benchmarks.review_queue DATA [NAME]... [--teacher]

A review starts from the topics' names and a file with no tags. A simulated person gives the true topics of 300
documents, and retrains after every 50. The tagger is then measured on the corpus's test part.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.corpora import Split, train_and_test
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.timing import print_table
from topicset import Tagger, evaluate
from topicset.files.options import Options
from topicset.files.topic_list import as_topic_list
from topicset.review.documents import read_documents
from topicset.review.queue import doubts_of
from topicset.review.session import Review
from topicset.review.store import Store

CORPORA = "banking77", "clinc", "nlupp", "reuters", "ohsumed", "goemotions", "livedoor"
N_UNTAGGED = 5000
N_DECISIONS = 300
N_PER_ROUND = 50
N_CHECKS = 100
N_ESTIMATES = 20
N_SMALL_INBOX = 600
SEEDS = 0, 1, 2

Picking = Literal["random", "least certain", "queue"]


class Simulation:
    """A review of untagged texts, by a person who knows their true topics."""

    def __init__(self, inbox: Split, names: list[str], untrained: Tagger, folder: Path) -> None:
        file = folder / "inbox.jsonl"
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in inbox.documents))
        self.truth = inbox.topics
        self.store = Store(folder / "decisions.sqlite")
        documents = read_documents(str(file), None, Options())
        self.review = Review(documents, self.store, untrained, topic_list=as_topic_list(names))

    def close(self) -> None:
        self.store.close()

    def tag(self, positions: list[int]) -> None:
        for position in positions:
            document = self.review.documents.all[position]
            self.review.tag(document.key, self.truth[document.row])

    def decide(self, picking: Picking, random: np.random.Generator) -> None:
        """Random picks do not depend on the tagger, so they need only one round."""
        review = self.review
        size = N_DECISIONS if picking == "random" else N_PER_ROUND
        for _ in range(N_DECISIONS // size):
            queue = review.unsure()
            if picking == "random":
                queue = random.permutation(queue).tolist()
            elif picking == "least certain":
                queue = list(doubts_of(review.ledger, review.round.tagger, review.spot_checks.keys))
            self.tag(queue[:size])
            review.retrain()

    def score(self, test: Split) -> float:
        return evaluate(test.topics, self.review.round.tagger.predict(test.documents)).example_f1


@contextmanager
def simulation(train: Split, inbox: Split, teacher: str | None, seed: int) -> Iterator[Simulation]:
    names = sorted({topic for topics in train.topics for topic in topics})
    untrained = Tagger(n_jobs=1, random_state=seed, teacher=teacher)
    with tempfile.TemporaryDirectory() as folder, closing(Simulation(inbox, names, untrained, Path(folder))) as run:
        yield run


def one_trial(train: Split, test: Split, teacher: str | None, seed: int) -> list[float]:
    """F1 at the start, and after each way of picking."""
    random = np.random.default_rng(seed)
    inbox = train.take(random.permutation(len(train.topics))[:N_UNTAGGED])
    scores = []
    for picking in "random", "least certain", "queue":
        with simulation(train, inbox, teacher, seed) as run:
            scores = scores or [run.score(test)]
            run.decide(picking, random)
            scores.append(run.score(test))
    return scores


def gains(train: Split, test: Split, teacher: str | None) -> list[str | float]:
    start, by_chance, by_doubt, by_queue = np.mean([one_trial(train, test, teacher, seed) for seed in SEEDS], axis=0)
    return [start, by_chance, by_doubt, by_queue, f"{by_queue - by_chance:+.3f}"]


def estimates(train: Split, test: Split, teacher: str | None) -> list[str | float]:
    """The spot checks' estimate after one round, against the F1 on other training texts: a test part may differ."""
    trials = []
    for seed in range(N_ESTIMATES):
        order = np.random.default_rng(seed).permutation(len(train.topics))
        with simulation(train, train.take(order[:N_SMALL_INBOX]), teacher, seed) as run:
            review = run.review
            run.tag(review.unsure()[:N_PER_ROUND])
            review.retrain()
            run.tag(review.unchecked()[:N_CHECKS])
            _, f1, low, high = review.spot_checks.estimates(review.ledger)[-1]
            truth = run.score(train.take(order[N_SMALL_INBOX:][:N_UNTAGGED]))
            trials.append([f1, truth, low <= truth <= high])
    f1, truth, n_inside = np.sum(trials, axis=0)
    return [f1 / N_ESTIMATES, truth / N_ESTIMATES, f"{n_inside:.0f} of {N_ESTIMATES}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--teacher", action="store_const", const=ENCODER)
    parser.add_argument("--estimates", action="store_true", help="check the spot checks' estimates instead")
    arguments = parser.parse_args()
    measure = estimates if arguments.estimates else gains
    rows = []
    for name in arguments.corpora:
        with remembered_embeddings(f"queue-{name}") if arguments.teacher else nullcontext():
            rows.append([name, *measure(*train_and_test(arguments.data, name), arguments.teacher)])
    if arguments.estimates:
        print_table("Spot checks", ["Corpus", "Estimate", "True F1", "Inside the interval"], rows)
    else:
        print_table("300 decisions", ["Corpus", "Names only", "Random", "Least certain", "Queue", "Gain"], rows)


if __name__ == "__main__":
    main()
