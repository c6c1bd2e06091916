"""The tagger: documents and their topics in, topic sets out."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from topicset.core import limits
from topicset.core.progress import Progress, silent
from topicset.core.rows import Doubles, Flags, Floats, Rows
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets, collector_paused
from topicset.errors import InputError
from topicset.features.columns.table_features import TableFeatures
from topicset.features.documents import Documents, as_documents, count_of
from topicset.features.encoder import Encoder, as_encoder
from topicset.features.featurizer import Features
from topicset.files.model_file import Contents, reading_model, require, write_model
from topicset.files.topic_list import TopicList, as_topic_list
from topicset.metrics import Quality, evaluate, measure
from topicset.tagging.blend.goals import GOALS
from topicset.tagging.confusion import Confusion
from topicset.tagging.estimator import ScikitLearnContract
from topicset.tagging.explanation import Explained, Explanation, explain_batch
from topicset.tagging.familiarity.scale import lower_and_flag
from topicset.tagging.labeler import Labels, Nearest
from topicset.tagging.methods.catalogue import METHODS, ON_SHARDS, WEIGHTED
from topicset.tagging.model import Labelled, Model, Selection
from topicset.tagging.one_text import OneTextTagger
from topicset.tagging.precision_floor import least_probability
from topicset.tagging.rare_topics import Rarity
from topicset.tagging.stored_quality import restore_quality, store_quality
from topicset.tagging.suspects import Suspect, find_suspects
from topicset.tagging.tags import Tags
from topicset.tagging.targets import tagged_documents
from topicset.tagging.task import Task
from topicset.tagging.topic_names import as_ids, restore_names, store_names, with_list
from topicset.tagging.training import train
from topicset.tagging.training_data import UntaggedUse

Output = TypeVar("Output")


class Tagger(ScikitLearnContract):
    """Gives each document its set of topics, and says when none of them fits.

    Documents are texts (a list, an array, or a pandas, polars or Arrow column); the rows of a data frame, whose columns
    are matched by name; or the rows of a dense or sparse matrix. It works in scikit-learn's pipelines and searches.

    Args:
        method: "auto", the blend; or one of the papers' methods.
        goal: the measure that "auto" chooses its sets for: "example_f1", "micro_f1", "macro_f1" or "exact_match".
        embeddings: an ONNX sentence encoder for "auto" to use beside the words: a Hugging Face name, or a folder.
        n_jobs: the number of threads, None for every core. It never changes a result.
        random_state: seeds every random choice.
        teacher: such an encoder, to guess the topics of untagged texts in training. The model does not need it.

    Attributes, once fitted or loaded:
        topics_: the known topics, sorted: names, or integers if `fit` was given integers. They are the columns of
            `predict_proba`.
        names_: the name of each topic that is an id in a topic list.
        quality_: the measures on held-out tagged documents. None without any, or for a model that topicset 0.1 saved.
        suspects_: training rows whose tags are probably wrong, surest first. Empty after loading.
        columns_left_out_: the columns of a training frame that were of no use, each with the reason.
        layout_: where the command line found the documents in the training file. It is saved with the model.
        checksum_: after loading, the SHA-256 that the model file carries.
    """

    topics_: list[Any]
    names_: dict[Any, str]
    quality_: Quality | None
    suspects_: list[Suspect]
    layout_: dict[str, Any]
    checksum_: str
    _model: Model
    _one_text: OneTextTagger | None = None

    def __init__(
        self,
        method: str = "auto",
        goal: str = "example_f1",
        embeddings: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        teacher: str | os.PathLike[str] | Encoder | None = None,
    ) -> None:
        self.method = method
        self.goal = goal
        self.embeddings = embeddings
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.teacher = teacher

    def __repr__(self) -> str:
        return f"Tagger(method={self.method!r}, goal={self.goal!r})"

    @property
    def columns_left_out_(self) -> dict[str, str]:
        table = self._model.featurizer.table
        return table.schema.left_out if table and table.schema else {}

    def fit(
        self,
        texts: Any,
        topics: Any = None,
        topic_list: Any = None,
        sample_weight: Any = None,
        *,
        progress: Progress = silent,
    ) -> Self:
        """Learn from tagged documents, untagged texts and the topics' names.

        If some documents are tagged and none has several topics, no prediction will.

        Args:
            topics: for each document a collection of topics, one name or integer, or None for "not tagged yet". An
                empty collection means "no topic". Or a 0/1 data frame or matrix, with a column for each topic.
            topic_list: names, a mapping from names to descriptions, or a file of them, which may also have ids.
            sample_weight: how much each document counts against the others. One with weight 0 is left out.
        """
        check_options(self)
        tagged = tagged_documents(texts, topics, sample_weight)
        if tagged.weights is not None and self.method not in WEIGHTED:
            raise InputError(f"The method {self.method} takes no sample weights. Choose from {', '.join(WEIGHTED)}.")
        fit_shards(
            self,
            Shards([tagged.documents]),
            Shards([tagged.sets]),
            tagged.topics,
            progress,
            tagged.weights,
            untagged=None if tagged.untagged is None else Shards([tagged.untagged]),
            topic_list=None if topic_list is None else as_topic_list(topic_list),
        )
        self.suspects_ = [suspect._replace(row=int(tagged.positions[suspect.row])) for suspect in self.suspects_]
        return self

    def predict(self, texts: Any, goal: str | None = None, min_precision: float | None = None) -> list[list[Any]]:
        """Each document's topics, best first. A document with no known word gets none.

        `goal` replaces the tagger's own. With `min_precision`, tags are withheld until that share of the rest can be
        expected to be right.
        """
        if min_precision is not None or (self._one_text and _is_one_text(texts)):
            return self.tag(texts, goal, min_precision).topics
        number = self._goal_number(goal)
        predicted = []
        for sets in self._map(lambda _, features: self._model.labeler.sets(features.rows, number), texts):
            predicted += sets.named(self.topics_)
        return predicted

    def predict_proba(self, texts: Any) -> Floats:
        """The probability of each topic: documents x `topics_`."""
        parts = self._map(lambda _, features: self._model.probabilities(features), texts)
        return np.concatenate([np.empty((0, len(self.topics_)), np.float32), *parts])

    def tag(
        self, texts: Any, goal: str | None = None, min_precision: float | None = None, top: int | None = None
    ) -> Tags:
        """`predict`, with probabilities, familiarity and a flag for review.

        A document needs review if it is unfamiliar, if it has no tag that is more likely than not, or if
        `min_precision` withheld one. `top` gives so many of the likeliest topics in place of each set.
        """
        if self._one_text and min_precision is None and top is None and _is_one_text(texts):
            return self._tag_one(self._one_text, texts[0], goal)
        tags = Tags.empty()
        for (sets, probabilities), needs_review, familiarity in label_batches(self, texts, goal, min_precision, top):
            with collector_paused():
                tags.topics.extend(sets.named(self.topics_))
                tags.probabilities.extend(sets.split(probabilities.tolist()))
            tags.needs_review.extend(needs_review.tolist())
            tags.familiarity.extend(familiarity.tolist() if self._model.familiarity else [None] * len(familiarity))
        return self._with_names(tags)

    def label(
        self, texts: Any, goal: str | None = None, min_precision: float | None = None
    ) -> Iterator[tuple[Labels, Flags]]:
        """The labels and flags of `tag` as arrays, a batch at a time, with the topics as positions in `topics_`."""
        return ((batch.labels, batch.needs_review) for batch in label_batches(self, texts, goal, min_precision))

    def explain(self, text: Any, goal: str | None = None, min_precision: float | None = None) -> list[Explanation]:
        """The topics of one document, best first, each with the words or columns that speak for it."""
        if hasattr(text, "infer_objects") and text.ndim == 1 and len(text) > 1:  # a row of a pandas frame
            text = text.to_frame().T.infer_objects()
        document = as_documents(text if len(getattr(text, "shape", ())) == 2 else [text])
        if count_of(document) != 1:
            raise InputError("explain takes one text, or one row of features.")
        return next(self.label_explained(document, goal, min_precision)).explanations(self.topics_)

    def label_explained(
        self, texts: Any, goal: str | None = None, min_precision: float | None = None, top: int | None = None
    ) -> Iterator[Explained]:
        """`label`, with the spans that speak for each tag. For many documents it is much quicker than `explain`."""
        selection = self._selection(goal, min_precision, top)
        return self._map(lambda *batch: explain_batch(self._model, self.topics_, selection, *batch), texts)

    def score(self, texts: Any, topics: Any) -> float:
        """The measure that is the tagger's goal, on documents with their true topics in any form that `fit` takes."""
        self._check_fitted()
        tagged = tagged_documents(texts, topics)
        truth = as_ids(tagged.sets.named(tagged.topics), self.topics_, self.names_)
        return float(getattr(evaluate(truth, self.predict(tagged.documents)), self.goal))

    def was_trained_on(self, texts: Any) -> Flags:
        """Which documents have the same known words as a training document. The model keeps only a hash of each."""
        self._check_fitted()
        return self._model.was_trained_on(as_documents(texts))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file. A file already there is replaced whole or not at all."""
        self._check_fitted()
        contents = Contents({"method": self.method, "goal": self.goal, "topics": self.topics_, "layout": self.layout_})
        self._model.store(contents)
        store_names(self.names_, self.topics_, contents)
        store_quality(self.quality_, contents)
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
            topics = contents.value("topics", list)
            require(set(map(type, topics)) in ({str}, {int}), "its topics are not a list of names")
            require(len(set(topics)) == len(topics), "a topic is listed twice")
            encoder = None if embeddings is None else os.fspath(embeddings)
            tagger._set_model(Model.restore(contents, tagger.method, len(topics), encoder))
            tagger.topics_ = topics
            tagger.names_ = restore_names(contents, topics)
            tagger.quality_ = restore_quality(contents, topics)
            tagger.suspects_ = []
            tagger.layout_ = contents.value("layout", dict)
            tagger.checksum_ = contents.value("sha256", str)
        embedding = tagger._model.featurizer.embedding
        tagger.embeddings = embedding.encoder.name if embedding else None
        return tagger

    def _set_model(self, model: Model) -> None:
        self._model = model
        self._one_text = OneTextTagger.of(model)

    def _tag_one(self, tagger: OneTextTagger, text: str, goal: str | None) -> Tags:
        numbers, probabilities, needs_review, familiarity = tagger.tag(text, self._goal_number(goal))
        tags = Tags([[self.topics_[number] for number in numbers.tolist()]], [probabilities.tolist()], [needs_review])
        tags.familiarity = [familiarity]
        return self._with_names(tags)

    def _with_names(self, tags: Tags) -> Tags:
        if self.names_:
            tags.names = [[self.names_.get(topic, str(topic)) for topic in topics] for topics in tags.topics]
        return tags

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

    def _selection(self, goal: str | None, min_precision: float | None, top: int | None) -> Selection:
        if top is not None and (isinstance(top, bool) or not isinstance(top, int | np.integer) or top < 1):
            raise InputError(f"top must be a whole number from 1, not {top!r}.")
        if min_precision is None:
            return Selection(self._goal_number(goal), 0.0, top)
        if not 0 < min_precision < 1:
            raise InputError(f"The precision floor must be between 0 and 1, such as 0.95, not {min_precision}.")
        self._check_fitted()
        if self.quality_ is None and not self._model.precision_curve.size:
            raise InputError("This model learnt from no true tags, so it cannot promise a precision. Tag some rows.")
        least = least_probability(self._model.precision_curve, min_precision)
        if top is not None and not least:  # whole sets reach the floor, but the likeliest topics go beyond them
            least = min_precision
        return Selection(self._goal_number(goal), least, top)

    def _map(self, function: Callable[[Documents, Features], Output], texts: Any) -> Iterator[Output]:
        self._check_fitted()
        return self._model.map_batches(function, as_documents(texts), self.n_jobs)


def label_batches(
    tagger: Tagger, texts: Any, goal: str | None = None, min_precision: float | None = None, top: int | None = None
) -> Iterator[Labelled]:
    """All that `Tagger.tag` gives, as arrays, a batch at a time."""
    selection = tagger._selection(goal, min_precision, top)
    return tagger._map(lambda _, features: tagger._model.label(features, selection).withholding(selection.least), texts)


def candidate_batches(tagger: Tagger, texts: Any) -> Iterator[tuple[Labels, Floats, Flags]]:
    """Each document's few likeliest topics, its familiarity and whether it was trained on, a batch at a time."""
    return tagger._map(lambda _, features: tagger._model.candidates(features), texts)


def halves_of_tagging(tagger: Tagger) -> tuple[Callable[[], object], Callable[[], object]]:
    """Two calls that together reach the kernels for tagging texts, and take about as long to compile."""
    featurizer, labeler, familiarity = tagger._model[:3]
    rows = Rows(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0, np.float32))

    def featurize() -> None:
        if featurizer.vocabulary is not None:
            featurizer.vocabulary.count([""])
        if familiarity is not None:
            familiarity.of(rows, rows.columns, Nearest(rows.columns, rows.values))

    def label() -> None:
        labels, _ = labeler.label(featurizer.weighting.apply(rows), 0)
        lower_and_flag(labels.sets.starts, labels.probabilities, rows.values, 0.0)

    return featurize, label


def confusion_of(tagger: Tagger) -> Confusion:
    """A tagger's errors on held-out documents. One in format 1 has a summary of no documents."""
    tagger._check_fitted()
    return tagger._model.confusion or Confusion.unknown(len(tagger.topics_))


def table_features(tagger: Tagger) -> TableFeatures | None:
    """The columns that a fitted tagger reads, or None if it reads texts."""
    return tagger._model.featurizer.table


def has_familiarity(tagger: Tagger) -> bool:
    """Whether a tagger measures it. One in format 1 does not, nor one that gives only rare topics."""
    return tagger._model.familiarity is not None


def fit_shards(
    tagger: Tagger,
    documents: Shards[Any],
    sets: Shards[TopicSets],
    topics: list[Any],
    progress: Progress,
    weights: Doubles | None = None,
    rarity: Rarity | None = None,
    *,
    untagged: Shards[Any] | None = None,
    topic_list: TopicList | None = None,
) -> UntaggedUse:
    """`Tagger.fit`, on documents in shards, whose topics are numbered by their place in the sorted `topics`."""
    names = list(map(str, topics))
    descriptions = list[str]()
    if topic_list is not None:
        (topics, names, descriptions), sets = with_list(topics, sets, topic_list)
    _check_topics(sets.total(lambda shard: len(shard.sizes)), len(topics))
    encoder = None if tagger.embeddings is None else as_encoder(tagger.embeddings)
    teacher = None if tagger.teacher is None else as_encoder(tagger.teacher)
    goal = tagger._goal_number(None)
    task = Task(tagger.method, documents, sets, names, goal, encoder, weights, rarity, descriptions, untagged, teacher)
    model, held_out, use = train(task, Run.of(tagger.random_state, tagger.n_jobs, progress))
    tagger._set_model(model)
    tagger.topics_ = topics = topics[: rarity.n_rare] if rarity else topics
    tagger.names_ = {topic: name for topic, name in zip(topics, names, strict=False) if name != str(topic)}
    table = tagger._model.featurizer.table
    tagger.layout_ = table.schema.layout() if table and table.schema else {}
    is_measured = len(held_out.documents) > 0
    tagger.quality_ = measure(held_out.truth, held_out.labels.sets, topics) if is_measured else None
    tagger.suspects_ = find_suspects(held_out, topics) if is_measured else []
    return use


def check_options(tagger: Tagger, *, on_cluster: bool = False) -> None:
    """Refuse a method or goal that cannot be used, before any work."""
    if tagger.method not in METHODS:
        raise InputError(f"There is no method {tagger.method!r}. Choose from {', '.join(METHODS)}.")
    if on_cluster and tagger.method not in ON_SHARDS:
        raise InputError(f"The method {tagger.method} does not train on a cluster. Choose from {', '.join(ON_SHARDS)}.")
    tagger._goal_number(None)


def _is_one_text(texts: Any) -> bool:
    return type(texts) is list and len(texts) == 1 and type(texts[0]) is str and len(texts[0]) <= limits.DOCUMENT_SIZE


def _check_topics(n_tagged: int, n_topics: int) -> None:
    if not n_tagged and not n_topics:
        raise InputError("Training needs at least 2 tagged documents, and has 0. Or give a topic list.")
    if not n_topics:
        raise InputError("No document has a topic, so there is nothing to learn.")
    if n_topics > limits.TOPICS:
        raise InputError(f"There are {n_topics:,} different topics; the limit is {limits.TOPICS:,}.")
