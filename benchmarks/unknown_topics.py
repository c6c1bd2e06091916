"""How well the tagger knows when no topic fits: python -m benchmarks.unknown_topics DATA [--embeddings]"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.corpora import Split, whole_part
from benchmarks.remembered_embeddings import ENCODER, remembered_embeddings
from benchmarks.timing import print_table
from topicset import Tagger, evaluate

FOREIGN = "cooking", "goemotions", "kirjastonhoitaja"
N_DRAWS = 5
UNKNOWN = "(unknown)"


def without_a_quarter(data: Path, corpus: str, random: np.random.Generator) -> tuple[Split, Split]:
    """Training lacks a quarter of the topics. Test documents of those, and any that fit no topic, are unknown."""
    train = whole_part(data, corpus, "train")
    parts = [
        whole_part(data, corpus, part) for part in ("test", "outside") if (data / corpus / f"{part}.jsonl.gz").exists()
    ]
    names = sorted({topic for [topic] in train.topics})
    known = set(random.choice(names, round(0.75 * len(names)), replace=False).tolist())
    truth = [topics if known.intersection(topics) else [UNKNOWN] for part in parts for topics in part.topics]
    test = Split([text for part in parts for text in part.documents], truth)
    return train.take([row for row, [topic] in enumerate(train.topics) if topic in known]), test


def one_draw(train: Split, test: Split, foreign: list[list[str]], encoder: str | None) -> list[float]:
    """A flagged document counts as the answer "unknown". Each foreign corpus counts alike."""
    tagger = Tagger(embeddings=encoder).fit(*train)
    tags = tagger.tag(test.documents)
    flagged = np.array(tags.needs_review)
    is_unknown = np.array([topics == [UNKNOWN] for topics in test.topics])
    answers = [[UNKNOWN] if flag else topics for flag, topics in zip(flagged, tags.topics, strict=True)]
    foreign_tags = list(map(tagger.tag, foreign))
    return [
        flagged[is_unknown].mean(),
        flagged[~is_unknown].mean(),
        evaluate(test.topics, answers).macro_f1,
        fmean(fmean(tags.needs_review) for tags in foreign_tags),
        fmean(fmean(max(stated, default=0) >= 0.9 for stated in tags.probabilities) for tags in foreign_tags),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", action="store_true", help=f"also with {ENCODER}")
    arguments = parser.parse_args()
    foreign = [whole_part(arguments.data, corpus, "test").documents for corpus in FOREIGN]
    rows = []
    for encoder in [None, ENCODER][: 1 + arguments.embeddings]:
        for corpus in "banking77", "clinc":
            splits = (without_a_quarter(arguments.data, corpus, np.random.default_rng(seed)) for seed in range(N_DRAWS))
            with remembered_embeddings("unknown-topics") if encoder else nullcontext():
                means = np.mean([one_draw(*split, foreign, encoder) for split in splits], axis=0)
            rows.append((corpus, "embeddings" if encoder else "words", *means.tolist()))
    headers = "Unknown flagged", "Known flagged", "Macro F1", "Foreign flagged", "Foreign at 0.9 or more"
    print_table(f"A quarter of the topics unknown, mean of {N_DRAWS} draws", ("Corpus", "Features", *headers), rows)


if __name__ == "__main__":
    main()
