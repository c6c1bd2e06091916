"""From documents to weighted feature rows."""

from typing import NamedTuple, cast, get_args

import numpy as np

from topicset.errors import InputError
from topicset.files.model_file import Contents, require
from topicset.progress import Progress, silent
from topicset.rows import Rows
from topicset.run import Run
from topicset.shards import Shards
from topicset.text.counting import count_words
from topicset.text.documents import Documents, Matrix
from topicset.text.embedding_features import EmbeddingFeatures
from topicset.text.tokenizer import PAIRS, STEMS
from topicset.text.vocabulary import Vocabulary, batches
from topicset.text.weighting import UNSCALED, Scheme, Weighting

_ROWS_PER_BATCH = 2048
_SHORT = 50  # runs of characters between spaces, in the median text


def suitable_options(documents: Documents) -> int:
    """Pairs and punctuation pay in short texts, which have few other clues, and in texts without spaces."""
    if isinstance(documents, Matrix):
        return 0
    sample = documents[:: 1 + len(documents) // 500]
    return STEMS | PAIRS if np.median([len(text.split(maxsplit=_SHORT)) for text in sample]) <= _SHORT else STEMS


class Featurizer(NamedTuple):
    vocabulary: Vocabulary | None  # None for ready-made features
    weighting: Weighting
    embedding: EmbeddingFeatures | None = None

    @classmethod
    def fit(
        cls,
        documents: Documents,
        scheme: Scheme,
        options: int = 0,
        *,
        n_jobs: int | None = None,
        progress: Progress = silent,
    ) -> tuple["Featurizer", Rows]:
        """Learn the words and their weights; also returns the documents' rows.

        A matrix of counts is weighted like words. Any other matrix keeps its values, up to the scaling of rows and,
        if it is dense and so likely to hold measurements in mixed units, of columns.
        """
        if isinstance(documents, Matrix):
            vocabulary, (counts, n_features) = None, documents
        else:
            vocabulary, shards = count_words(Shards([documents]), Run.of(0, n_jobs, progress), options)
            [counts] = shards.values()
            n_features = len(vocabulary)
        if vocabulary is not None or scheme in UNSCALED:
            weighting = Weighting.fit(scheme, counts, n_features)
        elif 2 * len(counts.values) > counts.n_rows * n_features:
            weighting = Weighting.by_magnitude(counts, n_features)
        else:
            are_counts = (counts.values == np.abs(np.rint(counts.values))).all()
            weighting = Weighting.fit(scheme if are_counts else "tf", counts, n_features)
        return cls(vocabulary, weighting), weighting.apply(counts)

    @property
    def n_words(self) -> int:
        return len(self.weighting.scales)

    @property
    def n_features(self) -> int:
        return self.n_words + (len(self.embedding.center) if self.embedding else 0)

    def batches(self, documents: Documents) -> list[Documents]:
        """Check that the documents are of the kind that was learnt, and cut them into pieces for `transform`."""
        if isinstance(documents, list):
            if self.vocabulary is None and documents:
                raise InputError(f"This model takes a matrix of {self.n_features:,} features, not texts.")
            if self.vocabulary is None:
                return []
            return [documents] if len(documents) <= 1 else [documents[run] for run in batches(documents)]
        if self.vocabulary is not None:
            raise InputError("This model takes texts, not a matrix of features.")
        if documents.n_features != self.n_features:
            raise InputError(f"This model takes {self.n_features:,} features, not {documents.n_features:,}.")
        firsts = range(0, max(documents.rows.n_rows, 1), _ROWS_PER_BATCH)
        return [Matrix(documents.rows.part(slice(at, at + _ROWS_PER_BATCH)), self.n_features) for at in firsts]

    def transform(self, batch: Documents, n_jobs: int | None = 1) -> Rows:
        if isinstance(batch, Matrix):
            return self.weighting.apply(batch.rows)
        assert self.vocabulary is not None
        words = self.weighting.apply(self.vocabulary.count(batch))
        if self.embedding is None:
            return words
        return self.embedding.append(words, self.embedding.encoder.embed(batch, n_jobs), self.n_words)

    def store(self, contents: Contents) -> None:
        contents.values |= {
            "input": "features" if self.vocabulary is None else "text",
            "weights": self.weighting.scheme,
        }
        contents.arrays["scales"] = self.weighting.scales
        if self.vocabulary is not None:
            contents.arrays["tokens"], contents.values["tokenizer"] = self.vocabulary.hashes, self.vocabulary.options
        if self.embedding is not None:
            self.embedding.store(contents)

    @classmethod
    def restore(cls, contents: Contents, encoder: str | None) -> "Featurizer":
        scheme, kind = contents.value("weights", str), contents.value("input", str)
        require(scheme in get_args(Scheme) and kind in ("text", "features"), "its kind of input is unknown")
        vocabulary = None
        if kind == "text":
            options = contents.value("tokenizer", int)
            require(0 <= options <= STEMS | PAIRS, "its tokenizer is unknown")
            vocabulary = Vocabulary(contents.array("tokens", np.uint64, None), options)
        scales = contents.array("scales", np.float32, None if vocabulary is None else len(vocabulary))
        embedded = vocabulary is not None and "encoder" in contents.values
        require(embedded or encoder is None, "it was trained without embeddings")
        embedding = EmbeddingFeatures.restore(contents, encoder) if embedded else None
        return cls(vocabulary, Weighting(cast(Scheme, scheme), scales), embedding)
