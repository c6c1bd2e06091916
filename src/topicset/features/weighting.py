"""Turn counts into rows with the labeling paper's weights (section 5.1.2)."""

from typing import Literal, NamedTuple

import numpy as np

from topicset.core.compiling import in_place, inlined
from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows

Scheme = Literal["binary", "tf", "tfidf", "log-tf", "log-tfidf", "early-log-tf", "counts", "presence"]
UNSCALED = "counts", "presence"  # these rows do not get unit length

RAW, PRESENCE, LOGARITHM = range(3)
_DAMPING = {
    "counts": RAW,
    "presence": PRESENCE,
    "binary": PRESENCE,
    "tf": RAW,
    "tfidf": RAW,
    "log-tf": LOGARITHM,
    "log-tfidf": LOGARITHM,
    "early-log-tf": LOGARITHM,
}
_LOGARITHMS = (1 + np.log(np.arange(1, 257))).astype(np.float32)

# A text says early what it is about, in its title or first sentence. "early-log-tf" multiplies a text's n-th different
# token by this.
_EARLY_FACTORS = (1 + 1.5 / (1 + (np.arange(1024) / 70) ** 2)).astype(np.float32)


def inverse_document_frequencies(frequencies: Doubles, n_rows: int) -> Doubles:
    """log(N / df). A feature that no document has counts as if one did."""
    return np.log(n_rows / np.maximum(frequencies, 1))


class Weighting(NamedTuple):
    """A count is damped, then multiplied by its feature's scale."""

    scheme: Scheme
    scales: Floats

    @classmethod
    def fit(cls, scheme: Scheme, frequencies: Doubles, n_rows: int) -> "Weighting":
        """The scale is log(N / df) for TF-IDF, and otherwise 1. It is 0 for a feature that no document has."""
        scales = inverse_document_frequencies(frequencies, n_rows) if scheme.endswith("idf") else 1.0
        return cls(scheme, np.where(frequencies > 0, scales, 0).astype(np.float32))

    @property
    def stored(self) -> tuple[int, Floats, bool, bool]:
        """What `weigh` takes."""
        return _DAMPING[self.scheme], self.scales, self.scheme not in UNSCALED, self.scheme == "early-log-tf"

    def apply(self, counts: Rows) -> Rows:
        """Overwrites the counts."""
        weigh(*counts, self.stored)
        return counts


@in_place
def weigh(starts: Integers, columns: Indices, values: Floats, weighting: tuple[int, Floats, bool, bool]) -> None:
    """`Weighting.apply`, given its `stored`."""
    damping, scales, unit, early = weighting
    for entry in range(len(values) if damping != RAW else 0):
        values[entry] = _damped(values[entry], damping)
    for entry in range(len(values)):
        values[entry] *= scales[columns[entry]]
    for row in range(len(starts) - 1):
        weights = values[starts[row] : starts[row + 1]]
        for place in range(min(len(weights), len(_EARLY_FACTORS)) if early else 0):
            weights[place] *= _EARLY_FACTORS[place]
        squared_length = 0.0
        for place in range(len(weights)):
            squared_length += np.float64(weights[place]) * weights[place]
        inverse_length = 1 / np.sqrt(squared_length) if squared_length and unit else 1.0
        for place in range(len(weights)):
            weights[place] *= inverse_length


@inlined
def _damped(count: np.float32, damping: int) -> np.float32:
    if damping == PRESENCE:
        return np.float32(count > 0)
    whole = np.int64(count)
    if 1 <= whole <= len(_LOGARITHMS) and whole == count:
        return _LOGARITHMS[np.uint64(whole - 1)]
    return np.float32(1 + np.log(count)) if count >= 1 else count
