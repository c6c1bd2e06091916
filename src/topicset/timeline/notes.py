"""What a reader should know about the figures of `trends`."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from topicset.core.wording import abridged, counted
from topicset.tagging.tagger import confusion_of, has_familiarity
from topicset.timeline.sums import Summing, Sums
from topicset.timeline.wording import period_name

_FEW_HELD_OUT = 100  # documents
_MANY_TRAINED_ON = 0.05  # of the documents
_NAMED = 5  # periods or topics in a note


def notes_on(summing: Summing, sums: Sums, undated: int) -> Iterator[str]:
    """A sentence or two on each thing that was left out, is incomplete, or was counted in a special way."""
    periods = summing.periods
    every = periods.every
    if undated:
        yield f"Left out {counted(undated, 'row')} with no date, or with one that is years from the others."
    if len(periods.numbers) == 1:
        advice = " Choose a shorter period." if len(periods.days) > 1 else ""
        yield f"All the documents are from one {every}, so nothing can have changed.{advice}"
    if not periods.is_complete.all():
        incomplete = list(map(period_name, compress(periods.labels(), ~periods.is_complete)))
        named = abridged(incomplete, _NAMED)
        if every == "week":
            named = f"the week of {named}" if len(incomplete) == 1 else f"the weeks of {named}"
        yield f"Days are missing from {named}. Counts are low there, but shares are not."
    if (n_missing := int(np.ptp(periods.numbers)) + 1 - len(periods.numbers)) and every != "day":
        yield f"Passed over {counted(n_missing, every)} with no documents."
    if n_tagged := int(sums.tagged.sum()):
        yield f"Counted {counted(n_tagged, 'row')} by {'its' if n_tagged == 1 else 'their'} own tags."
    if not (sums.counted + sums.trained_on).any():
        return
    if sums.trained_on.sum() >= _MANY_TRAINED_ON * sums.documents.sum():
        yield (
            f"The model was trained on {counted(int(sums.trained_on.sum()), 'row')} with no tags here. Those count by "
            "their probabilities, with no correction."
        )
    if unknown := summing.topics[len(summing.tagger.topics_) :]:
        named = abridged(map(str, unknown), _NAMED)
        yield f"Only tagged rows count towards topics that the model does not know: {named}."
    if (n_held_out := confusion_of(summing.tagger).n_documents) < _FEW_HELD_OUT:
        measured = f"only {counted(n_held_out, 'tagged document')}" if n_held_out else "no tagged documents"
        yield (
            f"The model's errors were measured on {measured}, so the counts rest on its own probabilities, and their "
            "intervals are wide. A model that is trained again with more tags gives surer counts."
        )
    if not has_familiarity(summing.tagger):
        yield "This model cannot tell when a document fits no topic."
