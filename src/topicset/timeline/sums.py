"""Add up, for each period, all that the counts and changes are made from. Streams' sums add up too."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Integers
from topicset.core.run import Run
from topicset.tagging.tagger import Tagger, confusion_of
from topicset.timeline.batches import DatedBatch, Predictions, Stream, reported
from topicset.timeline.new_groups import CLEARLY_UNFAMILIAR, MEMBER, POSSIBLE, SURE, GroupTagger
from topicset.timeline.periods import NO_PERIOD, Periods

_MEMBERSHIPS = MEMBER, SURE, POSSIBLE


@dataclass
class Sums:
    """The totals that counts are made from. The last axis or two are periods and topics, or periods and groups."""

    documents: Doubles
    tagged: Doubles
    tags: Doubles  # of the tagged documents
    empty: Doubles  # tagged documents with no topic
    trained_on: Doubles  # untagged documents that the tagger was trained on, and so does not err on as usual
    trained_on_probabilities: Doubles
    foreign: Doubles  # other untagged documents that are unlike any known topic's
    counted: Doubles  # the rest, but for those in a new group that is counted apart
    powers: Doubles  # of the probabilities of those, from the first to the third
    groups: Doubles  # members, sure members and possible members
    members: list[Integers]  # each array has a column of positions, and one of their groups

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


class Summing(NamedTuple):
    """How to add up a stream."""

    tagger: Tagger
    group_tagger: GroupTagger
    periods: Periods
    topics: list[Any]  # the tagger's, and then any that only true tags have
    n_rows: int

    def sums_of(self, stream: Stream, run: Run) -> Sums:
        """Read a stream to its end."""
        n_periods = len(self.periods.numbers)
        sums = Sums(
            documents=np.zeros(n_periods),
            tagged=np.zeros(n_periods),
            tags=np.zeros((n_periods, len(self.topics))),
            empty=np.zeros(n_periods),
            trained_on=np.zeros(n_periods),
            trained_on_probabilities=np.zeros((n_periods, len(self.tagger.topics_))),
            foreign=np.zeros(n_periods),
            counted=np.zeros(n_periods),
            powers=np.zeros((3, n_periods, len(self.tagger.topics_))),
            groups=np.zeros((len(_MEMBERSHIPS), n_periods, len(self.group_tagger.groups))),
            members=[np.empty((0, 2), np.int64)],
        )
        for batch in reported(stream, self.n_rows, "Counting", run.progress):
            periods = self.periods.positions(batch.days)
            is_dated = periods != NO_PERIOD
            batch = batch.keep(is_dated)
            periods = periods[is_dated]
            np.add.at(sums.documents, periods, 1.0)
            is_untagged = ~self._add_tags(sums, batch, periods)
            is_apart = self._add_groups(sums, batch, periods)
            self._add_probabilities(sums, batch.keep(is_untagged), periods[is_untagged], is_apart[is_untagged])
        return sums

    def _add_tags(self, sums: Sums, batch: DatedBatch, periods: Integers) -> Flags:
        """Add the tagged rows, and return which rows those are."""
        is_tagged, truth = batch.truth(self.topics)
        np.add.at(sums.tagged, periods[is_tagged], 1.0)
        np.add.at(sums.empty, periods[is_tagged & (truth.sizes == 0)], 1.0)
        np.add.at(sums.tags, (periods[truth.documents], truth.topics), 1.0)
        return is_tagged

    def _add_groups(self, sums: Sums, batch: DatedBatch, periods: Integers) -> Flags:
        """Add the new groups' members, and return the rows that are counted apart from the known topics."""
        if not self.group_tagger.groups or not len(periods):
            return np.zeros(len(periods), np.bool_)
        assert isinstance(batch.documents, list)
        probabilities = self.group_tagger.probabilities(batch.documents, periods)
        groups = probabilities.argmax(axis=1)
        highest = probabilities.max(axis=1)
        for counts, least in zip(sums.groups, _MEMBERSHIPS, strict=True):
            np.add.at(counts, (periods, groups), highest >= least)
        is_member = highest >= MEMBER
        sums.members.append(np.column_stack([batch.positions, groups])[is_member])
        return is_member & np.array([group.inside is None for group in self.group_tagger.groups])[groups]

    def _add_probabilities(self, sums: Sums, batch: DatedBatch, periods: Integers, is_apart: Flags) -> None:
        (sets, probabilities), familiarity, is_foreign, is_trained_on = Predictions.of(self.tagger, batch.documents)
        if is_apart.any() and confusion_of(self.tagger).may_have_several:
            has_known_topic = np.bincount(sets.documents, probabilities >= SURE, len(periods)) > 0
            is_apart = is_apart & ~(has_known_topic & (familiarity >= CLEARLY_UNFAMILIAR))
        is_foreign &= ~is_apart
        is_trained_on &= ~is_apart
        np.add.at(sums.foreign, periods[is_foreign], 1.0)
        is_counted = ~(is_apart | is_foreign | is_trained_on)
        np.add.at(sums.trained_on, periods[is_trained_on], 1.0)
        np.add.at(sums.counted, periods[is_counted], 1.0)
        cells = np.repeat(periods * sums.powers.shape[2], sets.sizes) + sets.topics
        trained_on = np.repeat(is_trained_on, sets.sizes)
        np.add.at(sums.trained_on_probabilities.reshape(-1), cells[trained_on], probabilities[trained_on])
        counted = probabilities * np.repeat(1.0 * is_counted, sets.sizes)
        powers = counted
        for totals in sums.powers:
            np.add.at(totals.reshape(-1), cells, powers)
            powers = powers * counted
