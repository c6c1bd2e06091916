"""A review's queue against random picks: python -m benchmarks.review_queue DATA [NAME]... [--teacher]

A review starts from the topics' names and a file with no tags. A simulated person gives the true topics of 300
documents, and retrains after every 50. The tagger is then measured on the corpus's test part.
"""

import argparse
import json
import tempfile
from contextlib import closing, nullcontext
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


def one_trial(train: Split, test: Split, teacher: str | None, seed: int) -> list[float]:
    """F1 at the start and after each way of picking; then the estimate of the last, and whether its interval holds."""
    random = np.random.default_rng(seed)
    inbox = train.take(random.permutation(len(train.topics))[:N_UNTAGGED])
    names = sorted({topic for topics in train.topics for topic in topics})
    untrained = Tagger(n_jobs=1, random_state=seed, teacher=teacher)
    scores = []
    for picking in "random", "least certain", "queue":
        with tempfile.TemporaryDirectory() as folder, closing(Simulation(inbox, names, untrained, Path(folder))) as run:
            scores = scores or [run.score(test)]
            run.decide(picking, random)
            scores.append(run.score(test))
            if picking == "queue":
                run.tag(run.review.unchecked()[:N_CHECKS])
                estimate = run.review.spot_checks.estimates(run.review.ledger)[-1]
    return [*scores, estimate.f1, estimate.low <= scores[-1] <= estimate.high]


def one_corpus(data: Path, name: str, teacher: str | None) -> list[str | float]:
    train, test = train_and_test(data, name)
    with remembered_embeddings(f"queue-{name}") if teacher else nullcontext():
        trials = np.array([one_trial(train, test, teacher, seed) for seed in SEEDS])
    start, by_chance, by_doubt, by_queue, estimate, share_inside = trials.mean(axis=0).tolist()
    inside = f"{round(share_inside * len(SEEDS))} of {len(SEEDS)}"
    return [name, start, by_chance, by_doubt, by_queue, f"{by_queue - by_chance:+.3f}", estimate, inside]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--teacher", action="store_const", const=ENCODER)
    arguments = parser.parse_args()
    rows = [one_corpus(arguments.data, name, arguments.teacher) for name in arguments.corpora]
    headers = "Corpus", "Names only", "Random", "Least certain", "Queue", "Gain", "Estimate", "In its interval"
    print_table("300 decisions", headers, rows)


if __name__ == "__main__":
    main()
