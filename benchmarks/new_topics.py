"""How a review learns a topic that the reference has untagged: python -m benchmarks.new_topics DATA [NAME]..."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.corpora import Split, whole_part
from benchmarks.timing import print_table
from topicset import Tagger, evaluate
from topicset.review.new_topics import Likely, features_of, resembling_rows, without_likely

CORPORA = "banking77", "nlupp", "reuters", "clinc", "goemotions", "ohsumed"
N_REFERENCE = 2500
N_NAMED = 20
N_TOPICS = 4


def one_topic(reference: Split, named: list[str], test: Split, topic: str) -> list[float]:
    """The topic's F1 with older rows as examples against it, and then as unknown; and the same for the other topics."""
    tags = [[name for name in names if name != topic] for names in reference.topics]
    others = [row for row, names in enumerate(reference.topics) if topic not in names]
    if all(len(names) == 1 for names in reference.topics):  # a person would have chosen the nearest topic
        nearest = Tagger(n_jobs=1).fit(*reference.take(others)).predict(reference.documents)
        tags = [names or guessed for names, guessed in zip(tags, nearest, strict=True)]
    texts = [*reference.documents, *named]
    tags += [[topic]] * len(named)
    rows = resembling_rows(features_of(texts), np.arange(len(texts)) >= len(reference.topics))
    scores = []
    for topics in tags, without_likely(tags, [Likely(row, topic, 1) for row in rows]):
        predicted = Tagger(n_jobs=1).fit(texts, topics).predict(test.documents)
        rest = ([set(names) - {topic} for names in sets] for sets in (test.topics, predicted))
        scores.append((evaluate(test.topics, predicted).per_topic[topic].f1, evaluate(*rest).micro_f1))
    n_right = sum(topic in reference.topics[row] for row in rows)
    return [*np.transpose(scores).ravel(), len(rows), n_right, len(reference.topics) - len(others)]


def one_corpus(data: Path, corpus: str) -> dict[str, list[float]]:
    """Means over some topics, with their subject present in the reference and absent from it."""
    random = np.random.default_rng(0)
    train = whole_part(data, corpus, "train")
    test = whole_part(data, corpus, "test")
    order = random.permutation(len(train.topics)).tolist()
    n_reference = min(N_REFERENCE, 2 * len(order) // 3)
    reference = train.take(order[:n_reference])
    inbox = train.take(order[n_reference:])
    uses, inbox_uses = (Counter(name for names in part.topics for name in names) for part in (reference, inbox))
    eligible = sorted(topic for topic in uses if uses[topic] >= 20 and inbox_uses[topic] >= N_NAMED)
    results = {"present": [], "absent": []}
    for topic in random.permutation(eligible)[:N_TOPICS].tolist():
        named = [text for text, names in zip(*inbox, strict=True) if topic in names][:N_NAMED]
        without = reference.take([row for row, names in enumerate(reference.topics) if topic not in names])
        results["present"].append(one_topic(reference, named, test, topic))
        results["absent"].append(one_topic(without, named, test, topic))
    return {f"{corpus}, {case}": np.mean(rows, axis=0).tolist() for case, rows in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    arguments = parser.parse_args()
    results = {case: row for name in arguments.corpora for case, row in one_corpus(arguments.data, name).items()}
    headers = "Subject", "F1 as absent", "As unknown", "Others as absent", "As unknown", "Queued", "Right", "Untagged"
    print_table("A new topic", headers, [[case, *row[:4], *map(round, row[4:])] for case, row in results.items()])


if __name__ == "__main__":
    main()
