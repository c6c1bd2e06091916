"""From documents to weighted feature rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast, get_args

import numpy as np

from topicset.core.rows import Doubles, Rows, column_totals, count_rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.errors import InputError
from topicset.features.documents import Documents, Matrix, as_texts
from topicset.features.embeddings import EmbeddingFeatures
from topicset.features.text.counting import count_words
from topicset.features.text.tokenizer import PAIRS, STEMS
from topicset.features.text.vocabulary import Vocabulary, batches
from topicset.features.weighting import UNSCALED, Scheme, Weighting
from topicset.files.model_file import Contents, require

_ROWS_PER_BATCH = 2048
_SHORT = 50  # runs of characters between spaces, in the median text


def suitable_options(texts: Shards[Any]) -> int:
    """Pairs and punctuation pay in short texts, which have few other clues, and in texts without spaces."""
    lengths = texts.total(_sampled_lengths, 1 + texts.total(len) // 500)
    return STEMS | PAIRS if np.median(lengths) <= _SHORT else STEMS


def matrix_width(documents: Shards[Any]) -> int | None:
    """The number of ready-made features, or None for texts."""
    return documents.gather(lambda shard: shard.n_features if isinstance(shard, Matrix) else None)[0]


class Featurizer(NamedTuple):
    vocabulary: Vocabulary | None  # None for ready-made features
    weighting: Weighting
    embedding: EmbeddingFeatures | None = None

    @classmethod
    def fit(cls, documents: Documents, scheme: Scheme, *, n_jobs: int | None = None) -> tuple["Featurizer", Rows]:
        """Learn the words and their weights; also returns the documents' rows."""
        featurizer, rows = cls.fit_shards(Shards([documents]), scheme, Run.of(0, n_jobs))
        return featurizer, rows.values()[0]

    @classmethod
    def fit_shards(
        cls, documents: Shards[Any], scheme: Scheme, run: Run, options: int = 0, extra: Sequence[str] = ()
    ) -> tuple["Featurizer", Shards[Rows]]:
        """Each shard is a column of texts, or a `Matrix`. The `extra` texts only add to the vocabulary.

        A matrix of counts is weighted like words. Any other matrix keeps its values, up to the scaling of rows and,
        if it is dense and so likely to hold measurements in mixed units, of columns.
        """
        if (n_features := matrix_width(documents)) is None:
            vocabulary, counts = count_words(documents, run, options, extra)
            n_features = len(vocabulary)
        else:
            vocabulary = None
            counts = documents.map(_own_copy)
        n_rows = counts.total(count_rows)
        frequencies, squares = counts.total(_totals, n_features).T
        if vocabulary is not None or scheme in UNSCALED:
            weighting = Weighting.fit(scheme, frequencies, n_rows)
        elif 2 * frequencies.sum() > n_rows * n_features:
            weighting = Weighting.by_magnitude(squares, n_rows)
        else:
            weighting = Weighting.fit(scheme if all(counts.gather(_are_counts)) else "tf", frequencies, n_rows)
        return cls(vocabulary, weighting), counts.update(
            lambda own, shared: shared.apply(own), counts.each([weighting])
        )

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
            return self.weighting.apply(_own_copy(batch))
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
            contents.arrays["tokens"] = self.vocabulary.hashes
            contents.values["tokenizer"] = self.vocabulary.options
        if self.embedding is not None:
            self.embedding.store(contents)

    @classmethod
    def restore(cls, contents: Contents, encoder: str | None) -> "Featurizer":
        scheme = contents.value("weights", str)
        kind = contents.value("input", str)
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


def _sampled_lengths(texts: Any, step: int) -> list[int]:
    return [len(as_texts(texts[at : at + 1])[0].split(maxsplit=_SHORT)) for at in range(0, len(texts), step)]


def _own_copy(matrix: Matrix) -> Rows:
    return matrix.rows._replace(values=matrix.rows.values.copy())


def _totals(counts: Rows, n_features: int) -> Doubles:
    return column_totals(counts, np.ones(counts.n_rows, np.bool_), n_features)


def _are_counts(rows: Rows) -> bool:
    return bool((rows.values == np.abs(np.rint(rows.values))).all())
