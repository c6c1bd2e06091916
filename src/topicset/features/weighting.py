"""Turn counts into rows with the labeling paper's weights (section 5.1.2)."""

from typing import Literal, NamedTuple

import numpy as np

from topicset.core.compiling import in_place
from topicset.core.rows import Doubles, Floats, Indices, Integers, Rows

Scheme = Literal["binary", "tf", "tfidf", "log-tf", "log-tfidf", "counts", "presence"]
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
}
_LOGARITHMS = (1 + np.log(np.arange(1, 257))).astype(np.float32)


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

    def apply(self, counts: Rows) -> Rows:
        """Overwrites the counts."""
        _weigh(*counts, _DAMPING[self.scheme], self.scales, self.scheme not in UNSCALED)
        return counts


@in_place
def _weigh(starts: Integers, columns: Indices, values: Floats, damping: int, scales: Floats, unit: bool) -> None:
    for row in range(len(starts) - 1):
        entries = range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        squared_length = 0.0
        for entry in entries:
            count = values[entry]
            if damping == PRESENCE:
                count = np.float32(count > 0)
            elif damping == LOGARITHM and count >= 1:
                whole = np.uint64(min(count, len(_LOGARITHMS)))
                count = _LOGARITHMS[whole - np.uint64(1)] if whole == count else np.float32(1 + np.log(count))
            values[entry] = count * scales[columns[entry]]
            squared_length += np.float64(values[entry]) ** 2
        inverse_length = 1 / np.sqrt(squared_length) if squared_length and unit else 1.0
        for entry in entries:
            values[entry] *= inverse_length
