"""Embed each text once across runs, for benchmarks that measure accuracy and not time."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.rivals import HOME
from topicset.features.encoder import Encoder

ENCODER = "Xenova/all-MiniLM-L6-v2"


@contextmanager
def remembered_embeddings(corpus: str) -> Iterator[None]:
    path = HOME / f"{corpus}-embeddings.npz"
    embed = Encoder.embed
    known = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}
    before = len(known)

    def remembering(encoder: Encoder, texts: Sequence[str], *arguments: Any) -> np.ndarray:
        keys = [hashlib.sha256(text.encode()).hexdigest()[:24] for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        known.update(zip(new, embed(encoder, list(new.values()), *arguments), strict=True))
        return np.array([known[key] for key in keys])

    with mock.patch.object(Encoder, "embed", remembering):
        yield
    if len(known) > before:
        HOME.mkdir(exist_ok=True)
        np.savez(path, keys=list(known), vectors=list(known.values()))
