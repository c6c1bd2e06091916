"""The words of the topics' names, so that a text is known to mention one."""

import numpy as np

from topicset.core.rows import Floats, Rows, starts_of
from topicset.features.featurizer import Featurizer
from topicset.features.text.tokenizer import DERIVED
from topicset.files.model_file import Contents, require
from topicset.tagging.blend.views import BY_IDF


def name_shares(featurizer: Featurizer, topics: list[str]) -> Rows:
    """Features x twice the topics: a feature's share of each name's words, then of each name's stems and pairs."""
    features = np.empty(0, np.uint32)
    outputs = np.empty(0, np.int64)
    if (vocabulary := featurizer.vocabulary) is not None:
        starts, features, _ = vocabulary.count(topics)
        is_derived = vocabulary.hashes[features] >= DERIVED
        outputs = np.repeat(np.arange(len(topics)), np.diff(starts)) + len(topics) * is_derived
    outputs = outputs[np.argsort(features, kind="stable")]
    shares = 1 / np.bincount(outputs)[outputs]
    starts = starts_of(np.bincount(features, minlength=featurizer.n_features))
    return Rows(starts, outputs.astype(np.uint32), shares.astype(np.float32))


def inverse_name_lengths(names: Rows, scales: Floats, n_topics: int) -> Floats:
    """Of each name's TF-IDF vector; 0 for a name without words. A word that no document has counts as the rarest."""
    idf = scales[names.entry_rows, BY_IDF]
    idf[idf == 0] = scales[:, BY_IDF].max()
    lengths = np.sqrt(np.bincount(names.columns % n_topics, idf**2, n_topics), dtype=np.float32)
    return np.divide(1, lengths, out=lengths, where=lengths > 0)


def store_names(names: Rows, contents: Contents) -> None:
    """Few features are in a name, so each entry is stored with its feature."""
    contents.arrays["blend.name_features"] = names.entry_rows.astype(np.uint32)
    contents.arrays["blend.name_outputs"] = names.columns
    contents.arrays["blend.name_shares"] = names.values


def restore_names(contents: Contents, n_features: int, n_topics: int) -> Rows:
    """Read what `store_names` wrote."""
    features = contents.array("blend.name_features", np.uint32, None)
    outputs = contents.array("blend.name_outputs", np.uint32, len(features))
    shares = contents.array("blend.name_shares", np.float32, len(features))
    require((features < n_features).all() and (outputs < 2 * n_topics).all(), "a topic's name is out of range")
    return Rows(starts_of(np.bincount(features, minlength=n_features)), outputs, shares)
