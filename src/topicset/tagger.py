"""The tagger: texts and their topics in, topic sets out."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from topicset import limits
from topicset.errors import InputError
from topicset.explanation import Explanation, spans_of
from topicset.files.model_file import Contents, reading_model, require, write_model
from topicset.labeling.calibrated import train_calibrated
from topicset.labeling.calibration import Sigmoid
from topicset.labeling.mml.model import MarginModel, Settings, train
from topicset.metrics import Quality, measure
from topicset.progress import Progress, silent
from topicset.rows import Flags, Floats, Rows, fingerprints, squared_lengths
from topicset.text.documents import as_documents, count_of, tagged_documents
from topicset.text.featurizer import Featurizer
from topicset.threads import thread_count, thread_map
from topicset.topic_sets import TopicSets

METHODS = ("auto", "mml")
_SETTINGS = Settings(tolerance=0.1, rank_tolerance=3e-3, max_epochs=100)

Result = TypeVar("Result")


class Tags(NamedTuple):
    """For each document: its topics, best first; their probabilities; and whether a person should look at it."""

    topics: list[list[str]]
    probabilities: list[list[float]]
    needs_review: list[bool]


class Tagger:
    """Gives each document its set of topics.

    Documents are texts (a list, an array, or a pandas, polars or Arrow column), or the rows of a matrix of ready-made
    features. `n_jobs` is the number of threads, None for every core; it never changes a result.

    Attributes, once fitted or loaded:
        topics_: the known topics, sorted. They are the columns of `predict_proba`.
        quality_: the measures on held-out training documents. None after loading.
        layout_: where the command line found the documents in the training file. It is saved with the model.
    """

    def __init__(self, method: str = "auto", *, n_jobs: int | None = None, random_state: int | None = 0) -> None:
        self.method = method
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __repr__(self) -> str:
        return f"Tagger(method={self.method!r})"

    def fit(self, texts: Any, topics: Iterable[Collection[str] | None], *, progress: Progress = silent) -> Self:
        """Learn from documents and their topics. An empty collection means "no topic"; None, "not tagged yet"."""
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Choose from {', '.join(METHODS)}.")
        thread_count(self.n_jobs)
        documents, named_sets, names = tagged_documents(texts, topics)
        _check_enough(len(named_sets), len(names))
        sets = TopicSets.from_names(named_sets, {name: number for number, name in enumerate(names)})
        featurizer, rows = Featurizer.fit(documents, "log-tfidf", n_jobs=self.n_jobs, progress=progress)
        if not rows.values.any():
            raise InputError("There is nothing to learn from: the documents are empty, or all have the same words.")

        def trainer(chosen: Flags, random: np.random.Generator, report: Callable[[float], None]) -> MarginModel:
            shape = featurizer.n_features, len(names)
            return train(
                rows, sets, shape, _SETTINGS, sample_weight=chosen.astype(np.float64), random=random, progress=report
            )[0]

        self._scorer, self._sigmoid, held_out = train_calibrated(
            trainer, rows, sets, seed=self.random_state, n_jobs=self.n_jobs, progress=progress
        )
        self._featurizer, self.topics_ = featurizer, names
        self.quality_: Quality | None = measure(sets.take(held_out.documents), held_out.predicted, names)
        self._seen = np.unique(fingerprints(rows))
        self.layout_: dict[str, Any] = {}
        return self

    def predict(self, texts: Any) -> list[list[str]]:
        """Each document's topics, best first. A document with no known word gets none."""
        return list(chain.from_iterable(self._map(lambda rows: self._named(self._scorer.label(rows)[0]), texts)))

    def predict_proba(self, texts: Any) -> Floats:
        """The probability of each topic: documents x `topics_`."""
        parts = self._map(lambda rows: self._label(rows)[1], texts)
        return np.concatenate([np.empty((0, len(self.topics_)), np.float32), *parts])

    def tag(self, texts: Any) -> Tags:
        """`predict`, with probabilities. A document needs review if no topic is more likely than not."""
        tags = Tags([], [], [])
        for sets, probabilities in self._map(self._label, texts):
            tags.topics.extend(self._named(sets))
            tags.probabilities.extend(_split(probabilities[sets.documents, sets.topics].tolist(), sets))
            tags.needs_review.extend((probabilities.max(axis=1) < 0.5).tolist())
        return tags

    def explain(self, text: Any) -> list[Explanation]:
        """The topics of one document, best first, each with the words that speak for it."""
        document = as_documents(text if len(getattr(text, "shape", ())) == 2 else [text])
        if count_of(document) != 1:
            raise InputError("explain takes one text, or one row of features.")
        [row] = self._map(lambda rows: rows, document)
        sets, probabilities = self._label(row)
        if isinstance(document, list) and self._featurizer.vocabulary is not None:
            occurrences = self._featurizer.vocabulary.locate(document[0])
        else:
            columns = row.columns.astype(np.int64)
            occurrences = columns, columns, columns + 1
        return [
            Explanation(
                self.topics_[topic], float(probabilities[0, topic]), spans_of(row.columns, weights, occurrences)
            )
            for topic, weights in zip(sets.topics, self._scorer.evidence(row, sets.topics).T, strict=True)
        ]

    def was_trained_on(self, texts: Any) -> Flags:
        """Which documents have the same known words as a training document. The model keeps only a hash of each."""
        hashes = np.concatenate([np.empty(0, np.uint64), *self._map(fingerprints, texts)])
        return np.isin(hashes, self._seen[self._seen != 0])  # an empty document hashes to 0

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file. A file already there is replaced whole or not at all."""
        self._check_fitted()
        contents = Contents({"method": self.method, "topics": self.topics_, "layout": self.layout_})
        contents.arrays |= {"sigmoid": np.array(self._sigmoid), "seen": self._seen}
        self._featurizer.store(contents)
        self._scorer.store(contents)
        write_model(Path(path), contents)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, n_jobs: int | None = None) -> Self:
        """Read a model file. It holds no code, and is checked in full before use."""
        with reading_model(Path(path)) as contents:
            tagger = cls(contents.value("method", str), n_jobs=n_jobs)
            require(tagger.method in METHODS, f"its method {tagger.method!r:.40} is unknown; upgrade topicset")
            names = contents.value("topics", list)
            require(names and all(type(name) is str for name in names), "its topics are not a list of names")
            require(len(set(names)) == len(names), "a topic is listed twice")
            tagger.topics_, tagger.quality_, tagger.layout_ = names, None, contents.value("layout", dict)
            tagger._featurizer = Featurizer.restore(contents)
            tagger._scorer = MarginModel.restore(contents, (tagger._featurizer.n_features, len(names)))
            tagger._sigmoid = Sigmoid(*contents.array("sigmoid", np.float64, 2).tolist())
            tagger._seen = contents.array("seen", np.uint64, None)
        return tagger

    def _check_fitted(self) -> None:
        if not hasattr(self, "topics_"):
            raise InputError("This tagger is not trained. Call fit, or use Tagger.load.")

    def _map(self, function: Callable[[Rows], Result], texts: Any) -> Iterator[Result]:
        """Apply `function` to the documents' rows, a batch at a time."""
        self._check_fitted()
        featurizer = self._featurizer
        batches = featurizer.batches(as_documents(texts))
        return thread_map(lambda batch: function(featurizer.transform(batch)), batches, self.n_jobs)

    def _label(self, rows: Rows) -> tuple[TopicSets, Floats]:
        sets, scores = self._scorer.label(rows)
        return sets, self._sigmoid(scores) * (squared_lengths(rows) > 0)[:, None]

    def _named(self, sets: TopicSets) -> list[list[str]]:
        return _split(list(map(self.topics_.__getitem__, sets.topics.tolist())), sets)


def _split(entries: list[Result], sets: TopicSets) -> list[list[Result]]:
    return [entries[start:end] for start, end in pairwise(sets.starts.tolist())]


def _check_enough(n_sets: int, n_topics: int) -> None:
    if n_sets < 2:
        raise InputError(f"Training needs at least 2 tagged documents, and has {n_sets}.")
    if not n_topics:
        raise InputError("No document has a topic, so there is nothing to learn.")
    if n_topics > limits.TOPICS:
        raise InputError(f"There are {n_topics:,} different topics; the limit is {limits.TOPICS:,}.")
