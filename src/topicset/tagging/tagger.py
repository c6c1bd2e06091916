"""The tagger: texts and their topics in, topic sets out."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from topicset.core import limits
from topicset.core.progress import Progress, silent
from topicset.core.rows import Flags, Floats, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.features.documents import Documents, as_documents, count_of, tagged_documents
from topicset.features.encoder import Encoder
from topicset.files.model_file import Contents, reading_model, require, write_model
from topicset.metrics import Quality, measure
from topicset.tagging.blend.goals import GOALS
from topicset.tagging.explanation import Explained, Explanation, explain_batch
from topicset.tagging.labeler import Labels, needs_review
from topicset.tagging.methods.catalogue import METHODS, ON_SHARDS
from topicset.tagging.model import Model
from topicset.tagging.precision_floor import least_probability
from topicset.tagging.suspects import Suspect, find_suspects
from topicset.tagging.training import Task, train

Result = TypeVar("Result")


class Tags(NamedTuple):
    """For each document: its topics, best first; their probabilities; and whether a person should look at it."""

    topics: list[list[str]]
    probabilities: list[list[float]]
    needs_review: list[bool]


class Tagger:
    """Gives each document its set of topics.

    Documents are texts (a list, an array, or a pandas, polars or Arrow column), or the rows of a matrix of ready-made
    features.

    Args:
        method: "auto", the blend; or one of the papers' methods.
        goal: the measure that "auto" chooses its sets for: "example_f1", "micro_f1", "macro_f1" or "exact_match".
        embeddings: an ONNX sentence encoder for "auto" to use beside the words: a Hugging Face name, or a folder.
        n_jobs: the number of threads, None for every core. It never changes a result.
        random_state: seeds every random choice.

    Attributes, once fitted or loaded:
        topics_: the known topics, sorted. They are the columns of `predict_proba`.
        quality_: the measures on held-out training documents. None after loading.
        suspects_: training rows whose tags are probably wrong, surest first. Empty after loading.
        layout_: where the command line found the documents in the training file. It is saved with the model.
        checksum_: after loading, the SHA-256 that the model file carries.
    """

    topics_: list[str]
    quality_: Quality | None
    suspects_: list[Suspect]
    layout_: dict[str, Any]
    checksum_: str
    _model: Model

    def __init__(
        self,
        method: str = "auto",
        goal: str = "example_f1",
        embeddings: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.goal = goal
        self.embeddings = embeddings
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __repr__(self) -> str:
        return f"Tagger(method={self.method!r}, goal={self.goal!r})"

    def fit(self, texts: Any, topics: Iterable[Collection[str] | None], *, progress: Progress = silent) -> Self:
        """Learn from documents and their topics. An empty collection means "no topic"; None, "not tagged yet"."""
        check_options(self)
        documents, named_sets, names, positions = tagged_documents(texts, topics)
        sets = TopicSets.from_names(named_sets, names)
        fit_shards(self, Shards([documents]), Shards([sets]), names, progress)
        self.suspects_ = [suspect._replace(row=int(positions[suspect.row])) for suspect in self.suspects_]
        return self

    def predict(self, texts: Any, goal: str | None = None, min_precision: float | None = None) -> list[list[str]]:
        """Each document's topics, best first. A document with no known word gets none.

        `goal` replaces the tagger's own. With `min_precision`, tags are withheld until that share of the rest can be
        expected to be right.
        """
        if min_precision is not None:
            return self.tag(texts, goal, min_precision).topics
        number = self._goal_number(goal)
        named = []
        for sets in self._map(lambda rows: self._model.labeler.sets(rows, number), texts):
            named += sets.named(self.topics_)
        return named

    def predict_proba(self, texts: Any) -> Floats:
        """The probability of each topic: documents x `topics_`."""
        parts = self._map(lambda rows: self._model.labeler.probabilities(rows), texts)
        return np.concatenate([np.empty((0, len(self.topics_)), np.float32), *parts])

    def tag(self, texts: Any, goal: str | None = None, min_precision: float | None = None) -> Tags:
        """`predict`, with probabilities and a flag for review.

        A document needs review if it has no tag that is more likely than not, or if `min_precision` withheld one.
        """
        tags = Tags([], [], [])
        for (sets, probabilities), unsure in self.label(texts, goal, min_precision):
            tags.topics.extend(sets.named(self.topics_))
            tags.probabilities.extend(sets.split(probabilities.tolist()))
            tags.needs_review.extend(unsure.tolist())
        return tags

    def label(
        self, texts: Any, goal: str | None = None, min_precision: float | None = None
    ) -> Iterator[tuple[Labels, Flags]]:
        """`tag` as arrays, a batch at a time, with the topics as positions in `topics_`."""
        number = self._goal_number(goal)
        least = self._least_probability(min_precision)

        def labelled(rows: Rows) -> tuple[Labels, Flags]:
            wanted = self._model.labeler.label(rows, number)
            unsure = needs_review(wanted.sets.starts, wanted.probabilities, least)
            return wanted.keep(wanted.probabilities >= least) if least else wanted, unsure

        return self._map(labelled, texts)

    def explain(self, text: Any, goal: str | None = None, min_precision: float | None = None) -> list[Explanation]:
        """The topics of one document, best first, each with the words that speak for it."""
        document = as_documents(text if len(getattr(text, "shape", ())) == 2 else [text])
        if count_of(document) != 1:
            raise InputError("explain takes one text, or one row of features.")
        return next(self.label_explained(document, goal, min_precision)).explanations(self.topics_)

    def label_explained(
        self, texts: Any, goal: str | None = None, min_precision: float | None = None
    ) -> Iterator[Explained]:
        """`label`, with the spans that speak for each tag. For many documents it is much quicker than `explain`."""
        self._check_fitted()
        choice = self._goal_number(goal), self._least_probability(min_precision)
        return self._map_batches(
            partial(explain_batch, self._model.labeler, self._model.featurizer.vocabulary, *choice), texts
        )

    def was_trained_on(self, texts: Any) -> Flags:
        """Which documents have the same known words as a training document. The model keeps only a hash of each."""
        self._check_fitted()
        return self._model.was_trained_on(as_documents(texts))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file. A file already there is replaced whole or not at all."""
        self._check_fitted()
        values = {"method": self.method, "goal": self.goal, "topics": self.topics_, "layout": self.layout_}
        contents = Contents(values)
        self._model.store(contents)
        write_model(Path(path), contents)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        embeddings: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Read a model file. It holds no code, and is checked in full before use.

        `embeddings` says where the model's encoder is, if it has moved. A different encoder is refused.
        """
        with reading_model(Path(path)) as contents:
            tagger = cls(contents.value("method", str), contents.value("goal", str), n_jobs=n_jobs)
            require(tagger.method in METHODS and tagger.goal in GOALS, "its method is unknown; upgrade topicset")
            names = contents.value("topics", list)
            require(names and all(type(name) is str for name in names), "its topics are not a list of names")
            require(len(set(names)) == len(names), "a topic is listed twice")
            tagger.topics_ = names
            tagger.layout_ = contents.value("layout", dict)
            tagger.quality_ = None
            tagger.suspects_ = []
            tagger.checksum_ = contents.value("sha256", str)
            encoder = None if embeddings is None else os.fspath(embeddings)
            tagger._model = Model.restore(contents, tagger.method, len(names), encoder)
            embedding = tagger._model.featurizer.embedding
            tagger.embeddings = embedding.encoder.name if embedding else None
        return tagger

    def _check_fitted(self) -> None:
        if not hasattr(self, "topics_"):
            raise InputError("This tagger is not trained. Call fit, or use Tagger.load.")

    def _goal_number(self, goal: str | None) -> int:
        goal = self.goal if goal is None else goal
        if goal not in GOALS:
            raise InputError(f"There is no goal {goal!r}. Choose from {', '.join(GOALS)}.")
        if goal != GOALS[0] and self.method != "auto":
            raise InputError(f"The method {self.method} chooses its sets as its paper does. Only auto takes a goal.")
        return GOALS.index(goal)

    def _least_probability(self, min_precision: float | None) -> float:
        if min_precision is None:
            return 0.0
        if not 0 < min_precision < 1:
            raise InputError(f"The precision floor must be between 0 and 1, such as 0.95, not {min_precision}.")
        self._check_fitted()
        return least_probability(self._model.precision_curve, min_precision)

    def _map(self, function: Callable[[Rows], Result], texts: Any) -> Iterator[Result]:
        """Apply `function` to the documents' rows, a batch at a time."""
        return self._map_batches(lambda batch, rows: function(rows), texts)

    def _map_batches(self, function: Callable[[Documents, Rows], Result], texts: Any) -> Iterator[Result]:
        self._check_fitted()
        return self._model.map_batches(function, as_documents(texts), self.n_jobs)


def fit_shards(
    tagger: Tagger, documents: Shards[Any], sets: Shards[TopicSets], names: list[str], progress: Progress
) -> None:
    """`Tagger.fit`, on columns of texts or `Matrix`es, with topics numbered by their place in the sorted `names`."""
    _check_enough(sets.total(lambda own: len(own.sizes)), len(names))
    encoder = None if tagger.embeddings is None else Encoder(os.fspath(tagger.embeddings))
    run = Run.of(tagger.random_state, tagger.n_jobs, progress)
    task = Task(tagger.method, documents, sets, names, tagger._goal_number(None), encoder)
    tagger._model, held_out = train(task, run)
    tagger.topics_ = names
    tagger.layout_ = {}
    tagger.quality_ = measure(held_out.truth, held_out.labels.sets, names)
    tagger.suspects_ = find_suspects(held_out, names)


def check_options(tagger: Tagger, *, on_cluster: bool = False) -> None:
    """Refuse a method or goal that cannot be used, before any work."""
    if tagger.method not in METHODS:
        raise InputError(f"There is no method {tagger.method!r}. Choose from {', '.join(METHODS)}.")
    if on_cluster and tagger.method not in ON_SHARDS:
        raise InputError(f"The method {tagger.method} does not train on a cluster. Choose from {', '.join(ON_SHARDS)}.")
    tagger._goal_number(None)


def _check_enough(n_sets: int, n_topics: int) -> None:
    if n_sets < 2:
        raise InputError(f"Training needs at least 2 tagged documents, and has {n_sets}.")
    if not n_topics:
        raise InputError("No document has a topic, so there is nothing to learn.")
    if n_topics > limits.TOPICS:
        raise InputError(f"There are {n_topics:,} different topics; the limit is {limits.TOPICS:,}.")
