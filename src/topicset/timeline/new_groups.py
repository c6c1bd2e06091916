"""Turn the findings of a search into new groups, and a tagger that recognises them from their first periods on.

A finding is only a start. Its members are from a sample and a few periods, some are wrong, and one group may be found
several times. So a tagger learns the members, and judges texts that it has not seen. That tells when each group began.
Its look-alikes from before then are what it is not, and the next tagger learns from those too.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles, Flags, Floats, Integers
from topicset.core.run import Run
from topicset.tagging.tagger import Tagger
from topicset.timeline.changes import Series, exact_scores, find_steps
from topicset.timeline.sample import Sample, some_of
from topicset.timeline.search import LESS_FAMILIAR, ProvedGroup, search

MEMBER = 0.4  # the probability from which a text is a member of a group
SURE = 0.7  # from which it surely is one
POSSIBLE = 0.15  # from which it may be one

CLEARLY_UNFAMILIAR = 0.14
"""Texts with less familiarity than this are seldom of the topic that they resemble."""

_UNLIKELY = 0.05
_MOST_OTHERS = 4_000  # ordinary texts that a tagger learns to tell the groups from
_MOST_RIVALS = 30  # known topics that those are divided into
_LOOK_ALIKE_WEIGHT = 3.0
_CONFUSED = 0.4  # of its members' probability of their own finding, that another's must reach to be the same
_FIRST_RISE = 2.5  # times its share before
_GROWTH = 3.5  # times the share of its earlier look-alikes, that a new group has reached
_GROWTH_IF_UNFAMILIAR = 2.5  # since such a group can hardly be a known topic that has grown
_FADED = 0.25  # of its share until then
_STEP_ALPHA = 0.05  # for when a group began and ended; that it is new has been shown already
_EXAMPLES = 3
_OPENING = 150  # characters of an example that are shown, and should have keywords


class NewGroup(NamedTuple):
    """A group that is new since some period."""

    start: int
    keywords: list[str]
    p_value: float
    examples: list[str]
    inside: int | None  # the known topic that its texts look like and count towards; None if they are counted apart


class GroupTagger(NamedTuple):
    """New groups, and a tagger whose first topics they are."""

    groups: Sequence[NewGroup] = ()
    tagger: Tagger | None = None

    def probabilities(self, texts: list[str], periods: Integers) -> Floats:
        """Texts x groups. Before a group's start they are 0."""
        assert self.tagger is not None
        has_begun = periods[:, None] >= [group.start for group in self.groups]
        return self.tagger.predict_proba(texts)[:, : len(self.groups)] * has_begun


class _TrainingSet(NamedTuple):
    """What a tagger is to learn from the sample."""

    members: list[Integers]  # of each group
    is_ordinary: Flags
    is_look_alike: Flags

    @classmethod
    def first(cls, sample: Sample, findings: list[ProvedGroup]) -> "_TrainingSet":
        is_ordinary = sample.periods < max(finding.start for finding in findings)
        return cls([finding.members for finding in findings], is_ordinary, np.zeros_like(is_ordinary))

    @classmethod
    def later(cls, sample: Sample, findings: list[ProvedGroup], probabilities: Floats) -> "_TrainingSet":
        members = []
        is_unclear = np.zeros(len(sample.texts), np.bool_)
        for finding, likelihoods in zip(findings, probabilities.T, strict=True):
            has_begun = sample.periods >= finding.start
            is_member = likelihoods >= SURE
            is_member[finding.members] = likelihoods[finding.members] >= POSSIBLE
            members.append(np.flatnonzero(is_member & has_begun))
            is_unclear |= has_begun & (likelihoods >= _UNLIKELY)
        is_ordinary = probabilities.max(axis=1) < _UNLIKELY
        return cls(members, is_ordinary, ~is_ordinary & ~is_unclear)

    def within(self, flags: Flags) -> "_TrainingSet":
        members = [rows[flags[rows]] for rows in self.members]
        return _TrainingSet(members, self.is_ordinary & flags, self.is_look_alike & flags)


def follow_new_groups(sample: Sample, n_periods: int, alpha: float, run: Run) -> GroupTagger:
    """Find the new groups, and train their tagger. If nothing is new, the chance of any is at most `alpha`."""
    if not (findings := search(sample, n_periods, alpha, run)):
        return GroupTagger()
    run.progress("Following new groups", 0)
    findings, probabilities = _distinct(findings, _cross_fitted(sample, _TrainingSet.first(sample, findings), run))
    findings = _with_starts(sample, findings, probabilities)
    run.progress("Following new groups", 0.4)
    probabilities = _cross_fitted(sample, _TrainingSet.later(sample, findings, probabilities), run)
    findings = _with_starts(sample, findings, probabilities)
    groups = [_new_group(sample, *pair) for pair in zip(findings, probabilities.T, strict=True)]
    if not (kept := [number for number, group in enumerate(groups) if group is not None]):
        return GroupTagger()
    training = _TrainingSet.later(sample, [findings[number] for number in kept], probabilities[:, kept])
    return GroupTagger([group for group in groups if group is not None], _trained(sample, training, run))


def lifetime(counts: Doubles, documents: Doubles) -> tuple[int, int]:
    """The period in which a group first rose steeply, and the one in which it faded, or else the end."""

    def share(start: int, end: int) -> float:
        return float(counts[start:end].sum() / max(documents[start:end].sum(), 1))

    [steps] = find_steps([Series(exact_scores(counts, documents)[None])], _STEP_ALPHA)
    rises = [step.period for step in steps if share(step.period, step.end) > _FIRST_RISE * share(0, step.period)]
    excess = (counts - documents * share(0, len(counts))).cumsum()
    first = rises[0] if rises else int(excess[:-1].argmin()) + 1
    last = steps[-1].period if steps else first
    has_faded = last > first and share(last, len(counts)) < _FADED * share(first, last)
    return first, last if has_faded else len(counts)


def _with_starts(sample: Sample, findings: list[ProvedGroup], probabilities: Floats) -> list[ProvedGroup]:
    starts = (_lifetime_in(sample, likelihoods)[0] for likelihoods in probabilities.T)
    return [finding._replace(start=start) for finding, start in zip(findings, starts, strict=True)]


def _lifetime_in(sample: Sample, likelihoods: Floats) -> tuple[int, int]:
    counts = np.bincount(sample.periods, likelihoods >= SURE).astype(np.float64)
    return lifetime(counts, np.bincount(sample.periods).astype(np.float64))


def _cross_fitted(sample: Sample, training: _TrainingSet, run: Run) -> Floats:
    """Texts x groups: each half of the sample, as judged by a tagger that learnt from the other half."""
    halves = run.random.integers(2, size=len(sample.texts))
    for members in training.members:
        halves[members] = np.arange(len(members)) % 2
    probabilities = np.zeros((len(halves), len(training.members)), np.float32)
    for half in range(2):
        tagger = _trained(sample, training.within(halves != half), run)
        rows = np.flatnonzero(halves == half)
        predicted = tagger.predict_proba([sample.texts[row] for row in rows.tolist()])
        for topic, column in zip(tagger.topics_, predicted.T, strict=True):
            if topic < len(training.members):
                probabilities[rows, topic] = column
    return probabilities


def _distinct(findings: list[ProvedGroup], probabilities: Floats) -> tuple[list[ProvedGroup], Floats]:
    """Merge each finding whose members are taken for a better one's, though they came from other periods."""
    distinct: dict[int, ProvedGroup] = {}
    probabilities = probabilities.copy()
    for number, finding in enumerate(findings):
        means = probabilities[finding.members].mean(axis=0)
        likest = max(distinct, key=means.item, default=None)
        if likest is not None and means[likest] >= _CONFUSED * means[number]:
            distinct[likest] = distinct[likest].joined(finding)
            probabilities[:, likest] += probabilities[:, number]
        else:
            distinct[number] = finding
    return list(distinct.values()), probabilities[:, list(distinct)]


def _new_group(sample: Sample, finding: ProvedGroup, likelihoods: Floats) -> NewGroup | None:
    """A finding as a new group. None if it has only grown, or is a known topic that has begun to occur."""
    start, end = _lifetime_in(sample, likelihoods)
    is_earlier = sample.periods < start
    is_alive = ~is_earlier & (sample.periods < end)
    is_sure = likelihoods >= SURE
    n_expected = (is_sure[is_earlier].sum() + 0.5) * max(is_alive.sum(), 1) / max(is_earlier.sum(), 1)
    growth = is_sure[is_alive].sum() / n_expected
    if growth <= _GROWTH_IF_UNFAMILIAR:
        return None
    members = np.flatnonzero(is_alive & (likelihoods >= MEMBER))
    familiarity = np.median(sample.familiarity[members])
    if growth <= _GROWTH and not familiarity < CLEARLY_UNFAMILIAR:
        return None
    inside = None
    if not familiarity < LESS_FAMILIAR:
        inside = int(np.bincount(sample.likeliest[members]).argmax())
        if len(members) / is_alive.sum() > _GROWTH * (sample.likeliest[is_earlier] == inside).mean():
            return None
    keywords = [keyword.casefold() for keyword in finding.keywords]
    n_keywords = [sum(map(sample.texts[row][:_OPENING].casefold().__contains__, keywords)) for row in members.tolist()]
    examples = sample.examples(members, likelihoods[members] + np.minimum(n_keywords, 3) / 2, _EXAMPLES)
    return NewGroup(start, finding.keywords, finding.p_value, examples, inside)


def _trained(sample: Sample, training: _TrainingSet, run: Run) -> Tagger:
    """Fit a tagger to the groups. Other texts keep their known topics, as many rivals teach more than one mass."""
    others = np.concatenate(
        [some_of(flags, _MOST_OTHERS, run) for flags in (training.is_ordinary, training.is_look_alike)]
    )
    rivals = sample.likeliest[others].tolist()
    numbers = {topic: number for number, (topic, _) in enumerate(Counter(rivals).most_common(_MOST_RIVALS), 1)}
    n_groups = len(training.members)
    topics = {row: [n_groups + numbers.get(topic, 0)] for row, topic in zip(others.tolist(), rivals, strict=True)}
    for group in reversed(range(n_groups)):
        topics |= {row: [group] for row in training.members[group].tolist()}
    weights = np.where(training.is_look_alike[list(topics)], _LOOK_ALIKE_WEIGHT, 1.0)
    tagger = Tagger(n_jobs=run.n_jobs, random_state=int(run.random.integers(2**31)))
    return tagger.fit([sample.texts[row] for row in topics], list(topics.values()), sample_weight=weights)
