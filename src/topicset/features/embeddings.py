"""Embeddings as further features, after the words."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Floats, Rows, with_coordinates
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.errors import ModelFileError
from topicset.features.documents import as_texts
from topicset.features.encoder import DifferentEncoderError, Encoder, EncoderRecord
from topicset.features.pooling import EncoderSettings
from topicset.features.text.cleaning.cleaner import Cleaner
from topicset.files.model_file import Contents


class EmbeddingFeatures(NamedTuple):
    """An encoder whose centred vectors are appended to the words' features."""

    encoder: Encoder
    center: Floats  # the training texts' mean, which says nothing about any one of them

    @classmethod
    def fit(
        cls, encoder: Encoder, texts: Shards[Any], cleaner: Cleaner, run: Run
    ) -> tuple["EmbeddingFeatures", Shards[Floats]]:
        """Find the centre. Also returns the texts' vectors, so that they are embedded only once."""
        vectors = embedded(texts, encoder, cleaner, run)
        total = vectors.total(partial(np.sum, axis=0, dtype=np.float64))
        return cls(encoder, (total / vectors.total(len)).astype(np.float32)), vectors

    def append(self, words: Rows, vectors: Floats, n_words: int) -> Rows:
        """Each row of `words`, followed from column `n_words` by its centred vector. A blank text gets none."""
        return with_coordinates(words, vectors - self.center, n_words, np.count_nonzero(vectors, axis=1) > 0)

    def store(self, contents: Contents) -> None:
        encoder = self.encoder
        contents.values |= {
            "encoder": encoder.name,
            "encoder_revision": encoder.revision,
            "encoder_sha256": encoder.checksum,
            "encoder_settings": encoder.settings.to_json(),
        }
        contents.arrays["encoder_center"] = self.center

    @classmethod
    def restore(cls, contents: Contents, moved_to: str | None) -> "EmbeddingFeatures":
        """Load the encoder that the model was trained with, from `moved_to` if it is no longer where it was."""
        name = contents.value("encoder", str)
        revision = contents.value("encoder_revision", str) if moved_to in (None, name) else ""
        record = EncoderRecord(contents.value("encoder_sha256", str), _stored_settings(contents))
        try:
            encoder = Encoder(moved_to or name, revision, record)
        except DifferentEncoderError:
            reason = f"it was trained with the encoder {name}, and the files of {moved_to or name} are different"
            raise ModelFileError(reason) from None
        return cls(encoder, contents.array("encoder_center", np.float32, encoder.width))


def embedded(texts: Shards[Any], encoder: Encoder, cleaner: Cleaner, run: Run) -> Shards[Floats]:
    """The vectors of each shard's clean texts."""
    vectors = texts.map(_embedded, texts.each([encoder]), cleaner, texts.runs(run))
    return vectors.waited(partial(run.progress, "Embedding"))


def _embedded(texts: Any, encoder: Encoder, cleaner: Cleaner, run: Run) -> Floats:
    return encoder.embed(cleaner.plain(as_texts(texts)), run.n_jobs, run.progress)


def _stored_settings(contents: Contents) -> EncoderSettings | None:
    if "encoder_settings" not in contents.values:
        return None
    try:
        return EncoderSettings.from_json(contents.values["encoder_settings"])
    except (TypeError, ValueError):
        raise ModelFileError("encoder_settings is malformed") from None
