"""How well a model from `discover --save` finds its group in fresh rows: python -m benchmarks.saved_groups DATA"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.corpora import pooled
from benchmarks.table_trials import planted_rule
from benchmarks.timing import print_table
from topicset import Tagger, discover
from topicset.core.progress import silent
from topicset.core.shards import sharded
from topicset.core.topic_sets import TopicSets
from topicset.discovery.inputs import SearchInput
from topicset.discovery.saving import fit_to_groups


class Weeks(NamedTuple):
    """Data to search and fresh data to tag, each with flags for the rows of one planted group."""

    searched: Any
    truth: np.ndarray
    fresh: Any
    fresh_truth: np.ndarray
    reference: Any = None
    reference_topics: Any = None


def rules(frame: pd.DataFrame, random: np.random.Generator) -> Weeks:
    """Half of the planted rows are kept back, and mixed with the reference, which a table's model never sees."""
    batch, members, reference = planted_rule(frame, random, 90)
    is_member = np.isin(np.arange(len(batch)), members)
    is_kept_back = np.isin(np.arange(len(batch)), random.permutation(members)[:45])
    fresh = pd.concat([batch[is_kept_back], reference])
    return Weeks(batch[~is_kept_back], is_member[~is_kept_back], fresh, np.arange(len(fresh)) < 45, reference)


def cluster(distance: float, spread: float, random: np.random.Generator) -> Weeks:
    """60 of 3,000 normal rows in eight columns gather at this distance from the centre."""
    direction = random.normal(size=8)
    weeks = random.normal(size=(2, 3000, 8))
    weeks[:, :60] = distance * direction / np.linalg.norm(direction) + spread * weeks[:, :60]
    truth = np.arange(3000) < 60
    return Weeks(weeks[0], truth, weeks[1], truth)


def new_topic(corpus: Any, random: np.random.Generator) -> Weeks:
    """Twice 40 texts of one topic among 2,000 others, and a tagged reference of up to 8,000 more."""
    uses = Counter(chain.from_iterable(corpus.topics))
    topic = random.choice(sorted(name for name, count in uses.items() if 80 <= count <= 1200))
    has = np.array([topic in topics for topics in corpus.topics])
    members, others = (random.permutation(np.flatnonzero(flags)) for flags in (has, ~has))
    searched = corpus.take(np.r_[members[:40], others[:2000]]).documents
    fresh = corpus.take(np.r_[members[40:80], others[2000:4000]]).documents
    known = corpus.take(others[4000:12_000])
    truth = np.arange(2040) < 40
    return Weeks(searched, truth, fresh, truth, known.documents, known.topics)


def f1(found: np.ndarray, truth: np.ndarray) -> float:
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def measured(weeks: Weeks) -> tuple[float, float, float] | None:
    """The F1 of the best group and of its saved model, and the share of other rows flagged. None without a group."""
    groups = discover(weeks.searched, weeks.reference, weeks.reference_topics, n_jobs=1)
    if not groups:
        return None
    known = None
    if weeks.reference_topics is not None:
        names = sorted(set(chain.from_iterable(weeks.reference_topics)))
        known = SearchInput.of(sharded(weeks.reference), sharded(TopicSets.from_names(weeks.reference_topics, names)))
    tagger = Tagger(n_jobs=1)
    fit_to_groups(tagger, groups, SearchInput.of(sharded(weeks.searched)), known, silent)
    scores = [f1(np.isin(np.arange(len(weeks.truth)), group.members), weeks.truth) for group in groups]
    tags = tagger.tag(weeks.fresh)
    found = np.array([f"group {np.argmax(scores) + 1}" in topics for topics in tags.topics])
    return max(scores), f1(found, weeks.fresh_truth), np.array(tags.needs_review)[~weeks.fresh_truth].mean()


def rows(data: Path, n_trials: int, seed: int, with_texts: bool) -> Iterator[tuple]:
    frames = {name: pd.read_csv(data / "mixed" / f"{name}.csv.gz") for name in ("taxis", "diamonds")}
    draws = {f"A rule in {name}": (rules, frame) for name, frame in frames.items()}
    draws["A cluster 7 SD out"] = cluster, 7, 1
    draws["A tight cluster among the majority"] = cluster, 1.5, 0.15
    for name in ("banking77", "clinc", "reuters") * with_texts:
        draws[f"A new topic in {name}"] = new_topic, pooled(data, name)
    for name, (draw, *arguments) in draws.items():
        random = np.random.default_rng(seed)
        results = np.array([*filter(None, (measured(draw(*arguments, random)) for _ in range(n_trials)))]).reshape(
            -1, 3
        )
        searched, fresh, flagged = results.mean(axis=0)
        yield name, f"{len(results)} of {n_trials}", searched, fresh, results[:, 1].min(initial=1), f"{flagged:.2%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables-only", action="store_true")
    arguments = parser.parse_args()
    headers = "Planted", "Trials with a group", "F1 of the group", "F1 on fresh rows", "Lowest", "Others flagged"
    print_table(
        "Saved groups", headers, rows(arguments.data, arguments.trials, arguments.seed, not arguments.tables_only)
    )
