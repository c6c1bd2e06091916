"""A summary of a tagger's errors on held-out documents, from which `timeline` corrects its counts."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Floats, Rows, select_runs, starts_of
from topicset.core.topic_sets import TopicSets
from topicset.files.model_file import Contents, require
from topicset.tagging.familiarity.scale import FOREIGN
from topicset.tagging.labeler import Labels

_MOST_SOURCES = 32  # of each topic's false probability
_SMALLEST_LEAK = 0.05  # a sum of probabilities
_NEGLIGIBLE = 0.002  # a probability


class Confusion(NamedTuple):
    """Sums of probabilities over held-out documents. A foreign document has the probability 0 for every topic.

    Attributes:
        totals: the numbers of documents, of those that are not foreign and of those with no topic; and the variance
            of the sum of a document's `portions`.
        support: for each topic, the documents that have it.
        portions: the mean of 1 / (the size of the set) among those.
        hits: the sums of its probability and of its square among those: 2 x topics.
        false_alarms: the same among the other documents.
        leaks: for each topic, how much of that false probability came from documents of each other topic. Only the
            largest are kept.
    """

    totals: Floats
    support: Floats
    portions: Floats
    hits: Floats
    false_alarms: Floats
    leaks: Rows

    @classmethod
    def measure(
        cls, truth: TopicSets, candidates: Labels, familiarity: Floats, n_topics: int, is_tagged: Flags | None = None
    ) -> "Confusion":
        """From held-out documents. Those with no features are left out, as are any whose tags are only guesses."""
        is_used = familiarity > 0 if is_tagged is None else is_tagged & (familiarity > 0)
        is_counted = is_used & (familiarity >= FOREIGN)
        truth = truth.keep(is_used[truth.documents])
        candidates = candidates.keep(is_counted[candidates.sets.documents] & (candidates.probabilities > _NEGLIGIBLE))
        is_true = candidates.sets.is_in(truth)
        false_alarms = candidates.keep(~is_true)

        sizes = truth.sizes
        support = np.bincount(truth.topics, minlength=n_topics)
        entry_portions = 1 / sizes[truth.documents]
        usual_portion = entry_portions.mean() if len(entry_portions) else 1.0
        portions = (np.bincount(truth.topics, entry_portions, n_topics) + usual_portion) / (support + 1)
        portion_sums = np.bincount(truth.documents, portions[truth.topics], len(sizes))[is_used]
        variance = portion_sums.var() if is_used.any() else 0.0
        totals = [is_used.sum(), is_counted.sum(), (sizes[is_used] == 0).sum(), variance]
        return cls(
            np.array(totals, np.float32),
            support.astype(np.float32),
            portions.astype(np.float32),
            _power_sums(candidates.keep(is_true), n_topics),
            _power_sums(false_alarms, n_topics),
            _leaks(truth, entry_portions, false_alarms, n_topics),
        )

    @classmethod
    def unknown(cls, n_topics: int) -> "Confusion":
        """The summary of no documents."""
        no_sets = TopicSets.empty(0)
        nothing = np.empty(0, np.float32)
        return cls.measure(no_sets, Labels(no_sets, nothing), nothing, n_topics)

    @property
    def n_documents(self) -> int:
        """How many held-out documents it sums."""
        return int(self.totals[0])

    @property
    def may_have_several(self) -> bool:
        """Whether any held-out document had more than one topic."""
        return bool((self.portions < 1).any())

    def store(self, contents: Contents) -> None:
        """Add its arrays to a model file's."""
        contents.arrays["confusion.totals"] = self.totals
        contents.arrays["confusion.topics"] = np.vstack([self.support, self.portions, self.hits, self.false_alarms])
        contents.arrays["confusion.lengths"] = np.diff(self.leaks.starts).astype(np.uint8)
        contents.arrays["confusion.sources"] = self.leaks.columns
        contents.arrays["confusion.leaks"] = self.leaks.values

    @classmethod
    def restore(cls, contents: Contents, n_topics: int) -> "Confusion | None":
        """None for a model that was saved without it."""
        if "confusion.totals" not in contents.arrays:
            return None
        totals = contents.array("confusion.totals", np.float32, 4)
        sums = contents.array("confusion.topics", np.float32, 6, n_topics)
        starts = starts_of(contents.array("confusion.lengths", np.uint8, n_topics))
        sources = contents.array("confusion.sources", np.uint32, int(starts[-1]))
        leaks = contents.array("confusion.leaks", np.float32, len(sources))
        is_in_range = (sources < n_topics).all() and all((array >= 0).all() for array in (totals, sums, leaks))
        require(is_in_range, "its confusion is out of range")
        return cls(totals, sums[0], sums[1], sums[2:4], sums[4:6], Rows(starts, sources, leaks))


def _power_sums(labels: Labels, n_topics: int) -> Floats:
    sums = [np.bincount(labels.sets.topics, labels.probabilities**power, n_topics) for power in (1, 2)]
    return np.array(sums, np.float32)


def _leaks(truth: TopicSets, entry_portions: Doubles, false_alarms: Labels, n_topics: int) -> Rows:
    """A document's true topics share the blame for its false probabilities equally."""
    starts, entries = select_runs(false_alarms.sets.starts, truth.documents)
    n_alarms = np.diff(starts)
    pairs = false_alarms.sets.topics[entries].astype(np.int64) * n_topics + np.repeat(truth.topics, n_alarms)
    pairs, positions = np.unique(pairs, return_inverse=True)
    sums = np.bincount(positions, false_alarms.probabilities[entries] * np.repeat(entry_portions, n_alarms))
    targets, sources = np.divmod(pairs, n_topics)

    order = np.lexsort((-sums, targets))
    ranks = np.arange(len(order)) - targets.searchsorted(targets)
    kept = order[(ranks < _MOST_SOURCES) & (sums[order] >= _SMALLEST_LEAK)]
    lengths = np.bincount(targets[kept], minlength=n_topics)
    return Rows(starts_of(lengths), sources[kept].astype(np.uint32), sums[kept].astype(np.float32))
