"""Keep only the steps in a topic's scores that its corrected counts bear out."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles
from topicset.timeline.changes import Step

_LEAST_ODDS_RATIO = 1.25
_LEAST_EXPLAINED = 0.5  # of a step in the scores, that the correction puts down to the topic itself
_LEAST_SHOWN = 0.4  # of a step in the share, on the log scale, that shows in documents a day
_LEAST_Z = 3.0  # of a step in documents a day


class TopicCounts(NamedTuple):
    """One topic's corrected counts, and what they are out of."""

    counts: Doubles
    documents: Doubles
    coverage: Doubles
    drift: float  # a change of share that other topics' documents could feign, as their wording moves on

    def beside(self, step: Step) -> tuple[Doubles, Doubles, Doubles]:
        """The sums of the counts, of the documents and of the coverage, each before and after a step."""
        sums = np.add.reduceat(np.array(self[:3])[:, : step.end], [step.start, step.period], axis=1)
        return sums[0], sums[1], sums[2]


def confirmed_steps(steps: list[Step], topic: TopicCounts) -> list[Step]:
    """The steps that a topic's counts bear out. Where one is dropped, the runs beside it become one."""
    steps = [step for step in steps if _is_sizeable(step, topic) and _is_real(step, topic)]
    while steps:
        edges = [0, *(step.period for step in steps), len(topic.counts)]
        widened = [step._replace(start=edges[at], end=edges[at + 2]) for at, step in enumerate(steps)]
        if (small := next((step for step in widened if not _is_sizeable(step, topic)), None)) is None:
            return widened
        steps = [step for step in widened if step is not small]
    return []


def _is_sizeable(step: Step, topic: TopicCounts) -> bool:
    counts, documents, _ = topic.beside(step)
    odds = (counts + 0.5) / (documents - counts + 0.5).clip(0.5)
    return bool((odds[1] / odds[0]) ** np.sign(step.difference) >= _LEAST_ODDS_RATIO)


def _is_real(step: Step, topic: TopicCounts) -> bool:
    """Whether a step is no echo of another topic's, and shows in documents a day as well as in the share.

    When one topic surges, those that are confused with it seem to rise, and all other shares fall.
    """
    counts, documents, lengths = topic.beside(step)
    direction = np.sign(step.difference)
    shares = (counts + 0.5) / documents
    rates = (counts + 0.5) / lengths
    rate_error = step.error * documents.sum() / lengths.sum()
    return bool(
        direction * (shares[1] - shares[0]) >= max(_LEAST_EXPLAINED * abs(step.difference), topic.drift)
        and direction * (rates[1] - rates[0]) >= _LEAST_Z * rate_error
        and direction * np.log(rates[1] / rates[0]) >= _LEAST_SHOWN * direction * np.log(shares[1] / shares[0])
    )
