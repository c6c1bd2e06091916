"""Tag one text in a single call of compiled code.

The steps are those of a batch. Between them, Python would take twice as long as they do.
"""

from typing import Any, NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Floats, Indices
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.features.text.vocabulary import count_known
from topicset.features.weighting import weigh
from topicset.tagging.blend.model import Blend, label_rows
from topicset.tagging.familiarity.scale import familiarity_of_rows, lower_and_flag
from topicset.tagging.model import Model


class OneTextTagger(NamedTuple):
    """A default model of words, as plain tuples of arrays."""

    model: Model
    cleaner: Cleaner
    stored: tuple[tuple[Any, ...], ...]

    @classmethod
    def of(cls, model: Model) -> "OneTextTagger | None":
        """None for any other kind of model."""
        featurizer, blend, familiarity = model[:3]
        vocabulary = featurizer.vocabulary
        if vocabulary is None or featurizer.embedding is not None or familiarity is None:
            return None
        if not isinstance(blend, Blend):
            return None
        stored = vocabulary.stored, featurizer.weighting.stored, blend.stored, familiarity.stored
        return cls(model, vocabulary.cleaner, stored)

    def __reduce__(self) -> tuple[Any, ...]:
        return OneTextTagger.of, (self.model,)

    def tag(self, text: str, goal: int) -> tuple[Indices, Floats, bool, float]:
        """The text's topics and their probabilities, whether it needs review, and its familiarity."""
        return _tag(self.cleaner.encode([text]), goal, *self.stored)


@kernel
def _tag(
    buffer: bytes, goal: int, vocabulary: Any, weighting: Any, blend: Any, familiarity: Any
) -> tuple[Indices, Floats, bool, float]:
    starts, columns, values, n_unknown = count_known(buffer, vocabulary)
    weigh(starts, columns, values, weighting)
    set_starts, topics, probabilities, nearest, margins = label_rows(starts, columns, values, goal, blend)
    familiarities = familiarity_of_rows(starts, columns, values, n_unknown, nearest, margins, familiarity)
    needs_review = lower_and_flag(set_starts, probabilities, familiarities, np.float64(0))
    return topics, probabilities, needs_review[0], familiarities[0]
