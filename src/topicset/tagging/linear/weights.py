"""A linear map from features to scores that stays small with thousands of topics.

Common features have a weight for every output. A rare one has weights only for the topics that it has occurred with,
which loses little: elsewhere it could only learn a slight "no" from a document or two.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicset.core.rows import Flags, Floats, Indices, Integers, Rows, starts_of
from topicset.core.vectors import Halves, aligned_zeros
from topicset.files.model_file import Contents, require


class Weights(NamedTuple):
    """Feature f's weights are `dense[dense_rows[f]]`; or, if that is -1, row f of the sparse matrix that follows."""

    dense_rows: NDArray[np.int32]
    dense: Floats | Halves
    starts: Integers
    outputs: Indices
    values: Floats

    @classmethod
    def zeros(cls, is_dense: Flags, width: int, pattern: Rows | None = None, dtype: Any = np.float32) -> "Weights":
        """`pattern` has an entry for each weight of the other features."""
        dense_rows = np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32)
        starts, outputs = (
            (np.zeros(len(dense_rows) + 1, np.int64), np.zeros(0, np.uint32)) if pattern is None else pattern[:2]
        )
        return cls(
            dense_rows,
            aligned_zeros(int(is_dense.sum()), width, dtype),
            starts,
            outputs,
            np.zeros(len(outputs), np.float32),
        )

    def widened(self, width: int) -> "Weights":
        """With further outputs, whose weights are 0."""
        if width == self.dense.shape[1]:
            return self
        dense = aligned_zeros(len(self.dense), width, self.dense.dtype)
        dense[:, : self.dense.shape[1]] = self.dense
        return self._replace(dense=dense)

    def __reduce__(self) -> tuple[Any, ...]:
        return _aligned, tuple(self)

    def store(self, contents: Contents, name: str) -> None:
        """The sparse weights get the precision of the dense ones."""
        precision = np.float16 if self.dense.dtype == np.uint16 else np.float32
        contents.arrays |= {
            f"{name}.is_dense": self.dense_rows >= 0,
            f"{name}.dense": self.dense.view(precision),
            f"{name}.lengths": np.diff(self.starts).astype(index_type(self.dense.shape[1])),
            f"{name}.outputs": self.outputs.astype(index_type(self.dense.shape[1])),
            f"{name}.values": self.values.astype(precision),
        }

    @classmethod
    def restore(
        cls, contents: Contents, name: str, n_features: int, width: int, precision: type[np.floating[Any]] = np.float32
    ) -> "Weights":
        is_dense = contents.array(f"{name}.is_dense", np.bool_, n_features).view(np.uint8) != 0
        dense = contents.array(f"{name}.dense", precision, int(is_dense.sum()), width)
        starts = starts_of(contents.array(f"{name}.lengths", index_type(width), n_features))
        outputs = contents.array(f"{name}.outputs", index_type(width), int(starts[-1])).astype(np.uint32)
        require((outputs < width).all(), f"{name}.outputs is out of range")
        values = contents.array(f"{name}.values", precision, len(outputs)).astype(np.float32)
        weights = cls.zeros(
            is_dense, width, Rows(starts, outputs, values), np.uint16 if dense.itemsize == 2 else precision
        )
        weights.dense.view(precision)[:] = dense
        weights.values[:] = values
        return weights


def _aligned(dense_rows: NDArray[np.int32], dense: Floats, *sparse: Any) -> Weights:
    weights = Weights(dense_rows, aligned_zeros(len(dense), dense.shape[1], dense.dtype), *sparse)
    weights.dense[:] = dense
    return weights


def index_type(width: int) -> type[np.unsignedinteger[Any]]:
    """The narrowest type in which a model file holds numbers up to `width`."""
    return np.uint16 if width < 2**16 else np.uint32
