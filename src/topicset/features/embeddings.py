"""Embeddings as further features, after the words."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Floats, Rows, join_columns, starts_of
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.features.documents import as_texts
from topicset.features.encoder import Encoder
from topicset.files.model_file import Contents, require


class EmbeddingFeatures(NamedTuple):
    encoder: Encoder
    center: Floats  # the training texts' mean, which says nothing about any one of them

    @classmethod
    def fit(cls, encoder: Encoder, texts: Shards[Any], run: Run) -> tuple["EmbeddingFeatures", Shards[Floats]]:
        vectors = embedded(texts, encoder, run)
        total = vectors.total(partial(np.sum, axis=0, dtype=np.float64))
        return cls(encoder, (total / vectors.total(len)).astype(np.float32)), vectors

    def append(self, words: Rows, vectors: Floats, n_words: int) -> Rows:
        filled = np.abs(vectors).sum(axis=1) > 0
        columns = np.tile(np.arange(n_words, n_words + len(self.center), dtype=np.uint32), int(filled.sum()))
        return join_columns(
            words, Rows(starts_of(filled * len(self.center)), columns, (vectors[filled] - self.center).ravel())
        )

    def store(self, contents: Contents) -> None:
        encoder = self.encoder
        contents.values |= {
            "encoder": encoder.name,
            "encoder_revision": encoder.revision,
            "encoder_sha256": encoder.checksum,
        }
        contents.arrays["encoder_center"] = self.center

    @classmethod
    def restore(cls, contents: Contents, moved_to: str | None) -> "EmbeddingFeatures":
        name = contents.value("encoder", str)
        encoder = Encoder(moved_to or name, contents.value("encoder_revision", str) if moved_to in (None, name) else "")
        same = encoder.checksum == contents.value("encoder_sha256", str)
        require(same, f"it was trained with the encoder {name}, and the files of {encoder.name} are different")
        return cls(encoder, contents.array("encoder_center", np.float32, encoder.width))


def embedded(texts: Shards[Any], encoder: Encoder, run: Run) -> Shards[Floats]:
    return texts.map(_embedded, texts.each([encoder]), texts.within(run)).waited(partial(run.progress, "Embedding"))


def _embedded(texts: Any, encoder: Encoder, run: Run) -> Floats:
    return encoder.embed(as_texts(texts), run.n_jobs, run.progress)
