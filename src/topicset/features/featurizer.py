"""From documents to weighted feature rows. `fitting.py` learns a `Featurizer`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast, get_args

import numpy as np

from topicset.core.rows import Flags, Indices, Rows, fingerprints, with_coordinates
from topicset.errors import InputError
from topicset.features.columns.table_features import TableFeatures
from topicset.features.documents import Documents, Frame, Matrix, count_of
from topicset.features.embeddings import EmbeddingFeatures
from topicset.features.text.tokenizer import WORDLESS, Hashes
from topicset.features.text.vocabulary import Vocabulary, batches
from topicset.features.weighting import Scheme, Weighting
from topicset.files.model_file import Contents, require

_ROWS_PER_BATCH = 2048


class Features(NamedTuple):
    """Some documents as a model reads them."""

    rows: Rows
    n_unknown: Indices  # each one's different words or categories that are not among the features


class Featurizer(NamedTuple):
    """A row is its weighted words, or a table's sparse features; and then any coordinates, which are dense."""

    source: Vocabulary | TableFeatures
    weighting: Weighting
    embedding: EmbeddingFeatures | None = None

    @property
    def vocabulary(self) -> Vocabulary | None:
        return self.source if isinstance(self.source, Vocabulary) else None

    @property
    def table(self) -> TableFeatures | None:
        return self.source if isinstance(self.source, TableFeatures) else None

    @property
    def n_words(self) -> int:
        """How many features there are before the coordinates."""
        return len(self.weighting.scales)

    @property
    def n_features(self) -> int:
        if self.embedding is not None:
            return self.n_words + len(self.embedding.center)
        encoding = self.table and self.table.encoding
        return self.n_words + (encoding.n_coordinates if encoding else 0)

    @property
    def coordinates(self) -> range:
        """The features that hold an embedding, or a table's standardised numbers."""
        return range(self.n_words, self.n_features)

    @property
    def hashing(self) -> Callable[[Rows], Hashes]:
        """Fingerprints rows. It ignores weights that depend on the words' order, and an embedding's inexact values."""
        n_exact = self.n_features if self.embedding is None else self.n_words
        return partial(fingerprints, n_columns=n_exact, with_values=self.weighting.scheme != "early-log-tf")

    @property
    def is_word(self) -> Flags:
        """Which features are whole words, or a table's sparse features."""
        flags = np.arange(self.n_features) < self.n_words
        if self.vocabulary is not None:
            flags[: self.n_words] = self.vocabulary.hashes < WORDLESS
        return flags

    def batches(self, documents: Documents) -> list[Documents]:
        """Check that the documents are of the kind that was learnt, and cut them into pieces for `features`."""
        source = self.source
        if isinstance(source, Vocabulary):
            if not isinstance(documents, list):
                raise InputError("This model takes texts, not a matrix of features.")
            return [documents] if len(documents) <= 1 else [documents[run] for run in batches(documents)]
        if isinstance(documents, list):
            if documents:
                raise InputError(f"This model takes a table of {source.n_columns:,} features, not texts. Give it rows.")
            return []
        checked = source.checked(documents)
        firsts = range(0, max(count_of(checked), 1), _ROWS_PER_BATCH)
        if isinstance(checked, Frame):
            return [Frame(checked.table.slice(first, _ROWS_PER_BATCH)) for first in firsts]
        return [checked.take(slice(first, first + _ROWS_PER_BATCH)) for first in firsts]

    def features(self, batch: Documents, n_jobs: int | None = 1) -> Features:
        """Of one of the `batches`. `n_jobs` is for an encoder."""
        source = self.source
        if isinstance(source, TableFeatures):
            counts, coordinates, n_unknown = source.encode(cast(Matrix | Frame, batch))
            return Features(with_coordinates(self.weighting.apply(counts), coordinates, self.n_words), n_unknown)
        texts = cast(list[str], batch)
        counts, n_unknown = source.count_with_unknown(texts)
        rows = self.weighting.apply(counts)
        if self.embedding is not None:
            vectors = self.embedding.encoder.embed(source.cleaner.plain(texts), n_jobs)
            rows = self.embedding.append(rows, vectors, self.n_words)
        return Features(rows, n_unknown)

    def transform(self, batch: Documents) -> Rows:
        """The rows of one of the `batches`."""
        return self.features(batch).rows

    def store(self, contents: Contents) -> None:
        contents.values["input"] = "features" if self.vocabulary is None else "text"
        contents.values["weights"] = self.weighting.scheme
        contents.arrays["scales"] = self.weighting.scales
        self.source.store(contents)
        if self.embedding is not None:
            self.embedding.store(contents)

    @classmethod
    def restore(cls, contents: Contents, encoder: str | None) -> "Featurizer":
        """`encoder` says where the model's own is, if it has moved."""
        scheme = contents.value("weights", str)
        kind = contents.value("input", str)
        require(scheme in get_args(Scheme) and kind in ("text", "features"), "its kind of input is unknown")
        source = Vocabulary.restore(contents) if kind == "text" else TableFeatures.restore(contents)
        n_words = len(source) if isinstance(source, Vocabulary) else source.n_sparse
        weighting = Weighting(cast(Scheme, scheme), contents.array("scales", np.float32, n_words))
        has_encoder = kind == "text" and "encoder" in contents.values
        require(has_encoder or encoder is None, "it was trained without embeddings")
        return cls(source, weighting, EmbeddingFeatures.restore(contents, encoder) if has_encoder else None)
