"""The one cleaning step, which tagging and discovery share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.features.documents import texts_at
from topicset.features.text.cleaning.footers import find_footers, without_footers
from topicset.features.text.cleaning.markup import FILLER, without_markup
from topicset.features.text.cleaning.replies import message_of
from topicset.features.text.cleaning.screening import MARKUP, MESSAGE, may_need_cleaning
from topicset.features.text.tokenizer import Hashes, encode, encode_each, joined
from topicset.files.model_file import Contents

_SAMPLE = 3_000  # texts in which to look for footers


class Cleaner(NamedTuple):
    """Removes markup, quoted replies, signatures, disclaimers, and the footers that it was fitted on."""

    footers: Hashes = np.empty(0, np.uint64)
    enabled: bool = True

    @classmethod
    def fit(cls, texts: Shards[Any], sets: Shards[TopicSets] | None = None) -> "Cleaner":
        """Find the footers. With `sets`, a paragraph that tells a topic is not taken for one."""
        step = 1 + texts.total(len) // _SAMPLE
        return cls(find_footers(texts.total(_sample, sets, step)))

    def clean(self, texts: Sequence[str]) -> Sequence[str]:
        """The texts, in which every word that remains is where it was."""
        changes = self._changes(texts, encode(texts))
        return [changes.get(position, text) for position, text in enumerate(texts)] if changes else texts

    def encode(self, texts: Sequence[str]) -> bytes:
        """The clean texts, as the tokenizer reads them."""
        encoded = encode_each(texts)
        buffer = joined(encoded)
        if not (changes := self._changes(texts, buffer)):
            return buffer
        for position, text in zip(changes, encode_each(changes.values()), strict=True):
            encoded[position] = text
        return joined(encoded)

    def plain(self, texts: Sequence[str]) -> list[str]:
        """The clean texts without the gaps that cleaning left, for a reader that has no need of positions."""
        pairs = zip(texts, self.clean(texts), strict=True)
        return [text if clean == text else " ".join(clean.replace(FILLER, "").split()) for text, clean in pairs]

    def store(self, contents: Contents) -> None:
        contents.values["cleaning"] = self.enabled
        contents.arrays["footers"] = self.footers

    @classmethod
    def restore(cls, contents: Contents) -> "Cleaner":
        return cls(contents.array("footers", np.uint64, None), contents.value("cleaning", bool))

    def _changes(self, texts: Sequence[str], buffer: bytes) -> dict[int, str]:
        """The clean form of each text that has one, by its position."""
        steps = may_need_cleaning(buffer, len(texts), self.footers) if self.enabled else {}
        changes = {}
        for position, step in steps.items():
            text = texts[position]
            text = without_markup(text) if step >= MARKUP else text
            text = message_of(text) if step >= MESSAGE else text
            text = without_footers(text, self.footers)
            if text != texts[position]:
                changes[position] = text
        return changes


def _sample(column: Any, sets: TopicSets | None, step: int) -> list[tuple[str, list[int] | None]]:
    """Every so many texts, cleaned by the fixed rules, with their topics. Untagged ones follow those that have sets."""
    n_tagged = 0 if sets is None else len(sets.sizes)
    sample: list[tuple[str, list[int] | None]] = []
    if sets is not None:
        tagged_step = step if n_tagged == len(column) else 1 + n_tagged // _SAMPLE
        sampled = sets.take(np.arange(0, n_tagged, tagged_step))
        texts = Cleaner().clean(texts_at(column, slice(0, n_tagged, tagged_step)))
        sample += zip(texts, sampled.split(sampled.topics.tolist()), strict=True)
    untagged = Cleaner().clean(texts_at(column, slice(n_tagged, None, step)))
    return sample + [(text, None) for text in untagged]
