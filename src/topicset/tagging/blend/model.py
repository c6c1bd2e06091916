"""Train the blend, and label with it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Flags, Floats, Indices, Integers, Rows, starts_of
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.simd import padded
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.candidates import N_CLUES, Candidates, Topics, describe
from topicset.tagging.blend.goals import GOALS, Rules, choose, fit_rules
from topicset.tagging.blend.network import HIDDEN, Network, fit_network, probabilities_of
from topicset.tagging.blend.scorers import BY_RELEVANCE, Scorers, Shape, fit_scorers
from topicset.tagging.folds import Folding, cross_fit
from topicset.tagging.labeler import HeldOut, Labels
from topicset.tagging.linear.evidence import linear_evidence
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.training import topic_uses

_FOLDING = Folding(fewest=3, largest=60_000, enough=60_000)
_NO_MERITS = np.empty((0, 0), np.float32)
_FALL_OFF = 4.0  # of the log probability with merit, below the last candidate


class Blend(NamedTuple):
    scorers: Scorers
    topics: Topics
    n_places: int  # candidates for each document
    network: Network
    rules: Rules

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        return self.label(rows, goal).sets

    def label(self, rows: Rows, goal: int) -> Labels:
        starts, topics, probabilities = _label(rows, self, goal)
        return Labels(TopicSets(starts, topics), probabilities)

    def probabilities(self, rows: Rows) -> Floats:
        """Topics that are not candidates keep their order, below the least likely candidate."""
        merits = np.empty((rows.n_rows, len(self.topics.log_priors)), np.float32)
        candidates, probabilities = _candidates(rows, self, merits)
        below = np.minimum(merits - np.take_along_axis(merits, candidates[:, -1:], axis=1), 0)
        everything: Floats = probabilities.min(axis=1, keepdims=True) * np.exp(_FALL_OFF * below)
        np.put_along_axis(everything, candidates, probabilities, axis=1)
        return everything

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """Each feature's share of the topic's margin, which is the calibrator's main clue."""
        documents = np.repeat(np.arange(rows.n_rows), np.diff(rows.starts))
        squares = np.bincount(documents, np.square(rows.values * self.scorers.scales[rows.columns, BY_RELEVANCE]))
        scaled = rows._replace(values=rows.values / np.sqrt(squares + (squares == 0), dtype=np.float32)[documents])
        return linear_evidence(scaled.take(sets.documents), sets.topics, self.scorers.weights)

    def store(self, contents: Contents) -> None:
        self.scorers.weights.store(contents, "blend", np.float16)
        contents.values |= {
            "places": self.n_places,
            "missed": self.rules.missed,
            "may_be_empty": self.rules.may_be_empty,
        }
        names = self.topics.names
        contents.arrays |= {
            "blend.scales": self.scorers.scales,
            "blend.biases": self.scorers.biases,
            "blend.log_priors": self.topics.log_priors,
            "blend.name_features": np.repeat(np.arange(names.n_rows, dtype=np.uint32), np.diff(names.starts)),
            "blend.name_outputs": names.columns,
            "blend.name_shares": names.values,
            "blend.layers": self.network.layers,
            "blend.output": self.network.output,
            "blend.thresholds": self.rules.thresholds,
        }

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "Blend":
        n_features, n_topics = shape

        def floats(name: str, *shape: int) -> Floats:
            return contents.array(f"blend.{name}", np.float32, *shape)

        features = contents.array("blend.name_features", np.uint32, None)
        outputs = contents.array("blend.name_outputs", np.uint32, len(features))
        require((features < n_features).all() and (outputs < 2 * n_topics).all(), "a topic's name is out of range")
        names = Rows(
            starts_of(np.bincount(features, minlength=n_features)), outputs, floats("name_shares", len(outputs))
        )
        n_places = contents.value("places", int)
        require(0 < n_places <= n_topics, "places is out of range")
        weights = Weights.restore(contents, "blend", n_features, padded(3 * n_topics), np.float16)
        return cls(
            Scorers(weights, floats("scales", n_features, 2), floats("biases", n_topics)),
            Topics(names, floats("log_priors", n_topics)),
            n_places,
            Network(floats("layers", HIDDEN + 1, N_CLUES + 1), floats("output", HIDDEN)),
            Rules(
                floats("thresholds", len(GOALS), n_topics),
                contents.value("missed", float),
                contents.value("may_be_empty", bool),
            ),
        )


def train_blend(
    rows: Shards[Rows], sets: Shards[TopicSets], names: Rows, shape: Shape, goal: int, run: Run
) -> tuple[Blend, HeldOut]:
    """`names` is `Topics.names`, with a row for each feature."""
    uses = sets.total(lambda own: np.bincount(own.topics, minlength=shape.topics))
    sizes = np.cumsum(sets.total(lambda own: np.bincount(own.sizes, minlength=shape.topics + 1)))
    n_places = min(shape.topics, 8 + 8 * (int(np.searchsorted(sizes, 0.99 * sizes[-1])) // 5))

    def trainer(
        chosen: Shards[Flags], random: np.random.Generator, report: Callable[[float], None]
    ) -> tuple[Scorers, Topics]:
        priors = (sets.total(topic_uses, chosen, shape.topics) + 0.5) / chosen.total(np.sum)
        return fit_scorers(rows, sets, chosen, shape, random, report), Topics(names, np.log(priors).astype(np.float32))

    model, (documents, true_sets, described) = cross_fit(
        trainer, partial(_described, n_places), (rows, sets), _FOLDING, run
    )
    scorers, topics = model
    for stored in scorers.weights.dense, scorers.weights.values:
        stored[...] = stored.astype(np.float16)  # as the model file has them

    candidates, clues, worded = (np.concatenate(parts) for parts in zip(*described, strict=True))
    matches = candidates[true_sets.documents] == true_sets.topics[:, None]  # true topics x places
    truth = np.zeros(candidates.shape, np.bool_)
    entries, places = np.nonzero(matches)
    truth[true_sets.documents[entries], places] = True
    network = fit_network(clues, truth, run.random)
    probabilities = probabilities_of(clues, network) * worded[:, None]
    rules = fit_rules(candidates, probabilities, truth, true_sets, uses)

    starts, chosen, kept = choose(candidates, probabilities, rules, goal)
    held_out = HeldOut(
        documents,
        true_sets,
        Labels(TopicSets(starts, chosen), kept),
        (probabilities[true_sets.documents] * matches).sum(axis=1),
    )
    return Blend(scorers, topics, n_places, network, rules), held_out


def _described(n_places: int, model: tuple[Scorers, Topics], rows: Rows) -> tuple[Candidates, Floats, Flags]:
    """Also tells which rows have any feature."""
    return *describe(rows, *model, n_places, _NO_MERITS), np.diff(rows.starts) > 0


@kernel
def _candidates(rows: Rows, blend: Blend, merits: Floats) -> tuple[Candidates, Floats]:
    candidates, clues = describe(rows, blend.scorers, blend.topics, blend.n_places, merits)
    probabilities = probabilities_of(clues, blend.network)
    for row in range(len(probabilities)):
        for place in range(blend.n_places if rows.starts[row] == rows.starts[row + 1] else 0):
            probabilities[row, place] = 0
    return candidates, probabilities


@kernel
def _label(rows: Rows, blend: Blend, goal: int) -> tuple[Integers, Indices, Floats]:
    candidates, probabilities = _candidates(rows, blend, np.empty((0, 0), np.float32))
    return choose(candidates, probabilities, blend.rules, goal)
