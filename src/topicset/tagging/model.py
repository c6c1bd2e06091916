"""A trained model: everything that tagging needs, and that the model file holds."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from topicset.core.rows import Flags, Floats, Rows
from topicset.core.threads import thread_map
from topicset.core.topic_sets import TopicSets
from topicset.features.documents import Documents
from topicset.features.featurizer import Features, Featurizer
from topicset.features.text.tokenizer import Hashes
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.model import Blend
from topicset.tagging.confusion import Confusion
from topicset.tagging.familiarity.scale import Familiarity, lower_and_flag, lower_probabilities
from topicset.tagging.labeler import Labeler, Labels, Nearest
from topicset.tagging.methods.calibrated import Calibrated
from topicset.tagging.methods.catalogue import PAPER_METHODS
from topicset.tagging.rare_topics import RareTopics

Output = TypeVar("Output")


class Selection(NamedTuple):
    """Which of a document's topics to give."""

    goal: int
    least: float = 0.0  # tags that are less probable are withheld
    top: int | None = None  # so many of the likeliest topics, in place of the goal's set


class Labelled(NamedTuple):
    """The answers for a batch of documents."""

    labels: Labels
    needs_review: Flags
    familiarity: Floats  # NaN from a model that does not measure it

    def withholding(self, least: float) -> "Labelled":
        """Without the tags that are less probable than `least`."""
        return self._replace(labels=self.labels.keep(self.labels.probabilities >= least)) if least else self


class Model(NamedTuple):
    """From documents to labels. Topics are numbers here; `Tagger` has their names."""

    featurizer: Featurizer
    labeler: Labeler
    familiarity: Familiarity | None  # a model in format 1 has none, nor has one of `RareTopics`
    precision_curve: Floats
    training_hashes: Hashes  # the lowest fingerprints of the training documents, sorted
    confusion: Confusion | None = None  # as for `familiarity`

    def map_batches(
        self, function: Callable[[Documents, Features], Output], documents: Documents, n_jobs: int | None
    ) -> Iterator[Output]:
        """Call `function` with each batch of the documents, and its features."""
        featurizer = self.featurizer
        batches = featurizer.batches(documents)
        if featurizer.embedding is not None:  # the encoder is the slow part, and has the threads to itself
            return (function(batch, featurizer.features(batch, n_jobs)) for batch in batches)
        return thread_map(lambda batch: function(batch, featurizer.features(batch)), batches, n_jobs)

    def label(self, features: Features, selection: Selection) -> Labelled:
        """Tags that `selection` withholds are still there, and have flagged their documents."""
        labels, nearest = self.labeler.label(features.rows, selection.goal)
        familiarity = self._familiarity(features, nearest)
        needs_review = lower_and_flag(labels.sets.starts, labels.probabilities, familiarity, selection.least)
        if isinstance(self.labeler, RareTopics):
            needs_review &= labels.sets.sizes > 0
        if selection.top is not None:
            labels = _likeliest(self.probabilities(features), selection.top)
        return Labelled(labels, needs_review, familiarity)

    def probabilities(self, features: Features) -> Floats:
        """Documents x topics."""
        probabilities, nearest = self.labeler.probabilities(features.rows)
        starts = probabilities.shape[1] * np.arange(len(probabilities) + 1)
        lower_probabilities(starts, probabilities.reshape(-1), self._familiarity(features, nearest))
        return probabilities

    def candidates(self, features: Features) -> tuple[Labels, Floats, Flags]:
        """Each document's few likeliest topics, not lowered; its familiarity; and whether it was trained on."""
        candidates, nearest = self.labeler.candidates(features.rows)
        return candidates, self._familiarity(features, nearest), self._are_remembered(features.rows)

    def was_trained_on(self, documents: Documents) -> Flags:
        featurizer = self.featurizer._replace(embedding=None)
        parts = (featurizer.transform(batch) for batch in featurizer.batches(documents))
        return np.concatenate([np.empty(0, np.bool_), *map(self._are_remembered, parts)])

    def store(self, contents: Contents) -> None:
        self.featurizer.store(contents)
        self.labeler.store(contents)
        contents.values["familiarity"] = self.familiarity is not None
        if self.familiarity is not None:
            self.familiarity.store(contents)
        contents.arrays["precision"] = self.precision_curve
        contents.arrays["seen"] = self.training_hashes
        if self.confusion is not None:
            self.confusion.store(contents)

    @classmethod
    def restore(cls, contents: Contents, method: str, n_topics: int, encoder: str | None) -> "Model":
        """`encoder` says where the model's own is, if it has moved."""
        featurizer = Featurizer.restore(contents, encoder)
        n_others = contents.value("other_topics", int) if "other_topics" in contents.values else None
        require(n_others is None or n_others >= 0, "other_topics is out of range")
        shape = featurizer.n_features, n_topics + (n_others or 0)
        labeler: Labeler
        if method == "auto":
            labeler = Blend.restore(contents, shape)
        else:
            labeler = Calibrated.restore(contents, PAPER_METHODS[method].restore(contents, shape))
        if n_others is not None:
            labeler = RareTopics(labeler, n_topics, n_others)
        return cls(
            featurizer,
            labeler,
            Familiarity.restore(contents, featurizer, n_topics) if contents.value("familiarity", bool) else None,
            contents.array("precision", np.float32, 2, None),
            contents.array("seen", np.uint64, None),
            Confusion.restore(contents, n_topics),
        )

    def _are_remembered(self, rows: Rows) -> Flags:
        hashes = self.featurizer.hashing(rows)
        is_among = self.training_hashes.searchsorted(hashes, "right") > self.training_hashes.searchsorted(hashes)
        return is_among & (hashes != 0)  # an empty document hashes to 0

    def _familiarity(self, features: Features, nearest: Nearest) -> Floats:
        if self.familiarity is None:
            return np.full(features.rows.n_rows, np.nan, np.float32)
        return self.familiarity.of(*features, nearest)


def _likeliest(probabilities: Floats, count: int) -> Labels:
    """Each document's `count` likeliest topics, or none if it has no features."""
    n_topics = probabilities.shape[1]
    count = min(count, n_topics)
    chosen = np.zeros(probabilities.shape, np.bool_)
    np.put_along_axis(chosen, np.argpartition(probabilities, n_topics - count, axis=1)[:, -count:], True, axis=1)
    sets = TopicSets.ranked(probabilities, chosen & probabilities.any(axis=1, keepdims=True))
    return Labels(sets, probabilities[sets.documents, sets.topics])
