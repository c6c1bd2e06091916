"""Train the blend: the scorers on folds and on all documents, then the calibrator on what the folds held out."""

from typing import NamedTuple

import numpy as np

from topicset.core.progress import Report
from topicset.core.rows import Doubles, Flags, Floats, Rows
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.tagging.blend.candidates import Candidates, Ranker, describe_candidates, nearest_of
from topicset.tagging.blend.goals import choose, fit_rule
from topicset.tagging.blend.merging import fit_scorers
from topicset.tagging.blend.model import Blend
from topicset.tagging.blend.names import inverse_name_lengths
from topicset.tagging.blend.network import fit_network, probabilities_of
from topicset.tagging.blend.views import Dimensions
from topicset.tagging.folds import Folding
from topicset.tagging.labeler import Labels, Learner, Nearest, TrainingShards
from topicset.tagging.methods.mml.training import topic_uses
from topicset.tagging.rare_topics import Rarity

FOLDING = Folding(fewest=3, largest=60_000, enough=60_000)
_CANDIDATES_AT_ONCE = 8  # as many as a vector holds


class _Described(NamedTuple):
    candidates: Candidates
    inputs: Floats
    has_features: Flags


def blend_learner(
    sets: Shards[TopicSets],
    names: Rows,
    dimensions: Dimensions,
    goal: int,
    random: np.random.Generator,
    *,
    at_most_one: bool,
    rarity: Rarity | None = None,
) -> Learner:
    """The `Learner` of the default method. `names` is from `name_shares`.

    With a `rarity`, a document gets at most one topic, and only a rare one.
    """
    n_topics = dimensions.topics
    n_candidates = _candidate_count(sets, n_topics)

    def fit(shards: TrainingShards, random: np.random.Generator, report: Report) -> Ranker:
        return fit_ranker((shards.rows, shards.sets, shards.weights), names, dimensions, n_candidates, random, report)

    def calibrate(
        ranker: Ranker, described: list[_Described], truth: TopicSets, weights: Doubles
    ) -> tuple[Blend, Labels, Floats, Labels]:
        sparse_weights = ranker.scorers.weights.values
        sparse_weights[:] = sparse_weights.astype(np.float16)  # as the model file has them

        candidates, inputs, has_features = map(np.concatenate, zip(*described, strict=True))
        matches = candidates[truth.documents] == truth.topics[:, None]  # true topics x ranks
        tags, ranks = np.nonzero(matches)
        is_true = np.zeros(candidates.shape, np.bool_)
        is_true[truth.documents[tags], ranks] = True

        network = fit_network(inputs, is_true, random, weights)
        probabilities = probabilities_of(inputs, network) * has_features[:, None]
        uses = sets.total(lambda shard: np.bincount(shard.topics, minlength=n_topics))
        rule = fit_rule(candidates, probabilities, is_true, truth, uses)._replace(at_most_one=at_most_one)
        if rarity is not None:
            thresholds = rarity.thresholds(n_topics, candidates, probabilities, is_true, weights)
            rule = rule._replace(thresholds=np.tile(thresholds, (len(rule.thresholds), 1)), at_most_one=True)

        starts, topics, given = choose(candidates, probabilities, rule, goal)
        true_probabilities = (probabilities[truth.documents] * matches).sum(axis=1)
        labels = Labels(TopicSets(starts, topics), given)
        return Blend(ranker, network, rule), labels, true_probabilities, Labels.of_candidates(candidates, probabilities)

    return Learner(fit, _describe, calibrate)


def fit_ranker(
    examples: tuple[Shards[Rows], Shards[TopicSets], Shards[Doubles]],
    names: Rows,
    dimensions: Dimensions,
    n_candidates: int,
    random: np.random.Generator,
    report: Report,
) -> Ranker:
    """The blend up to its calibrator, from rows, their sets and their weights."""
    _, sets, weights = examples
    scorers = fit_scorers(*examples, dimensions, random, report)
    priors = (sets.total(topic_uses, weights, dimensions.topics) + 0.5) / weights.total(np.sum)
    name_scales = inverse_name_lengths(names, scorers.scales, dimensions.topics)
    return Ranker.of(scorers, names, name_scales, np.log(priors).astype(np.float32), n_candidates)


def _candidate_count(sets: Shards[TopicSets], n_topics: int) -> int:
    """Eight, and eight more for every five topics in a large set."""
    at_most = np.cumsum(sets.total(lambda shard: np.bincount(shard.sizes, minlength=n_topics + 1)))
    large_size = int(np.searchsorted(at_most, 0.99 * at_most[-1]))
    return min(n_topics, _CANDIDATES_AT_ONCE * (1 + large_size // 5))


def _describe(ranker: Ranker, rows: Rows) -> tuple[_Described, Nearest]:
    candidates, inputs = describe_candidates(rows, ranker, np.empty((0, 0), np.float32))
    return _Described(candidates, inputs, np.diff(rows.starts) > 0), Nearest(*nearest_of(candidates, inputs))
