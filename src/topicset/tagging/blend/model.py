"""Label documents with a trained blend."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Floats, Indices, Integers, Rows
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.candidates import Candidates, Ranker, describe_candidates, nearest_of
from topicset.tagging.blend.goals import DecisionRule, choose
from topicset.tagging.blend.merging import VIEW_OF, MergedScorers
from topicset.tagging.blend.names import restore_names, store_names
from topicset.tagging.blend.network import Network, probabilities_of
from topicset.tagging.blend.scorers import MARGIN
from topicset.tagging.labeler import Labels, Nearest
from topicset.tagging.linear.evidence import linear_evidence
from topicset.tagging.linear.weights import Weights

_FALL_OFF = 4.0  # of the log probability with the ranking score, below the last candidate


@dataclass(frozen=True)
class Blend:
    """The default method's `Labeler`."""

    ranker: Ranker
    network: Network
    rule: DecisionRule

    @cached_property
    def stored(self) -> tuple[Any, ...]:
        """What `label_rows` takes. Numba reads plain tuples twice as soon as named ones."""
        (weights, *scorers), names, *ranker = self.ranker
        return tuple(map(tuple, (weights, scorers, names, ranker, self.network, self.rule)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Blend, (self.ranker, self.network, self.rule)

    def sets(self, rows: Rows, goal: int) -> TopicSets:
        return TopicSets(*label_rows(*rows, goal, self.stored)[:2])

    def label(self, rows: Rows, goal: int) -> tuple[Labels, Nearest]:
        starts, topics, probabilities, nearest, margins = label_rows(*rows, goal, self.stored)
        return Labels(TopicSets(starts, topics), probabilities), Nearest(nearest, margins)

    def candidates(self, rows: Rows) -> tuple[Labels, Nearest]:
        unwanted = np.empty((0, 0), np.float32)
        candidates, calibrated, nearest, margins = _calibrated_candidates(rows, self.ranker, self.network, unwanted)
        return Labels.of_candidates(candidates, calibrated), Nearest(nearest, margins)

    def probabilities(self, rows: Rows) -> tuple[Floats, Nearest]:
        """Topics that are not candidates keep their order, below the least likely candidate."""
        scores = np.empty((rows.n_rows, len(self.ranker.log_priors)), np.float32)
        candidates, calibrated, nearest, margins = _calibrated_candidates(rows, self.ranker, self.network, scores)
        last_score = np.take_along_axis(scores, candidates[:, -1:], axis=1)
        lowest = calibrated.min(axis=1, keepdims=True)
        probabilities: Floats = lowest * np.exp(_FALL_OFF * np.minimum(scores - last_score, 0))
        np.put_along_axis(probabilities, candidates, calibrated, axis=1)
        return probabilities, Nearest(nearest, margins)

    def evidence(self, rows: Rows, sets: TopicSets) -> Rows:
        """Each feature's share of the topic's margin, which is the calibrator's main input."""
        scorers = self.ranker.scorers
        documents = rows.entry_rows
        squares = np.bincount(documents, np.square(rows.values * scorers.scales[rows.columns, VIEW_OF[MARGIN]]))
        lengths = np.sqrt(squares + (squares == 0), dtype=np.float32)
        scaled = rows._replace(values=rows.values / lengths[documents])
        outputs = sets.topics + MARGIN * len(self.ranker.log_priors)
        return linear_evidence(scaled.take(sets.documents), outputs, scorers.weights)

    def store(self, contents: Contents) -> None:
        self.ranker.scorers.store(contents)
        store_names(self.ranker.names, contents)
        contents.arrays["blend.name_scales"] = self.ranker.name_scales
        contents.arrays["blend.log_priors"] = self.ranker.log_priors
        contents.values["candidates"] = self.ranker.n_candidates
        self.network.store(contents)
        self.rule.store(contents)

    @classmethod
    def restore(cls, contents: Contents, shape: tuple[int, int]) -> "Blend":
        n_features, n_topics = shape
        n_candidates = contents.value("candidates", int)
        require(0 < n_candidates <= n_topics, "candidates is out of range")
        ranker = Ranker.of(
            MergedScorers.restore(contents, n_features, n_topics),
            restore_names(contents, n_features, n_topics),
            contents.array("blend.name_scales", np.float32, n_topics),
            contents.array("blend.log_priors", np.float32, n_topics),
            n_candidates,
        )
        return cls(ranker, Network.restore(contents), DecisionRule.restore(contents, n_topics))


@kernel
def _calibrated_candidates(
    rows: Rows, ranker: Ranker, network: Network, ranking_scores: Floats
) -> tuple[Candidates, Floats, Indices, Floats]:
    candidates, inputs = describe_candidates(rows, ranker, ranking_scores)
    probabilities = probabilities_of(inputs, network)
    for row in range(len(probabilities)):
        if rows.starts[row] == rows.starts[row + 1]:
            for rank in range(ranker.n_candidates):
                probabilities[row, rank] = 0
    nearest, margins = nearest_of(candidates, inputs)
    return candidates, probabilities, nearest, margins


@kernel
def label_rows(
    row_starts: Integers, columns: Indices, values: Floats, goal: int, stored: Any
) -> tuple[Integers, Indices, Floats, Indices, Floats]:
    """The arrays of `Labels` and of `Nearest`. `stored` is `Blend.stored`."""
    weights, rest_of_scorers, names, rest_of_ranker, network, rule = stored
    ranker = Ranker(MergedScorers(Weights(*weights), *rest_of_scorers), Rows(*names), *rest_of_ranker)
    rows = Rows(row_starts, columns, values)
    unwanted = np.empty((0, 0), np.float32)
    candidates, calibrated, nearest, margins = _calibrated_candidates(rows, ranker, Network(*network), unwanted)
    starts, topics, probabilities = choose(candidates, calibrated, DecisionRule(*rule), goal)
    return starts, topics, probabilities, nearest, margins
