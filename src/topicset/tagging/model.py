"""A trained model: everything that tagging needs, and that the model file holds."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from topicset.core.rows import Flags, Floats, Rows, fingerprints
from topicset.core.threads import thread_map
from topicset.features.documents import Documents
from topicset.features.featurizer import Featurizer
from topicset.features.text.tokenizer import Hashes
from topicset.files.model_file import Contents
from topicset.tagging.blend.model import Blend
from topicset.tagging.labeler import Labeler
from topicset.tagging.methods.calibrated import Calibrated
from topicset.tagging.methods.catalogue import PAPER_METHODS

Output = TypeVar("Output")


class Model(NamedTuple):
    """From documents to labels. Topics are numbers here; `Tagger` has their names."""

    featurizer: Featurizer
    labeler: Labeler
    precision_curve: Floats
    training_hashes: Hashes  # the lowest fingerprints of the training documents' words

    def map_batches(
        self, function: Callable[[Documents, Rows], Output], documents: Documents, n_jobs: int | None
    ) -> Iterator[Output]:
        """Call `function` with each batch of the documents, and its rows."""
        featurizer = self.featurizer
        batches = featurizer.batches(documents)
        if featurizer.embedding is not None:  # the encoder is the slow part, and has the threads to itself
            return (function(batch, featurizer.transform(batch, n_jobs)) for batch in batches)
        return thread_map(lambda batch: function(batch, featurizer.transform(batch)), batches, n_jobs)

    def was_trained_on(self, documents: Documents) -> Flags:
        words = self.featurizer._replace(embedding=None)
        parts = (fingerprints(words.transform(batch)) for batch in words.batches(documents))
        hashes = np.concatenate([np.empty(0, np.uint64), *parts])
        return np.isin(hashes, self.training_hashes) & (hashes != 0)  # an empty document hashes to 0

    def store(self, contents: Contents) -> None:
        self.featurizer.store(contents)
        self.labeler.store(contents)
        contents.arrays["precision"] = self.precision_curve
        contents.arrays["seen"] = self.training_hashes

    @classmethod
    def restore(cls, contents: Contents, method: str, n_topics: int, encoder: str | None) -> "Model":
        """`encoder` says where the model's own is, if it has moved."""
        featurizer = Featurizer.restore(contents, encoder)
        shape = featurizer.n_features, n_topics
        labeler: Labeler
        if method == "auto":
            labeler = Blend.restore(contents, shape)
        else:
            labeler = Calibrated.restore(contents, PAPER_METHODS[method].restore(contents, shape))
        curve = contents.array("precision", np.float32, 2, None)
        return cls(featurizer, labeler, curve, contents.array("seen", np.uint64, None))
